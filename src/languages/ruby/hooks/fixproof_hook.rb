# Reports the tests of RSpec, Minitest and test-unit as JSON lines. RUBYOPT loads it before Bundler, so it must
# require no library: that would activate a gem version that the bundle may not allow. Keep it valid in Ruby 2.5.
module FixproofHook
  MAX_MESSAGE_LENGTH = 4000
  REPORTS_DIRECTORY = ENV["FIXPROOF_REPORTS"]
  TITLE_PATTERN = /\A\s*(?:it|test|specify|should)[ (]+(["'])(.*)\1/
  # Captured now, because a class may override it.
  MODULE_NAME = Module.instance_method(:name)

  class << self
    def write_event(event)
      @report ||= open_report
      @report.syswrite("{#{event.map { |key, value| "\"#{key}\":#{encode_value(value)}" }.join(",")}}\n")
    end

    # Returns the fields that identify the test `method_name` of `test_class`.
    def describe_method(test_class, method_name)
      file, line = test_class.instance_method(method_name).source_location
      # A spec's methods are numbered, so a new test would rename those after it.
      title = read_title(file, line) || method_name.to_s.sub(/\Atest_\d{4,}_/, "")
      { key: "#{test_class.object_id} #{method_name}", name: "#{test_class} > #{title}", title: title, file: file }
    rescue NameError
      { key: method_name.to_s, name: "#{test_class} > #{method_name}", title: method_name.to_s }
    end

    def format_error(error)
      "#{error.class}: #{error.message}"[0, MAX_MESSAGE_LENGTH]
    end

    private

    # Unsetting the variable keeps a runner that a test itself starts from reporting.
    def open_report
      ENV.delete("FIXPROOF_REPORTS")
      timestamp = Process.clock_gettime(Process::CLOCK_MONOTONIC, :microsecond)
      File.open(File.join(REPORTS_DIRECTORY, format("%020d.ruby", timestamp)), "ab")
    end

    def encode_value(value)
      return "null" if value.nil?
      return "true" if value == true
      text = value.to_s.dup.force_encoding("UTF-8").scrub
      "\"#{text.gsub(/["\\\x00-\x1f]/) { |character| format("\\u%04x", character.ord) }}\""
    end

    def read_title(file, line)
      @lines_by_file ||= {}
      @lines_by_file[file] ||= file && File.file?(file) ? File.readlines(file, encoding: "UTF-8") : []
      title = @lines_by_file[file][line.to_i - 1].to_s.scrub[TITLE_PATTERN, 2]
      title unless title.nil? || title.match?(/\\|#\{/)
    end
  end

  module RSpecReporter
    def example_started(example)
      fixproof_record(example, "running")
      super
    end

    def example_finished(example)
      status = example.execution_result.status
      fixproof_record(example, status == :pending ? "skipped" : status.to_s)
      super
    end

    def notify_non_example_exception(error, description)
      file = description[/while loading (.+_spec\.rb)\./, 1]
      name = file || description
      message = FixproofHook.format_error(error)
      FixproofHook.write_event(key: name, name: name, file: file, status: "error", blocker: true, message: message)
      super
    end

    def fail_fast_limit_met?
      false
    end

    private

    def fixproof_record(example, status)
      # RSpec describes an example without a title by its matcher or its line, which differ between runs.
      title = example.metadata[:description_args].empty? ? "(no title)" : example.description
      titles = example.example_group.parent_groups.reverse.map(&:description) << title
      error = example.execution_result.exception
      FixproofHook.write_event(
        key: example.id, name: titles.join(" > "), title: title, file: example.metadata[:rerun_file_path],
        status: status, message: error && FixproofHook.format_error(error)
      )
    end
  end

  module MinitestReporter
    def prerecord(test_class, method_name)
      fields = FixproofHook.describe_method(test_class, method_name)
      ((@fixproof_tests ||= {})[[test_class.name, method_name.to_s]] ||= []) << fields
      FixproofHook.write_event(fields.merge(status: "running"))
      super
    end

    # A result has only the name of its class, which is not unique among specs.
    def record(result)
      class_name = result.respond_to?(:klass) ? result.klass : result.class.name
      fields = ((@fixproof_tests || {})[[class_name, result.name.to_s]] || []).shift
      fields ||= { key: "#{class_name} #{result.name}", name: "#{class_name} > #{result.name}", title: result.name }
      status = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
      message = status == "failed" ? result.failure.message[0, MAX_MESSAGE_LENGTH] : nil
      FixproofHook.write_event(fields.merge(status: status, message: message))
      super
    end
  end

  module TestUnitCase
    def run(result, *)
      fields = FixproofHook.describe_method(self.class, method_name)
      fields = fields.merge(key: "#{fields[:key]} #{data_label}", name: "#{fields[:name]}[#{data_label}]") if data_label
      FixproofHook.write_event(fields.merge(status: "running"))
      previous_count = result.faults.size
      value = super
      faults = result.faults.drop(previous_count).reject { |fault| fault.label == "Notification" }
      failure = faults.find { |fault| %w[Failure Error].include?(fault.label) }
      status = failure ? "failed" : faults.empty? ? "passed" : "skipped"
      FixproofHook.write_event(fields.merge(status: status, message: failure && failure.message[0, MAX_MESSAGE_LENGTH]))
      value
    end
  end

  PATCHES_BY_CLASS = {
    "RSpec::Core::Reporter" => RSpecReporter,
    "Minitest::CompositeReporter" => MinitestReporter,
    "Test::Unit::TestCase" => TestUnitCase,
  }

  if REPORTS_DIRECTORY
    TracePoint.new(:class) do |trace|
      patch = PATCHES_BY_CLASS.delete(MODULE_NAME.bind(trace.self).call)
      trace.self.prepend(patch) if patch
    end.enable
  end
end

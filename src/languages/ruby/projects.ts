import {
  isProgramInstalled,
  joinPath,
  listProjectFiles,
  type Project,
  type ProjectDetector,
  quoteArgument,
  type SourceTree,
} from '../project.ts';
import { createExtensionStep } from '../shared/extensions.ts';

export const SPEC_FILE_PATTERN = /^spec\/.*_spec\.rb$/;
export const TEST_FILE_PATTERN = /^(test|spec)\/(.*\/)?((test|spec|tc)_(?!helpers?\.rb)[^/]*|[^/]*_(test|spec))\.rb$/;

/** Loads the files that match its arguments, as Rake's test task does. A Rakefile often needs more gems. */
export const LOADER_COMMAND = `ruby -Ilib -Itest -Ispec -e ${quoteArgument('Dir[*ARGV.shift(ARGV.size)].sort.each { |file| require File.expand_path(file) }')}`;

/** The system's gem directory is not writable in the sandbox. The user's is a per-repository cache. */
const INSTALL_COMMAND = `ruby -e ${quoteArgument("exit system({ 'GEM_HOME' => Gem.user_dir }, 'bundle', 'install')")}`;

/** Returns the globs of the Rakefile's test tasks, or else one for each naming convention that `testFiles` use. */
function findTestGlobs(rakefile: string, testFiles: string[]): string[] {
  const assignments = rakefile.match(/\.(pattern|test_files|test_globs) *= *.*/g) ?? [];
  const declared = assignments.flatMap(
    (assignment) =>
      assignment
        .replace(/\.exclude.*| - .*/, '')
        .match(/(?<=['"])(test|spec)\/[\w/*{},.-]*\*[\w/*{},.-]*\.rb(?=['"])/g) ?? [],
  );
  const conventional = testFiles.map((file) => {
    const [, prefix, suffix] = /\/(?:(test|spec|tc)_[^/]*|[^/]*_(test|spec))\.rb$/.exec(file) ?? [];
    return `${file.split('/')[0]}/**/${prefix ? `${prefix}_*` : `*_${suffix}`}.rb`;
  });
  return [...new Set(declared.length ? declared : conventional)];
}

async function findTestCommands(source: SourceTree, directory: string): Promise<string[]> {
  const hasFile = (name: string) => source.has(joinPath(directory, name));
  const specFiles = listProjectFiles(source, directory, SPEC_FILE_PATTERN);
  const helpers = listProjectFiles(source, directory, /^spec\/(\w+_)?helper\.rb$/);
  const samples = await source.readFiles(
    [...helpers, ...specFiles.slice(0, 1)].map((file) => joinPath(directory, file)),
  );
  const usesRspec = specFiles.length > 0 && (hasFile('.rspec') || !samples.some((text) => /minitest/i.test(text)));
  const testFiles = listProjectFiles(source, directory, TEST_FILE_PATTERN).filter(
    (file) => !usesRspec || !file.startsWith('spec/'),
  );
  const rakefile = source.getText(joinPath(directory, 'Rakefile')).replace(/RSpec::Core::RakeTask[^]*?\bend\b/g, '');
  const minitestCommand =
    hasFile('bin/rails') && hasFile('config/application.rb')
      ? 'ruby bin/rails test'
      : [LOADER_COMMAND, ...findTestGlobs(rakefile, testFiles).map(quoteArgument)].join(' ');
  return [...(usesRspec ? ['rspec'] : []), ...(testFiles.length ? [minitestCommand] : [])];
}

async function createProject(source: SourceTree, directory: string): Promise<Project[]> {
  const commands = await findTestCommands(source, directory);
  if (!commands.length) return [];
  const usesBundler = source.has(joinPath(directory, 'Gemfile')) && isProgramInstalled('bundle');
  const hasExtension = /ExtensionTask|task :compile/.test(source.getText(joinPath(directory, 'Rakefile')));
  const launcher = usesBundler ? 'bundle exec ' : '';
  const isNeeded = async (_root: string, runProbe: (command: string) => Promise<boolean>) =>
    !(await runProbe('bundle check'));
  return [
    {
      directory,
      ecosystem: 'ruby',
      name: listProjectFiles(source, directory, /^[^/]+\.gemspec$/)[0]?.replace(/\.gemspec$/, ''),
      steps: [
        ...(hasExtension ? [createExtensionStep(`${launcher}rake compile`, true)] : []),
        ...commands.map((command) => ({ kind: 'test' as const, command: launcher + command })),
      ],
      install: usesBundler ? { directory, command: INSTALL_COMMAND, isNeeded } : undefined,
    },
  ];
}

export const rubyDetector: ProjectDetector = {
  manifestPattern: /^(Gemfile|Rakefile)$|\.gemspec$/,
  async detect(source) {
    const directories = new Set(['.', ...source.findDirectories(rubyDetector.manifestPattern)]);
    return (await Promise.all([...directories].map((directory) => createProject(source, directory)))).flat();
  },
};

"""Patches unittest.TextTestRunner to apply the selection and report each test. Imported by sitecustomize.py."""
import os
import sys
import unittest

from fixproof_report import MAX_MESSAGE_LENGTH, Report

STATUSES_BY_METHOD = {
    "startTest": "running",
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addUnexpectedSuccess": "failed",
}

original_run = unittest.TextTestRunner.run


def list_tests(suite):
    if not isinstance(suite, unittest.TestSuite):
        return [suite]
    return [test for child in suite for test in list_tests(child)]


def find_module_file(module_name):
    """Returns the source file of a module that failed to import, or None."""
    candidates = [os.path.join(os.path.abspath(entry), *module_name.split(".")) + ".py" for entry in sys.path]
    return next((file for file in candidates if os.path.isfile(file)), None)


def describe_test(test):
    """Returns the event fields that identify `test`."""
    test_class = type(test)
    title = getattr(test, "_testMethodName", str(test))
    if test_class.__name__ == "_FailedTest":
        return dict(name=title, title=title, file=find_module_file(title), blocker=True)
    if test_class.__name__ == "_ErrorHolder" or test_class.__module__ == "doctest":
        return dict(name=test.id(), title=test.id(), blocker=test_class.__module__ != "doctest")
    file = getattr(sys.modules.get(test_class.__module__), "__file__", None)
    return dict(name=test_class.__name__ + " > " + title, title=title, file=file)


def apply_selection(suite, report):
    def is_selected(test):
        fields = describe_test(test)
        return fields.get("blocker") or report.is_test_selected(fields.get("file"), fields["title"])

    if hasattr(suite, "subsuites"):
        # Django's parallel suite sends each of these to a worker.
        for subsuite in suite.subsuites:
            apply_selection(subsuite, report)
        suite.subsuites = [subsuite for subsuite in suite.subsuites if list_tests(subsuite)]
    elif isinstance(suite, unittest.TestSuite):
        suite._tests = [child for child in suite._tests if isinstance(child, unittest.TestSuite) or is_selected(child)]
        for child in suite._tests:
            apply_selection(child, report)


def instrument_result(result, record_status):
    def wrap_method(method_name, status):
        original_method = getattr(result, method_name)

        def record_and_call(test, *args):
            exc_info = args[-1] if args and isinstance(args[-1], tuple) else None
            if method_name != "addSubTest" or exc_info:
                message = exc_info and ("%s: %s" % (exc_info[0].__name__, exc_info[1]))[-MAX_MESSAGE_LENGTH:]
                record_status(getattr(test, "test_case", test), status, message)
            return original_method(test, *args)

        setattr(result, method_name, record_and_call)

    for method_name, status in STATUSES_BY_METHOD.items():
        if hasattr(result, method_name):
            wrap_method(method_name, status)
    return result


def run_with_report(self, suite):
    if "FIXPROOF_REPORTS" not in os.environ:
        return original_run(self, suite)
    report = Report()

    def record_status(test, status, message=None):
        report.write_event(key=test.id(), status=status, message=message, **describe_test(test))

    apply_selection(suite, report)
    for test in list_tests(suite):
        record_status(test, "not-run")
    make_result = self._makeResult
    self._makeResult = lambda: instrument_result(make_result(), record_status)
    self.failfast = False
    try:
        return original_run(self, suite)
    finally:
        report.close()


unittest.TextTestRunner.run = run_with_report

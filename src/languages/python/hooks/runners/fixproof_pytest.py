"""A pytest plugin, registered by the entry point in fixproof-1.dist-info.

Unlike a -p option, an entry point does not break a command that resets PYTHONPATH.
"""
import os

import pytest
from fixproof_report import MAX_MESSAGE_LENGTH, Report


def get_title(nodeid):
    return nodeid.split("[")[0].split("::")[-1]


class Recorder(object):
    def __init__(self, config):
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.report = Report()

    def get_file(self, nodeid):
        return os.path.join(self.root, nodeid.split("::")[0])

    def record_status(self, nodeid, status, **fields):
        file, _, name = nodeid.partition("::")
        name = name.replace("::()", "").replace("::", " > ") or file
        self.report.write_event(
            key=nodeid, name=name, title=get_title(nodeid), file=self.get_file(nodeid), status=status, **fields
        )

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector):
        if isinstance(collector, pytest.Module) and not collector.nodeid.endswith("__init__.py"):
            if not self.report.is_file_selected(self.get_file(collector.nodeid)):
                collector.collect = lambda: []
        yield

    def is_directory_ignored(self, path):
        """Collecting a directory imports its conftest.py, so those without a selected file are skipped."""
        return os.path.isdir(str(path)) and not self.report.is_directory_selected(path) or None

    if int(pytest.__version__.split(".")[0]) >= 7:

        def pytest_ignore_collect(self, collection_path):
            return self.is_directory_ignored(collection_path)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        is_selected = self.report.is_test_selected
        items[:] = [item for item in items if is_selected(self.get_file(item.nodeid), get_title(item.nodeid))]

    def pytest_collection_finish(self, session):
        for item in session.items:
            self.record_status(item.nodeid, "not-run")

    def pytest_collectreport(self, report):
        if report.failed:
            self.record_status(report.nodeid, "error", blocker=True, message=str(report.longrepr)[-MAX_MESSAGE_LENGTH:])

    def pytest_runtest_logstart(self, nodeid):
        self.record_status(nodeid, "running")

    def pytest_runtest_logreport(self, report):
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            message = crash.message if crash else str(report.longrepr)
            self.record_status(report.nodeid, "failed", message=message[:MAX_MESSAGE_LENGTH])
        elif report.skipped:
            self.record_status(report.nodeid, "skipped")
        elif report.when == "call" and report.passed:
            self.record_status(report.nodeid, "passed")

    def pytest_unconfigure(self):
        self.report.close()


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if "FIXPROOF_REPORTS" in os.environ:
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        config.pluginmanager.register(Recorder(config))

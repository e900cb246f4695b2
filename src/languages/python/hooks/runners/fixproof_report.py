"""Writes test events as JSON lines.

The project's own interpreter runs the files in this directory: keep their syntax valid in Python 2.7 and 3.
"""
import json
import os
import time

REPORTS_DIRECTORY = os.environ.get("FIXPROOF_REPORTS")
MAX_MESSAGE_LENGTH = 4000


class Report(object):
    """While a report is open, FIXPROOF_REPORTS is unset, so that a runner that a test starts does not report."""

    def __init__(self):
        del os.environ["FIXPROOF_REPORTS"]
        self.file = open(os.path.join(REPORTS_DIRECTORY, "%020d.python" % (time.time() * 1e6)), "a")
        with open(os.path.join(REPORTS_DIRECTORY, "selection"), "rb") as file:
            self.selection = json.loads(file.read().decode("utf-8"))
        # Captured now, because tests may patch it.
        self.dumps = json.dumps

    def is_file_selected(self, file):
        file = "/" + str(file).replace(os.sep, "/")
        return not self.selection or any(file.endswith("/" + selected) for selected in self.selection["files"])

    def is_directory_selected(self, directory):
        if not self.selection:
            return True
        prefix = os.path.join(os.path.realpath(str(directory)), "")
        files = [os.path.normpath(os.path.join(self.selection["root"], file)) for file in self.selection["files"]]
        return any(os.path.realpath(file).startswith(prefix) for file in files)

    def is_test_selected(self, file, title):
        titles = self.selection and self.selection.get("titles")
        return self.is_file_selected(file) and (not titles or title in titles)

    def write_event(self, **event):
        self.file.write(self.dumps(event) + "\n")
        self.file.flush()

    def close(self):
        self.file.close()
        os.environ["FIXPROOF_REPORTS"] = REPORTS_DIRECTORY

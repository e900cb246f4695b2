"""Loads the hooks that have no plugin mechanism, then the sitecustomize module that this one shadows, if any."""
import os
import sys

if "FIXPROOF_REPORTS" in os.environ:
    import fixproof_unittest

    # Without tblib, Django's parallel runner aborts at the first failure, whose traceback it cannot pickle.
    if not any(os.path.isdir(os.path.join(entry, "tblib")) for entry in sys.path):
        os.environ["DJANGO_TEST_PROCESSES"] = "1"

this_module = sys.modules.pop("sitecustomize")
sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this_module
finally:
    sys.path.insert(0, os.path.dirname(__file__))

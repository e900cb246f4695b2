"""Redirects editable installs from the user's checkout to the stage.

This serves environments outside the repository (pyenv, conda, Poetry), which cannot be copied. The project's own
interpreter runs it: keep its syntax valid in Python 2.7 and 3.
"""
import os
import sys


def read_roots():
    """Returns the paths of the checkout and of the stage, which Fixproof writes beside this file."""
    with open(os.path.join(os.path.dirname(__file__), "roots"), "rb") as file:
        content = file.read()
    return (content if str is bytes else content.decode("utf-8")).split("\0")


def list_pth_entries():
    """Reads the .pth files again, because Python drops the entries that do not exist in the sandbox."""
    entries = []
    for directory in [entry for entry in sys.path if entry.endswith("-packages") and os.path.isdir(entry)]:
        for name in sorted(os.listdir(directory)):
            if name.endswith(".pth"):
                with open(os.path.join(directory, name), "rb") as file:
                    lines = file.read().decode("utf-8", "replace").splitlines()
                paths = [line.strip() for line in lines if not line.startswith(("#", "import"))]
                entries += [os.path.join(directory, path) for path in paths]
    return entries


def list_finder_mappings():
    """Returns the name-to-path tables of the import hooks of setuptools and of "editables" (Hatch, PDM)."""
    mappings = [getattr(finder, "_redirections", {}) for finder in sys.meta_path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            mappings += [getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})]
    return mappings


def redirect_imports(checkout_root, stage_root):
    def to_stage_path(path):
        real_path = os.path.realpath(path)
        is_inside = os.path.normcase(real_path + os.sep).startswith(os.path.normcase(checkout_root + os.sep))
        return stage_root + real_path[len(checkout_root):] if is_inside else path

    def is_in_checkout(path):
        return os.path.isabs(path) and to_stage_path(path) != path and not path.startswith(stage_root)

    pth_entries = [to_stage_path(entry) for entry in list_pth_entries() if is_in_checkout(entry)]
    sys.path[:] = [to_stage_path(entry) if is_in_checkout(entry) else entry for entry in sys.path]
    sys.path += [entry for entry in pth_entries if entry not in sys.path]
    for mapping in list_finder_mappings():
        for name, value in list(mapping.items()):
            mapping[name] = [to_stage_path(path) for path in value] if isinstance(value, list) else to_stage_path(value)


redirect_imports(*read_roots())

# Load the sitecustomize module that this one shadows, if any.
sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
this_module = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this_module

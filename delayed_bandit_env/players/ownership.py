"""Tells the user's own code, which may change at any time, from installed libraries, which every process has."""

import functools
import re
import site
import sys
import sysconfig

from delayed_bandit_env.compilation.classes import PACKAGE

_LIBRARY_FOLDER = re.compile(r"[/\\](site|dist)-packages[/\\]")


@functools.cache
def _installed_folders() -> tuple[str, ...]:
    paths = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    return (*paths, *site.getsitepackages(), site.getusersitepackages())


def is_installed(file: str) -> bool:
    """Libraries may also come from another environment, by way of PYTHONPATH or a .pth file."""
    return file.startswith(_installed_folders()) or _LIBRARY_FOLDER.search(file) is not None


def is_users(module_name: str | None) -> bool:
    """A script, a notebook and a module outside the installed libraries are."""
    name = module_name or ""
    if name == "__main__" or name not in sys.modules:
        return True
    file = vars(sys.modules[name]).get("__file__")
    ours = name.partition(".")[0] == PACKAGE
    return isinstance(file, str) and file.endswith(".py") and not ours and not is_installed(file)

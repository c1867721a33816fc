"""Where cmdguard keeps its own files."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
# A wheel carries the rules inside the package; a checkout has them beside it.
RULES = os.path.join(
    PACKAGE if os.path.isdir(PACKAGE + "/rules") else os.path.dirname(PACKAGE), "rules"
)


def home(environ: Mapping[str, str]) -> str:
    return os.path.normpath(environ.get("HOME") or os.path.expanduser("~"))


def config_folder(environ: Mapping[str, str]) -> str:
    return _xdg(environ, "XDG_CONFIG_HOME", ".config")


def state_folder(environ: Mapping[str, str]) -> str:
    return _xdg(environ, "XDG_STATE_HOME", ".local/state")


def cache_folder(environ: Mapping[str, str]) -> str:
    return _xdg(environ, "XDG_CACHE_HOME", ".cache")


def abbreviated(path: str, root: str, home: str) -> str:
    """A path as the user would type it at the project's root."""
    for folder, prefix in ((root, ""), (home, "~/")):
        if path.startswith(folder + "/"):
            return prefix + path.removeprefix(folder + "/")
    return path


def _xdg(environ: Mapping[str, str], variable: str, default: str) -> str:
    base = environ.get(variable, "")
    if not os.path.isabs(base):
        base = os.path.join(home(environ), default)
    return os.path.join(base, "cmdguard")

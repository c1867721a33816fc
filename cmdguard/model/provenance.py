"""Where a script came from. One that the agent may have written itself gets the closest look."""

from __future__ import annotations

from cmdguard.model.storage import shipped_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cmdguard.model.files import Files

_SCRATCH_FOLDERS = ("tmp", "temp", ".tmp", ".temp", ".cache")


def is_generated(script: str) -> bool:
    """Whether the path, as typed, leads into a dependency or build folder."""
    table = shipped_table("folders")
    folders = [name for name in script.split("/")[:-1] if name not in _SCRATCH_FOLDERS]
    return any(name in table["dependency"] or name in table["build"] for name in folders)


def is_tracked(files: Files, path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return bool(files.git(folder or "/", "ls-files", "--", f":(literal){name}"))

"""Finds projects on the real disk."""

from __future__ import annotations

import os

from cmdguard.model.files import join
from cmdguard.policy.file import Refused, read_bytes

_MARKERS = (".git", ".cmdguardignore", "cmdguard.toml")


def present(path: str) -> bool:
    """Like `os.path.lexists`, at half the price."""
    try:
        return os.access(path, os.F_OK, follow_symlinks=False)
    except ValueError:
        return False


def is_marked(folder: str) -> bool:
    return any(map(present, [f"{folder}/{name}" for name in _MARKERS]))


def lineage(folder: str) -> list[str]:
    """The folder and those above it, outermost first."""
    folders = [folder]
    while folder != "/":
        folder = folder.rpartition("/")[0] or "/"
        folders.append(folder)
    return folders[::-1]


def main_checkout(folder: str) -> str:
    """The checkout of which the folder is a linked worktree, if both sides' records agree."""
    marker = join(folder, ".git")
    records = _path_in(marker, "gitdir: ")
    main, found, _ = records.rpartition("/.git/worktrees/")
    return main if found and _path_in(f"{records}/gitdir") == os.path.realpath(marker) else ""


def _path_in(file: str, prefix: str = "") -> str:
    try:
        text = "" if os.path.islink(file) else os.fsdecode(read_bytes(file))
        path = join(os.path.dirname(file), text.strip().removeprefix(prefix))
        return os.path.realpath(path) if text else ""
    except (Refused, ValueError):
        return ""

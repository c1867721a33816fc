"""Rewrites a file of secrets so that, whenever it is cut short, nothing is lost or left open."""

import codecs
import errno
import json
import os
import shutil
from collections.abc import Callable

from cmdguard.model.native import copy_permissions, locked
from cmdguard.model.paths import WINDOWS, to_native
from cmdguard.secrets.reading import read_text

# Should we be killed, the built-in list protects the draft, and git ignores its folder.
_FOLDER, _DRAFT = ".cmdguard-draft", "settings.secret"


def rewrite(path: str, change: Callable[[str], str]) -> None:
    """The file keeps its encoding, mode and links. An absent one is made, for its owner alone."""
    path = os.path.realpath(to_native(path))
    os.stat(os.path.dirname(path))  # or the lock would be made in an absent folder's place
    with locked(os.path.dirname(path)):  # agents make several calls at once
        status = os.stat(path) if os.path.exists(path) else None
        before = read_text(path) if status else ""
        if (after := change(before)) == before:
            return
        if status and not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
            raise PermissionError(errno.EACCES, "the file is read-only", path)
        data = _encoded_like(path, after) if before else after.encode()
        _replace(path, data, status)


def _encoded_like(path: str, text: str) -> bytes:
    with open(path, "rb") as file:
        start = file.read(4)
    if start.startswith(codecs.BOM_UTF16_BE):
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
    return text.encode(json.detect_encoding(start))


def _replace(path: str, data: bytes, status: os.stat_result | None) -> None:
    folder = os.path.join(os.path.dirname(path), _FOLDER)
    draft = os.path.join(folder, _DRAFT)
    _remove(folder)
    os.mkdir(folder, 0o700)
    try:
        with open(os.path.join(folder, ".gitignore"), "x") as ignored:
            ignored.write("*\n")
        _write(draft, os.O_CREAT | os.O_EXCL, data)
        # A new file would part from its other names, and on Windows from its list of who may read.
        if status and (status.st_nlink > 1 or WINDOWS):
            if (more := len(data) - status.st_size) > 0:
                with open(path, "ab") as file:  # on a full disk this fails before any text moves
                    file.write(b"\n" * more)
            _write(path, 0, data, padded_to=status.st_size)
        else:
            if status:
                copy_permissions(status, draft)
            os.replace(draft, path)
    finally:
        _remove(folder)


def _write(path: str, flags: int, data: bytes, padded_to: int = 0) -> None:
    """Blank lines cover the end of a longer text until it is cut off."""
    with open(os.open(path, os.O_WRONLY | flags, 0o600), "wb") as file:
        file.write(data.ljust(padded_to, b"\n"))
        file.truncate(len(data))
        os.fsync(file.fileno())


def _remove(folder: str) -> None:
    """The draft goes before what hides it from git."""
    if os.path.isdir(folder) and not os.path.islink(folder):
        if os.path.lexists(draft := os.path.join(folder, _DRAFT)):
            os.unlink(draft)
        shutil.rmtree(folder)

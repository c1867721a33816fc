"""Atomic writes, and the per-user cache of whatever is slow to compile."""

from __future__ import annotations

import marshal
import os
import sys
from binascii import crc32

from cmdguard import __version__
from cmdguard.model.places import RULES, cache_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")


def write_atomically(path: str, data: bytes, mode: int = 0o644, *, durable: bool = True) -> None:
    """Readers see the old file or the new one. A link is written through; permissions stay."""
    path = os.path.realpath(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{path}.{os.urandom(6).hex()}.tmp"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if os.path.exists(path):
                _copy_permissions(os.stat(path), draft)
            file.write(data)
            if durable:  # or else a power cut could leave an empty file in the old one's place
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.unlink(draft)


def _copy_permissions(status: os.stat_result, path: str) -> None:
    if os.geteuid() == 0:  # or else `sudo` would take a user's file away from them
        os.chown(path, status.st_uid, status.st_gid)
    os.chmod(path, status.st_mode)


def stamp(path: str) -> tuple[int, int, int, int] | None:
    """Changes whenever the file does."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def cached(name: str, key: object, build: Callable[[], T]) -> T:
    """`build()`, remembered under `name` while `key` stays equal. Both must be plain data."""
    value: T | None = fetch(name, key)
    if value is None:
        value = build()
        store(name, key, value)
    return value


def fetch(name: str, key: object) -> Any:
    """What was stored under this name and key, or None if it is missing, stale or corrupt."""
    try:
        with open(_cache_file(name), "rb", opener=_open_without_waiting) as file:
            data = file.read(os.fstat(file.fileno()).st_size)
        if data[:4] != _checksum(data[4:]):
            return None
        stored_key, value = marshal.loads(data[4:])
    except (OSError, ValueError, EOFError, TypeError):
        return None
    return value if stored_key == key else None


def store(name: str, key: Any, value: Any) -> None:
    data = marshal.dumps((key, value))
    try:
        write_atomically(_cache_file(name), _checksum(data) + data, 0o600, durable=False)
    except OSError:
        return  # an unwritable cache only costs time


def shipped_table(name: str) -> dict[str, Any]:
    """The TOML file `rules/NAME.toml`."""
    if name not in _tables:
        path = f"{RULES}/{name}.toml"
        _tables[name] = cached(f"rules-{name}", stamp(path), lambda: _read_toml(path))
    return _tables[name]


_tables: dict[str, dict[str, Any]] = {}


def _read_toml(path: str) -> dict[str, Any]:
    import tomllib

    with open(path, "rb") as file:
        return tomllib.load(file)


def _cache_file(name: str) -> str:
    install = f"{__version__}-{sys.implementation.cache_tag}-{crc32(os.fsencode(RULES)):08x}"
    return f"{cache_folder(os.environ)}/{install}/{name}"


def _checksum(data: bytes) -> bytes:
    return crc32(data).to_bytes(4)


def _open_without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)  # a FIFO would block for ever

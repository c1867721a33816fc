"""One policy file: read without risk, and compiled only when it has changed."""

from __future__ import annotations

import os
import stat
from binascii import crc32

from cmdguard.model import limits
from cmdguard.model.findings import Rule, Verdict
from cmdguard.model.record import Record
from cmdguard.model.storage import cached, stamp
from cmdguard.policy.formats import TOML, Format

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Problem(Record):
    file: str
    line: int  # 0 for the file as a whole
    message: str

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.message}"


class PolicyFile:
    """The compiled form of a reader's `Contents`."""

    def __init__(self, path: str, layer: str, format: Format, data: dict[str, Any]) -> None:
        self.path = path
        self.layer = layer
        self.format = format.tool
        self.base = ""  # the project that it governs, unless it is outside any
        self.trust_key = ""  # its path in the main checkout, which worktrees share
        self.vouched: Callable[[PolicyFile], bool] = lambda file: True
        self.digest: str = data.get("digest", "")
        self.lists: list[dict[str, Any]] = data.get("lists", [])
        self.settings: dict[str, tuple[Any, int]] = data.get("settings", {})
        self.programs: dict[str, dict[str, Any]] = data.get("programs", {})
        self.commands: Any = data.get("commands")
        self.loosenings: list[tuple[int, str]] = data.get("loosenings", [])
        self.problems = [Problem(path, *each) for each in data["problems"]]
        self.notices = [Problem(path, *each) for each in data.get("notices", ())]

    @property
    def trusted(self) -> bool:
        return self.vouched(self)

    def rule(self, text: str, line: int) -> Rule:
        return Rule(text, self.layer, self.path, line)

    def setting_rule(self, name: str) -> Rule:
        value, line = self.settings[name]
        spelled = str(value).lower() if isinstance(value, bool) else f'"{Verdict(value)!s}"'
        return self.rule(f"{name} = {spelled}", line)


class Refused(Exception):
    """Why a file was not opened."""


def read_file(
    path: str, layer: str, format: Format | None, fold: bool, is_secret: Callable[[str], bool]
) -> PolicyFile:
    """Without a format, the contents tell it. With `fold`, patterns ignore letter case."""
    try:
        if (layer == "config" or os.path.islink(path)) and is_secret(path):
            raise Refused("is a protected file or a link to one, so it was not opened")
        data = read_bytes(path)
    except Refused as fault:
        return PolicyFile(path, layer, format or TOML, {"problems": [(0, str(fault))]})
    if format is None:
        from cmdguard.policy.readers.sniff import format_of

        format = format_of(path, data)
    key = (path, layer, format.reader, fold)

    def compiled() -> dict[str, Any]:
        from cmdguard.policy.readers.compile import compile_file

        return compile_file(data, *key)

    name = f"policy-file-{crc32(os.fsencode(repr(key))):08x}"
    # Two edits within one tick of the clock have the same stamp, so the checksum is needed too.
    return PolicyFile(path, layer, format, cached(name, (key, stamp(path), crc32(data)), compiled))


def read_bytes(path: str) -> bytes:
    """Opening a FIFO or a device could block for ever, or have effects of its own."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise Refused("is not a regular file")
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as f:
            data = f.read(limits.COMMAND_BYTES + 1)
    except OSError as error:
        raise Refused(f"cannot be read: {error.strerror}") from None
    if len(data) > limits.COMMAND_BYTES:
        raise Refused(f"is larger than {limits.COMMAND_BYTES:,} bytes")
    return data

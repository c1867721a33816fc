"""What the models share."""

from __future__ import annotations

from cmdguard.model.values import Stream, blurred, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cmdguard.programs.options import Parsed


def is_certain(stream: Stream) -> bool:
    return stream.exact and is_known(stream.text)


def unknown_from(*texts: str) -> Stream:
    """Unknown output, which is secret if any of the texts is."""
    return Stream(blurred("".join(texts)) + "\n")


def line_end(parsed: Parsed) -> str:
    return "\0" if parsed.has("-z") else "\n"


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def as_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")

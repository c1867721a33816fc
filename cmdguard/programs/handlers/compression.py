"""gunzip and its kin, which write each file under its name without the suffix."""

from __future__ import annotations

import os

from cmdguard.model.access import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.programs.effects import Call, Effect
    from cmdguard.programs.options import Parsed


def decompress(call: Call, parsed: Parsed) -> Iterator[Effect]:
    """Operands with the role `input` go to standard output or to a file that an option names."""
    for path in parsed.playing("move", "copy"):
        name, suffix = os.path.splitext(path)
        if suffix:
            yield call.access(Kind.WRITE if parsed.has("-f") else Kind.CREATE, path.derive(name))

"""`sha256sum -c` and its kin, which read each file in a list of checksums."""

from __future__ import annotations

import re

from cmdguard.model.access import Kind
from cmdguard.programs.roles import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.programs.effects import Call, Effect
    from cmdguard.programs.options import Parsed

_LINE = r"(?m)^(?:[\w-]+ \((.+)\) = \S+|\S+ [ *]?(.+))$"  # with `--tag`, and without


def check(call: Call, parsed: Parsed) -> Iterator[Effect]:
    for listing in parsed.operands or [call.argv[0].derive("-")]:
        names = [
            tagged or plain for tagged, plain in re.findall(_LINE, text_of(call, listing).text)
        ]
        for name in call.files.sample(names, call.cwd):
            yield call.access(Kind.READ, listing.derive(name))

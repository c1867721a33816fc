"""Copies and moves: which new name each source gets."""

from __future__ import annotations

from cmdguard.model.access import Kind
from cmdguard.programs.roles import KINDS, tree_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.programs.effects import Call, Effect
    from cmdguard.programs.options import Parsed
    from cmdguard.programs.program import Behaviour


def transfer(call: Call, parsed: Parsed, behaviour: Behaviour) -> Iterator[Effect]:
    target = parsed.playing("destination", "into")[-1]
    inside = parsed.playing("into") or call.files.is_folder(target, call.cwd)
    for role, source in parsed.roles:
        if role in ("copy", "move"):
            name = target.derive(f"{target}/{source.rpartition('/')[2]}") if inside else target
            tree = tree_of(call, parsed, behaviour, source)
            yield call.access(KINDS[role], source, tree=tree, destination=name)
            yield call.access(Kind.WRITE, name)

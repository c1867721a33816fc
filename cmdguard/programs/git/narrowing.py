"""Adds exclusions to a git command as further pathspecs."""

from __future__ import annotations

from cmdguard.model.access import Edit, Narrower
from cmdguard.model.record import Record
from cmdguard.programs.search.exclusions import insertions, literal, quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cmdguard.model.access import Exclusion
    from cmdguard.programs.effects import Call


class PathspecNarrower(Narrower, Record):
    call: Call
    everything: Sequence[str] = ()  # a pathspec for what the command covers without any
    options: Sequence[str] = ()  # which undo the other effects of having pathspecs

    def exclude(self, exclusions: Sequence[Exclusion]) -> Sequence[Edit]:
        call = self.call
        pathspecs = [*self.everything, *map(_pathspec, exclusions)]
        edits = insertions(call, [call.argv[-1].span], pathspecs)
        subcommand = [word.span for word in call.argv if word == call.label.split()[-1]]
        return edits and insertions(call, subcommand[:1], self.options) + edits


class StashNarrower(Narrower, Record):
    """`git stash show` takes no pathspec, so it becomes the `git diff` that it stands for."""

    call: Call
    revisions: Sequence[str]
    operands: Sequence[str]

    def exclude(self, exclusions: Sequence[Exclusion]) -> Sequence[Edit]:
        texts = {"stash": "diff", "show": " ".join(map(quoted, self.revisions))}
        texts |= dict.fromkeys(self.operands, "")
        edits = [Edit(word.span, texts[word]) for word in self.call.argv if word in texts]
        if [edit.span.text for edit in edits[:2]] != ["stash", "show"]:
            return []
        return [*edits, *PathspecNarrower(self.call, [":/"]).exclude(exclusions)]


def _pathspec(exclusion: Exclusion) -> str:
    if exclusion.pattern:
        return quoted(f":(top,exclude,glob)**/{exclusion.path}{'/**' * exclusion.folder}")
    return quoted(":(top,exclude)" + literal(exclusion.path))

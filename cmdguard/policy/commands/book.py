"""The rules of several files together, and which of them decides."""

from __future__ import annotations

from cmdguard.model.findings import Verdict
from cmdguard.model.record import Record
from cmdguard.policy.commands.invocations import Command
from cmdguard.policy.commands.matching import Fit, Lens, fit
from cmdguard.policy.commands.rule import CommandRule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from cmdguard.policy.commands.matching import Subject
    from cmdguard.policy.commands.rule import Test
    from cmdguard.policy.file import PolicyFile


class Entry(Record):
    rule: CommandRule
    file: PolicyFile
    lens: Lens
    order: int  # of two rules for the very same thing, the higher one holds

    def outranks(self, other: Entry) -> bool:
        mine, theirs = self.rule, other.rule
        if mine.preset != theirs.preset:  # a preset's ask must not lift the user's broader deny
            return theirs.preset and mine.covers(theirs)
        if mine.test == theirs.test and mine.rank == theirs.rank:
            return self.order > other.order
        return mine.covers(theirs) and not theirs.covers(mine)


class Decision(Record):
    verdict: Verdict
    entry: Entry
    certain: bool = True  # the rule matches, whatever the unknown parts turn out to be


class Book:
    def __init__(self, files: Sequence[PolicyFile], root: str, home: str) -> None:
        self._entries: dict[tuple[str, str], list[Entry]] = {}  # by subject and program
        self._root, self._home = root, home
        self._lists: Mapping[str, Test] = {}
        self.uses: Mapping[str, str] = {}
        if foreign := [file for file in files if file.format == "cc-allow"]:
            from cmdguard.policy.commands.merging import Merged

            merged = Merged(foreign)
            self._lists, self.uses = merged.lists, merged.uses
            for rule, file in merged.rules():
                self._add(rule, file, 0)
        for order, file in enumerate(files, 1):
            for fields in file.commands["rules"] if file not in foreign else ():
                self._add(CommandRule(**fields), file, order)
        self.subjects = {subject for subject, _ in self._entries}

    def _add(self, rule: CommandRule, file: PolicyFile, order: int) -> None:
        lens = Lens(rule.verdict > Verdict.PASS, file.base or self._root, self._home, self._lists)
        entry = Entry(rule, file, lens, order)
        self._entries.setdefault((rule.subject, rule.program), []).append(entry)

    def decide(self, subject: str, thing: Subject, if_possible: Verdict) -> Decision | None:
        """The strictest of the most specific rules that match.

        A rule that an unknown part may satisfy asks if that is likely, and otherwise counts for
        at most `if_possible`.
        """
        names = sorted(thing.program.names - {""}) if isinstance(thing, Command) else []
        entries = [each for name in ("", *names) for each in self._entries.get((subject, name), ())]
        fits = [(fit(each.rule.test, thing, each.lens), each) for each in entries]
        matching = [each for found, each in fits if found is Fit.YES]
        ceilings = {Fit.YES: Verdict.DENY, Fit.LIKELY: Verdict.ASK, Fit.POSSIBLE: if_possible}
        decisions = [
            Decision(Verdict(min(each.rule.verdict, ceilings[found])), each, found is Fit.YES)
            for found, each in fits
            if found is Fit.YES or (found and each.lens.wary)
            if not any(other.outranks(each) for other in matching)
        ]
        return max(decisions, key=lambda each: (each.verdict, each.certain), default=None)

"""One run over many logs: reads them, has their calls judged, and keeps the totals."""

import pickle
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from tempfile import SpooledTemporaryFile

from cmdguard.agents.common.logs import BadRow, Call, NoScript, Origin, Unreadable
from cmdguard.audit import sources
from cmdguard.audit.baseline import Baseline
from cmdguard.audit.examiner import Examiner, Result, SecondLook
from cmdguard.audit.hits import Hit, Sighting
from cmdguard.audit.leaks import Gatherer, Searcher
from cmdguard.audit.sources import IsProtected, LogFile
from cmdguard.audit.tally import MOST_FILES, Notice, Notices, Tally
from cmdguard.audit.workers import Job, examined
from cmdguard.audit.worktrees import added_by
from cmdguard.model import places
from cmdguard.model.context import Context
from cmdguard.model.findings import Setup

_SPOOLED_IN_MEMORY = 4 << 20
_WORKTREES = 50  # the latest of a log
_REMEMBERED = 200_000  # findings, to tell a copy of one


@dataclass
class Linter:
    context: Context
    setup: Setup
    is_protected: IsProtected
    searcher: Searcher
    before: Setup | None = None  # report only the verdicts that differ from this policy's
    since: float | None = None
    baseline: Baseline | None = None
    jobs: int = 1
    on_call: Callable[[Tally], None] = lambda tally: None
    needs_calls: bool = True  # to find none is an error
    tally: Tally = field(default_factory=Tally)
    _first_told_in: dict[int, str] = field(default_factory=dict)

    def run(self, logs: Iterable[LogFile]) -> Generator[list[Hit]]:
        """The findings of each call that has any, in an order that depends only on the input."""
        with closing(self._results(logs)) as results:
            for call, result in results:
                for fault in result.broken:
                    notice = Notice("", f"the policy is broken, at {fault}")
                    if notice not in self.tally.errors.first:
                        self.tally.errors.add(notice)
                for sighting in result.sightings:
                    self._see(sighting)
                if isinstance(call, Call) and (hits := self._to_report(result.hits, call)):
                    self.tally.add(hits)
                    yield hits
        tally = self.tally
        has_secrets = tally.secrets or tally.accepted
        if self.needs_calls and not (
            tally.calls or tally.earlier or has_secrets or tally.errors.count
        ):
            self.tally.errors.add(Notice("", "no command was recognised, so nothing was checked"))

    def cannot_open(self, error: OSError) -> None:
        self.tally.errors.add(Notice(error.filename, f"cannot be read: {error.strerror}"))

    def _results(self, logs: Iterable[LogFile]) -> Generator[tuple[Job, Result]]:
        """A search on another machine is judged again, once the logs have named the files there."""
        calls = (call for log in logs for call in self._calls(log))
        examiner = Examiner(self.context, self.setup, self.before)
        elsewhere: set[str] = set()
        with SpooledTemporaryFile(_SPOOLED_IN_MEMORY) as spool:
            for call, result in examined(
                calls, partial(_examine, examiner, self.searcher), self.jobs
            ):
                elsewhere.update(result.elsewhere[: MOST_FILES - len(elsewhere)])
                if result.is_open:
                    self.tally.open_calls += 1
                    pickle.dump(call, spool)
                yield call, result
            if elsewhere:
                spool.seek(0)
                again = (pickle.load(spool) for _ in range(self.tally.open_calls))
                look = SecondLook(self.context, self.setup, self.before, elsewhere)
                yield from examined(again, partial(_examine, look, self.searcher), self.jobs)

    def _jobs(self, log: LogFile, bad_rows: Notices) -> Iterator[Job]:
        tally, home, passages = self.tally, places.home(self.context.environ), Gatherer()
        worktrees: tuple[str, ...] = ()
        origin = Origin(log.name)

        def sift(text: str) -> Sequence[str]:
            return () if self.before else self.searcher.excerpts(text, origin)

        for each in sources.read(log, self.context, self.is_protected, sift):
            if isinstance(each, BadRow):
                bad_rows.add(Notice(log.name, each.cause, each.line))
                continue
            origin = each.origin
            if self.since and each.time and each.time < self.since:
                tally.earlier += isinstance(each, Call)
            elif isinstance(each, Call):
                tally.calls += 1
                self.on_call(tally)
                worktrees = (*worktrees, *added_by(each, home))[-_WORKTREES:]
                yield each._replace(worktrees=worktrees) if worktrees else each
            elif not self.before:
                tally.messages += 1
                yield from passages.add(each)
        yield from passages.finish()

    def _calls(self, log: LogFile) -> Iterator[Job]:
        tally, bad_rows = self.tally, Notices()
        calls_before, messages_before = tally.calls + tally.earlier, tally.messages
        try:
            yield from self._jobs(log, bad_rows)
        except NoScript as cause:
            if log.named:
                tally.skipped.add(Notice(log.name, str(cause)))
        except Unreadable as cause:
            (tally.errors if log.named else tally.skipped).add(Notice(log.name, str(cause)))
            if not log.named and not log.name.endswith(".jsonl"):
                return  # any JSON file may lie in a folder, and its rows are not a log's
        except OSError as error:
            tally.errors.add(Notice(log.name, f"cannot be read: {error.strerror}"))
        else:
            tally.logs += 1
            is_a_chat = log.is_an_agents and tally.messages > messages_before
            if tally.calls + tally.earlier == calls_before and not is_a_chat:
                tally.skipped.add(Notice(log.name, "holds no command"))
        tally.bad_rows.extend(bad_rows)

    def _see(self, sighting: Sighting) -> None:
        if self.baseline and self.baseline.has_seen(sighting):
            self.tally.accepted += 1
        else:
            self.tally.see(sighting)

    def _to_report(self, hits: Iterable[Hit], call: Call) -> list[Hit]:
        return [self.searcher.masked(hit, call.origin) for hit in hits if self._is_new(hit, call)]

    def _is_new(self, hit: Hit, call: Call) -> bool:
        # A resumed or forked session starts with a copy of the old one.
        if call.id and call.time:
            if len(self._first_told_in) > _REMEMBERED:
                self._first_told_in.clear()
            key = hash((hit.fingerprint, hit.outcome))
            if self._first_told_in.setdefault(key, hit.log) != hit.log:
                return False
        if self.baseline and self.baseline.accepts(hit):
            self.tally.accepted += 1
            return False
        return True


def _examine(examiner: Examiner | SecondLook, searcher: Searcher, job: Job) -> Result:
    if isinstance(job, Call):
        return examiner.examine(job)
    return Result(sightings=searcher.search(job))

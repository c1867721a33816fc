"""Judges one call from a log, by the policy and files of this machine or of another."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import lru_cache

from cmdguard.agents import NAMES
from cmdguard.agents.common.logs import Call, Origin, Outcome
from cmdguard.audit.hits import Hit, Reach, Sighting, hits_of, span_in
from cmdguard.audit.scripts import script_path
from cmdguard.audit.worktrees import is_copy_to_worktree
from cmdguard.engine.judge import judge
from cmdguard.model import native
from cmdguard.model.access import Access, Kind
from cmdguard.model.context import Context
from cmdguard.model.files import Files
from cmdguard.model.findings import Finding, Judgement, Request, Setup, Verdict
from cmdguard.model.memory import Memory
from cmdguard.model.paths import is_within, join, normalised
from cmdguard.model.values import UNKNOWN, Span, is_known
from cmdguard.policy.file import PolicyFile
from cmdguard.policy.layers import Layers, Project
from cmdguard.policy.policy import Policy, load_policy

_GLOB = frozenset("*?[")
_LIKELY = ".env"  # a pattern that would match it is taken as a sign that it was there
_WALKERS = ("find", "fd", "git ls-files")
# They say where policies, instructions and programs are. Other variables say nothing of the past.
_VARIABLES = (
    *("HOME", "USERPROFILE", "SYSTEMROOT", "PATH"),
    *("CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "QWEN_HOME"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"),
)
_HOME = re.compile(r"(?:/var|/[A-Za-z]:)?/(?:home|Users)/[^/]+|/root(?![^/])")
_AGENT_FOLDER = re.compile(rf"(/.*?)/\.(?:{'|'.join(NAMES)})/")
_KEPT = 256


@dataclass
class Result:
    hits: list[Hit] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)  # faults of the policy that judged it
    elsewhere: list[str] = field(default_factory=list)  # protected files on another machine
    is_open: bool = False  # what it reached depends on which files that machine had
    sightings: Sequence[Sighting] = ()

    def __bool__(self) -> bool:
        return bool(self.hits or self.broken or self.elsewhere or self.is_open or self.sightings)


def lasting(environ: Mapping[str, str]) -> dict[str, str]:
    return {name: environ[name] for name in _VARIABLES if name in environ}


class Places:
    """`elsewhere` are the only files that another machine is known to have."""

    def __init__(self, context: Context, setup: Setup, elsewhere: Collection[str] = ()) -> None:
        self._context = context
        self._setup = setup._replace(exemptions=False)  # what is allowed today was still read then
        self._elsewhere = elsewhere
        self._tree = Memory(is_partial=True)
        for path in elsewhere:
            self._tree.add_file(path)
        self._local = lru_cache(_KEPT)(self._load_local)
        self._foreign = lru_cache(_KEPT)(self._load_foreign)
        self.of = lru_cache(_KEPT)(self._find)

    def __reduce__(self) -> tuple[object, ...]:
        """A worker that is not a fork loads its own policies."""
        return Places, (self._context, self._setup, self._elsewhere)

    def here(self) -> Policy:
        return self._local(self._context.cwd, "", "")

    def protects(self, path: str) -> bool:
        path = normalised(join(self._context.cwd, path))
        names = {path, native.realpath(path)}
        return any(map(self.here().forbids, names))

    def _find(self, cwd: str, origin: Origin) -> Policy:
        start = origin.start.rstrip("/") or cwd
        if native.isdir(start):
            return self._local(cwd, start, origin.agent)
        # A folder with the name of this project is taken for its root.
        name = os.path.basename(self.here().root)
        above, found, _ = f"{start}/".rpartition(f"/{name}/")
        root = f"{above}/{name}" if found and name else start
        return self._foreign(root, _home_in(origin.transcript, start), origin.agent)

    def _load_local(self, cwd: str, start: str, agent: str) -> Policy:
        setup = self._setup._replace(project=start, agent=agent)
        return load_policy(replace(self._context, cwd=cwd), setup)

    def _load_foreign(self, root: str, home: str, agent: str) -> Policy:
        own = self._local(self._context.cwd, "", agent)
        layers = _Lent(own, root, home or own.home)
        there = replace(self._context, environ={}, cwd=root, files=self._tree)
        return Policy(there, own.setup, layers)


def _home_in(transcript: str, start: str) -> str:
    if found := _AGENT_FOLDER.match(transcript):
        return found[1]
    return found[0] if (found := _HOME.match(start)) else ""


class _Lent(Layers):
    """This project's layers, as they would hold under another machine's root and home."""

    def __init__(self, own: Policy, root: str, home: str) -> None:
        vars(self).update(vars(own.layers))
        self.home, self.homes = home, {home}
        self._own, self._root = own, root
        files = own.layers.project(own.root).files
        self._project = Project(root, [_based(file, root) for file in files])

    def root_of(self, folder: str) -> str:
        return self._root

    def around(self, folder: str) -> list[Project]:
        return [self._project]

    def may_read(self, folder: str) -> bool:
        return False

    def project(self, folder: str) -> Project:
        return self._project

    def gitignore(self, folder: str) -> PolicyFile | None:
        if not is_within(folder, self._root):
            return None
        file = self._own.layers.gitignore(self._own.root + folder.removeprefix(self._root))
        return file and _based(file, folder)


def _based(file: PolicyFile, folder: str) -> PolicyFile:
    moved = copy(file)
    moved.base = folder
    return moved


class Examiner:
    """With `before`, the hits are the verdicts that differ from that policy's."""

    def __init__(
        self, context: Context, setup: Setup, before: Setup | None, elsewhere: Collection[str] = ()
    ) -> None:
        self._places = Places(context, setup, elsewhere)
        self._before = Places(context, before, elsewhere) if before else None

    def examine(self, call: Call) -> Result:
        result = Result()
        if self._before:
            for request in call.asked or call.requests:
                result.hits += self._changes(request, call, self._before, result)
            return result
        result.hits = self._hits(call.requests, call, result)
        if call.asked:  # what the hook's rewrite left out was stopped
            ran = {(hit.code, hit.path) for hit in result.hits}
            asked = self._hits(call.asked, call.ended(Outcome.STOPPED), result)
            result.hits += [hit for hit in asked if (hit.code, hit.path) not in ran]
        return result

    def _hits(self, requests: Sequence[Request], call: Call, result: Result) -> list[Hit]:
        hits = []
        for request in requests:
            policy = self._places.of(request.cwd, call.origin)
            judgement = _judged(request, call, policy, result)
            if stopping := [each for each in judgement.findings if each.verdict > Verdict.PASS]:
                hits += hits_of(judgement._replace(findings=stopping), request, call, policy)
        return hits

    def _changes(self, request: Request, call: Call, before: Places, result: Result) -> list[Hit]:
        policy = self._places.of(request.cwd, call.origin)
        was = _judged(request, call, before.of(request.cwd, call.origin), result)
        now = _judged(request, call, policy, result)
        old, new = was.verdict, now.verdict
        if old is new:
            return []
        deciding = max(old, new) if max(old, new) > Verdict.PASS else Verdict.ALLOW
        judgement = now if new is deciding else was
        findings = [each for each in judgement.findings if each.verdict is deciding]
        hits = hits_of(judgement._replace(findings=findings), request, call, policy)
        return [hit._replace(verdict=new, before=old) for hit in hits]


class SecondLook:
    """Finds what a call on another machine reaches, once some of the files there are known."""

    def __init__(
        self, context: Context, setup: Setup, before: Setup | None, elsewhere: Collection[str]
    ) -> None:
        self._by_name = Examiner(context, setup, before)
        self._with_files = Examiner(context, setup, before, sorted(elsewhere))

    def examine(self, call: Call) -> Result:
        hits = self._with_files.examine(call).hits
        told = {hit.path for hit in self._by_name.examine(call).hits} if hits else set()
        return Result(
            [hit._replace(reach=Reach.MAYBE) for hit in hits if hit.path not in {"", *told}]
        )


def _judged(request: Request, call: Call, policy: Policy, result: Result) -> Judgement:
    """With only the findings that are worth a report, and the verdict of those."""
    judgement = judge(request, policy, _files_then(request, call, policy))
    result.broken += map(str, policy.problems)
    if policy.context.files.is_partial:
        accesses = [_as_written(each, request) for each in judgement.accesses]
        result.elsewhere += (*_files_named(judgement.findings), *_files_hinted(accesses))
        result.is_open |= any(_depends_on_files(each, policy) for each in accesses)
    if not judgement.findings:
        return judgement
    distinct: dict[object, Finding] = {}
    for finding in judgement.findings:
        span = span_in(finding, call)
        if not _is_beside_the_point(finding, call, span) and not is_copy_to_worktree(
            finding, judgement.accesses, policy, call.worktrees
        ):
            distinct.setdefault((finding.summary, call.verbatim and span and span.line), finding)
    verdict = max((each.verdict for each in distinct.values()), default=Verdict.PASS)
    return Judgement(verdict, list(distinct.values()), judgement.accesses)


def _is_beside_the_point(finding: Finding, call: Call, span: Span | None) -> bool:
    """The report tells of these in other ways, or they are about starting the script."""
    if finding.code == "command":
        return bool(call.script) and not span
    return finding.code == "broken-policy" or (finding.code == "cut-short" and call.is_foreign)


def _files_then(request: Request, call: Call, policy: Policy) -> Files | None:
    """A script may have come from a pipe or an archive, and an edited file may be gone by now."""
    disk = policy.context.files
    if call.script:
        path, text = script_path(call.origin.log), call.script
    elif request.replaced and not disk.exists(request.subject, request.cwd):
        path, text = request.subject, UNKNOWN
    else:
        return None
    files = Memory(disk)
    files.add_file(files.resolve(path, request.cwd), text)
    return files


def _as_written(access: Access, request: Request) -> Access:
    """Where no file is in sight, the interpreter turns a `*` into unknown text."""
    if "*" in request.subject and UNKNOWN in access.path:
        return access._replace(path=access.path.replace(UNKNOWN, "*"))
    return access


def _files_named(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings:
        is_here = finding.access and not finding.access.elsewhere
        if is_here and finding.code != "guard" and _is_one_file(finding.path):
            yield finding.path


def _files_hinted(accesses: Sequence[Access]) -> Iterator[str]:
    for access in accesses:
        folder, pattern = os.path.split(access.path)
        if pattern[:1] == "." and not _is_one_file(pattern) and fnmatchcase(_LIKELY, pattern):
            path = posixpath.normpath(posixpath.join(access.cwd, folder, _LIKELY))
            if _is_one_file(path) and access.kind is not Kind.LIST:
                yield path


def _is_one_file(path: str) -> bool:
    return bool(path) and is_known(path) and _GLOB.isdisjoint(path)


def _depends_on_files(access: Access, policy: Policy) -> bool:
    if access.kind is Kind.LIST:
        return access.program in _WALKERS
    if access.tree or not _GLOB.isdisjoint(access.path):
        return True
    path = posixpath.normpath(posixpath.join(access.cwd, access.path))
    return access.kind is Kind.GIVE and policy.protection(path) is not None

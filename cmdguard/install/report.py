"""Everything that `status` has to say about a project."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cmdguard.engine import Guard
from cmdguard.install.agents import AGENTS
from cmdguard.install.errors import InstallError
from cmdguard.install.health import Health, examine
from cmdguard.install.ledger import Ledger
from cmdguard.install.place import Place
from cmdguard.install.switches import Problem
from cmdguard.install.sync import sandbox_is_on, sync_state
from cmdguard.model.limits import LimitError
from cmdguard.policy.exemptions import Exemption, Exemptions
from cmdguard.policy.file import PolicyFile
from cmdguard.policy.listing import loosenings
from cmdguard.policy.policy import Policy
from cmdguard.policy.settings import gitignore_setter


@dataclass(frozen=True)
class Report:
    root: Path
    mode: str
    sources: list[tuple[str, str]]  # each file with its layer
    protected: list[str]  # from the root
    tracked: list[str]
    exemptions: list[Exemption]
    pending_trust: list[str]
    sync: str
    agents: list[Health]
    problems: list[Problem]  # apart from each agent's

    @property
    def guarded(self) -> bool:
        problems = self.problems + [each for health in self.agents for each in health.problems]
        blocks = any(health.blocks for health in self.agents)
        return blocks and not any(each.unprotected for each in problems)


def mode_of(policy: Policy) -> str:
    return "gitignore" if gitignore_setter(policy.sources) else "manual"


def survey(guard: Guard, place: Place, cwd: Path) -> Report:
    policy = guard.policy(str(cwd))
    problems = list(_policy_problems(policy))
    secrets, protected = set(), []
    try:
        for path, protection in guard.protected_files(policy.root):
            protected.append(str(Path(path).relative_to(policy.root)))
            if protection.secret and not protection.read_only:
                secrets.add(protected[-1])
    except LimitError as error:
        cure = "Run `cmdguard status` in a project's own folder."
        problems.append(Problem(f"Not every file was counted: there is {error}.", cure, False))
    tracked = sorted(secrets.intersection(place.git("ls-files", "-z").split("\0")))
    if tracked:
        text = "Git tracks secret files, so every clone and the history have them."
        problems.append(
            Problem(text, "Rotate them, and untrack them with `git rm --cached`.", False)
        )
    pending = sorted({rule.file for rule, _ in loosenings(policy)})
    if pending:
        text = "The project's policy loosens rules, which does not hold yet."
        problems.append(Problem(text, "Review it with `cmdguard trust`.", False))
    ledger = Ledger(place.environ)
    agents = [each for agent in AGENTS.values() if (each := examine(agent, place, cwd, ledger))]
    if not agents:
        problems.append(Problem("The hook is not registered.", "Run `cmdguard init`."))
    sync = _sync(place, problems)
    in_force = Exemptions(place.environ).current()
    exemptions = [each for each in in_force if each.project == policy.root or each.session]
    sources = [(file.path, file.layer) for file in policy.sources if _has_a_say(file)]
    return Report(
        place.root,
        mode_of(policy),
        sources,
        sorted(protected),
        tracked,
        exemptions,
        pending,
        sync,
        agents,
        problems,
    )


def _has_a_say(file: PolicyFile) -> bool:
    """An agent's settings are read for their deny rules, and most have none."""
    return file.format != "claude" or any(each["patterns"] for each in file.lists)


def _policy_problems(policy: Policy) -> Iterator[Problem]:
    for fault in policy.problems:
        yield Problem(f"{fault}.", "Repair the file: until then, every call needs approval.")
    for notice in policy.notices:
        yield Problem(f"{notice}.", "`cmdguard rules` lists the rules that hold.", False)


def _sync(place: Place, problems: list[Problem]) -> str:
    try:
        state = sync_state(place)
        if state != "unused" and not sandbox_is_on(place):
            text = "Claude Code's sandbox is off, so the synced list has no effect."
            problems.append(Problem(text, "Turn it on with /sandbox.", False))
    except (InstallError, LimitError):
        return "unknown"  # the cause is among the other problems
    if state == "stale":
        problems.append(
            Problem("The sandbox's list is out of date.", "Run `cmdguard sync`.", False)
        )
    return state

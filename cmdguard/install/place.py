"""The project and the user that a set-up is about."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cmdguard.engine import Guard, Setup
from cmdguard.install.agents import CLAUDE, CODEX, GEMINI, Agent
from cmdguard.install.ledger import Ledger
from cmdguard.install.plan import Plan
from cmdguard.install.settings import Settings
from cmdguard.model.disk import Disk
from cmdguard.model.places import abbreviated, home
from cmdguard.policy.policy import Policy
from cmdguard.policy.projects import main_checkout


@dataclass(frozen=True)
class Place:
    root: Path
    environ: Mapping[str, str]

    @property
    def is_project(self) -> bool:
        """The home folder and those above it are none."""
        return not Path(home(self.environ)).resolve().is_relative_to(self.root)

    def init_command(self, agent: Agent | None = None, *, user: bool = False) -> str:
        words = ["cmdguard", "init", *(["--agent", agent.name] if agent else [])]
        return " ".join([*words, "--user"] if user or not self.is_project else words)

    def policy(self) -> Policy:
        return Guard(Setup(self.environ)).policy(str(self.root))

    def short(self, path: Path | str) -> str:
        return abbreviated(str(path), str(self.root), home(self.environ))

    def git(self, *query: str) -> str:
        return (Disk().git(str(self.root), *query) or "").removesuffix("\n")

    @cached_property
    def checkout(self) -> Path | None:
        """The top of the git repository; for a linked worktree, that of its main checkout."""
        top = self.git("rev-parse", "--show-toplevel")
        return Path(main_checkout(top) or top) if top else None

    def settings_paths(self, agent: Agent) -> list[Path]:
        """What the agent reads when it starts at the root, the deciding file first."""
        paths = [self.local_path(agent), *agent.project_paths(self.root)]
        return list(dict.fromkeys([*filter(None, paths), agent.user_path(self.environ)]))

    def local_path(self, agent: Agent) -> Path | None:
        """The personal file that Claude Code reads from any folder and worktree of a repository."""
        return self.checkout / agent.local_file if agent.local_file and self.checkout else None

    def is_read_in_subfolders(self, agent: Agent, path: Path) -> bool:
        if path in (agent.user_path(self.environ), self.local_path(agent)):
            return True
        if agent is CODEX:  # it looks upwards, as far as the top of a repository
            return self.checkout is not None
        return agent not in (CLAUDE, GEMINI)

    def tracks(self, path: Path) -> bool:
        return bool(self.git("ls-files", "--", f":(literal){path}"))

    def exclude_file(self) -> Path | None:
        """Where git keeps this clone's own ignore patterns, if this is a clone."""
        found = self.git("rev-parse", "--git-path", "info/exclude")
        return (self.root / found).resolve() if found else None

    def keep_out_of_git(self, ledger: Ledger, path: Path) -> None:
        exclude, name = self.exclude_file(), path.relative_to(self.root)
        line = f"**/{name}\n"
        if not exclude or self.git("check-ignore", "--no-index", str(name)):
            return
        if line not in (ledger.read(exclude) or ""):
            ledger.add_text(exclude, line)


def settings_of(agent: Agent, path: Path, plan: Plan) -> Settings:
    return Settings(path, plan.read(path), agent.tolerated)

"""Finds cmdguard's entries among the hooks of a settings file."""

import re
from dataclasses import dataclass
from typing import Any

from cmdguard.install.agents import Agent
from cmdguard.install.commands import MARK
from cmdguard.install.settings import Settings, dig


@dataclass(frozen=True)
class Entry:
    event: str
    position: tuple[int, ...]  # of its group, and where groups are used, within that
    group: dict[str, Any]
    handler: dict[str, Any]
    command: str

    @property
    def is_ours(self) -> bool:
        """Whether `init` wrote it, and not a person."""
        return self.command.endswith(MARK)

    @property
    def keys(self) -> list[str | int]:
        """What to remove to be rid of it: its group, unless that holds other hooks too."""
        group: list[str | int] = ["hooks", self.event, self.position[0]]
        alone = self.handler is self.group or len(self.group["hooks"]) == 1
        return group if alone else [*group, "hooks", self.position[1]]


def entries(agent: Agent, settings: Settings) -> list[Entry]:
    hooks = settings.get("hooks")
    found = []
    for event in hooks if isinstance(hooks, dict) else ():
        for at, group in enumerate(settings.items("hooks", event)):
            for position, handler in _handlers(agent, at, group):
                command = str(dig(handler, agent.command_key))
                if command.endswith(MARK) or re.search(r"\bcmdguard['\"]? hook\b", command):
                    found.append(Entry(event, position, group, handler, command))
    return found


def _handlers(agent: Agent, at: int, group: Any) -> list[tuple[tuple[int, ...], Any]]:
    if not agent.nested:
        return [((at,), group)]
    handlers = dig(group, "hooks")
    if not isinstance(handlers, list):
        return []
    return [((at, within), handler) for within, handler in enumerate(handlers)]

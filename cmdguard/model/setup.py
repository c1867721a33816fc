"""What chooses a policy's layers, apart from the project."""

from __future__ import annotations

from cmdguard.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


class Setup(Record):
    environ: Mapping[str, str]
    config: str = ""  # one more layer, trusted
    defaults: bool = True  # the built-in list
    session: str = ""  # the agent's session id
    agent: str = ""  # claude, codex, gemini, cursor or copilot
    project: str = ""  # where the agent was started, whose policy holds wherever it goes
    isolated: bool = False  # the project counts as trusted; nothing of the user's is read

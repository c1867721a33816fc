"""One payload, and the ways to answer it. Each agent's module says how it differs from this."""

from __future__ import annotations

import json
import os
from enum import Enum

from cmdguard.model.files import join
from cmdguard.model.setup import Setup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, ClassVar

    from cmdguard.engine import Guard
    from cmdguard.hosts.calls import Shape
    from cmdguard.model.findings import Request

    Payload = dict[str, Any]
    Answer = dict[str, Any]
    Mask = Callable[[str], str]


class Moment(Enum):
    BEFORE_CALL = "before a tool call"
    AFTER_CALL = "after a tool call"
    PROMPT = "before a prompt is sent"
    START = "as the agent starts"


class Event:
    """An answer of None means that the agent cannot do that, or that there is nothing to say."""

    agent: ClassVar[str]
    moments: Mapping[str, Moment]  # by the agent's name for the event
    shapes: ClassVar[Mapping[str, Shape]]  # by its name for the tool
    project_variable: ClassVar[str] = ""

    def __init__(self, payload: Payload, environ: Mapping[str, str]) -> None:
        self.payload = payload
        self.environ = environ
        self.name = self.text("hook_event_name")
        self.session = self.text("session_id")
        self.tool = self.text("tool_name")
        self.arguments = payload.get("tool_input")
        self.project = environ.get(self.project_variable, "")

    def text(self, key: str) -> str:
        value = self.payload.get(key)
        return value if isinstance(value, str) else ""

    @property
    def moment(self) -> Moment | None:
        return self.moments.get(self.name) if self.name else Moment.BEFORE_CALL

    @property
    def cwd(self) -> str:
        given = self.text("cwd")
        return given if given.startswith("/") else join(self.project or os.getcwd(), given)

    def setup(self) -> Setup:
        project = self.project or self.cwd  # a call may name another folder to run in
        return Setup(self.environ, session=self.session, agent=self.agent, project=project)

    def requests(self) -> list[Request]:
        raise NotImplementedError

    def knows_tool(self) -> bool:
        return self.tool in self.shapes

    def changes(self, request: Request, narrowed: Request) -> Payload:
        """The arguments that turn this call into the narrowed one; none if they cannot."""
        return self.shapes[self.tool].changes(request, narrowed)

    def objection(self, guard: Guard, request: Request) -> str:
        """Why this agent must not make a call that the policy has nothing against."""
        return ""

    def no_opinion(self) -> Answer | None:
        return None

    def allow(self) -> Answer | None:
        return None

    def deny(self, reason: str) -> Answer:
        raise NotImplementedError

    def ask(self, reason: str) -> Answer:
        return self.deny(f"{reason}\nThis needs the user's consent: ask them to do it themselves.")

    def narrow(self, changes: Payload, note: str) -> Answer | None:
        """Runs the call with these arguments changed, still subject to the agent's own prompt."""
        return None

    def mask(self, mask: Mask) -> Answer | None:
        """Shows the model the call's output with `mask` applied, if that changes it."""
        return None

    def withhold(self, notice: str) -> Answer | None:
        return self.mask(lambda _: notice)

    def stop_prompt(self, reason: str) -> Answer | None:
        return {"decision": "block", "reason": reason}

    def remind(self, guard: Guard) -> Answer | None:
        """What the user should hear along with a prompt."""
        return None

    def note_start(self) -> None:
        return


def masked(value: Any, mask: Mask) -> Any:
    """JSON data of the same shape, with `mask` applied to each string."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, list):
        return [masked(item, mask) for item in value]
    if isinstance(value, dict):
        # Agents drop a replacement whose tags they do not know, and then show the original.
        tags = ("type", "mode")
        return {key: item if key in tags else masked(item, mask) for key, item in value.items()}
    return value


def masked_text(value: Any, mask: Mask) -> str:
    """The masked output as one text, or nothing if it needs no mask."""
    shown = masked(value, mask)
    if shown == value:
        return ""
    return shown if isinstance(shown, str) else json.dumps(shown, ensure_ascii=False)

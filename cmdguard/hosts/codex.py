"""Codex. It runs a call on `ask`, and rewrites one only along with `allow`, so neither is used."""

from __future__ import annotations

import os

from cmdguard.hosts.calls import Shape, requests_by_shape, table, text
from cmdguard.hosts.claude import MOMENTS, decision
from cmdguard.hosts.event import Event, masked_text
from cmdguard.model.findings import Tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cmdguard.engine import Guard
    from cmdguard.hosts.event import Answer, Mask
    from cmdguard.model.findings import Request
    from cmdguard.model.setup import Setup

SHAPES = {
    "Bash": Shape(Tool.BASH, ("command",)),
    "view_image": Shape(Tool.READ, ("path",)),
}


def requests(tool: str, arguments: object, cwd: str) -> list[Request]:
    """What one tool call asks for. Raises BadCall if its arguments are malformed."""
    if tool == "apply_patch":
        from cmdguard.hosts.patch import patch_requests

        return patch_requests(text(table(arguments), "command"), cwd)
    return requests_by_shape(SHAPES, tool, arguments, cwd)


class Codex(Event):
    agent = "codex"
    moments = MOMENTS
    shapes = SHAPES

    def requests(self) -> list[Request]:
        return requests(self.tool, self.arguments, self.cwd)

    def setup(self) -> Setup:
        """The payload has only the call's directory, but the hook starts in the session's."""
        try:
            return super().setup().replace(project=os.getcwd())
        except FileNotFoundError:
            return super().setup()

    def objection(self, guard: Guard, request: Request) -> str:
        from cmdguard.hosts.interactive import open_shell

        shell = open_shell(guard, request)
        return shell and (
            f"cmdguard: `{shell}` would wait for commands, and Codex does not show cmdguard what "
            "is typed into a running shell. Run each command as a call of its own."
        )

    def deny(self, reason: str) -> Answer:
        return decision("deny", reason)

    def mask(self, mask: Mask) -> Answer | None:
        shown = masked_text(self.payload.get("tool_response"), mask)
        return {"decision": "block", "reason": shown} if shown else None

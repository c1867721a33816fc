"""A file's command and URL rules, as people are shown them."""

from __future__ import annotations

from cmdguard.model.findings import Rule, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cmdguard.policy.file import PolicyFile


def listed(file: PolicyFile) -> list[tuple[Rule, str]]:
    """Each rule with its effect."""
    rules = file.commands["rules"] + [*file.commands.get("defaults", {}).values()]
    rows = {(rule["line"], rule["text"], rule["verdict"]): None for rule in rules}
    return [
        (Rule(text, file.layer, file.path, line), str(Verdict(verdict)))
        for line, text, verdict in sorted(rows, key=lambda row: row[0])
    ]

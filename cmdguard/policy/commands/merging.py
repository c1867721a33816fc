"""Joins cc-allow's files into one set of rules, by its own account of layers."""

from __future__ import annotations

from cmdguard.model.findings import Verdict
from cmdguard.policy.commands.rule import ALWAYS, DEFAULT_RANK, TOP_RANK, CommandRule, any_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from cmdguard.policy.commands.rule import Test
    from cmdguard.policy.file import PolicyFile

    Sourced = tuple[CommandRule, PolicyFile]

_USES = ("read", "write", "edit")
# Each default's subject and test, and its verdict where no file sets it.
_DEFAULTS: dict[str, tuple[str, Test, Verdict]] = {
    "bash.default": ("command", ALWAYS, Verdict.PASS),
    "bash.dynamic_commands": ("command", ("dynamic", None), Verdict.PASS),
    "bash.unresolved_commands": ("command", ("program", ("missing", None)), Verdict.PASS),
    "bash.constructs.function_definitions": ("construct", ("is", "function"), Verdict.PASS),
    "bash.constructs.background": ("construct", ("is", "background"), Verdict.PASS),
    "bash.constructs.heredocs": ("construct", ("is", "heredoc"), Verdict.ALLOW),
    "bash.constructs.subshells": ("construct", ("is", "subshell"), Verdict.ALLOW),
    "read.default": ("read", ALWAYS, Verdict.PASS),
    "write.default": ("write", ALWAYS, Verdict.PASS),
    "edit.default": ("edit", ALWAYS, Verdict.PASS),
    "glob.default": ("glob", ALWAYS, Verdict.ALLOW),
    "grep.default": ("grep", ALWAYS, Verdict.ALLOW),
    "webfetch.default": ("url", ALWAYS, Verdict.PASS),
}


class Merged:
    def __init__(self, files: Sequence[PolicyFile]) -> None:
        self._files = files
        self._settings: dict[str, str | bool] = {}
        self.uses: dict[str, str] = {}  # what each classified program does to its files
        self._written: list[Sourced] = []
        self.lists: dict[str, Test] = {}
        for file in files:
            self._add(file)
        # With no rule about files, their default of no opinion would undo every allowed command.
        keys = [*self.lists, *(key for file in files for key in file.commands["defaults"])]
        self._has_file_rules = any(key.startswith(_USES) for key in keys)

    def _add(self, file: PolicyFile) -> None:
        data = file.commands
        for subject in data["replaces"]:
            self._written = [
                (rule, source)
                for rule, source in self._written
                if rule.subject != subject or rule.verdict != Verdict.ALLOW
            ]
            name = "bash.allow.commands" if subject == "command" else f"{subject}.allow.paths"
            self.lists.pop(name, None)
        for name, test in data["lists"].items():
            self.lists[name] = any_of([self.lists[name], test]) if name in self.lists else test
        self._settings |= data["settings"]
        self.uses |= data["uses"]
        self._written += [(CommandRule(**fields), file) for fields in data["rules"]]

    def rules(self) -> Iterator[Sourced]:
        for place, (rule, file) in enumerate(self._written, 1):
            if rule.subject in ("redirect", "heredoc"):  # of these, the first match wins
                yield rule.replace(rank=TOP_RANK - place), file
            else:
                yield self._completed(rule), file
        for key in _DEFAULTS:
            default, file = self._default(key)
            for rule in self._spread(key, default):
                yield rule, file

    def _default(self, key: str) -> Sourced:
        subject, test, verdict = _DEFAULTS[key]
        rule = CommandRule(subject, verdict, test, key, 0, DEFAULT_RANK, blanket=True)
        settings = [
            (rule.replace(**file.commands["defaults"][key]), file)
            for file in self._files
            if key in file.commands["defaults"]
        ]
        return max(settings, key=lambda each: each[0].verdict, default=(rule, self._files[-1]))

    def _spread(self, key: str, default: CommandRule) -> list[CommandRule]:
        """A default as the rules that it stands for."""
        if key == "bash.dynamic_commands":
            rule = default.replace(rank=TOP_RANK)
            return [rule, rule.replace(subject="redirect")]
        if key == "bash.unresolved_commands" and default.verdict == Verdict.DENY:
            return [default.replace(rank=TOP_RANK)]
        if key != "bash.default":
            return [self._completed(default) if key.endswith(".default") else default]
        command = self._completed(default)
        redirect = command.replace(subject="redirect", checks_files=False)
        if self._settings.get("bash.redirects.respect_file_rules") and self._has_file_rules:
            redirect = redirect.replace(verdict=Verdict.ALLOW, checks_files=True)
        variable = default.replace(subject="variable", verdict=min(default.verdict, Verdict.PASS))
        return [command, redirect, variable]

    def _completed(self, rule: CommandRule) -> CommandRule:
        """With what it leaves to its section's settings."""
        section = {"command": "bash", "url": "webfetch"}.get(rule.subject, rule.subject)
        respect = self._settings.get(f"{section}.respect_file_rules", True)
        if section == "bash":
            checks_files = vars(rule).get("checks_files", respect) and self._has_file_rules
        else:
            checks_files = respect and section in ("glob", "grep")
        message = rule.message or self._settings.get(f"{section}.default_message", "")
        return rule.replace(checks_files=checks_files, message=message)

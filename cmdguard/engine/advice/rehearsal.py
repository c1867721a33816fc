"""Tries a piece of a command on an imaginary file, to learn what it is meant to do."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cmdguard.engine.advice.spelling import quoted
from cmdguard.engine.case import Case
from cmdguard.model.access import Access
from cmdguard.model.memory import Memory
from cmdguard.model.trace import Trace
from cmdguard.model.values import is_known
from cmdguard.model.view import Guarded
from cmdguard.shell.interpreter import interpret
from cmdguard.syntax import nodes

# Characters for private use: one for a hidden value, and one for each expansion in the command.
HIDDEN = "\ue000"
_EXPANSIONS = "([\ue001-\uf8ff])"
_PERL = [
    (r"\$\{?(\d)\}?", r"\\\1"),
    (r"\\d", "[0-9]"),
    (r"^print (?:unless |if !)(/.*/);?$", r"\1d"),
]


class Unsuited(Exception):
    """The command is not of a kind that can be tried."""


class Rehearsal:
    def __init__(self, access: Access, case: Case, beside: Mapping[str, str] | None = None) -> None:
        """`beside` has the texts of other files that the command may read."""
        self._beside = beside or {}
        self.path = case.files.resolve(access.path, access.cwd)
        self.expansions: list[str] = []  # as typed
        self._access, self._case = access, case

    def run(self, script: str, text: str) -> Trace:
        """With `text` in the file, and none of the disk's files."""
        context = replace(self._case.files.context, files=Memory(), cwd=self._access.cwd)
        making = "\n".join(
            f"printf %s {shlex.quote(content)} > {shlex.quote(path)}"
            for path, content in {**self._beside, self.path: text}.items()
        )
        return interpret(f"{making}\n{script}", context, Guarded(), self._case.policy.catalog)

    def output(self, commands: Sequence[nodes.Command], text: str) -> str:
        """What a pipeline of these commands prints, or "" if that is not certain."""
        trace = self.run(f'probe "$({" | ".join(map(self.script, commands))})"', text)
        printed = {each.argv[1] for each in trace.invocations if each.name == "probe"}
        return known[0] if len(known := list(filter(is_known, printed))) == 1 else ""

    def script(self, command: nodes.Command) -> str:
        """The command with nothing left to expand."""
        match command:
            case nodes.Simple(words=words, redirects=redirects):
                argv = _as_sed(self.words(words))
                return " ".join([*map(shlex.quote, argv), *map(self._redirect, redirects)])
            case nodes.Pipeline(commands=commands):
                return " | ".join(map(self.script, commands))
            case nodes.Block(commands=commands):
                return "{ " + "; ".join(map(self.script, commands)) + "; }"
            case nodes.Subshell(body=body):
                return self.script(body)
            case nodes.Redirected(body=body, redirects=redirects):
                return " ".join([self.script(body), *map(self._redirect, redirects)])
        raise Unsuited

    def words(self, words: Sequence[nodes.Word | nodes.Assignment]) -> list[str]:
        return [self._word(each) for each in words]

    def as_word(self, text: str) -> str:
        """Shell text for a result, in which the expansions are as the agent typed them."""
        parts = re.split(_EXPANSIONS, text)
        spelled = (
            f'"{self.expansion(part)}"' if index % 2 else part and quoted(part)
            for index, part in enumerate(parts)
        )
        return "".join(spelled)

    def expansion(self, text: str) -> str:
        """What was typed, if the text is one expansion and no more."""
        is_one = re.fullmatch(_EXPANSIONS, text)
        return self.expansions[ord(text) - ord(HIDDEN) - 1] if is_one else ""

    def _redirect(self, redirect: nodes.Redirect) -> str:
        target = self._word(redirect.target)
        if redirect.delimiter:
            return "<<< " + shlex.quote(target.removesuffix("\n"))
        return redirect.descriptor + redirect.operator + shlex.quote(target)

    def _word(self, word: nodes.Word | nodes.Assignment) -> str:
        if not isinstance(word, nodes.Word):
            raise Unsuited
        if (word.span.start, word.span.end) == (self._access.span.start, self._access.span.end):
            return self.path
        return "".join(map(self._part, word.parts))

    def _part(self, part: nodes.Part) -> str:
        if isinstance(part, nodes.Literal):
            return part.text
        if isinstance(part, nodes.DoubleQuoted):
            return "".join(map(self._part, part.parts))
        self.expansions.append(part.span.text)
        return chr(ord(HIDDEN) + len(self.expansions))


def _as_sed(argv: list[str]) -> list[str]:
    """The usual `perl -pi -e` says what sed would."""
    at = next((at for at, word in enumerate(argv[:-1]) if re.fullmatch("-[a-z]*e", word)), 0)
    if argv[:1] != ["perl"] or not at or "i" not in "".join(argv[1 : at + 1]):
        return argv
    script = argv[at + 1]
    for pattern, replacement in _PERL:
        script = re.sub(pattern, replacement, script)
    return ["sed", "-E", "-i", script, *argv[at + 2 :]]

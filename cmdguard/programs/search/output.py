"""What every search does with its operands, and what it prints.

Options are asked for by grep's names for them, which the records of the other tools share.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cmdguard.model import limits
from cmdguard.model.access import Kind, Narrower, Tree
from cmdguard.model.regex import Regex, compile_posix
from cmdguard.model.values import (
    SECRET,
    SETTING,
    UNKNOWN,
    UNKNOWN_OUTPUT,
    Arg,
    Stream,
    blurred,
    is_known,
)
from cmdguard.programs.arguments import STANDARD_INPUT, text_of
from cmdguard.programs.effects import Call, Effect, Status
from cmdguard.programs.find.survey import Survey
from cmdguard.programs.options import Parsed
from cmdguard.programs.printing import kept

Roots = Sequence[tuple[Arg, Tree | None]]

BASIC, EXTENDED, PERL = "basic", "extended", "perl"
_NOT_MODELLED = ("-A", "-B", "-C", "-NUM", "-b", "-z", "--replace", "reshapes")


def patterns_and_paths(parsed: Parsed) -> tuple[list[Arg], list[Arg]]:
    """The first operand is the pattern, unless an option gives one."""
    if parsed.has("-e", "-f"):
        return parsed.values("-e"), parsed.operands
    return parsed.operands[:1], parsed.operands[1:]


def dialect_of(parsed: Parsed) -> str:
    if parsed.has("-P"):
        return PERL
    return EXTENDED if parsed.has("-E") else BASIC


def compile_perl(pattern: str, *, ignore_case: bool) -> Regex | None:
    """The part of Perl's and Rust's syntax that POSIX can also express."""
    if re.search(r"\[[^]]*\\", pattern):
        return None
    posix = pattern.replace("\\d", "[0-9]").replace("(?:", "(")
    return compile_posix(posix, extended=True, ignore_case=ignore_case)


class Search(NamedTuple):
    call: Call
    parsed: Parsed
    dialect: str
    lists: bool = False  # it only names the files that it would search

    def paths(self) -> list[Arg]:
        """For a tool that searches the working folder unless it is given paths or input."""
        call, parsed = self.call, self.parsed
        fed = call.piped and not self.lists and "-" not in parsed.values("-f")
        return self._operands() or [call.argv[0].derive("-" if fed else ".")]

    def _operands(self) -> list[Arg]:
        return self.parsed.operands if self.lists else patterns_and_paths(self.parsed)[1]

    def effects(self, roots: Roots, narrower: Narrower | None) -> Iterator[Effect]:
        """Each root comes with the tree that is searched if it is a folder."""
        call, quiet = self.call, self.parsed.has("-q")
        kind = Kind.PROBE if quiet else Kind.READ
        for root, tree in roots:
            if self.lists:
                yield call.access(Kind.LIST, root)
            elif lister := self._lister(root):
                yield call.access(kind, root, narrower=lister)
            elif root not in STANDARD_INPUT:
                yield call.access(kind, root, tree=tree, narrower=narrower if tree else None)
        if quiet:
            yield from self._status() if [root for root, _ in roots] == ["-"] else ()
            return
        if not call.captured or call.is_only_shown():
            yield (
                UNKNOWN_OUTPUT if self.parsed.has("-c") else Stream(blurred(call.stdin.text) + "\n")
            )
        elif self.lists or self.parsed.has("-l", "--files-without-match"):
            yield self._names(roots)
        else:
            yield Stream.joined([self._lines(root, len(roots) > 1) for root, _ in roots])

    def _lister(self, file: Arg) -> Narrower | None:
        """The program that named the file, as in `find . -type f | xargs grep`."""
        files, cwd = self.call.files, self.call.cwd
        if not files.listers or file in file.span.text or files.is_folder(file, cwd):
            return None
        return next((each for each in reversed(files.listers) if each.has_listed(file, cwd)), None)

    def _status(self) -> Iterator[Status]:
        """As in `echo "$name" | grep -q pattern && ...`."""
        given, regexes = self.call.stdin, self._regexes()
        answers = {self._selects(regexes, line) for line in given.lines()}
        is_plain = (
            given.exact and is_known(given.text) and not self.parsed.has("-m", *_NOT_MODELLED)
        )
        if is_plain and answers and None not in answers:
            yield Status(True in answers)

    def _names(self, roots: Roots) -> Stream:
        survey = Survey(self.call, harmless=not self.lists)
        names = [each for root in roots for each in survey.reached(*root)]
        if not self.lists:
            names = self.call.files.shortened(names, self.call.cwd).items
            regexes = self._regexes()
            answers = {name: self._is_named(regexes, name) for name in names}
            names = [name for name in names if answers[name] is not False]
            survey.exact &= None not in answers.values()
        implied = "" if self._operands() else "./"
        end = "\0" if self.parsed.has("--null") else "\n"
        return survey.stream([name.removeprefix(implied) + end for name in names])

    def _is_named(self, regexes: list[Regex] | None, path: str) -> bool | None:
        """Never a protected file: the search is refused or narrowed if it reaches one."""
        text = self.call.files.read(path, self.call.cwd)
        if SECRET in text:
            return False
        if regexes is None or not is_known(text) or len(text) > limits.MATCHED_FILE:
            return None
        self.call.files.budget.check()
        answers = {self._selects(regexes, line) for line in text.splitlines()}
        return None if None in answers else (True in answers) == self.parsed.has("-l")

    def _lines(self, path: str, several: bool) -> Stream:
        parsed = self.parsed
        if parsed.has("-c") or self.call.files.is_folder(path, self.call.cwd):
            return UNKNOWN_OUTPUT
        given = text_of(self.call, path)
        if parsed.has(*_NOT_MODELLED):
            return kept(given)
        regexes, lines = self._regexes() if given.text else None, []
        exact = given.exact and not parsed.has("-m")
        prefix = (
            f"{path}:" if parsed.has("-H") or (several and not parsed.has("--no-filename")) else ""
        )
        prefix += f"{UNKNOWN}:" if parsed.has("-n") else ""
        for line in given.lines():
            answer = self._selects(regexes, line)
            if answer is None:
                exact = False
                lines.append(blurred(line) if self._owes_to_unknowns(regexes, line) else line)
            elif answer and parsed.has("-o"):
                lines += [each[0] for regex in regexes or () for each in regex.all_in(line)]
            elif answer:
                lines.append(line)
        return Stream.of_lines(
            [prefix + line for line in lines if line or not parsed.has("-o")], exact
        )

    def _owes_to_unknowns(self, regexes: list[Regex] | None, line: str) -> bool:
        """Whether a line is printed only in part, or only if its unknown parts match."""
        if self.parsed.has("-o"):
            return True
        if line == SETTING:
            return False
        is_plain = regexes and len(line) <= limits.MATCHED_LINE and not self.parsed.has("-v")
        return bool(is_plain) and not any(regex.search(line) for regex in regexes or ())

    def _selects(self, regexes: list[Regex] | None, line: str) -> bool | None:
        if regexes is None or SECRET in line or len(line) > limits.MATCHED_LINE:
            return None
        if is_known(line):
            return any(regex.search(line) for regex in regexes) != self.parsed.has("-v")
        known = [part for part in line.split(UNKNOWN) if part]
        surely = any(regex.search(part) for regex in regexes for part in known)
        return False if surely and self.parsed.has("-v") else None

    def _regexes(self) -> list[Regex] | None:
        """None if one of them cannot be translated."""
        parsed = self.parsed
        patterns = [line for each in patterns_and_paths(parsed)[0] for line in each.split("\n")]
        patterns += [line for f in parsed.values("-f") for line in text_of(self.call, f).lines()]
        regexes = [self._regex(pattern) for pattern in patterns]
        return [regex for regex in regexes if regex] if all(regexes) else None

    def _regex(self, pattern: str) -> Regex | None:
        parsed = self.parsed
        self.call.files.budget.check()
        fold = parsed.has("-i") or (parsed.has("--smart-case") and pattern == pattern.lower())
        if parsed.has("-F"):
            regex = Regex(f"(?{'i' * fold}:{re.escape(pattern)})") if is_known(pattern) else None
        elif self.dialect == PERL:
            regex = compile_perl(pattern, ignore_case=fold)
        else:
            regex = compile_posix(pattern, extended=self.dialect == EXTENDED, ignore_case=fold)
        if regex and parsed.has("-x", "-w"):
            bounded = r"\A(?:{})\Z" if parsed.has("-x") else r"(?<!\w)(?:{})(?!\w)"
            return Regex(bounded.format(regex.pattern))
        return regex

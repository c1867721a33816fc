"""What a program finds when it opens one of its arguments."""

import re
from collections.abc import Sequence

from cmdguard.model.paths import with_home
from cmdguard.model.shipped import shipped_table
from cmdguard.model.values import Arg, Span, Stream, arg_at
from cmdguard.programs.effects import Call
from cmdguard.programs.options import Parsed

SYSTEM = ("/bin/", "/usr/bin/")
STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0")


def at_home(call: Call, path: str) -> str:
    """For a `~/` that the shell has not seen."""
    return with_home(path, call.variable("HOME"))


def inputs(parsed: Parsed) -> Sequence[str]:
    """The files that a filter works on: without any, standard input."""
    return parsed.playing("input") or ["-"]


def text_of(call: Call, path: str) -> Stream:
    """What reading a file argument gives. A folder gives nothing."""
    if path in STANDARD_INPUT:
        return call.stdin
    return Stream("" if call.files.is_folder(path, call.cwd) else call.files.read(path, call.cwd))


def piped_text(call: Call) -> Arg:
    """Standard input as an argument, for programs that take their commands from it."""
    return call.argv[0].derive(call.stdin.text)


def is_new(call: Call, path: str) -> bool:
    """Whether the command itself wrote the file, or pipes it in."""
    return call.files.made(call.files.resolve(path, call.cwd)) or path in STANDARD_INPUT


def entries_in(call: Call, path: str) -> list[str]:
    """All that a file lists, one to a line or each ended by NUL."""
    text = text_of(call, path).text
    entries = text.split("\0") if "\0" in text else text.replace("\r\n", "\n").split("\n")
    return list(filter(None, entries))


def names_in(call: Call, path: Arg) -> list[Arg]:
    """The paths that a file lists, shortened if they are many."""
    return list(map(path.derive, call.files.shortened(entries_in(call, path), call.cwd).items))


def vocabulary(program: str) -> dict[str, list[str]]:
    """Each meaning, with the words that have it."""
    words: dict[str, list[str]] = shipped_table("vocabulary")[program]
    return words


def joined(pieces: Sequence[Arg]) -> Arg:
    """The code of several `-e` options, blamed on the stretch from the first to the last."""
    first, last = pieces[0].span, pieces[-1].span
    end = last.end if last.source is first.source else first.end
    return arg_at("\n".join(pieces), Span(first.source, first.start, max(end, first.end)))


def variables_named(call: Call) -> list[str]:
    """In a line editor's script, as Perl, Ruby and awk spell them: `$ENV{NAME}`, `ENV["NAME"]`."""
    return re.findall(r"ENV(?:IRON)?[{\[]\W?(\w+)", " ".join(call.argv))

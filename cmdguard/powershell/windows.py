"""Handlers of Windows' own programs, which take `/switches` and expand wildcards themselves."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence

from cmdguard.model.access import Kind
from cmdguard.model.paths import join, name_of, on_windows
from cmdguard.model.values import Arg
from cmdguard.powershell.listing import Listing
from cmdguard.powershell.paths import displayed, has_wildcard, internal, quoted
from cmdguard.powershell.targets import may_fit
from cmdguard.programs.dispatch import effects
from cmdguard.programs.effects import Call, Effect
from cmdguard.programs.options import Parsed
from cmdguard.programs.printing import kept


def _split(words: Sequence[Arg]) -> tuple[dict[str, list[Arg]], list[Arg]]:
    """Each switch in lower case with its values, and the operands. `/xd` and `/xf` take a row."""
    switches: dict[str, list[Arg]] = {}
    operands: list[Arg] = []
    row = operands
    for word in words:
        found = re.fullmatch(r"(?is)(?://?|-)((?:[a-z]/)*[a-z+-]+|256)(?::(.*))?", word)
        if not found or _is_on_drive(word):
            row.append(word.derive(internal(word)))
            continue
        for name in found[1].lower().split("/"):
            values = switches.setdefault(name, [])
        values += [word.derive(internal(found[2]))] if found[2] else []
        row = values if name in ("xd", "xf") else operands
    return switches, operands


def _is_on_drive(word: Arg) -> bool:
    """In our spelling, such a path looks like the switch `/C:`."""
    return on_windows(word) and not word.span.text.lstrip("'\"").startswith("/")


def _split_letters(words: Sequence[Arg]) -> tuple[dict[str, list[Arg]], list[Arg]]:
    """`findstr` reads `/sic:text` as `/s /i /c:text`."""
    switches, operands = _split(words)
    letters: dict[str, list[Arg]] = {}
    for name, values in switches.items():
        for at, letter in enumerate(re.sub("off(line)?$", "", name), 1):
            letters.setdefault(letter, []).extend(values if at == len(name) else ())
    return letters, operands


def findstr(call: Call, _: Parsed) -> Iterator[Effect]:
    switches, operands = _split_letters(call.argv[1:])
    recurses = "s" in switches
    names = operands if "c" in switches or "g" in switches else operands[1:]
    if folders := [each for listed in switches.get("d", ()) for each in listed.split(";")]:
        names = [name.derive(join(internal(each), name)) for each in folders for name in names]
    for path in (*switches.get("g", ()), *switches.get("f", ())):
        yield call.access(Kind.READ, path)
    for path in switches.get("f", ()):
        listed = call.stdin.lines() if path == "/" else call.files.read(path, call.cwd).splitlines()
        names += [
            path.derive(internal(each)) for each in call.files.shortened(listed, call.cwd).items
        ]
    for path in names:
        if not recurses and not has_wildcard(path):
            yield call.access(Kind.READ, path)
            continue
        folder, slash, name = path.rpartition("/")
        root = path.derive(folder or slash or ".")
        tree = Listing(call, call.files.resolve(root, call.cwd), math.inf if recurses else 1)
        yield call.access(Kind.READ, root, tree=_named(tree, name))
    yield kept(call.stdin)


def as_cmdlets(argv: Sequence[Arg]) -> str:
    """The same search as this call of `findstr`, or "" if it has a switch with no counterpart."""
    switches, operands = _split_letters(argv[1:])
    letters = set(switches)
    typed = [word for word in argv[1:] if not word.startswith(("/", "-"))]  # with its backslashes
    if not letters <= set("cilmnprs") or not typed:
        return ""
    literal = [word for word in argv if re.match(r"(?i)[/-][a-z/]*c:", word)]
    strings = [word.partition(":")[2] for word in literal if not _is_on_drive(word)]
    patterns, files = (strings, operands) if strings else (typed[0].split(), operands[1:])
    is_plain = "l" in letters or (bool(strings) and "r" not in letters)
    listing = [
        "Get-ChildItem",
        ", ".join(quoted(displayed(each)) for each in files),
        "-File",
        *["-Recurse"] * ("s" in letters),
    ]
    options = {
        "-SimpleMatch": is_plain,
        "-CaseSensitive": "i" not in letters,
        "-List": "m" in letters,
    }
    search = ["Select-String", ", ".join(map(quoted, patterns)), *filter(options.get, options)]
    return " ".join([*listing, "|", *search])


def _named(listing: Listing, pattern: str) -> Listing:
    return listing.where(lambda item: may_fit(pattern, name_of(item.relative)))


def robocopy(call: Call, _: Parsed) -> Iterator[Effect]:
    switches, operands = _split(call.argv[1:])
    for name in ("log", "log+", "unilog", "unilog+"):
        yield from (call.access(Kind.WRITE, path) for path in switches.get(name, ()))
    if len(operands) < 2 or {"l", "quit"} & {*switches}:
        return
    source, destination, *names = operands
    options = [f"--exclude={name_of(each)}/" for each in switches.get("xd", ())]
    options += [f"--exclude={name_of(each)}" for each in switches.get("xf", ())]
    options += ["--delete"] * bool({"mir", "purge"} & {*switches})
    options += ["--remove-source-files"] * bool({"mov", "move"} & {*switches})
    recurses = bool({"s", "e", "mir"} & {*switches})
    yield from _as_rsync(call, source, destination, names, options, recurses)


def xcopy(call: Call, _: Parsed) -> Iterable[Effect]:
    switches, operands = _split(call.argv[1:])
    if not operands or {"l", "t"} & {*switches}:
        return ()
    source, destination, *_others = *operands, operands[0].derive(".")
    recurses = bool({"s", "e"} & {*switches})
    if call.files.is_folder(source, call.cwd):
        return _as_rsync(call, source, destination, [], [], recurses)
    if not recurses and not has_wildcard(source):
        return effects(call._replace(argv=[source.derive("cp"), source, destination]))
    folder, slash, name = source.rpartition("/")
    return _as_rsync(call, source.derive(folder or slash or "."), destination, [name], [], recurses)


def _as_rsync(
    call: Call,
    source: Arg,
    destination: Arg,
    names: Sequence[str],
    options: list[str],
    recurses: bool,
) -> Iterable[Effect]:
    """Copies the files with these names, or all, from one folder into another."""
    options = [*options, "--include=*/" if recurses else "--exclude=*/"]
    if names and "*.*" not in names:
        options += [*(f"--include={name}" for name in names), "--exclude=*"]
    words = [*map(source.derive, ["rsync", "-r", *options, "--", source + "/"]), destination]
    return effects(call._replace(argv=words))

"""tar, unzip, 7z and gunzip, whose operands are files on the disk or members of an archive."""

import posixpath
import shlex
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from glob import escape
from itertools import takewhile

from cmdguard.model.access import WHOLE_TREE, Edit, Exclusion, Kind, Tree
from cmdguard.model.paths import join, name_of
from cmdguard.model.values import Arg
from cmdguard.programs.arguments import entries_in, names_in
from cmdguard.programs.dispatch import inner_commands
from cmdguard.programs.effects import Call, Effect
from cmdguard.programs.excludes import reach
from cmdguard.programs.options import Parsed
from cmdguard.programs.program import BLANK
from cmdguard.programs.search.exclusions import insertions, is_busybox
from cmdguard.programs.transfers import link_at
from cmdguard.programs.unpacking import Unpacking, listed, unpacked


def pack(call: Call, parsed: Parsed) -> Iterator[Effect]:
    """`tar -c`. GNU tar applies an exclusion only to the operands after it."""
    yield from inner_commands(call, parsed)
    walk = BLANK.behaviour._replace(follows_links=parsed.has("-h"))
    for inner, member, so_far in _members(call, parsed):
        if tree := reach(call, _with_ignored(inner, member, so_far), walk, member):
            recursing = None if parsed.has("--no-recursion") else tree
            stores_link = not walk.follows_links and link_at(inner, member)
            yield inner.access(Kind.LIST if stores_link else Kind.COPY, member, tree=recursing)
            if parsed.has("--remove-files"):
                yield inner.access(Kind.DELETE, member, tree=recursing)


def unpack(call: Call, parsed: Parsed) -> Iterator[Effect]:
    """`tar -x`, and `jar x`."""
    yield from inner_commands(call, parsed)
    listing = listed(call, parsed.value("-f") or "-")
    strips = parsed.value("--strip-components") or ""
    # With these options, an exclusion does not say which files are spared.
    is_obscure = parsed.has("strict-patterns", "--transform") or bool(parsed.value("-s"))
    is_trusted = listing.items or not is_obscure
    how = Unpacking(
        call.argv[0].derive(_top_folder(parsed)),
        unexcluded=_unexcluded(call, parsed, "tar") if is_trusted else WHOLE_TREE,
        strips=int(strips) if strips.isdecimal() else 0,
        overwrites=not parsed.has("-k"),
        prints=parsed.has("-O", "--to-command"),
        exclude=None if is_obscure else partial(_tar_exclusions, call, parsed),
    )
    named: dict[str, list[Arg]] = {}
    for inner, member, _ in _members(call, parsed):
        named.setdefault(inner.cwd, []).append(member)
    last = reduce(
        lambda cwd, folder: call.files.resolve(folder, cwd), parsed.values("-C"), call.cwd
    )
    for cwd, members in (named or {last: []}).items():
        yield from unpacked(call._replace(cwd=cwd), listing, how._replace(named=members))
    for name in listing.items if parsed.has("-P") and how.overwrites and not how.prints else ():
        if name.startswith(("/", "../")) and how.takes(name) and call.files.exists(name, last):
            yield call.access(Kind.WRITE, how.folder.derive(join(last, name)))


def _top_folder(parsed: Parsed) -> str:
    if not parsed.has("--one-top-level"):
        return "."
    return parsed.value("--one-top-level") or name_of(parsed.value("-f") or ".").partition(".t")[0]


def _tar_exclusions(call: Call, parsed: Parsed, exclusions: Sequence[Exclusion]) -> list[Edit]:
    """GNU tar and bsdtar match the end of a name, so a stripped start does not matter.

    bsdtar takes no option after a member's name.
    """
    if call.name == "jar" or is_busybox(call):
        return []
    operands = {id(each) for each in (*parsed.operands, parsed.separator)}
    options = [word.span for word in takewhile(lambda word: id(word) not in operands, call.argv)]
    words = [f"--exclude={shlex.quote(escape(each.path))}" for each in exclusions]
    return insertions(call, options, words)


def unzip(call: Call, parsed: Parsed) -> Iterator[Effect]:
    """Also `7z x`. Unasked, both overwrite only if their question is answered, which it may be."""
    if not parsed.operands:
        return
    archive, *members = parsed.operands
    is_unzip, flattens = call.name == "unzip", parsed.has("-j") or call.label.endswith(" e")
    how = Unpacking(
        parsed.value("folder") or archive.derive("."),
        members,
        _unexcluded(call, parsed, "zip" if is_unzip else "7z"),
        flattens=flattens,
        overwrites=not parsed.has("-n") and "os" not in parsed.values("-a"),
        prints=parsed.has("prints"),
        exclude=partial(_unzip_exclusions if is_unzip else _7z_exclusions, call, parsed),
    )
    lacks_suffix = archive != "-" and not call.files.exists(archive, call.cwd)
    yield from unpacked(call, listed(call, archive + ".zip" * lacks_suffix), how)


def _unzip_exclusions(call: Call, parsed: Parsed, exclusions: Sequence[Exclusion]) -> list[Edit]:
    """unzip matches a whole name, which may start with `./`. It heeds only one list after `-x`."""
    starts = ("", "*/" if parsed.has("-j") else "./")
    paths = [escape(each.path) + "/*" * each.folder for each in exclusions]
    words = [shlex.quote(start + path) for path in paths for start in starts]
    if earlier := parsed.values("-x"):
        return insertions(call, [earlier[0].span], words)
    return insertions(call, [call.argv[-1].span], ["-x", *words])


def _7z_exclusions(call: Call, _: Parsed, exclusions: Sequence[Exclusion]) -> list[Edit]:
    """At any depth, since that also covers a name that starts with `./`."""
    words = [shlex.quote(f"-xr!{each.path}") for each in exclusions]
    return insertions(call, [call.argv[1].span], words)


def unpack_all(call: Call, parsed: Parsed) -> Iterator[Effect]:
    """For programs that take only an archive and a folder."""
    for archive in parsed.playing("read")[:1]:
        folder = [*parsed.playing("folder"), archive.derive(".")][0]
        yield from unpacked(call, listed(call, archive), Unpacking(folder))


def _unexcluded(call: Call, parsed: Parsed, style: str) -> Tree:
    return reach(call, parsed, BLANK.behaviour._replace(matching=style), ".") or WHOLE_TREE


def _with_ignored(call: Call, folder: Arg, exclusions: Parsed) -> Parsed:
    """Adds the folder's `.gitignore`, of which tar honours only the patterns without a slash."""
    listing = join(folder, ".gitignore")
    if not (exclusions.has("--exclude-vcs-ignores") and call.files.exists(listing, call.cwd)):
        return exclusions
    widened, top = Parsed(), escape(folder.rstrip("/"))
    widened.roles += exclusions.roles
    for line in map(str.strip, entries_in(call, listing)):
        if line and "/" not in line and not line.startswith("#"):
            widened.roles += [("exclude", folder.derive(top + gap + line)) for gap in ("/", "/*/")]
    return widened


def _members(call: Call, parsed: Parsed) -> Iterator[tuple[Call, Arg, Parsed]]:
    """Each name, with the folder that `-C` has led to and the exclusions given before it."""
    inner, so_far = call, Parsed()
    for name, value in _in_order(parsed):
        if name == "--exclude-vcs-ignores":
            so_far.add(name)
        if value is None:
            continue
        if name == "-C":
            inner = inner._replace(cwd=call.files.resolve(value, inner.cwd))
        elif name in ("--exclude", "-X") and not parsed.has("strict-patterns"):
            so_far.add(name, value, "excludes" if name == "-X" else "exclude")
        elif name in ("", "--add-file", "-T"):
            for member in names_in(call, value) if name == "-T" else [value]:
                yield inner, member, so_far


def _in_order(parsed: Parsed) -> list[tuple[str, Arg | None]]:
    """Options and operands as they were typed. An operand has no name."""
    words = list(zip(parsed.places, parsed.options, strict=True))
    words += [(place, ("", operand)) for place, operand in enumerate(parsed.operands)]
    return [word for _, word in sorted(words, key=lambda placed: placed[0])]


def decompress(call: Call, parsed: Parsed) -> Iterator[Effect]:
    """Operands with the role `input` go to standard output or to a file that an option names."""
    for path in parsed.playing("move", "copy"):
        name, suffix = posixpath.splitext(path)
        if suffix:
            yield call.access(Kind.WRITE if parsed.has("-f") else Kind.CREATE, path.derive(name))

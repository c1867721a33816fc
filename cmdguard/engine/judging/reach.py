"""Finds the protected files that an access reaches, and says what it would do to them."""

from collections.abc import Callable, Iterator

from cmdguard.engine.case import Case
from cmdguard.model import limits
from cmdguard.model.access import READING, Access, Kind, Tree
from cmdguard.model.files import FILE, FOLDER, LINK
from cmdguard.model.findings import Finding, Verdict
from cmdguard.model.paths import is_within, join, normalised, parent_of, to_native
from cmdguard.model.values import SECRET, UNKNOWN, is_known, printable
from cmdguard.model.view import View
from cmdguard.policy.policy import Protection

Protector = Callable[[str], Protection | None]
Hit = tuple[str, Protection]
OVERWRITES = "unpacks an archive that cmdguard cannot list, and could overwrite {}"
# Each kind's code, and its sentence.
_DEEDS = {
    Kind.READ: ("read", "would read {}"),
    Kind.PROBE: ("read", "would read {}"),
    Kind.RUN: ("read", "would read {} as a script"),
    Kind.LOAD: ("load", "would load {} into the shell"),
    Kind.REVEAL: ("reveal", "would print secrets from {}"),
    Kind.COPY: ("copy", "would copy {}"),
    Kind.MOVE: ("move", "would move {}"),
    Kind.WRITE: ("write", "would write to {}"),
    Kind.EDIT: ("write", "would change {}"),
    Kind.CREATE: ("write", "would create {}"),
    Kind.DELETE: ("delete", "would delete {}"),
    Kind.GIVE: ("give", "is given {}, and may read it"),
}


def names_of(access: Access, case: Case) -> list[str]:
    """Each absolute name that the path goes by, with the file's real one last."""
    typed = join(access.cwd, access.path).replace(SECRET, UNKNOWN)
    if access.elsewhere:
        return [*_guesses(typed, access, case), normalised(typed)]
    files = case.files
    names = [] if is_known(typed) else _guesses(typed, access, case)
    if ".." not in typed:  # after a link, `..` is not what it seems
        names.append(normalised(typed))
    path = files.resolve(typed, access.cwd, follow=False)
    for _ in range(limits.NESTING):
        names.append(path)
        if not access.follows_link or path.startswith("/proc/") or files.entry(path) != LINK:
            break
        path = files.resolve(files.link_target(path), parent_of(path), follow=False)
    return list(dict.fromkeys(reversed(names)))[::-1]


def _guesses(typed: str, access: Access, case: Case) -> list[str]:
    """What a partly unknown path may be: its unknowns empty, or standing for a likely folder."""
    reads = access.kind in READING
    guesses = [typed.replace(UNKNOWN, "")] if reads and not typed.endswith("/" + UNKNOWN) else []
    before, unknown, tail = typed.rpartition(f"/{UNKNOWN}/")
    if unknown and tail.strip("./") and (reads or not access.elsewhere):
        start = normalised(before.partition(UNKNOWN)[0] or "/")
        folders = (case.policy.root, case.request.cwd, case.policy.home)
        guesses += [join(folder, tail) for folder in folders if reads or is_within(folder, start)]
        guesses += [join(case.policy.root, tail)] if access.path.startswith(UNKNOWN) else []
    return [case.files.resolve(guess) for guess in guesses]


def protected_under(
    root: str,
    tree: Tree,
    files: View,
    protection: Protector,
    *,
    links: bool = False,
    skips: Callable[[str], bool] = lambda folder: False,
) -> Iterator[Hit]:
    """The protected files in a resolved folder, named as the program reaches them.

    With `links`, a link that the tree does not follow still counts under its own name.
    """
    if (members := tree.members()) is not None:
        yield from _protected_members(root, tree, files.notable(members, root), protection)
        return
    guarded = files.guarded

    def enters(folder: str) -> bool:
        path = join(root, folder)
        return not skips(path) and guarded.may_hold_secrets(path) and tree.enters(folder)

    if not guarded.may_hold_secrets(root):
        return
    for prefix, folder, listing in files.walk_to_suspects(root, enters, follow=tree.follows_links):
        reached = join(root, prefix).rstrip("/") or "/"
        names = guarded.suspects(folder, listing)
        if reached != folder:
            names += guarded.suspects(reached, listing)
        if tree.follows_links:
            names += [name for name, entry in listing.items() if entry == LINK]
        for name in dict.fromkeys(names):
            files.budget.check()
            aliases = {join(reached, name), join(folder, name)}
            if listing[name] == LINK and tree.follows_links and files.kind(name, folder) == FILE:
                aliases.add(files.resolve(name, folder))
            elif listing[name] == FOLDER or (listing[name] == LINK and not links):
                continue
            found = next(filter(None, map(protection, sorted(aliases))), None)
            if found and tree.takes(prefix + name):
                yield join(reached, name), found


def _protected_members(
    root: str, tree: Tree, members: list[str], protection: Protector
) -> Iterator[Hit]:
    for member in members:
        if (found := protection(join(root, member))) and tree.takes(member):
            yield join(root, member), found


def finding_about(access: Access, hit: Hit, verdict: Verdict, case: Case, in_tree: bool) -> Finding:
    path, protection = hit
    code, deed = _DEEDS[access.kind]
    if access.unpacks_blindly:
        code, deed = "unpack", OVERWRITES
    elif access.narrower and (in_tree or not access.tree):
        code, deed = "search", "would search {}"
    elif access.commits:
        deed = "would stage {}"
    name = f"`{printable(access.path)}`" if access.elsewhere else case.quoted(path)
    summary = f"{actor_of(access)} {deed.format(name)}{_route(access, path, in_tree, case)}"
    remedy = [each for each in (protection.message, access.instead) if each]
    if protection.untrusted:
        remedy.append("The project's exception for it applies once the user runs `cmdguard trust`.")
    if protection.enforced:
        remedy.append("This rule is in the system policy, so only an administrator can lift it.")
    advice, needs_trust = " ".join(remedy).strip(), bool(protection.untrusted)
    return Finding(
        verdict, code, summary, access.span, protection.rule, advice, path, access, needs_trust
    )._replace(enforced=bool(protection.enforced))


def actor_of(access: Access) -> str:
    actor = f"`{printable(access.program)}`" if access.program else "the tool"
    source = access.span.source
    script = to_native(printable(source.file))
    return f"{actor} ({script}, line {access.span.line})" if script else actor


def _route(access: Access, path: str, in_tree: bool, case: Case) -> str:
    if access.destination:
        return f" to `{to_native(printable(access.destination))}`, where it is not protected"
    if in_tree:
        return f" in `{to_native(printable(access.path))}`" if access.path.strip("./") else ""
    named = case.files.resolve(access.path, access.cwd, follow=False)
    is_link = (
        is_known(named)
        and not access.elsewhere
        and named != path
        and path == case.files.resolve(named)
    )
    return f" through the link {case.quoted(named)}" if is_link else ""

"""Whether a file's secrets outlive a change to it, because a protected copy has them."""

import re
from itertools import count, takewhile

from cmdguard.engine.case import Case
from cmdguard.model.access import CHANGING, Access, Kind
from cmdguard.model.checkouts import checkout_of
from cmdguard.model.files import FILE
from cmdguard.model.paths import is_within, join, name_of, parent_of
from cmdguard.model.values import is_known
from cmdguard.secrets.copies import has_backup, is_lasting_place
from cmdguard.secrets.settings import is_on_disk

# These keep nothing of the file. An append or an edit could make a secret look plain.
_OVERWRITING = ("cp", "mv", ">", ">|")


def is_expendable(access: Access, path: str, case: Case) -> bool:
    """Whether this access replaces or deletes a whole file, of which a copy stays."""
    is_overwritten = access.kind is Kind.WRITE and access.program in _OVERWRITING
    if not (is_overwritten or access.kind is Kind.DELETE) or access.elsewhere:
        return False
    return is_copied_before(access, path, case) or is_backed_up(path, case)


def is_backed_up(path: str, case: Case) -> bool:
    """By an earlier command, in a copy that this one leaves alone."""
    if not is_on_disk(case.policy) or case.files.entry(path) != FILE:
        return False
    with case.files.budget.waiting():  # for the survey of the project's files
        return has_backup(path, case.policy, changed_paths(case.trace.accesses, case))


def changed_paths(accesses: list[Access], case: Case) -> list[str]:
    """One that is not known may be anything in its folder."""
    paths = [path_of(each, case) for each in accesses if each.kind in CHANGING]
    return [each if is_known(each) else _known_folder(each) for each in paths]


def _known_folder(path: str) -> str:
    return path if is_known(path) else _known_folder(parent_of(path))


def path_of(access: Access, case: Case) -> str:
    return case.files.resolve(access.path, access.cwd, follow=access.follows_link)


def earlier_than(access: Access, case: Case) -> list[Access]:
    return list(takewhile(lambda each: each is not access, case.trace.accesses))


def is_copied_before(access: Access, path: str, case: Case) -> bool:
    """As in `cp .env .env.backup && ...`, if nothing else in the command touches the copy."""
    for each in earlier_than(access, case):
        if path_of(each, case) != path:
            continue
        is_copy = each.destination and each.program in _OVERWRITING and _surely_copies(each, access)
        if is_copy and _stays(case.files.resolve(each.destination, each.cwd), path, case):
            return True
        if each.kind in CHANGING and not each.settings:
            break  # a later copy has other content
    return False


def _stays(copy: str, path: str, case: Case) -> bool:
    files, policy = case.files, case.policy
    changes = [
        each.kind
        for each in case.trace.accesses
        if each.kind in CHANGING and is_within(copy, path_of(each, case))
    ]
    is_made = changes == [Kind.WRITE] or (changes == [Kind.CREATE] and not files.entry(copy))
    is_kept = is_lasting_place(copy, path, policy) and bool(policy.listing(copy))
    return is_made and is_kept and files.is_folder(parent_of(copy))


def backup_place(path: str, case: Case) -> tuple[str, bool]:
    """A free name under which a copy counts, or "", and whether git would leave it out."""
    if not is_known(path):
        return "", False
    files, folder, name = case.files, parent_of(path), name_of(path)
    if name.startswith("."):  # many projects ignore only the names that end in `.local`
        forms = [(f"{name}.", ""), (f"{name}.", ".local")]
    else:  # Terraform would load a copy that is called `*.auto.tfvars`
        forms = [("", "." + name.replace(".auto.", "."))]
    places = []
    for head, tail in forms:
        paths = (join(folder, f"{head}backup{number or ''}{tail}") for number in count())
        free = next(each for each in paths if not files.entry(each))
        if case.policy.listing(free) and is_lasting_place(free, path, case.policy):
            if not checkout_of(files, free) or files.git(
                folder, "check-ignore", "--", name_of(free)
            ):
                return free, True
            places.append(free)
    return next(iter(places), ""), False


def backup_advice(path: str, case: Case) -> str:
    place, is_private = backup_place(path, case)
    hiding = "" if is_private else " and list that in `.gitignore`"
    advice = f"first copy the file to {case.quoted(place)}{hiding}." if place else ""
    return advice and f"{advice} Leave the copy for the user to delete"


def _surely_copies(copy: Access, then: Access) -> bool:
    """It makes no mere link, and nothing can skip it, or `&&` would skip what follows as well."""
    start, end = copy.span.outermost(), then.span.outermost()
    before, between = start.source.text[: start.start], start.source.text[start.end : end.start]
    is_link = re.search(r"cp\b[^;&|\n]* (?:-[A-Za-z]*[ls]|--[ls])", before + between)
    if is_link or re.search(r"(?<![&>])&(?![&>])", between):  # or it runs in the background
        return False
    is_chained = not re.search(r"[;|\n]", between) and "||" not in before
    return is_chained or not re.search(r"&&|\|\||\b(?:then|do|case)\b", before)

"""Judges `cmdguard set`, `unset` and `replace`: the user decides where a secret is at stake."""

import re
from collections.abc import Iterator

from cmdguard.engine.case import Case
from cmdguard.engine.judging.allowances import is_settable
from cmdguard.engine.judging.backups import (
    backup_advice,
    changed_paths,
    earlier_than,
    is_backed_up,
    is_copied_before,
    path_of,
)
from cmdguard.engine.judging.reach import actor_of, names_of
from cmdguard.model.access import Access, Kind
from cmdguard.model.findings import Finding, Verdict
from cmdguard.model.paths import is_within
from cmdguard.model.values import SECRET, Arg, is_known, printable, some_of
from cmdguard.policy.policy import Protection
from cmdguard.secrets.copies import irreplaceable_names
from cmdguard.secrets.naming import hint_of, is_secret_name
from cmdguard.secrets.settings import is_on_disk

_SAFE_USES = (
    'A secret may only be copied whole, as in `API_KEY="$API_KEY"`, into a protected file. To'
    " rename one, or to change a part of its value such as a port, `cmdguard replace FILE OLD NEW`"
    " replaces text that `show` prints."
)


def findings(case: Case) -> Iterator[Finding]:
    for access in case.trace.accesses:
        if not access.settings:
            continue
        paths = names_of(access, case)
        asked = (case.policy.listing, case.policy.protection)
        hits = [
            (path, found) for path in paths for ask in asked if (found := ask(path, changing=True))
        ]
        hit = min(hits, key=lambda each: each[1].built_in, default=None)
        protection = hit[1] if hit else None
        actor, path, name = actor_of(access), paths[-1], case.quoted(paths[-1])
        if any(_discloses(word, access, protection) for word in access.settings):
            summary = f"{actor} would put a secret into {name} in a form that may be shown"
            yield Finding(Verdict.DENY, "setting", summary, access.span, remedy=_SAFE_USES)
        elif _replaces(access) and not is_known(access.path):  # the word may be `--force`
            summary = f"cannot tell which file {actor} would change"
            yield Finding(
                Verdict.ASK, "setting", summary, access.span, remedy="Spell out the path."
            )
        elif not hit or not protection or not is_settable(hit, case):
            continue  # it is judged as any other write
        elif need := _needing_approval(access, path, protection, case):
            summary = f"{actor} {need[0]} {name}"
            remedy = f"{protection.message} Only the user can decide that{need[1]}.".strip()
            rule = protection.rule
            yield Finding(Verdict.ASK, "setting", summary, access.span, rule, remedy, path, access)


def _replaces(access: Access) -> bool:
    return access.program.endswith(" replace")


def _discloses(word: str, access: Access, protection: Protection | None) -> bool:
    """A secret may only become the whole value of a setting under whose name it stays hidden."""
    if SECRET not in word:
        return False
    name, _, value = word.partition("=")
    if _replaces(access) or not protection or protection.read_only or value != SECRET:
        return True
    return not is_known(name) or not (is_secret_name(name) or _copies_its_like(word, name))


def _copies_its_like(word: str, name: str) -> bool:
    """As in `TEST_DB_URL="$DB_URL"`, where the command does nothing else with that variable."""
    span = word.span if isinstance(word, Arg) else None
    copied = span and re.fullmatch(r'"?\w+="?\$\{?([A-Z]\w+)\}?"?', span.text)
    if not span or not copied:
        return False
    whole = f"{span.outermost().source.text} {span.source.text}".replace(span.text, "")
    return hint_of(copied[1]) is hint_of(name) and not re.search(rf"\b{copied[1]}\b", whole)


def _needing_approval(
    access: Access, path: str, protection: Protection, case: Case
) -> tuple[str, str] | None:
    """What would happen to the file, and any way in which that needs no approval."""
    if not protection.built_in:
        return "would change", ""
    if _replaces(access):  # it knows the file as it then is, and refuses by itself
        if access.settings[0] != "--force":
            return None
        backup = backup_advice(path, case)
        way = backup and f". To remove a secret without `--force` and without asking, {backup}"
        return "may lose a secret, or send one to a new host, in", way
    at_stake = _at_stake(access, path, case)
    if not at_stake or is_copied_before(access, path, case):
        return None
    if _origins(access, path, case) == [path] and is_backed_up(path, case):
        return None
    verb = "remove" if access.kind is Kind.EDIT else "replace"
    deed = f"would {verb} the hidden value of {printable(some_of(sorted(at_stake)))} in"
    backup = backup_advice(path, case)
    return deed, backup and f", unless you {backup}"


def _at_stake(access: Access, path: str, case: Case) -> set[str]:
    names = set(_names([access]))
    guessed = {name for name in names if is_secret_name(name) or not is_known(name)}
    if access.elsewhere or not is_known(path) or not is_on_disk(case.policy):
        return guessed
    accesses = case.trace.accesses
    on_file = [each for each in accesses if each.settings and path_of(each, case) == path]
    setters = [each for each in on_file if not _replaces(each)]
    going = _names([access, *setters])
    changing = changed_paths([each for each in accesses if each not in setters], case)
    lost = {
        name
        for each in _origins(access, path, case)
        for name in irreplaceable_names(
            each, going if all(map(is_known, going)) else None, case.policy, changing
        )
    }
    at_stake = {name for name in names if name in lost or (lost and not is_known(name))}
    # By then a secret may have another name than it has on disk.
    earlier = [each for each in earlier_than(access, case) if each in on_file and _replaces(each)]
    texts = "\n".join(word for each in earlier for word in each.settings)
    return at_stake | (guessed | names.intersection(re.findall(r"\w+", texts)) if texts else set())


def _names(accesses: list[Access]) -> list[str]:
    return [word.partition("=")[0] for each in accesses for word in each.settings]


def _origins(access: Access, path: str, case: Case) -> list[str]:
    """The file itself, and those that the command has moved into its place."""
    paths = [path]
    for move in reversed(earlier_than(access, case)):
        if move.kind is Kind.MOVE and move.destination:
            old, new = (
                case.files.resolve(each, move.cwd) for each in (move.path, move.destination)
            )
            paths += [old + each[len(new) :] for each in paths if is_within(each, new)]
    return paths

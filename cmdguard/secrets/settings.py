"""What may be told about one file of settings under a policy. No hidden value leaves here."""

import re

from cmdguard.model import limits, native
from cmdguard.model.paths import abbreviated
from cmdguard.model.shipped import shipped_table
from cmdguard.policy.policy import Policy
from cmdguard.secrets.assignments import Dotenv
from cmdguard.secrets.editing import Changes, Refused, changed
from cmdguard.secrets.files import template_values
from cmdguard.secrets.inspection import InspectedPolicy
from cmdguard.secrets.marker import MARKER_PHRASE, marker
from cmdguard.secrets.masker import Masker
from cmdguard.secrets.masking import masker_for
from cmdguard.secrets.names import list_names, read_settings
from cmdguard.secrets.reading import SETTINGS, Unreadable, format_by_name
from cmdguard.secrets.showing import A_COMMENT, Hidden, covered, hidden_in
from cmdguard.secrets.values import named_values

MARKER = rf"\[{MARKER_PHRASE}[^\]\n]*\]"


def is_listed(path: str, policy: Policy) -> bool:
    """Whether a user's list keeps the agent from reading it, by this name or by its real one."""
    found = map(policy.listing, {path, native.realpath(path)})
    return any(each and not each.built_in for each in found)


def shown_file(path: str, policy: Policy, *, names_only: bool) -> str | None:
    """None if it is no file of settings. Raises Unreadable."""
    kind, text = read_settings(path)
    if not kind:
        return None

    def stand_in(name: str) -> str:
        label = (name, abbreviated(path, policy.root, policy.home))
        return marker(*(re.sub(r"[\[\]]", "_", each) for each in label))

    if names_only:
        names = list_names(kind, text).names
        return "".join(f"{name}={stand_in(name) * is_set}\n" for name, is_set in names)
    known = known_in(text, masker_with(path, kind, text, policy))
    return covered(text, [*hidden_by_itself(path, kind, text, policy), *known], stand_in)


def modes_of_keys(path: str) -> dict[str, str]:
    """By name, the start of each provider's key that tells a test key from a live one."""
    providers = shipped_table("tokens")["providers"].values()
    starts = [each for one in providers for each in one["starts"] if re.search("_live|_test", each)]
    kind, text = read_settings(path)
    values = {each.name: each.text for each in Dotenv(text).loaded} if kind == "dotenv" else {}
    return {name: start for name in values for start in starts if values[name].startswith(start)}


def hidden_by_itself(path: str, kind: str, text: str, policy: Policy) -> list[Hidden]:
    return list(hidden_in(kind, text, template_values(policy.context, native.realpath(path))))


def masker_with(path: str, kind: str, text: str, policy: Policy) -> Masker:
    """The file may lie beyond the reach."""
    return masker_for(policy, {path: dict(named_values(kind, text))})


def known_in(text: str, masker: Masker) -> list[Hidden]:
    """What is plain in its place may be a secret by another name or in another file."""
    return [Hidden(each.start, each.end, each.label.name) for each in masker.find(text)]


def is_masked_whole(path: str, policy: Policy) -> bool:
    """Whether masking finds each value that `show` hides, however a program quotes it."""
    try:
        kind, text = read_settings(path)
        if not kind or is_listed(path, policy) or is_large(path, policy):
            return False
        hidden = hidden_by_itself(path, kind, text, policy)
    except Unreadable:
        return False
    values = [each.value_in(text) for each in hidden if each.label != A_COMMENT]
    masker = masker_for(policy)
    left = re.sub(MARKER, "", masker.mask(" , ".join(values)))
    return not left.strip(" ,") and not any(re.search(r"""[$'"\\]""", each) for each in values)


def dotenv_text(path: str) -> str:
    """The text of a dotenv file, which need not exist yet. Raises Unreadable."""
    kind, text = format_by_name(native.realpath(path)), ""
    if native.exists(path):
        kind, text = read_settings(path)
    if kind != "dotenv" or "\0" in text:
        is_other = kind in SETTINGS and kind != "dotenv"
        raise Unreadable("not a dotenv file" + "; use `cmdguard replace FILE OLD NEW`" * is_other)
    return text


def is_large(path: str, policy: Policy) -> bool:
    """Whether judging each of its values would take longer than a hook may."""
    return (policy.context.files.size(path) or 0) > limits.SETTINGS_BYTES


def is_on_disk(policy: Policy) -> bool:
    """False where a test or a log is judged, among files that are only imagined."""
    return isinstance(policy, InspectedPolicy)


def can_change(path: str, changes: Changes, policy: Policy) -> bool:
    try:
        changed(dotenv_text(path) if is_on_disk(policy) else "", changes)
    except (Refused, Unreadable):
        return False
    return True


def setting_names(path: str, policy: Policy) -> list[str]:
    """Those that `keys` lists."""
    try:
        text = dotenv_text(path) if is_on_disk(policy) else ""
    except Unreadable:
        return []
    return [name for name, _ in list_names("dotenv", text).names]

"""Which secrets a commit or a write would add to what git keeps. The answers hold no value."""

import os
from collections.abc import Iterable, Iterator, Sequence

from cmdguard.model import native
from cmdguard.model.values import some_of
from cmdguard.policy.policy import Policy
from cmdguard.secrets.facts import mixed_secrets
from cmdguard.secrets.files import Held, content_of, held_in
from cmdguard.secrets.marker import Label
from cmdguard.secrets.masker import Masker
from cmdguard.secrets.masking import masker_for
from cmdguard.secrets.nature import Basis
from cmdguard.secrets.reading import LARGEST
from cmdguard.secrets.standins import is_throwaway

_SEARCHED = 16 << 20  # bytes of ordinary files in which other files' secrets are looked for


def uncommitted_secrets(policy: Policy, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each file that holds a secret which its last commit lacks, and what that secret is."""
    masker, room = masker_for(policy), _SEARCHED
    for path in paths:
        policy.context.budget.check()
        if native.islink(path) or policy.opens(path):
            continue
        protection = policy.protection(path)
        if protection and protection.secret:
            held = held_in(path, content_of(path) or b"", protected=True)
            is_new = _committed(policy, path) is None
            what = _new(held, policy, path) or ("a secret" if is_new else "")
        elif not (what := _new(_lasting(mixed_secrets(policy, path)), policy, path)):
            data = content_of(path, min(room, LARGEST)) or b""
            room -= len(data)
            found = _known_in(data.decode(errors="replace"), masker, policy, path)
            what = next((f"{each.name} from {each.origin}" for each in found), "")
        if what:
            yield path, what


def added_secret(policy: Policy, path: str, text: str) -> Label | None:
    """A secret of another file, or of the environment, that this text would bring into a file."""
    before = (content_of(path) or b"").decode(errors="replace")
    found = masker_for(policy).known_in(text, path)
    return next((label for secret, label in found if secret not in before), None)


def _known_in(text: str, masker: Masker, policy: Policy, path: str) -> Iterator[Label]:
    for secret, label in masker.known_in(text, path):
        if secret not in (_committed(policy, path) or ""):
            yield label


def _lasting(held: Iterable[Held]) -> list[Held]:
    return [each for each in held if each.basis is Basis.SHAPE or not is_throwaway(each.text)]


def _new(held: list[Held], policy: Policy, path: str) -> str:
    """Judged by the secrets of the committed version, since a file may spell one with escapes."""
    committed = os.fsencode(_committed(policy, path) or "") if held else b""
    old = {each.text for each in held_in(path, committed, protected=True)}
    return some_of(list(dict.fromkeys(each.name for each in held if each.text not in old)))


def _committed(policy: Policy, path: str) -> str | None:
    folder, name = os.path.split(path)
    return policy.context.git(folder, "cat-file", "blob", f"HEAD:./{name}")

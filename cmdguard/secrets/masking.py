"""Gathers the values to mask. They live in memory only."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from cmdguard.model.paths import abbreviated
from cmdguard.policy.policy import Policy
from cmdguard.secrets.files import held_among, template_values
from cmdguard.secrets.fixtures import (
    in_committed_source,
    in_new_tests,
    is_fixture,
    is_setting,
    is_test_code,
)
from cmdguard.secrets.marker import Label
from cmdguard.secrets.masker import OUTPUT, Masker, Suspect
from cmdguard.secrets.naming import is_secret_name
from cmdguard.secrets.nature import Basis
from cmdguard.secrets.randomness import looks_random
from cmdguard.secrets.reach import Source, reach
from cmdguard.secrets.reading import format_by_name
from cmdguard.secrets.tokens import PRIVATE_KEY

ENVIRONMENT = "the environment"
_ODD = r"[A-Za-z0-9]{12}|[=@{ ]"  # what a value without any of these hides, its name must tell


def masker_for(
    policy: Policy,
    loaded: Mapping[str, Mapping[str, str]] | None = None,
    others: Iterable[Source] = (),
) -> Masker:
    """`loaded` has the variables that `run` took from each file. `others` lie beyond the reach."""
    sources = [
        Source(path, True, list(held_among(variables.items())))
        for path, variables in (loaded or {}).items()
    ]
    sources += (*reach(policy).sources, *others)
    opened = {each.path for each in sources if policy.opens(each.path)}
    shown = [held.text for each in sources if each.path in opened for held in each.held]
    known = [suspect for each in sources for suspect in suspects_of(each, policy)]
    known += in_environment(policy.context.environ)
    return Masker(known, Clearance(policy, shown).among)


def suspects_of(source: Source, policy: Policy) -> Iterator[Suspect]:
    path, origin = source.path, abbreviated(source.path, policy.root, policy.home)
    is_own = not is_fixture(path.removeprefix(policy.root))
    is_settings = source.protected or (is_own and bool(format_by_name(path)))
    for name, text, basis in source.held:
        doubtful = basis is Basis.NAME or (basis is not Basis.SHAPE and not is_settings)
        yield Suspect(text, Label(name, origin), basis, path, doubtful)


def in_environment(environ: Mapping[str, str]) -> Iterator[Suspect]:
    """An environment is full of harmless ids and hashes, but those seldom have both cases."""
    telling = [
        each for each in environ.items() if is_secret_name(each[0]) or re.search(_ODD, each[1])
    ]
    for name, text, basis in held_among(telling):
        if basis is not Basis.RANDOM or not (text.islower() or text.isupper() or "/" in text):
            yield Suspect(text, Label(name, ENVIRONMENT), basis, doubtful=basis is Basis.NAME)


class Clearance:
    """Which suspects are no secrets after all. It asks git, so only about those that turn up."""

    def __init__(self, policy: Policy, shown: Collection[str] = ()) -> None:
        self._policy = policy
        self._shown = "\0".join(shown)
        self._asked: set[Suspect] = set()
        self._cleared: set[str] = set()

    def among(self, suspects: Collection[Suspect]) -> set[str]:
        new = [each for each in suspects if each not in self._asked]
        self._asked.update(new)
        context = self._policy.context
        templates = {
            path: template_values(context, path) for path in {each.path for each in new} if path
        }
        self._cleared |= {
            each.text
            for each in new
            if f"\0{each.text}\0" in f"\0{self._shown}\0"
            or each.text in templates.get(each.path, ())
        }
        doubtful = {each.text for each in new if each.doubtful}
        keys = {each.text for each in new if each.label.name == PRIVATE_KEY}
        tokens = {each.text for each in new if each.basis is Basis.SHAPE} - keys
        names = {each.text: each.label.name for each in new if each.basis is Basis.BOTH}
        if unsettled := (doubtful | keys) - tokens - self._cleared:
            for text, path in in_committed_source(unsettled, self._policy):
                is_real = text in names and looks_random(text) and is_setting(names[text], path)
                if is_fixture(path) or not (text in keys or is_real):
                    self._cleared.add(text)
        made_up = {each.text for each in new if self._may_be_made_up(each)} - tokens - self._cleared
        self._cleared |= in_new_tests(made_up, self._policy) if made_up else set()
        return self._cleared

    def _may_be_made_up(self, suspect: Suspect) -> bool:
        """A chosen password that neither a file of settings nor the environment has."""
        is_loose = suspect.label.origin == OUTPUT or is_test_code(suspect.label.origin)
        return suspect.doubtful and is_loose and not looks_random(suspect.text)

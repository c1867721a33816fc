"""Loads the policy that holds in a folder."""

from __future__ import annotations

import os

from cmdguard.model.files import join
from cmdguard.policy.layers import Layers
from cmdguard.policy.policy import Policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cmdguard.model.files import Files
    from cmdguard.model.setup import Setup


def load_policy(folder: str, setup: Setup, files: Files) -> Policy:
    """Policy files come from the real disk; `files` is the tree that is judged."""
    folder = os.path.realpath(folder)
    fold = _ignores_case(folder, files)

    def is_secret(path: str) -> bool:
        """Judged by the built-in list and the policy files that are neither links nor given."""
        plain = setup.replace(config="", defaults=True)
        policy = Policy(folder, plain, files, Layers(plain, fold, lambda link: True))
        found = [policy.protection(each) for each in (path, os.path.realpath(path))]
        return any(each and each.secret for each in found)

    return Policy(folder, setup, files, Layers(setup, fold, is_secret))


def _ignores_case(folder: str, files: Files) -> bool:
    """Whether the folder's nearest name with letters is also found in the other case."""
    while folder != "/":
        folder, name = os.path.split(folder)
        if name != (swapped := name.swapcase()):
            return bool(files.entry(join(folder, swapped))) and swapped not in files.listing(folder)
    return False

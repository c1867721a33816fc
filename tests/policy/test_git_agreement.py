"""Gitignore mode against `git check-ignore`, on seeded random trees."""

import random

import pytest

from tests.support.policies import Workspace

NAMES = ["a", "b", "ab", "a.c", "b.d", ".a", "a b", "1", "#a", "!a", "a-", "a]", "a "]
# Left out: a slash inside brackets, and `a**/`, which some versions of git read against its manual.
GLOBS = [
    *("*", "**", "***", "?", "a*", "*.c", "*b*", "*a**", "?.?", "*.[cd]", "[!a]", "[^b]*", "[a-c]"),
    *("[c-a]", "[[:digit:]]", "a[]]", "a[\\]]", "a[-x]", "\\#a", "\\!a", "a\\ ", "\\a", "a\\"),
    ".",
]


def random_pattern(rng):
    names = [
        rng.choice(rng.choice([NAMES, NAMES[:3], GLOBS])) for _ in range(rng.choice([1, 1, 2, 3]))
    ]
    start = rng.choice(["", "", "", "/", "!", "!", "!/", " ", "//"])
    return start + "/".join(names) + rng.choice(["", "", "", "/", " ", "\r", "["])


def random_tree(rng, prefix="", depth=0):
    tree = {f"{prefix}.gitignore": "\n".join(random_pattern(rng) for _ in range(rng.randrange(7)))}
    for name in rng.sample(NAMES, 6):
        if depth < 3 and rng.random() < (0.6 if name in NAMES[:3] else 0.15):
            tree |= random_tree(rng, f"{prefix}{name}/", depth + 1)
        else:
            tree[prefix + name] = ""
    return tree


@pytest.mark.parametrize("seed", range(60))
def test_gitignore_mode_agrees_with_git(tmp_path, seed):
    tree = random_tree(random.Random(seed))
    work = Workspace(tmp_path, {**tree, "cmdguard.toml": "gitignore = true"})
    work.git("init", "-q", "--template=")
    answer = work.git("check-ignore", "--stdin", "-z", input="\0".join(tree), check=False)
    policy = work.policy(defaults=False)
    ignored = [name for name in tree if policy.protection(str(work.path(name)))]
    assert ignored == answer.split("\0")[:-1]
    for path in map(work.path, ignored):
        assert policy.suspects(str(path.parent), [path.name])

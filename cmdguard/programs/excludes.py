"""The part of a tree that is left after a program's own `--exclude` and `--include`."""

from __future__ import annotations

from fnmatch import fnmatchcase

from cmdguard.model.access import Tree
from cmdguard.model.values import is_known
from cmdguard.programs.roles import names_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cmdguard.programs.effects import Call
    from cmdguard.programs.options import Parsed
    from cmdguard.programs.program import Behaviour


class Filtered(Tree):
    """A pattern matches any run of whole names in a path, as in tar."""

    def __init__(self, call: Call, parsed: Parsed, behaviour: Behaviour, root: str) -> None:
        self.follows_links = behaviour.follows_links
        self._root = root.rstrip("/")
        listed = [line for path in parsed.playing("excludes") for line in names_in(call, path)]
        self._excluded = [each for each in parsed.playing("exclude") + listed if is_known(each)]

    def enters(self, folder: str) -> bool:
        return self.takes(folder)

    def takes(self, file: str) -> bool:
        path = f"{self._root}/{file}"
        return not any(
            fnmatchcase(path, each) or fnmatchcase(path, "*/" + each) for each in self._excluded
        )

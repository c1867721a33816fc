"""The walk behind a list of files. In a large tree it keeps only what may change a verdict."""

from __future__ import annotations

from cmdguard.model.files import FILE, LINK, is_within, join
from cmdguard.model.values import UNKNOWN, Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from cmdguard.model.access import Tree
    from cmdguard.programs.effects import Call

_IN_FULL = 5_000  # names seen, after which plain files and dependency folders are passed over
_PATIENCE = 100_000  # names seen, after which a mere listing keeps to the working folder
_SAMPLE = 200


class Survey:
    def __init__(self, call: Call, *, acting: bool = False, harmless: bool = False) -> None:
        """Unless the program is `acting` on what it finds, `find /` is not walked to its end.

        A list that is `harmless` names no secret, so its beginning is enough.
        """
        self._call = call
        self._acting = acting
        self._harmless = harmless
        self._seen = 0
        self._notable: set[str] = set()
        self.exact = True
        self.abandoned = False  # a folder that may hold a protected file was not walked

    def below(
        self, root: str, enters: Callable[[str], bool], *, follow: bool = False
    ) -> Iterator[tuple[str, str, str]]:
        """The relative path, name and entry of each thing; a folder before `enters` is asked."""
        files = self._call.files
        top = files.resolve(root, self._call.cwd)
        self._notable.add(root)

        def admits(folder: str) -> bool:
            if enters(folder) and self._is_worth_walking(join(top, folder)):
                return True
            self._note(root, folder)
            return False

        for prefix, folder, listing in files.walk(top, admits, follow=follow):
            suspects = set(files.guarded.suspects(folder, listing))
            thinned = self._seen > _IN_FULL
            self._seen += len(listing)
            self.exact &= not thinned
            for name, entry in listing.items():
                if entry == LINK or name in suspects:
                    self._note(root, prefix + name)
                elif thinned and entry == FILE:
                    continue
                if entry == LINK and follow:
                    entry = files.kind(name, folder) or LINK
                yield prefix + name, name, entry

    def reached(self, root: str, tree: Tree | None) -> list[str]:
        """The files that a search would open."""
        if not self._call.files.is_folder(root, self._call.cwd):
            self._notable.add(root)
            return [root]
        if tree is None:
            return []
        if (members := tree.members()) is not None:
            paths = [join(root, member) for member in members if tree.takes(member)]
            kept = self._call.files.sample(paths, self._call.cwd)
            self._notable.update(kept)
            self.exact &= len(kept) == len(paths)
            return kept
        found = self.below(root, tree.enters, follow=tree.follows_links)
        return [join(root, path) for path, _, entry in found if entry == FILE and tree.takes(path)]

    def sample(self, paths: list[str]) -> list[str]:
        """The first of the paths found, and those that are or hold a suspect or a link."""
        self.exact &= len(paths) <= _SAMPLE
        later = [path for path in paths[_SAMPLE:] if path in self._notable or UNKNOWN in path]
        return paths[:_SAMPLE] + later

    def stream(self, records: list[str]) -> Stream:
        """Records that carry their own ends. Their order is the disk's, so it is not known."""
        return Stream("".join(records), self.exact and len(records) < 2)

    def _note(self, root: str, relative: str) -> None:
        while relative and join(root, relative) not in self._notable:
            self._notable.add(join(root, relative))
            relative = relative.rpartition("/")[0]

    def _is_worth_walking(self, folder: str) -> bool:
        if self._seen <= _IN_FULL:
            return True
        self.exact = False
        if self._harmless or not self._call.files.guarded.may_hold_secrets(folder):
            return False
        cwd = self._call.cwd
        near = is_within(folder, cwd) or is_within(cwd, folder)
        if self._acting or self._seen <= _PATIENCE or (near and cwd != "/"):
            return True
        self.abandoned = True
        return False

"""The one interface through which an analysis sees files. Its paths are absolute."""

from __future__ import annotations

import re

from cmdguard.model import limits
from cmdguard.model.limits import Deadline, LimitError
from cmdguard.model.values import SECRET, UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping

FILE, FOLDER, LINK, SPECIAL = "file", "folder", "link", "special"
_LINKS_FOLLOWED = 40  # as in Linux
_SAMPLE = 200
_OWN_PROCESS = ("/proc/self", "/proc/thread-self")


def join(folder: str, path: str) -> str:
    """`path` as seen from `folder`, with nothing resolved."""
    if path.startswith("/"):
        return path
    return folder + path if folder.endswith("/") else f"{folder}/{path}"


def folders_above(relative: str) -> list[str]:
    """`a` and `a/b` for `a/b/c`."""
    return [relative[:at] for at, char in enumerate(relative) if char == "/"]


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(join(folder, ""))


def possible_paths(text: str, home: str) -> list[str]:
    """Whatever could be a path, with its quotes and backslashes read either way."""
    readings = {text.replace("\\", "/"), re.sub(r"""['"\\]""", "", text)}
    words = {word for each in readings for word in re.findall(r"[\w.~/$+%#-]+", each)}
    # `$item.key` is a property; `$HOME/x` is a path.
    paths = (word for word in words if word[0] != "$" or "/" in word)
    return sorted(home + word[1:] if word.startswith("~/") else word for word in paths)


class Guarded:
    """Tells a view what it may not open. By default, nothing."""

    def forbids(self, path: str) -> bool:
        """Whether reading this file is refused, as named or once links are resolved."""
        return False

    def suspects(self, folder: str, names: Iterable[str]) -> list[str]:
        """Quickly: at least those of a folder's files that any rule may cover."""
        return []

    def may_hold_secrets(self, folder: str) -> bool:
        """False where a walk can skip a folder."""
        return True


class Files:
    """A subclass gives the primitives, down to `git`; the rest follows from them."""

    guarded = Guarded()
    deadline = Deadline(float("inf"))
    is_partial = False  # a file that it lacks may still be there, as on another machine

    def entry(self, path: str) -> str | None:
        """FILE, FOLDER, LINK or SPECIAL for a path whose folders are resolved; None if absent."""
        raise NotImplementedError

    def link_target(self, path: str) -> str:
        raise NotImplementedError

    def listing(self, folder: str) -> Mapping[str, str]:
        """Each name in a resolved folder with its entry; empty if it cannot be listed."""
        raise NotImplementedError

    def content(self, path: str) -> str | None:
        """A resolved regular file's text, if it has any and is not too large. Use `read`."""
        raise NotImplementedError

    def size(self, path: str) -> int | None:
        return None

    def git(self, folder: str, *query: str) -> str | None:
        """The output of a read-only git query, or None where git cannot answer."""
        return None

    def resolve(self, path: str, cwd: str = "/", *, follow: bool = True) -> str:
        """Where the kernel would arrive. Without `follow`, a link in last place is kept."""
        return self._resolve_from("", join(cwd, path), cwd, follow)

    def _resolve_from(self, resolved: str, path: str, cwd: str, follow: bool) -> str:
        pending = path.split("/")[::-1]
        links = 0
        while pending:
            name = pending.pop()
            if name == "..":
                resolved = resolved.rpartition("/")[0]
            elif name and name != ".":
                step = f"{resolved}/{name}"
                target = self._target(step, cwd) if follow or pending else None
                if target is None or links == _LINKS_FOLLOWED:
                    resolved = step
                    continue
                links += 1
                pending += target.split("/")[::-1]
                if target.startswith("/"):
                    resolved = ""
        return resolved or "/"

    def _target(self, path: str, cwd: str) -> str | None:
        if path.startswith("/proc/"):  # these links would be ours, not the command's
            process, _, name = path.rpartition("/")
            if name == "root" and process.count("/") == 2:
                return "/"
            own = process in _OWN_PROCESS or process == f"/proc/{UNKNOWN}"
            return cwd if own and name == "cwd" else None
        return self.link_target(path) if self.entry(path) == LINK else None

    def kind(self, path: str, cwd: str = "/") -> str | None:
        """The entry that a path leads to, through any links."""
        return self.entry(self.resolve(path, cwd)) if path and is_known(path) else None

    def exists(self, path: str, cwd: str = "/") -> bool:
        return self.kind(path, cwd) is not None

    def is_folder(self, path: str, cwd: str = "/") -> bool:
        return self.kind(path, cwd) == FOLDER

    def read(self, path: str, cwd: str = "/") -> str:
        """A file's text: SECRET if it may not be opened, UNKNOWN if it cannot be."""
        if not is_known(path):
            return UNKNOWN
        resolved = self.resolve(path, cwd)
        if self.guarded.forbids(self.resolve(path, cwd, follow=False)):
            return SECRET
        text = self.content(resolved) if self.entry(resolved) == FILE else None
        return UNKNOWN if text is None else text

    def walk(
        self, root: str, enters: Callable[[str], bool], *, follow: bool = False
    ) -> Iterator[tuple[str, str, Mapping[str, str]]]:
        """Each folder from `root` down: its relative prefix, resolved path and listing."""
        pending = [("", self.resolve(root))]
        followed = {pending[0][1]}
        count = 0
        while pending:
            self.deadline.check()
            prefix, folder = pending.pop()
            listing = self.listing(folder)
            count += len(listing)
            if count > limits.FILES_WALKED:
                raise LimitError(f"more than {limits.FILES_WALKED:,} files to walk")
            yield prefix, folder, listing
            for name, entry in listing.items():
                if entry == FOLDER and enters(prefix + name):
                    pending.append((f"{prefix}{name}/", join(folder, name)))
                elif entry == LINK and follow:
                    target = self.resolve(name, folder)
                    fresh = target not in followed and self.entry(target) == FOLDER
                    if fresh and enters(prefix + name):
                        followed.add(target)
                        pending.append((f"{prefix}{name}/", target))

    def sample(self, paths: list[str], cwd: str) -> list[str]:
        """A long list of paths cut down to its first ones and those that may change a verdict."""
        if len(paths) <= _SAMPLE:
            return paths
        return paths[:_SAMPLE] + self.notable(paths[_SAMPLE:], cwd)

    def notable(self, paths: Iterable[str], cwd: str) -> list[str]:
        """The paths that a rule may cover, and the links and folders that may lead to one."""
        by_folder: dict[str, list[str]] = {}
        for path in paths:
            cut = path.rfind("/") + 1
            by_folder.setdefault(path[:cut], []).append(path[cut:])
        kept = []
        for prefix, names in by_folder.items():
            self.deadline.check()
            folder = self.resolve(prefix, cwd)
            listing = self.listing(folder)
            leading_on = [name for name in names if not name or listing.get(name) in (LINK, FOLDER)]
            suspects = self.guarded.suspects(folder, names)
            kept += [prefix + name for name in dict.fromkeys(suspects + leading_on)]
        return kept

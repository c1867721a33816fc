"""Planned changes, and the record of what was added, so that exactly that can be removed again.

Changes are planned in full first, so one bad file stops them all and a dry run is free.
"""

import contextlib
import json
import os
import re
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from cmdguard.agents.common.place import Place, as_path
from cmdguard.agents.common.registration import Agent
from cmdguard.agents.common.settings import BOM, InstallError, Settings, read_text
from cmdguard.model import native
from cmdguard.model.places import state_folder
from cmdguard.model.storage import write_atomically

FORMAT = 1


@dataclass
class Addition:
    existed: bool = False
    blank: str | None = None  # all that the file held, if that was only white space
    folders: list[str] = field(default_factory=list)  # made to hold the file
    kept: list[list[str]] = field(default_factory=list)  # JSON containers that were there, empty
    commands: list[str] = field(default_factory=list)  # of the hooks
    texts: list[str] = field(default_factory=list)  # put into a file that is not JSON
    switches: list[list[str]] = field(default_factory=list)  # the keys of settings that were set


class Plan:
    def __init__(self) -> None:
        self._texts: dict[Path, str | None] = {}  # None deletes
        self._as_read: dict[Path, str | None] = {}

    def read(self, path: Path) -> str | None:
        if path in self._texts:
            return self._texts[path]
        return self._as_read.setdefault(path, read_text(path))

    def write(self, path: Path, text: str | None) -> None:
        self._texts[path] = text

    def changes(self) -> dict[Path, str]:
        """Each file that would differ, with "create", "change" or "delete"."""
        return {
            path: "delete" if text is None else "change" if path.exists() else "create"
            for path, text in self._texts.items()
            if text != read_text(path)
        }

    def check(self) -> None:
        """Raises InstallError unless every change can be made."""
        for path in self.changes():
            if path in self._as_read and self._as_read[path] != read_text(path):
                raise InstallError(f"{path} has changed in the meantime. Run this again.")
            if odd := re.search(".{0,40}[\ud800-\udfff]", self._texts[path] or ""):
                raise InstallError(f"{path} cannot hold {odd[0]!a}, which is not UTF-8.")
            target = path.resolve()
            folder = next(each for each in target.parents if each.exists())
            if not folder.is_dir():
                raise InstallError(f"{folder} is a file, where {path} needs a folder.")
            for each in (target, folder):
                if each.exists() and not native.access(each, os.W_OK):
                    raise InstallError(f"{each} is read-only, so nothing was changed.")

    def apply(self) -> None:
        for path in self.changes():
            text = self._texts[path]
            try:
                if text is None:
                    path.unlink()
                else:
                    mode = 0o755 if text.startswith("#!") else 0o644
                    write_atomically(str(path), text.encode(), mode)
            except OSError as error:
                raise InstallError(f"{path} cannot be written: {error.strerror}.") from None


class Ledger(Plan):
    """A plan that remembers what it adds."""

    def __init__(self, folder: Path | str) -> None:
        super().__init__()
        self.path = as_path(folder, "installed.json")
        self.additions = self._load()
        self._as_loaded = deepcopy(self.additions)
        self._folders: list[Path] = []  # to remove, if they end up empty

    def addition(self, path: Path) -> Addition:
        """The record for a file that is about to be added to."""
        if str(path) not in self.additions or not (self.read(path) or path.exists()):
            missing = [str(folder) for folder in path.parents if not folder.exists()]
            text = self.read(path)
            blank = None if text is None or text.removeprefix(BOM).strip() else text
            self.additions[str(path)] = Addition(path.exists(), blank, missing)
        return self.additions[str(path)]

    def add_file(self, path: Path, text: str) -> None:
        """One that is cmdguard's alone."""
        self.addition(path)
        self.write(path, text)

    def drop_file(self, path: Path) -> None:
        self.write(path, None)
        self.forget(path)

    def append(self, settings: Settings, keys: tuple[str, ...], *values: object) -> None:
        self._note_empty(settings, keys)
        settings.append(keys, *values)
        self.write(settings.path, settings.text)

    def set(self, settings: Settings, keys: tuple[str, ...], value: object) -> None:
        self._note_empty(settings, keys)
        settings.set_default(keys, value)
        self.write(settings.path, settings.text)
        self.addition(settings.path).switches.append(list(keys))

    def _note_empty(self, settings: Settings, keys: tuple[str, ...]) -> None:
        kept = self.addition(settings.path).kept
        containers = [list(keys[: depth + 1]) for depth in range(len(keys))]
        kept += [at for at in containers if settings.get(*at) in ([], {}) and at not in kept]

    def take_out(self, settings: Settings, keys: list[str | int], header: object = None) -> None:
        """Removes a value. A file with only its `header` left goes back to absent or blank."""
        addition = self.additions.get(str(settings.path), Addition())
        settings.remove(keys, addition.kept)
        disposable = not addition.existed and not settings.path.is_symlink()
        is_emptied = settings.get() in ({}, header) and (disposable or addition.blank is not None)
        self.write(settings.path, addition.blank if is_emptied else settings.text)

    def add_text(self, path: Path, text: str, *, first: bool = False) -> None:
        old = self.read(path) or ""
        if not first and old and not old.endswith("\n"):
            text = "\n" + text
        if "\r\n" in old:
            text = text.replace("\n", "\r\n")
        self.addition(path).texts.append(text)
        mark = BOM if old.startswith(BOM) else ""
        self.write(path, mark + text + old.removeprefix(mark) if first else old + text)

    def take_text_out(self, path: Path, containing: str = "") -> None:
        """Removes what `add_text` put into a file; with `containing`, only such texts."""
        addition = self.additions.get(str(path))
        if not addition or (text := self.read(path)) is None:
            return
        for added in [each for each in reversed(addition.texts) if containing in each]:
            if added[0].isspace() and text.endswith(added):  # it also ended the line before it
                text = text.removesuffix(added)
            else:  # whole lines only, or a `#` in front would comment out the user's next line
                text = re.sub(f"(?<![^\n{BOM}]){re.escape(added.lstrip())}", "", text, count=1)
            addition.texts.remove(added)
        self.write(path, text if text or addition.existed else None)

    def holders(self, text: str) -> list[str]:
        """The files with this text in a hook's command, be they moved or out of reach for now."""
        found = []
        for path, addition in self.additions.items():
            with contextlib.suppress(InstallError):
                if text in "".join(addition.commands) or text in (self.read(Path(path)) or ""):
                    found.append(path)
        return found

    def remove_folder(self, path: Path) -> None:
        self._folders.append(path)

    def forget(self, path: Path) -> None:
        for folder in self.additions.pop(str(path), Addition()).folders:
            self.remove_folder(Path(folder))

    def apply(self) -> None:
        """Runs take turns, so that each sees what the others have recorded."""
        self.check()
        if self.changes() or self.additions != self._as_loaded:
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with native.locked(str(self.path.parent)):
                    self.check()
                    self._record()  # first: a record of what was not added is harmless
                    super().apply()
            except OSError as error:
                raise InstallError(f"{self.path} cannot be written: {error.strerror}.") from None
        for folder in sorted(self._folders, reverse=True):
            with contextlib.suppress(OSError):
                folder.rmdir()

    def _record(self) -> None:
        before, now = self._as_loaded, self._load()
        theirs = {path for path in before | now if before.get(path) != now.get(path)}
        for path, verb in self.changes().items():
            if str(path) in theirs or (theirs and verb == "delete"):  # they may need that file
                raise InstallError(f"{self.path} has changed in the meantime. Run this again.")
        ours = {path: each for path, each in self.additions.items() if path not in theirs}
        merged = ours | {path: each for path, each in now.items() if path in theirs}
        files = {path: asdict(addition) for path, addition in merged.items()}
        text = json.dumps({"format": FORMAT, "files": files}, indent=2) + "\n"
        record = Plan()
        record.write(self.path, text if files else None)
        record.apply()

    def _load(self) -> dict[str, Addition]:
        text = read_text(self.path)
        try:
            data: Any = json.loads(text) if text else {"format": FORMAT, "files": {}}
            if data["format"] != FORMAT:
                raise InstallError(
                    f"{self.path} was written by a newer cmdguard. Upgrade this one."
                )
            return {path: Addition(**fields) for path, fields in data["files"].items()}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InstallError(f"{self.path} is damaged. Delete it and try again.") from None


def users_ledger(place: Place) -> Ledger:
    return Ledger(state_folder(place.environ))


def keep_out_of_git(ledger: Ledger, place: Place, path: Path) -> None:
    exclude, name = place.exclude_file(), path.relative_to(place.root)
    line = f"**/{name.as_posix()}\n"
    if not exclude or place.git("check-ignore", "--no-index", str(name)):
        return
    if line not in (ledger.read(exclude) or ""):
        ledger.add_text(exclude, line)


def settings_of(agent: Agent, path: Path, plan: Plan) -> Settings:
    return agent.parse(path, plan.read(path))

"""Some agents send their instructions without logging them, so these are taken from the disk."""

from cmdguard.agents.common.imports import imported, text_of
from cmdguard.agents.common.logs import Outcome, Reader, time_of
from cmdguard.model import native
from cmdguard.model.checkouts import checkout_of
from cmdguard.model.findings import Request, Tool
from cmdguard.model.paths import is_within, lineage, parent_of
from cmdguard.model.places import home


class InstructedReader(Reader):
    """A file's text counts as sent only if it has not changed since."""

    _has_replied = False

    def instructed(self, stamp: object) -> None:
        """Calls `sent_file` for each file that a session sends from its start."""

    def replied(self, stamp: object) -> None:
        """Until the model answers, a hook may have stopped every prompt."""
        if not self._has_replied and native.isdir(self.origin.start):
            self.instructed(stamp)
        self._has_replied = True

    def sent_file(self, path: str, stamp: object, *, imports: bool = False) -> None:
        if is_as_it_was(path, stamp):
            self.sent(text_of(path), stamp)
            if imports:
                self._sent_imports(path, stamp)

    def checkout(self) -> str:
        return checkout_of(self.context.files, self.origin.start)

    def folders_from(self, top: str) -> list[str]:
        """Down to the one where the session started."""
        return [each for each in lineage(self.origin.start) if is_within(each, top or "/")]

    def _sent_imports(self, importer: str, stamp: object) -> None:
        """These agents import nothing from outside the importer's checkout, or else its folder."""
        folder = parent_of(native.realpath(importer))
        top = checkout_of(self.context.files, folder) or folder

        def was_sent(path: str) -> bool:
            return is_within(path, top) and is_as_it_was(path, stamp)

        for path, _ in imported([importer], home(self.context.environ), was_sent):
            if is_within(path, top):
                self.sent_file(path, stamp)
                read = self.call([Request(path, self.origin.start, Tool.READ)], stamp)
                self.emit(read.ended(Outcome.RAN if was_sent(path) else Outcome.UNKNOWN))


def is_as_it_was(path: str, stamp: object) -> bool:
    return native.isfile(path) and native.getmtime(path) <= (time_of(stamp) or 0)

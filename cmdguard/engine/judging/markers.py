"""The refusal to write a masked value's marker into a file."""

import re
from collections.abc import Iterator

from cmdguard.engine.case import Case
from cmdguard.model.access import Access, Kind
from cmdguard.model.findings import Finding, Verdict
from cmdguard.model.values import is_known, printable
from cmdguard.secrets.marker import MARKER_PHRASE

_SEARCHES = ("grep", "rg")
_REMEDY = (
    "It only stands for a secret that you were not shown, and would take the real value's place."
    " Edit around that value, or refer to its variable."
)


def findings(case: Case) -> Iterator[Finding]:
    request = case.request
    if MARKER_PHRASE not in request.subject and MARKER_PHRASE not in request.content:
        return
    for access in case.trace.accesses:
        if access.kind not in (Kind.WRITE, Kind.EDIT) or access.path.startswith("/dev/"):
            continue
        if access.settings and access.program.endswith(" replace"):
            continue  # there a marker says which value stays, and is never written
        present = _markers_in(case.files.read(access.path, access.cwd))
        if added := _markers_in(written(access, case)) - present:
            summary = f"this would write the marker `[{min(added)}]` to `{printable(access.path)}`"
            yield Finding(Verdict.DENY, "marker", summary, access.span, None, _REMEDY, "", access)
            return


def written(access: Access, case: Case) -> str:
    """The file's new text, or where that is not known, the texts that may go into it."""
    if case.request.content:
        return case.request.content
    text = case.trace.files.read(access.path, access.cwd)
    if is_known(text) and text != case.files.read(access.path, access.cwd):
        return text
    runs = [each for each in case.trace.invocations if not each.name.endswith(_SEARCHES)]
    runs = [each for each in runs if [each.name, *each.argv[1:2]] != ["cmdguard", "replace"]]
    words = [word for each in runs for word in each.argv]
    return "\n".join([text, *words, *(each.body for each in case.trace.documents)])


def _markers_in(text: str) -> set[str]:
    """A program's own quoting may put a backslash before each bracket."""
    return {
        each.replace("\\", "") for each in re.findall(rf"{MARKER_PHRASE}[^\]\n]+ in [^\]\n]+", text)
    }

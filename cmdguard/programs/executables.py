"""A program that is named by its path may be a script, which its first line hands on."""

from __future__ import annotations

from cmdguard.model.access import Kind
from cmdguard.model.values import SECRET, UNKNOWN
from cmdguard.programs.effects import Run, Script

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cmdguard.programs.effects import Call, Effect

_INSTALLED = ("/bin", "/sbin", "/.bin", "/shims", "/gnubin")
SYSTEM = ("/bin/", "/usr/bin/")
_PROJECT_OWN = ("bin", "./bin")


def run_file(call: Call, *, has_record: bool) -> list[Effect]:
    """Nothing if the file is to be known by its name alone."""
    path, arguments = call.argv[0], call.argv[1:]
    folder = path.rpartition("/")[0]
    if has_record and folder.endswith(_INSTALLED) and folder not in _PROJECT_OWN:
        return []
    real = call.files.resolve(path, call.cwd)
    if not folder.endswith(_INSTALLED) and real.startswith(SYSTEM) and real != path:
        return [Run([path.derive(real), *arguments])]  # a link that renames a program
    text = call.files.read(path, call.cwd)
    if text == SECRET:
        return [call.access(Kind.RUN, path)]
    if text == UNKNOWN or "\0" in text[:1024]:
        return []
    if not text.startswith("#!"):
        return [Script(path, arguments)]
    interpreter = text[2:].partition("\n")[0].split()
    if not interpreter:
        return [Script(path, arguments)]
    if has_record and not any(word.endswith("sh") for word in interpreter):
        return []  # a launcher such as bin/rails
    return [Run([*map(path.derive, interpreter), path, *arguments])]

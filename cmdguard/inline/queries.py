"""jq, yq and sqlite3: the files, variables and commands that their queries name."""

import json
import re
from collections.abc import Iterator, Sequence

from cmdguard.inline.launch import analyse
from cmdguard.inline.process import Launch
from cmdguard.model.access import Kind
from cmdguard.model.shipped import shipped_table
from cmdguard.model.values import SECRET, Arg, Stream, blurred
from cmdguard.programs.arguments import STANDARD_INPUT, text_of
from cmdguard.programs.effects import Call, Effect, PrintVariables, Shell
from cmdguard.programs.fields import selects_no_secret
from cmdguard.programs.options import Parsed

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_MENTIONS = (
    rf"(?<![\w.$])(?:load\w*\(\s*(?P<file>{_STRING})|import\s*(?P<data>{_STRING})\s*as\s*\$"
    r"|(?P<environment>(?:(?:str)?env|\$ENV)\b(?!\s*(?::|\|\s*(?:keys|has|length))))"
    rf'(?:[.(]|\.?\[")?(?P<name>\w*))|{_STRING}|#.*'
)
_STEP = r"\.(\w+)|\.?\[(\d{0,9})\]"


def jq(call: Call, parsed: Parsed) -> Iterator[Effect]:
    operands = parsed.operands
    for at, (name, _) in enumerate(parsed.options):
        if name == "--args":  # later operands are text
            operands = operands[: max(parsed.places[at], 1)]
    if parsed.has("-f") and operands:
        yield call.access(Kind.READ, operands[0])
        operands = [operands[0].derive(text_of(call, operands[0]).text), *operands[1:]]
    yield from _filtered(call, parsed, operands[:1], operands[1:])


def yq(call: Call, parsed: Parsed) -> Iterator[Effect]:
    """Both programs of this name. In the Go one, the filter may be left out."""
    operands = parsed.operands
    if operands and operands[0] in ("eval", "e", "eval-all", "ea"):
        operands = operands[1:]
    filters = parsed.values("--expression")
    filters += [path.derive(text_of(call, path).text) for path in parsed.values("--from-file")]
    is_alone = len(operands) == 1 and operands[0] not in ("", ".", "..") and not call.piped
    if not filters and not (is_alone and call.files.exists(operands[0], call.cwd)):
        filters, operands = operands[:1], operands[1:]
    yield from _filtered(call, parsed, filters, operands)


def _filtered(
    call: Call, parsed: Parsed, filters: Sequence[Arg], inputs: Sequence[Arg]
) -> Iterator[Effect]:
    only_validates = [*filters] == ["empty"] or ([*filters] == ["."] and call.discarded)
    reading = Kind.USE if only_validates else Kind.READ
    for path in inputs:
        if path != "-":
            yield call.access(Kind.EDIT if parsed.has("-i") else reading, path)
    for each in filters:
        if any(word in each for word in ("env", "ENV", "load", "import")):
            yield from _mentions(call, each, parsed.value("-L") or ".")
    if parsed.has("-i"):
        return
    values = None
    if call.captured and parsed.has("-r") and filters and not parsed.has("-s", "-n", "-R"):
        given = Stream.joined([text_of(call, path) for path in inputs or STANDARD_INPUT[:1]])
        values = _selected(filters[0], given.text)
    data = "".join(
        [call.stdin.text, *[text_of(call, path).text for path in inputs if call.captured]]
    )
    if SECRET in data and filters and not parsed.has("-R") and selects_no_secret(filters[0]):
        data = ""
    yield Stream.of_lines(values or [blurred("".join([data, *call.argv]))])


def _mentions(call: Call, program: Arg, library: str) -> Iterator[Effect]:
    for found in re.finditer(_MENTIONS, program):
        if found["file"]:
            yield call.access(Kind.READ, program.derive(found["file"][1:-1]))
        elif found["data"]:
            yield call.access(Kind.READ, program.derive(f"{library}/{found['data'][1:-1]}.json"))
        elif found["environment"]:
            yield PrintVariables([found["name"]] if found["name"] else ())
        elif holes := re.findall(r"\\\(([^)\\]*)", found[0]):
            yield from _mentions(call, program.derive(" ".join(holes)), library)


def _selected(path: str, text: str) -> list[str] | None:
    """The strings at a plain path such as `.files[].name`."""
    if re.sub(_STEP, "", path).strip():
        return None
    try:
        values = [json.loads(text)]
        for key, position in re.findall(_STEP, path):
            if key or position:
                values = [value[key or int(position)] for value in values]
            else:
                values = [x for each in values for x in getattr(each, "values", each.copy)()]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return values if all(isinstance(value, str) for value in values) else None


def sqlite(call: Call, parsed: Parsed) -> Iterator[Effect]:
    for database in parsed.operands[:1]:
        if database not in ("", ":memory:"):
            path = database.removeprefix("file:").partition("?")[0]
            yield call.access(Kind.READ, database.derive(path))
    scripts = parsed.operands[1:] or [call.argv[0].derive(call.stdin.text)]
    for script in (*parsed.values("-cmd"), *scripts):
        yield from _script(call, script)
    yield Stream(blurred("".join(scripts)) + "\n")


def _script(call: Call, script: Arg) -> Iterator[Effect]:
    table = shipped_table("languages/sql")
    statements = []
    for line in script.splitlines():
        if line.startswith("."):
            yield from _dot_command(call, script.derive(line[1:]), table["dot_commands"])
        else:
            statements.append(line)
    sql, lowered = "\n".join(statements), script.lower()
    if any(name in lowered for names in table["calls"].values() for name in names.split()):
        yield from analyse(call, script.derive(sql), Launch("sql"))


def _dot_command(call: Call, line: Arg, roles: dict[str, str]) -> Iterator[Effect]:
    """Its name may be abbreviated. A file whose name starts with a bar is a command."""
    typed, _, rest = line.partition(" ")
    meant = [role for name, role in roles.items() if len(typed) > 1 and name.startswith(typed)]
    if not meant:
        return
    if meant[0] == "shell" or "|" in rest:
        quote = rest[rest.find("|") - 1 :][:1] if meant[0] != "shell" else rest[:1]
        command = rest if meant[0] == "shell" else rest.partition("|")[2]
        if quote in ("'", '"'):
            command = command.removeprefix(quote).replace(quote, "", 1)
        yield Shell(line.derive(command))
        return
    for word in rest.split():
        if not word.startswith("-"):
            yield call.access(Kind(meant[0]), line.derive(word.strip("'\"")))

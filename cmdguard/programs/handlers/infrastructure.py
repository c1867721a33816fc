"""kubectl and terraform, which print a secret only for some of the things that they can show."""

import re
from collections.abc import Iterator

from cmdguard.model.access import Kind
from cmdguard.model.paths import join
from cmdguard.model.values import SECRET, UNKNOWN_OUTPUT, Stream
from cmdguard.programs.effects import Call, Disclose, Effect, MakeFile
from cmdguard.programs.fields import is_secret_name
from cmdguard.programs.options import Parsed
from cmdguard.programs.secret_forms import asks_for_secret

_SECRET_RESOURCE = r"(?i)(?:^|,)(secrets?)(?:$|[,./])"
_OUTPUT_BLOCK = r'(?m)^output +"?([\w-]+)"?(.*(?:\n(?!\w).*)*)'
_SENSITIVE = r"\bsensitive *= *true"


def kubectl_objects(call: Call, parsed: Parsed) -> Iterator[Effect]:
    """A table of secrets shows only their names, but any other format shows their data."""
    named = _secret_kinds(parsed)
    is_whole = parsed.has("-o", "--template") or call.label.endswith(("edit", "applied"))
    if named and is_whole and parsed.value("-o") != "wide" and asks_for_secret(parsed):
        return _secret(f"{call.label} {named[0]}")
    if any("/secrets" in path for path in parsed.values("--raw")):
        return _secret(call.label)
    return iter([UNKNOWN_OUTPUT])


def oc_extract(call: Call, parsed: Parsed) -> Iterator[Effect]:
    folder = parsed.value("--to") or call.argv[0].derive(".")
    is_secret = (_secret_kinds(parsed) or parsed.has("-f")) and asks_for_secret(parsed)
    if folder == "-":
        yield from _secret(call.label) if is_secret else [UNKNOWN_OUTPUT]
        return
    keys = [key for each in parsed.values("--keys") for key in each.split(",")]
    for key in keys:
        path = folder.derive(join(folder, key).removeprefix("./"))
        yield call.access(Kind.WRITE if parsed.has("--confirm") else Kind.CREATE, path)
    if is_secret:
        yield Disclose(call.label)
        yield from (MakeFile(join(folder, key), SECRET) for key in keys or ["KEY"])
    yield UNKNOWN_OUTPUT


def _secret_kinds(parsed: Parsed) -> list[str]:
    kinds = [*parsed.operands[:1], *[each for each in parsed.operands if "/" in each]]
    return [found[1] for each in kinds if (found := re.search(_SECRET_RESOURCE, each))]


def terraform_output(call: Call, parsed: Parsed) -> Iterator[Effect]:
    """The plain list hides a sensitive value. JSON shows it, and so does asking for it by name."""
    declared = _declared_outputs(call)
    if parsed.operands:
        is_secret = any(declared.get(name) or is_secret_name(name) for name in parsed.operands)
    else:
        is_secret = parsed.has("-json", "-show-sensitive") and (
            not declared or any(declared.values())
        )
    return _secret(call.label) if is_secret and asks_for_secret(parsed) else iter([UNKNOWN_OUTPUT])


def _declared_outputs(call: Call) -> dict[str, bool]:
    """Those of the module in the working folder, each with whether it is sensitive."""
    names = call.files.listing(call.files.resolve(call.cwd))
    texts = [call.files.read(name, call.cwd) for name in names if name.endswith((".tf", ".tofu"))]
    blocks = [block for text in texts for block in re.findall(_OUTPUT_BLOCK, text.lstrip("\ufeff"))]
    return {name: bool(re.search(_SENSITIVE, body)) for name, body in blocks}


def _secret(form: str) -> Iterator[Effect]:
    yield Disclose(form)
    yield Stream(SECRET + "\n")

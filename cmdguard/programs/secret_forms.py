"""Tells the forms of a program that print a secret, and those that put one into a store."""

from cmdguard.model import globs
from cmdguard.programs.effects import Call, Disclose, Store
from cmdguard.programs.fields import is_secret_name, selects_no_secret
from cmdguard.programs.options import Parsed
from cmdguard.programs.program import Program, items

_DEEPEST = 8  # subcommands
_ON_OPERANDS = ("operands", "!operands")


def form_of(call: Call, parsed: Parsed, program: Program) -> Disclose | Store | None:
    """By the record's `stores` and `reveals`."""
    if form := _matching(program.behaviour.stores, call, parsed, program):
        return Store(form)
    form = _matching(program.behaviour.reveals, call, parsed, program)
    return Disclose(form) if form and asks_for_secret(parsed) else None


def asks_for_secret(parsed: Parsed) -> bool:
    """False if the call only wants help, or fields and settings that are no secrets."""
    wants_help = parsed.has("--help", "-help") or ("-h", None) in parsed.options
    if wants_help or parsed.operands[-1:] == ["help"]:
        return False
    if settings := parsed.playing("setting"):
        has_new_value = any(last not in settings for last in parsed.operands[-1:])
        return not has_new_value and any(map(is_secret_name, settings))
    fields = parsed.playing("field")
    return not (fields and all(map(selects_no_secret, fields)))


def _matching(forms: str, call: Call, parsed: Parsed, program: Program) -> str:
    """The program with the operands that make it one of the forms, if it is one."""
    operands = [*program.route, *parsed.operands[:_DEEPEST]]
    typed = [" ".join(operands[:count]) for count in range(len(operands) + 1)]
    for form in items(forms):
        terms = form.split()
        conditions = [each for each in terms if _is_condition(each)]
        unwanted = [each[1:] for each in terms if each[0] == "!" and each not in conditions]
        pattern = " ".join([each for each in terms if each[0] != "!" and each not in conditions])
        words = _first_match(pattern, typed)
        if words is None or not program.all_hold(conditions, parsed):
            continue
        if all(_first_match(each, typed) is None for each in unwanted):
            return " ".join([call.label or call.name, *words.split()[len(program.route) :]])
    return ""


def _is_condition(term: str) -> bool:
    """A lone `-` is an operand."""
    return term in _ON_OPERANDS or (term.startswith(("-", "!-")) and term != "-")


def _first_match(pattern: str, texts: list[str]) -> str | None:
    """The longest text is last. A look for the pattern's pieces in it saves compiling most."""
    if not all(piece in texts[-1] for piece in pattern.split("*")):
        return None
    return next((text for text in texts if globs.matches(pattern, text)), None)

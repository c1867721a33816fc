"""Tells a filter that keeps only the names in a listing of variables, such as `cut -d= -f1`."""

from cmdguard.model.values import SETTING, UNKNOWN, Stream, is_known
from cmdguard.programs.dispatch import effects
from cmdguard.programs.effects import Call

_NAME = "SOME_NAME"
_VALUES = ("aB3 /x:+", "Zq9._-@y=5,;")


def without_unused_values(call: Call) -> Call:
    """The call with no secret in its input, if it prints the same name whatever the value is."""
    first, second = (_printed(call, f"{_NAME}={value}\n") for value in _VALUES)
    if first != second or not first.exact or not is_known(first.text) or _NAME not in first.text:
        return call
    return call._replace(stdin=call.stdin._replace(text=call.stdin.text.replace(SETTING, UNKNOWN)))


def _printed(call: Call, line: str) -> Stream:
    trial = call._replace(stdin=Stream(line), captured=True, is_only_shown=bool)
    return Stream.joined([each for each in effects(trial) if isinstance(each, Stream)])

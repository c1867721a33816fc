"""The builtins that touch the shell's state. The others are programs under `rules/`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from cmdguard.model.values import Arg
    from cmdguard.shell.reading import Reading
    from cmdguard.shell.state import Outcome

    Builtin = Callable[[Sequence[Arg], Reading], Outcome]

# Each is a function in a module of `cmdguard.shell`, which is imported on first use.
_PLACES = {
    name: place
    for place, names in {
        "builtins.control:alias": "alias",
        "builtins.control:command": "builtin command exec",
        "builtins.control:constant": ": false true",
        "builtins.control:evaluate": "eval",
        "builtins.control:leave": "exit return",
        "builtins.control:leave_loop": "break continue",
        "builtins.control:source": ". source",
        "builtins.control:trap": "trap",
        "builtins.directories:change": "cd",
        "builtins.directories:pop": "popd",
        "builtins.directories:push": "pushd",
        "builtins.directories:show": "pwd",
        "builtins.lines:mapfile": "mapfile readarray",
        "builtins.lines:read": "read",
        "builtins.printing:echo": "echo",
        "builtins.printing:printf": "printf",
        "builtins.settings:getopts": "getopts",
        "builtins.settings:set_options": "set",
        "builtins.settings:shift": "shift",
        "builtins.settings:shopt": "setopt shopt",
        "builtins.variables:declare": "declare export local readonly typeset",
        "builtins.variables:let": "let",
        "builtins.variables:unset": "unset",
        "conditions:run_test": "[ test",
    }.items()
    for name in names.split()
}


def find_builtin(name: str) -> Builtin | None:
    """Also the twins among the system's programs, such as /bin/echo."""
    place = _PLACES.get(name.removeprefix("/usr").removeprefix("/bin/"))
    if place is None:
        return None
    module, _, function = place.partition(":")
    builtin: Builtin = getattr(
        __import__(f"cmdguard.shell.{module}", fromlist=[function]), function
    )
    return builtin


def split_options(args: Sequence[Arg], with_value: str = "") -> tuple[dict[str, str], list[Arg]]:
    """A builtin's option letters with their values, and its operands. `+x` is kept as "+x"."""
    options: dict[str, str] = {}
    rest = list(args[:0:-1])
    while rest and len(rest[-1]) > 1 and rest[-1][0] in "-+" and (word := rest.pop()) != "--":
        for at, letter in enumerate(word[1:], 2):
            if letter in with_value:
                options[letter] = word[at:] or (rest.pop() if rest else "")
                break
            options[letter if word[0] == "-" else "+" + letter] = ""
    return options, rest[::-1]

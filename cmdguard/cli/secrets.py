"""`keys` and `run`: working with a secret without seeing it."""

import os

import click

from cmdguard.agents import session_in
from cmdguard.cli.options import current_setup
from cmdguard.cli.terminal import ERROR, say, say_escaped
from cmdguard.engine import Guard
from cmdguard.model import native
from cmdguard.model.late import load
from cmdguard.model.paths import WINDOWS
from cmdguard.model.values import printable
from cmdguard.policy.journal import MASKING, Journal, about_masking, project_of
from cmdguard.secrets.assignments import Dotenv
from cmdguard.secrets.masking import masker_for
from cmdguard.secrets.names import HIDDEN_NAME, list_names, read_settings, warnings_about
from cmdguard.secrets.reading import NOT_SETTINGS, Unreadable

_MISSING = 1
_CANNOT_RUN, _NOT_FOUND = 126, 127  # as in a shell
_MASKED = (
    "cmdguard: secrets in this output were replaced by markers. To keep it as data, put the"
    " redirection or pipe inside: cmdguard run ... -- sh -c 'COMMAND > FILE'"
)


@click.command("keys")
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option(
    "--against",
    metavar="TEMPLATE",
    type=click.Path(readable=False),
    help="Also list the names that TEMPLATE has and FILE lacks, and exit 1 if there are any.",
)
@click.option("--names", "bare", is_flag=True, help="Print only the names, one on each line.")
def keys(files: tuple[str, ...], against: str | None, bare: bool) -> int:
    """List the names in files of settings, without their values.

    Each name in a dotenv, JSON, YAML, TOML, INI or tfvars file is shown as set or empty. Of any
    other file, only the size is shown.
    """
    if bare and against:
        raise click.UsageError("Give either --names or --against.")
    expected = _template_names(against) if against else []
    status = 0
    for path in files:
        try:
            if bare:
                for name in _names(path):
                    say(name)
            else:
                status = max(status, _report(path, expected, titled=len(files) > 1))
        except Unreadable as error:
            say_escaped(f"cmdguard: {path}: {error}", err=True)
            status = ERROR
    return status


def _names(path: str) -> list[str]:
    if (states := _states(path)) is None:
        raise Unreadable(NOT_SETTINGS)
    return [name for name, _ in states if HIDDEN_NAME not in name]


def _template_names(path: str) -> list[str]:
    try:
        return _names(path)
    except Unreadable as error:
        raise click.ClickException(printable(f"{path}: {error}")) from None


def _report(path: str, expected: list[str], *, titled: bool) -> int:
    states = _states(path)
    if states is None:
        say(f"{printable(path)}: {native.getsize(path)} bytes")
        return 0
    present = dict(states)
    missing = [(name, "missing") for name in expected if name not in present]
    rows = states + missing
    if titled or not rows:
        say(printable(path) + (":" if rows else ": no names"))
    width = max((len(name) for name, _ in rows), default=0)
    for name, state in rows:
        say(f"{'  ' * titled}{name:{width}}  {state}")
    return _MISSING if missing else 0


def _states(path: str) -> list[tuple[str, str]] | None:
    kind, text = read_settings(path)
    if not kind:
        return None
    listing = list_names(kind, text)
    for warning in listing.warnings:
        say_escaped(f"{path}: {warning}", err=True)
    return [(name, "set" if is_set else "empty") for name, is_set in listing.names]


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.option(
    "--env-file",
    "env_files",
    metavar="FILE",
    multiple=True,
    type=click.Path(readable=False),
    help="A dotenv file to load. Of several, the later ones win.",
)
@click.option(
    "--override", is_flag=True, help="Let the files win over variables that are already set."
)
@click.argument("argv", metavar="-- COMMAND...", nargs=-1, required=True)
def run(env_files: tuple[str, ...], override: bool, argv: tuple[str, ...]) -> int:
    """Run a command with a dotenv file's variables, output masked.

    Exit status, signals and standard input pass through.
    """
    environ = dict(os.environ)
    loaded = {}
    for path in env_files:
        variables = _dotenv(path).variables(environ, keeping=() if override else os.environ)
        loaded[native.abspath(path)] = variables
        variables = {_in_utf8(name): _in_utf8(text) for name, text in variables.items()}
        environ |= variables if override else variables | dict(os.environ)
    setup = current_setup(session=session_in(os.environ))
    policy = Guard(setup).policy(native.getcwd())
    masker = masker_for(policy, loaded)
    run_masked = load(f"secrets.child.{'windows' if WINDOWS else 'posix'}:run_masked")
    try:
        status, is_spoiled = run_masked(argv, environ, masker, lambda: say(_MASKED, err=True))
    except OSError as error:
        say_escaped(f"cmdguard: {argv[0]}: {error.strerror}", err=True)
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN
    if masker.seen:
        facts = {"session": setup.session, "tool": "run", **about_masking(masker.seen)}
        Journal(os.environ).add(MASKING, "", project_of(policy), **facts)
    if is_spoiled:
        say("cmdguard: that output is binary, so the markers have broken it.", err=True)
    return int(status or ERROR * is_spoiled)


def _in_utf8(text: str) -> str:
    """What reaches a program as UTF-8, whatever our locale."""
    return os.fsdecode(text.encode(errors="surrogateescape"))


def _dotenv(path: str) -> Dotenv:
    try:
        kind, text = read_settings(path)
        if kind != "dotenv" or "\0" in text:
            raise Unreadable("not a dotenv file")
        file = Dotenv(text)
        warnings = warnings_about(file.skipped, file.broken)
        if file.broken or (file.skipped and not file.loaded):
            raise Unreadable(warnings[-1])
    except Unreadable as error:
        raise click.ClickException(printable(f"{path}: {error}")) from None
    for warning in warnings:
        say_escaped(f"{path}: {warning}", err=True)
    return file

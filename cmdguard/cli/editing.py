"""`show`, `set`, `unset` and `replace`: reading and changing settings without seeing a secret."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

import click

from cmdguard.agents import NAMES, session_in
from cmdguard.cli.options import current_setup
from cmdguard.cli.terminal import ERROR, say, say_escaped
from cmdguard.engine import Guard
from cmdguard.model import native
from cmdguard.model.shipped import shipped_table
from cmdguard.model.values import printable
from cmdguard.policy.policy import Policy
from cmdguard.secrets.assignments import LINE_END, Dotenv
from cmdguard.secrets.editing import Changes, Refused, changed
from cmdguard.secrets.masker import OUTPUT
from cmdguard.secrets.masking import masker_for
from cmdguard.secrets.names import read_settings
from cmdguard.secrets.naming import Hint, hint_of
from cmdguard.secrets.reading import Unreadable
from cmdguard.secrets.replacing import NeedsForce, replaced
from cmdguard.secrets.saving import rewrite
from cmdguard.secrets.settings import dotenv_text, is_listed, modes_of_keys, shown_file

_RANDOM_BYTES = 32
# Tabs, wide and unbreakable spaces and joiners are a part of ordinary text, and steer no terminal.
_NOT_SPACING = "[^\t\xa0\u2000-\u200a\u200c\u200d\u202f\u3000]+"
_FILE = click.Path(readable=False)


@click.command("show")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=_FILE)
def show(files: tuple[str, ...]) -> int:
    """Print files of settings, with all but plain values hidden.

    It reads dotenv, JSON, YAML, TOML, INI, properties and tfvars files. Of a file that a user's
    list names, it gives only the names, and of any other kind of file only the size.
    """
    policies, status = _policies(), 0
    for path in files:
        absolute = _absolute(path)
        names_only = any(is_listed(absolute, policy) for policy in policies)
        try:
            text = shown_file(absolute, policies[0], names_only=names_only)
        except Unreadable as error:
            say_escaped(f"cmdguard: {path}: {error}", err=True)
            status = ERROR
            continue
        if text is None:
            say_escaped(f"{path}: {native.getsize(path)} bytes")
            continue
        if len(files) > 1:
            say_escaped(f"==> {path} <==")
        lines = re.split(LINE_END, text)
        for line in lines if lines[-1] else lines[:-1]:
            say(re.sub(_NOT_SPACING, lambda found: printable(found[0]), line))
        for name, start in () if names_only else modes_of_keys(absolute).items():
            say_escaped(f"cmdguard: {path}: {name} starts with {start}", err=True)
    return status


@click.command("set")
@click.argument("file", type=_FILE)
@click.argument("settings", metavar="NAME=VALUE...", nargs=-1, required=True)
@click.option(
    "--generate", is_flag=True, help="Give each NAME without a value 64 random hexadecimal digits."
)
def set(file: str, settings: tuple[str, ...], generate: bool) -> None:
    """Add or change settings in a dotenv file.

    All else in the file stays as it is, and no value is printed. A value is taken as it is given,
    but ${NAME} in it refers to another variable.
    """
    pairs = [each.partition("=") for each in settings]
    if generate == all(sign for _, sign, _ in pairs):
        raise click.UsageError("Give NAME=VALUE, or a NAME alone with --generate.")
    changes = {
        name: value if sign else secrets.token_hex(_RANDOM_BYTES) for name, sign, value in pairs
    }
    for name, sign, value in pairs:
        if (place := _public_place(file, name)) and (not sign or _is_known_secret(value)):
            raise click.ClickException(printable(f"{file}: {place} is no place for a secret"))
    present = _apply(file, changes)
    for name in changes:
        say_escaped(f"{'Changed' if name in present else 'Added'} {name} in {file}.")


@click.command("unset")
@click.argument("file", type=_FILE)
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def unset(file: str, names: tuple[str, ...]) -> None:
    """Remove settings from a dotenv file."""
    if any("=" in name for name in names):
        raise click.UsageError("Give names without values.")
    native.stat(file)
    present = _apply(file, dict.fromkeys(names))
    for name in dict.fromkeys(names):
        say_escaped(f"Removed {name} from {file}." if name in present else f"{file} has no {name}.")


@click.command("replace", context_settings={"allow_interspersed_args": False})
@click.option(
    "--force", is_flag=True, help="Even if a hidden value is lost, or goes to another host."
)
@click.argument("file", type=_FILE)
@click.argument("texts", metavar="OLD NEW [OLD NEW]...", nargs=-1, required=True)
def replace(force: bool, file: str, texts: tuple[str, ...]) -> None:
    """Replace text in a file of settings, around its secrets.

    OLD must stand once in what `show` prints, and may have markers in it. An empty OLD adds NEW at
    the end. A hidden value stays as it is wherever NEW keeps its marker.
    """
    if len(texts) % 2:
        raise click.UsageError("Give a NEW for each OLD, and any option before FILE.")
    pairs, policies = list(zip(texts[::2], texts[1::2], strict=True)), _policies()
    path = native.realpath(file)
    with _refusing(file):
        if any(is_listed(_absolute(file), policy) for policy in policies):
            raise Refused("a list protects it, so none of its text is shown")
        kind, _ = read_settings(path)
        rewrite(path, lambda text: replaced(path, kind, text, pairs, policies[0], force=force))
    say_escaped(f"Changed {file}.")


@contextmanager
def _refusing(path: str) -> Iterator[None]:
    try:
        yield
    except (Refused, Unreadable) as error:
        message = f"{path}: {error}. Nothing was changed."
        if isinstance(error, NeedsForce):
            message += " `replace --force` does it all the same, if the user approves."
        raise click.ClickException(printable(message)) from None


def _apply(path: str, changes: Changes) -> list[str]:
    """Gives the names that the file had."""
    present: list[str] = []

    def change(text: str) -> str:
        present.extend(each.name for each in Dotenv(text).loaded)
        return changed(text, changes)

    with _refusing(path):
        dotenv_text(path)
        rewrite(path, change)
    return present


def _public_place(path: str, name: str) -> str:
    endings = tuple(shipped_table("masking")["template_endings"])
    if native.realpath(path).removesuffix(".env").endswith(endings):
        return "a template"
    return f"the public setting {name}" if hint_of(name) is Hint.PUBLIC else ""


def _is_known_secret(value: str) -> bool:
    return any(each.label.origin != OUTPUT for each in masker_for(_policy()).find(value))


def _absolute(path: str) -> str:
    return native.abspath(path) if ".." not in path else native.realpath(path)


def _policies() -> list[Policy]:
    """An agent may have a list of its own."""
    return [_policy(agent) for agent in ("", *NAMES)]


def _policy(agent: str = "") -> Policy:
    setup = current_setup(session=session_in(os.environ))
    return Guard(setup._replace(agent=agent)).policy(native.getcwd())

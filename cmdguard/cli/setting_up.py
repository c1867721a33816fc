"""What `init`, `uninstall`, `status` and `sync` have in common."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from cmdguard.cli.terminal import printable, say
from cmdguard.engine import Guard, Setup
from cmdguard.install.agents import AGENTS
from cmdguard.install.errors import InstallError
from cmdguard.install.place import Place
from cmdguard.install.plan import Plan
from cmdguard.model.limits import LimitError
from cmdguard.policy.state import StateError

_NAMES_SHOWN = 10

agent_option = click.option(
    "--agent",
    "names",
    multiple=True,
    type=click.Choice(list(AGENTS)),
    help="Only this agent. May be repeated.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")


@contextmanager
def user_errors() -> Iterator[None]:
    try:
        yield
    except (InstallError, StateError) as error:
        raise click.ClickException(printable(str(error))) from None
    except LimitError as error:
        raise click.ClickException(f"This project has {error}.") from None


def current_place() -> Place:
    return Place(Path(Guard(Setup(os.environ)).policy(os.getcwd()).root), os.environ)


def line(text: str) -> None:
    say(printable(text))


def short(path: Path | str, place: Place) -> str:
    """A path as the user would type it from the project's root."""
    for folder, prefix in ((place.root, ""), (Path.home(), "~/")):
        if Path(path).is_relative_to(folder):
            return prefix + str(Path(path).relative_to(folder))
    return str(path)


def some_of(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def show_changes(plan: Plan, place: Place) -> bool:
    """Tells whether there are any."""
    changes = plan.changes()
    for path, verb in changes.items():
        line(f"  {verb:6}  {short(path, place)}")
    return bool(changes)

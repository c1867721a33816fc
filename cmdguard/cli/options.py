"""The options that choose a policy, shared by the commands that judge."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TypeVar

import click

from cmdguard.engine import Setup

Callback = TypeVar("Callback", bound=Callable[..., object])


def policy_options(callback: Callback) -> Callback:
    config = click.option(
        "--config",
        type=click.Path(exists=True, dir_okay=False),
        help="One more policy file, trusted, in any format that cmdguard reads.",
    )
    no_defaults = click.option("--no-defaults", is_flag=True, help="Leave out the built-in list.")
    return config(no_defaults(callback))


def current_setup(config: str | None = None, no_defaults: bool = False) -> Setup:
    return Setup(os.environ, os.path.abspath(config) if config else "", not no_defaults)

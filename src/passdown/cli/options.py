"""Options that several memory commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from passdown.record import CATEGORIES

Command = TypeVar("Command", bound=Callable[..., Any])
# For a command whose text may begin with a hyphen, as "--no-cache is banned" does.
FREE_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def _all(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def _commas(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    return ",".join(values) or None


def several(flag: str, name: str, about: str) -> Callable[[Command], Command]:
    return click.option(flag, name, multiple=True, callback=_commas, metavar="NAME", help=f"{about} Repeatable.")


def filters(command: Command) -> Command:
    return _all(
        several("--category", "categories", f"Only this category: {', '.join(CATEGORIES)}."),
        click.option("--source", metavar="NAME", help="Only what this host or skill wrote."),
        click.option("--since", metavar="WHEN", help="From this time: 2026-10-01, or 7d for seven days ago."),
        click.option("--until", metavar="WHEN", help="Up to this time."),
    )(command)


def settings(command: Command) -> Command:
    return _all(
        click.option("--category", type=click.Choice([*CATEGORIES, "none"], case_sensitive=False)),
        click.option("--standing/--no-standing", default=None, help="An instruction that applies every time."),
        click.option("--scope", type=click.Choice(["user", "project"]), help="Every project, or only this one."),
        click.option("--sensitive/--no-sensitive", default=None, help="Never injected; found only on request."),
        click.option("--expires", metavar="WHEN", help="When it lapses: 2026-12-31, 30d, or never."),
        click.option("--source", metavar="NAME", help="Who writes it [default: cli]."),
        click.option("--request-id", metavar="ID", help="Makes a retry safe: the same id stores nothing twice."),
    )(command)

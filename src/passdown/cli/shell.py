"""What all commands share: the profile, the way to the memories, and printing."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from passdown.errors import Error, Invalid
from passdown.profile import Profile

if TYPE_CHECKING:
    from passdown.client.connection import Connection
    from passdown.memory.verbs import Memories

# Control characters but tab and newline, and the marks that reorder text on screen.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def profile() -> Profile:
    return Profile(click.get_current_context().meta.get("home"))


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("json"))


def connection(source: str | None = None, *, with_model: bool = False) -> "Connection":
    """The way to the service or the team server, for the present folder. It closes with the command.

    `with_model` is for work that needs meaning: the model is downloaded if need be, and waited for.
    """
    from passdown.client import local
    from passdown.client.connection import Connection

    opened = click.get_current_context().with_resource(Connection(profile(), Path.cwd(), source or "cli"))
    if with_model and isinstance(opened.peer, local.LocalService):
        differences = local.differing_settings(profile()) if opened.running() else {}
        if "embedder" not in differences:  # A running service keeps its own model, whatever this command's is.
            _download(profile().setting("embedder"))
    if with_model:
        opened.headers["X-Passdown-Wait"] = "model"
    return opened


def _download(embedder: str) -> None:
    if embedder != "none":
        from passdown.models import loading

        try:
            if loading.has_runtime():  # Without it, the reply itself says so.
                loading.download(embedder, progress=True, hub=profile().setting("model_hub"))
        except Error as error:
            warn(f"Going on with keywords only. {error}")


def fetch_judge(of: Profile) -> str | None:
    """Download the judge unless it is there or turned off. Returns why that failed, if it did."""
    from passdown.models import cache, loading

    setting = of.setting("judge")
    if setting == "default" and not loading.is_downloaded(setting, "judge"):
        warn(f'Preparing the judge ({cache.JUDGE_DOWNLOAD}, downloaded once). To do without it, set judge = "none".')
    try:
        loading.download(setting, "judge", progress=not wants_json(), hub=of.setting("model_hub"))
    except Error as error:
        return f"facts that clash in other words are not marked until the judge is there. {error}"
    return None


def memories(source: str | None = None, *, with_model: bool = False) -> "Memories":
    from passdown.remote import RemoteMemories

    return RemoteMemories(connection(source, with_model=with_model))


def print_json(value: object) -> None:
    document = json.dumps(value, ensure_ascii=False, indent=2)
    click.echo(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", document))


def report(document: object, text: str) -> None:
    """Print the document with `--json`, and the text without."""
    if wants_json():
        print_json(document)
    else:
        say(text)


def inert(text: str) -> str:
    """Stored text made safe for a terminal: control characters are shown, not obeyed."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def say(text: str = "") -> None:
    click.echo(inert(text))


def warn(text: str) -> None:
    click.echo(inert(text), err=True)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, wrap: Sequence[str] = ()) -> None:
    """Print a table. Only the columns named in `wrap` may fold, so that ids and paths can be copied."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False, header_style="bold")
    for header in headers:
        grid.add_column(Text(header), no_wrap=header not in wrap, overflow="fold")
    for row in rows:
        grid.add_row(*(Text("" if cell is None else inert(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(grid)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def confirm(question: str, flag: str = "--yes") -> bool:
    """Ask on the terminal. Where nobody answers, the error names the flag that consents."""
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        raise Invalid(f"nobody answered, so nothing was changed; pass {flag} to consent") from None


def passphrase(*, twice: bool) -> str:
    if given := os.environ.get("PASSDOWN_PASSPHRASE"):
        return given
    if not sys.stdin.isatty():
        raise Invalid("there is no terminal to ask for the passphrase; set PASSDOWN_PASSPHRASE")
    return str(click.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True))

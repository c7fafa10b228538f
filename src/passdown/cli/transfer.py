"""`import` and `export`."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from passdown.cli import shell

if TYPE_CHECKING:
    from passdown.client.connection import Connection
    from passdown.transfer.importing import Report

_SHOWN = 20  # bad lines or warnings; --json has the rest
_OTHER_COUNTS = {
    "skipped": "Skipped as repeated, already here or erased earlier",
    "corrected": "Corrected, with the earlier version kept in history",
    "removed": "No longer in their file, for the inbox",
    "erased": "Erasures taken over from the export",
    "conflicts": "Conflicts for the inbox",
    "masked": "With credentials masked",
    "unreadable": "Unreadable",
}


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path, readable=False), required=False)
@click.option("--apply", is_flag=True, help="Store the records. Without it, nothing is changed.")
@click.option(
    "--scope",
    type=click.Choice(["user", "project"], case_sensitive=False),
    help="Put the records in your own scope, or in the present project, whatever the file says.",
)
@click.option("--discover", is_flag=True, help="List what the installed agents hold, without reading it.")
def import_(path: Path | None, apply: bool, scope: str | None, discover: bool) -> None:
    """Bring in memories from a file or a folder, with a preview.

    It reads passdown's exports; JSON Lines, JSON and CSV with a text column; Markdown and plain lists;
    CLAUDE.md, AGENTS.md, and the rules of Cursor and Copilot; the data exports of ChatGPT and Claude.ai;
    the memory of Claude Code, Codex, Gemini CLI and OpenClaw; transcripts of the first three; mem0 dumps;
    the MCP memory server's file; basic-memory notes; and xbskill roots. The files are never changed.
    Importing them again adds only what is new, and a line that you edited corrects its fact.

    \b
    Examples:
      passdown import CLAUDE.md
      passdown import chatgpt-export.zip
      passdown import memories.jsonl --apply
      passdown import --discover
    """
    if discover and (path or apply or scope):
        raise click.UsageError("--discover only lists; then import one of the paths that it shows")
    if discover:
        _discover()
        return
    if path is None:
        raise click.UsageError("name a file or a folder, or pass --discover")
    from passdown.transfer.importing import Import

    with _connections() as connect, _progress("Importing" if apply else "Reading") as progress:
        report = Import(connect, apply=apply, scope=scope).run(path, progress)
    if shell.wants_json():
        shell.print_json(report.to_json() | {"applied": apply})
    else:
        _show(report, apply)


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False), required=False)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["jsonl", "markdown", "csv"], case_sensitive=False),
    help="[default: by the name of FILE, else jsonl]",
)
@click.option("--project", is_flag=True, help="Only this project's current facts and lessons, to share with others.")
def export(file: Path | None, format_name: str | None, project: bool) -> None:
    """Write out every memory of every project, unencrypted, or what this project can share.

    JSON Lines keeps everything and can be merged into another store. Markdown is for reading, and CSV
    for a spreadsheet. Without FILE, the export goes to standard output.

    With --project it leaves out what is yours alone, sensitive or local, and its Markdown can be committed,
    edited and imported.

    \b
    Examples:
      passdown export memories.jsonl
      passdown export team.md --project
      passdown export --format markdown | less
    """
    from passdown.transfer import exporting

    path = None if file is None or str(file) == "-" else file.expanduser()
    if not path and shell.wants_json() and format_name not in (None, "jsonl"):
        raise click.UsageError(f"--json and --format {format_name} both want standard output; name a FILE")
    connection, format_name = shell.connection(), exporting.format_of(path, format_name, of_project=project)
    if path:
        exporting.refuse_replacing_notes(path, format_name)
    rows = exporting.project_rows(connection, path, format_name) if project else connection.lines("/v1/export")
    if path and (warning := exporting.warning(connection, path, of_project=project)):
        shell.warn(f"Warning: {warning}")
    if path:
        count = exporting.save(rows, path, format_name, shell.profile())
        text = f"Exported {_some(count, 'record')} to {file}. The file is not encrypted."
        shell.report({"exported": count, "file": str(file)}, text)
    elif shell.wants_json():
        shell.print_json(list(rows))
    else:
        for piece in exporting.WRITERS[format_name](rows):
            sys.stdout.buffer.write((shell.inert(piece) if sys.stdout.isatty() else piece).encode())
        sys.stdout.buffer.flush()


@contextlib.contextmanager
def _connections() -> Iterator[Callable[[Path], "Connection"]]:
    """A connection for each project folder that the files name. Any model download comes first.

    A preview needs the model too, to tell which statements are standing rules.
    """
    from passdown.client.connection import Connection

    here = shell.connection("import", with_model=True)
    with contextlib.ExitStack() as others:

        @functools.cache
        def connect(folder: Path) -> Connection:
            if folder == Path.cwd():
                return here
            return others.enter_context(Connection(shell.profile(), folder, "import"))

        yield connect


@contextlib.contextmanager
def _progress(doing: str) -> Iterator[Callable[[int, int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda records, done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = doing, BarColumn(), TaskProgressColumn(), "{task.fields[records]:,} records", TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None, records=0)
        # The bar stops short of its end, since the last batch is stored after the last byte is read.
        yield lambda records, done, total: bar.update(task, completed=done, total=total + 1, records=records)


def _show(report: "Report", applied: bool) -> None:
    counts = report.counts
    if report.formats:
        formats = (name + f" × {count:,}" * (count > 1) for name, count in report.formats.items())
        shell.say(f"Read as: {', '.join(formats)}")
    if report.samples and not applied:
        shell.say()
        rows = [(kind, day, _shortened(text)) for kind, day, text in report.samples]
        more = counts["added"] - len(rows) - len(report.rules)
        shell.table(("Kind", "Date", "Text"), rows + [("", "", f"… and {more:,} more")] * (more > 0), wrap=["Text"])
        shell.say()
    for place in dict.fromkeys(rule.place for rule in report.rules if not applied):
        shell.say(f"Standing rules for {place}. Agents will be given these in every conversation:")
        for rule in report.rules:
            if rule.place == place:
                shell.say(f"  - {' '.join(rule.text.split())}")
        shell.say()
    if not report.places:
        shell.say("Nothing new.")
    for place, kinds in report.places.items():
        added = ", ".join(_some(count, kind) for kind, count in kinds.items())
        shell.say(f"{'Added' if applied else 'Would add'} for {place}: {added}")
    for name, about in _OTHER_COUNTS.items():
        if counts[name]:
            shell.say(f"{about}: {counts[name]:,}")
    for what, count in report.left_out.items():
        shell.say(f"Left out, {what}: {count:,}")
    _warn(list(report.notices))
    _warn(list(map(str, report.problems)))
    if not applied and any(counts[name] for name in ("added", "corrected", "removed", "erased", "conflicts")):
        shell.say("This was a preview. Run it again with --apply to make these changes.")
    elif counts["conflicts"] or counts["removed"] or any("candidate" in kinds for kinds in report.places.values()):
        shell.say("Review what is waiting with: passdown inbox")


def _warn(lines: list[str]) -> None:
    for line in lines[:_SHOWN]:
        shell.warn(f"  {line}")
    if lines[_SHOWN:]:
        shell.warn("  … and more, which --json lists")


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 100 else f"{text[:99]}…"


def _discover() -> None:
    from rich.filesize import decimal

    from passdown.transfer.discovery import discover

    found = discover()
    if shell.wants_json():
        shell.print_json([holding._asdict() for holding in found])
    elif found:
        for one in found:  # No table, which would cut or fold the path that is to be copied.
            shell.say(f"{one.host} {one.what}, {_some(one.files, 'file')}, {decimal(one.bytes)}\n  {one.path}")
        shell.say("\nNothing was read. Preview one with: passdown import PATH")
    else:
        shell.say("Found no instructions, memory or transcripts of any agent.")


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

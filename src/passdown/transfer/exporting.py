"""Writing an export: whole or not at all, and readable by the user alone."""

import contextlib
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from pathlib import Path

from passdown.client.connection import Connection
from passdown.errors import Error, Invalid, Storage
from passdown.files import replacing
from passdown.profile import Profile
from passdown.record import FIELDS, Json
from passdown.transfer.formats import native, notes, page, table
from passdown.transfer.formats.instructions import checkout
from passdown.transfer.importing import Import
from passdown.transfer.text_file import TextFile, label

WRITERS: dict[str, Callable[[Iterable[Json]], Iterator[str]]] = {
    "jsonl": native.write,
    "markdown": notes.write,
    "csv": table.write,
    page.NAME: page.write,
}
_SUFFIXES = {".md": "markdown", ".markdown": "markdown", ".csv": "csv"}


def format_of(path: Path | None, format_name: str | None, *, of_project: bool = False) -> str:
    """The file's name suggests it. A project's Markdown is a page."""
    chosen = format_name or _SUFFIXES.get(path.suffix.lower() if path else "", "jsonl")
    return page.NAME if of_project and chosen == "markdown" else chosen


def project_rows(connection: Connection, path: Path | None, format_name: str) -> Iterator[Json]:
    """What the present project can share, by key: that order is the same for every teammate."""
    name = label(Path(os.path.abspath(path))) if path and format_name == page.NAME else None
    for row in sorted(connection.call("POST", "/v1/export/page", {"file": name}), key=itemgetter("key")):
        yield row if format_name == page.NAME else {field: row[field] for field in FIELDS}


def refuse_replacing_notes(path: Path, format_name: str) -> None:
    """A Markdown file that no export wrote is somebody's own, such as an AGENTS.md."""
    if format_name not in ("markdown", page.NAME) or format_of(path, None) != "markdown" or not path.is_file():
        return
    with contextlib.suppress(Error, OSError):
        head = TextFile(path).head
        if not head.strip() or page.is_page(head) or notes.EXPORT_MARK in head:
            return
    raise Invalid(f"{path} is not an earlier export, and its text would be lost; name another file, or remove it")


def warning(connection: Connection, path: Path, *, of_project: bool) -> str | None:
    """What the user should know before the file is written."""
    if not of_project and (top := checkout(Path(os.path.realpath(path)).parent)):
        return (
            f"{path} is in the git work tree {top}, and will hold your personal and sensitive memories and every "
            "other project's. Do not commit it. To share this project's alone, export with --project."
        )
    with contextlib.suppress(Error, OSError):
        if path.is_file() and page.is_page(TextFile(path).head):
            preview = Import(lambda _: connection, apply=False, scope=None).run(path, lambda *_: None)
            if any(preview.counts[name] for name in ("added", "corrected", "removed")):
                return f"{path} had changes that were never imported, and they are being replaced."
    return None


def save(rows: Iterable[Json], path: Path, format_name: str | None, profile: Profile) -> int:
    """Write the rows of an export to a file, and count its records."""
    write = WRITERS[format_of(path, format_name)]
    target = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():
        raise Invalid(f"{path} is not a regular file; name a file, or none to write to standard output")
    if target.parent == profile.home.resolve() and target.suffix.lower() not in (".jsonl", *_SUFFIXES):
        raise Invalid(f"{path} could replace one of the profile's own files; export to another folder")
    count = 0

    def counted() -> Iterator[Json]:
        nonlocal count
        for row in rows:
            count += "text" in row
            yield row

    try:
        # An export is plain text. While it is gathered it has no name, so that being killed leaves nothing.
        # It has one only for the moment of the copy, and the next export to that file clears it away.
        with tempfile.TemporaryFile(dir=target.parent) as gathered:
            gathered.writelines(piece.encode() for piece in write(counted()))
            gathered.seek(0)
            with replacing(target, draft=_draft_of(target)) as file:
                shutil.copyfileobj(gathered, file)
    except OSError as error:
        raise Storage(f"{path} could not be written ({error.strerror}); choose another place") from None
    return count


def _draft_of(target: Path) -> Path:
    return target.with_name(f".passdown-{zlib.crc32(os.fsencode(target.name)):08x}.tmp")

"""Writing an export: whole or not at all, and readable by the user alone."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from passdown.errors import Invalid, Storage
from passdown.profile import Profile, open_private, sync_folder
from passdown.record import Json
from passdown.transfer.formats import native, notes, table

WRITERS: dict[str, Callable[[Iterable[Json]], Iterator[str]]] = {
    "jsonl": native.write,
    "markdown": notes.write,
    "csv": table.write,
}
_SUFFIXES = {".md": "markdown", ".markdown": "markdown", ".csv": "csv"}


def save(rows: Iterable[Json], path: Path, format_name: str | None, profile: Profile) -> int:
    """Write the rows of an export to a file, and count its records. The name suggests the format."""
    write = WRITERS[format_name or _SUFFIXES.get(path.suffix.lower(), "jsonl")]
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

    draft = target.with_name(f".passdown-{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "x", encoding="utf-8", newline="", opener=open_private) as file:
            file.writelines(write(counted()))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise Storage(f"{path} could not be written ({error.strerror}); choose another place") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
    sync_folder(target.parent)
    return count

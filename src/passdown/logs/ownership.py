"""Owned files and fields: who may change them, and whether another hand has."""

import posixpath
from collections.abc import Callable, Iterable

from passdown.logs import frontmatter
from passdown.logs.errors import NotOwner
from passdown.logs.folder import Folder
from passdown.logs.ledger import Ledger, Mark
from passdown.logs.rules import FILE, Holding
from passdown.logs.text import decode

WHOLE = ""  # In place of a field's name: the file itself.


def require_owner(folder: Folder, path: str, field: str, writer: str) -> None:
    holdings = folder.rules.holdings_in(path)
    if any(each.writer == writer and each.field in (None, field) for each in holdings):
        return
    what = f"{path}#{field}" if field else path
    log = _log_for(folder, path)
    others = [each for each in holdings if not field or each.field in (None, field)]
    if others and not field and others[0].field:
        state = f"has no owner as a whole, and {others[0].writer} owns its field {others[0].field}"
    elif others:
        state = f"is owned by {others[0].writer}"
    else:
        state = "is a shared log" if folder.rules.is_log(path) and not field else f"has no owner in {FILE}"
    raise NotOwner(f"{what} {state}; append what you know to {log} instead")


def change(folder: Folder, ledger: Ledger, path: str, field: str, edit: Callable[[bytes], bytes]) -> bool:
    """Make an owner's edit and record it. What another hand did elsewhere in the file stays on record."""
    marks = ledger.marks(path)
    updates: dict[str, Mark] = {}

    def recorded_edit(old: bytes) -> bytes:
        new = edit(old)
        after = state(folder, ledger, path, new)
        before = state(folder, ledger, path, old) if field else {}
        updates.clear()
        for name, digest in after.items():
            mark = marks.get(name, Mark(before.get(name, ""), vouched=False))
            if field in (WHOLE, name):
                updates[name] = Mark(digest, vouched=True)
            elif mark.digest == before[name]:
                updates[name] = Mark(digest, mark.vouched or digest != mark.digest)
        return new

    changed = folder.edit(path, recorded_edit)
    ledger.set_marks(path, marks | updates)
    return changed


def watch(folder: Folder, ledger: Ledger, path: str) -> tuple[dict[str, str], dict[str, Mark]]:
    """A file's state and its marks. A part seen for the first time is taken as it is."""
    now, marks = state(folder, ledger, path, folder.read_bytes(path)), ledger.marks(path)
    unseen = {name: Mark(digest, vouched=False) for name, digest in now.items() if name not in marks}
    if unseen and ledger.trusted:
        ledger.set_marks(path, marks | unseen)
    return now, marks | unseen


def owners(folder: Folder, path: str) -> dict[str, Holding]:
    """The holdings in a file by field. A field in a file that is owned whole needs no watch of its own."""
    holdings = {each.field or WHOLE: each for each in folder.rules.holdings_in(path)}
    return {WHOLE: holdings[WHOLE]} if WHOLE in holdings else holdings


def state(folder: Folder, ledger: Ledger, path: str, data: bytes | None) -> dict[str, str]:
    """A keyed hash of each owned part of a file, or "" for a part that is absent."""
    names = owners(folder, path)
    if WHOLE in names:  # Git may change line ends, and is no other hand.
        return {WHOLE: ledger.seal(data.replace(b"\r\n", b"\n")) if data else ""}
    fields = frontmatter.fields(decode(data or b"", path, folder.rules.encoding))
    values = {name: field.value.encode(errors="surrogatepass") for name, field in fields.items()}
    return {name: ledger.seal(values[name]) if name in values else "" for name in names}


def owned_files(folder: Folder, known: Iterable[str]) -> list[str]:
    """The owned files that exist, and those among `known` that no longer do."""
    present = folder.matching(each.pattern for each in folder.rules.holdings)
    return sorted(path for path in {*present, *known} if folder.rules.holdings_in(path))


def _log_for(folder: Folder, path: str) -> str:
    """The log that lies beside a file, or else the patterns of all logs."""
    names = (posixpath.basename(pattern) for pattern in folder.rules.shared)
    beside = (posixpath.join(posixpath.dirname(path), name) for name in names if "*" not in name)
    if log := next(filter(folder.rules.is_log, [path, *beside]), None):
        return log
    return f"a shared log ({', '.join(folder.rules.shared)})"

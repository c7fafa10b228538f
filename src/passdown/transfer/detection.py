"""Which files a path stands for, and the format of each, told by its content and its neighbours."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from passdown.client.hosts import HOSTS
from passdown.client.instructions import HIDDEN, is_instructions
from passdown.errors import Error, Invalid, NotFound, Storage
from passdown.record import Json
from passdown.roots.paths import is_root
from passdown.transfer import archives, downloads, json_values
from passdown.transfer.findings import Finding, Format, Notice, Reader, Unreadable
from passdown.transfer.formats import (
    basic_memory,
    chatgpt,
    claude_ai,
    instructions,
    mcp_memory,
    mem0,
    native,
    notes,
    page,
    table,
)
from passdown.transfer.host_formats import MEMORIES, TRANSCRIPTS
from passdown.transfer.note import Note
from passdown.transfer.text_file import TextFile, label

_JSON = (".json", ".jsonl", ".ndjson")
_OFFICE = (".xlsx", ".xlsm", ".docx", ".ods", ".odt", ".numbers", ".pages")
_TABLES = (".csv", ".tsv")
_MARKDOWN = (".md", ".markdown", ".mdc")
_DOWNLOADS = (
    ("ChatGPT export", chatgpt.is_conversation, chatgpt.read),
    ("Claude.ai export", claude_ai.is_record, claude_ai.read),
)
_JSON_FORMATS = (
    ("passdown export", lambda record: "passdown_export" in record, native.read),
    *_DOWNLOADS,
    *(
        (f"{HOSTS[host].title} transcript", each.is_record, each.read)
        for host, each in TRANSCRIPTS.items()
        if each.is_record
    ),
    ("MCP memory server", mcp_memory.is_record, mcp_memory.read),
    ("mem0 dump", mem0.is_record, mem0.read),
)


def sources(path: Path) -> list[Path]:
    """The file itself, or the files of known kinds and the xbskill roots in a folder, in a fixed order."""
    path = Path(os.path.abspath(path.expanduser()))
    if not path.exists():
        raise NotFound(f"there is no file or folder {path}; check the path, or try passdown import --discover")
    if not path.is_dir() and not path.is_file():
        raise Invalid(f"{path} is a pipe or a device; save its content to a file and import that")
    for folder in path.parents:
        if is_root(folder):
            raise Invalid(f"only a whole xbskill root says which of its text is private; import {folder}")
    return list(_walk(path)) if path.is_dir() else [path]


def read(file: TextFile) -> Iterator[Finding]:
    """All that one of the sources holds. One that fails halfway keeps what it gave, and raises nothing."""
    try:
        if file.path.is_dir():
            yield Format("xbskill root")
            yield from _read_root(file.path)
        elif archives.is_archive(file):
            yield from _read_archive(file)
        elif file.head.strip() or any(map(str.strip, file.chunks())):
            name, reader = _format(file)
            yield Format(name)
            if not file.encoding.startswith("utf"):
                yield Notice(f"read as {file.encoding}; if its text looks wrong, save it as UTF-8")
            yield from reader(file)
    except Error as error:
        yield Unreadable(None, error)
    except OSError as error:
        yield Unreadable(None, Storage(f"it cannot be read ({error.strerror}); mend that and try again"))


def is_edited_by_hand(path: Path) -> bool:
    """Whether it is Markdown or a plain list, whose changes a later import follows."""
    return path.suffix.lower() in (*_MARKDOWN, ".txt") or is_instructions(path)


def _read_archive(file: TextFile) -> Iterator[Finding]:
    if file.path.suffix.lower() in _OFFICE:
        raise Invalid("it is an Office file; save the sheet as CSV, or the document as plain text")
    with archives.members(file, downloads.is_wanted) as members:
        if not members:
            raise Invalid("it is a ZIP archive, but no export of ChatGPT or Claude.ai; unpack it, and import that")
        for member in members:
            records = _first_records(member)
            name, reader = next(((n, r) for n, fits, r in _DOWNLOADS if any(map(fits, records))), ("", _read_unknown))
            if name:
                yield Format(name)
            for finding in reader(member):
                if isinstance(finding, Unreadable):
                    inside = label(member.path).removeprefix(file.label)[1:]
                    finding = Unreadable(finding.line, type(finding.error)(f"in {inside}, {finding.error.message}"))
                yield finding


def _read_unknown(member: TextFile) -> Iterator[Finding]:
    for item in islice(json_values.objects(member), 1):
        unknown = Invalid("the records are not as ChatGPT or Claude.ai export them; unpack it, and import that file")
        yield item if isinstance(item, Unreadable) else Unreadable(None, unknown)


def _first_records(file: TextFile) -> list[Json]:
    """Enough to tell the format by. Their values are dropped, since twenty conversations can fill memory."""
    found = (item[1] for item in islice(json_values.objects(file), 20) if isinstance(item, tuple))
    return [{key: type(v)() if isinstance(v, dict | list) else v for key, v in record.items()} for record in found]


def _read_root(root: Path) -> Iterator[Finding]:
    from passdown.transfer.formats import xbskill  # It loads pydantic, which no other format needs.

    return xbskill.read(root)


def _format(file: TextFile) -> tuple[str, Reader]:
    suffix = file.path.suffix.lower()
    if suffix in _MARKDOWN or is_instructions(file.path):
        return _markdown_format(file)
    if json_values.looks_like_json(file) or (suffix in _JSON and not table.has_header(file)):
        records = _first_records(file)
        if any(map(downloads.is_manifest, records)):
            raise Invalid("it only lists the parts of an export; download its ZIP files, and import their folder")
        known = ((name, reader) for name, fits, reader in _JSON_FORMATS if any(map(fits, records)))
        return next(known, ("JSON records", native.read))
    if suffix in _TABLES or table.has_header(file):
        return "CSV", table.read
    if suffix in (".txt", ""):
        return "list of lines", notes.read_lines
    raise Invalid(f"passdown does not read {suffix} files; import JSON Lines, JSON, CSV, Markdown or .txt")


def _markdown_format(file: TextFile) -> tuple[str, Reader]:
    if page.is_page(file.head):
        return page.NAME, page.read
    note = Note(file)
    is_covered = (each.covers_instructions and each.covers_instructions(note) for _, each in MEMORIES)
    if is_instructions(file.path) and not any(is_covered):
        return "instructions for agents", instructions.read
    for host, memory in MEMORIES:
        if memory.matches(note):
            return f"{HOSTS[host].title} memory", memory.read
    if basic_memory.is_note(note):
        return "basic-memory note", basic_memory.read
    beside_index = file.path.parent.name == "memory" and file.path.with_name("MEMORY.md").is_file()
    if beside_index or file.path.name == "MEMORY.md":
        return "agent's notes", notes.read_agent_memory
    return "Markdown", notes.read


def _walk(folder: Path) -> Iterator[Path]:
    """Hidden entries and links are passed over: the user did not name what they lead to.

    Instructions for agents are read though they are hidden, since that is where hosts keep them.
    """
    if is_root(folder):
        yield folder
        return
    if downloads.is_unpacked(folder):
        yield from downloads.files_in(folder)
        return
    shown = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    for path in [*shown, *(folder / name for name in HIDDEN if not (folder / name.partition("/")[0]).is_symlink())]:
        if path.name == "node_modules" or path.is_symlink():
            continue
        if path.is_dir():
            yield from _walk(path)
        elif path.is_file() and (path.suffix.lower() in (*_JSON, *_TABLES, *_MARKDOWN) or path.name in HIDDEN):
            yield path

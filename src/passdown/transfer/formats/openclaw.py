"""An OpenClaw workspace: MEMORY.md, which is for private sessions only, and daily notes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from passdown.transfer.findings import Finding, LeftOut
from passdown.transfer.formats import host, notes
from passdown.transfer.note import Note
from passdown.transfer.text_file import TextFile

HOST = "openclaw"
_DAILY = "[12][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]*.md"
_MEMORY = ("memory", "memory.md", "dreams.md")
_OTHER_FILES = (
    "skills",
    *(f"{name}.md" for name in ("soul", "user", "identity", "agents", "tools", "heartbeat", "boot", "bootstrap")),
)
_SCORE = re.compile(r"\s*\[score=[^\]]*\]$")
_SESSION_DETAIL = re.compile(r"\**(session key|session id|source|channel)\**:", re.IGNORECASE)


def is_memory(note: Note) -> bool:
    return "openclaw-memory-promotion:" in note.file.head or _workspace(note.file.path) is not None


def read_memory(file: TextFile) -> Iterator[Finding]:
    inside = file.path.relative_to(_workspace(file.path) or file.path.parent).parts
    if inside[0] == "DREAMS.md" or "dreaming" in inside:
        yield LeftOut("dream reports")
    elif inside[0].lower() == "memory.md" or "openclaw-memory-promotion:" in file.head:
        yield from _curated(Note(file, _without_score))
    elif inside[0] == "memory":
        yield from _daily(Note(file))
    elif inside[0] == "USER.md":
        yield from notes.read_agent_notes(file, source=HOST)
    else:
        yield LeftOut("files of the workspace that are not memory")


def _workspace(path: Path) -> Path | None:
    for folder in path.parents[:4]:
        if folder.parent.name == ".openclaw" and folder.name.startswith("workspace"):
            return folder
        # Elsewhere a workspace is known by its persona or its daily notes, and only its own files are claimed.
        name = path.relative_to(folder).parts[0].lower()
        has_persona = (folder / "SOUL.md").is_file()
        if name in _MEMORY and (has_persona or any((folder / "memory").glob(_DAILY))):
            return folder
        if name in _OTHER_FILES and has_persona:
            return folder
    return None


def _curated(note: Note) -> Iterator[Finding]:
    fields = note.fields() | {"source": HOST, "sensitive": True}
    yield from note.notices
    for statement in note.statements():
        day = re.search(r"source=\S*?(\d{4}-\d\d-\d\d)", statement.words)
        dated = {"observed_at": f"{day[1]}T00:00:00"} if day else {}
        yield note.candidate(statement, _without_score(statement.text), **fields | dated)


def _without_score(text: str) -> str:
    return _SCORE.sub("", text)


def _daily(note: Note) -> Iterator[Finding]:
    """A snapshot of a session is a conversation, and so evidence. The rest the agent wrote down."""
    fields = note.fields() | {"source": HOST}
    yield from note.notices
    is_snapshot = re.search(r"(?im)^- \**session (key|id)", note.file.head)
    for statement in note.statements():
        if not is_snapshot:
            yield note.candidate(statement, **fields)
        elif not _SESSION_DETAIL.match(statement.words):
            yield from note.excerpts(replace(statement, headings=statement.headings[1:]), **fields)


FORMATS = host.Formats(memory=host.Memory(read_memory, is_memory, covers_instructions=is_memory))

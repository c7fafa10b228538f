"""Claude Code: its memory folder and its transcripts."""

import contextlib
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from passdown.errors import Error
from passdown.record import Json
from passdown.transfer import json_values
from passdown.transfer.findings import Belongs, Finding, LeftOut, each
from passdown.transfer.formats import host, notes, transcripts
from passdown.transfer.json_values import member
from passdown.transfer.note import Note
from passdown.transfer.text_file import TextFile

HOST = "claude-code"
_EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_HOST_TEXT = re.compile(r"\s*(<(command-|local-command-|bash-|task-notification)|\[Request interrupted)")
_REMINDER = re.compile(r"<system-reminder>.*?(</system-reminder>|\Z)", re.DOTALL)


def is_transcript(record: Json) -> bool:
    return "type" in record and ("sessionId" in record or "parentUuid" in record) and "text" not in record


def is_memory(note: Note) -> bool:
    path = note.file.path
    if re.search(r"/\.claude/projects/[^/]+/memory/", path.as_posix()) or _is_topic(note):
        return True
    with contextlib.suppress(Error, OSError):  # An index is known by the notes beside it.
        beside = path.parent.glob("*.md") if path.name == "MEMORY.md" else ()
        return any(_is_topic(Note(TextFile(other))) for other in beside if other.is_file())
    return False


def _is_topic(note: Note) -> bool:
    typed = note.get("type") in ("user", "feedback", "project", "reference")
    return (typed and "description" in note.front) or bool(note.get("originSessionId", "node_type"))


def read_memory(file: TextFile) -> Iterator[Finding]:
    """A topic file is one memory, with its reasons. The index holds more only where a line points nowhere."""
    memory = next((folder for folder in file.path.parents if folder.name == "memory"), None)
    if memory and (folder := project_folder(memory.parent)):
        yield Belongs(folder)
    yield from notes.read_agent_memory(file, source=HOST)


def read_transcript(file: TextFile) -> Iterator[Finding]:
    def convert(line: int, row: Json) -> Iterator[Finding]:
        row = _typed_mid_turn(row) or row
        if row.get("type") not in ("user", "assistant"):
            return
        if row.get("isSidechain"):
            yield LeftOut("turns of subagents")
        elif not any(map(row.get, ("isMeta", "isCompactSummary", "isApiErrorMessage"))):
            parts = transcripts.texts(member(row, "message", "content"))
            said = "\n".join(_REMINDER.sub("", part) for part in parts if not _HOST_TEXT.match(part))
            if row.get("promptSource") != "system":
                yield from transcripts.turn(
                    file,
                    line,
                    said,
                    host=HOST,
                    speaker=row["type"],
                    conversation=row.get("sessionId"),
                    time=row.get("timestamp"),
                )

    if folder := _launch_folder(file):
        yield Belongs(folder)
    yield from each(json_values.objects(file), convert)


def _typed_mid_turn(row: Json) -> Json | None:
    """What the user types while the agent works is kept as an attachment. This gives it the form of a turn."""
    queued = row.get("attachment")
    if (member(queued, "type"), member(queued, "commandMode")) != ("queued_command", "prompt"):
        return None
    is_relayed = member(queued, "isMeta") or member(queued, "origin", "kind") not in (None, "human")
    return row | {"type": "user", "message": {"content": member(queued, "prompt")}, "isMeta": is_relayed}


def edited_files(file: TextFile) -> Iterator[str]:
    """The path of each edit that did not fail."""
    edits: dict[str, str] = {}  # by the call's id
    for row in transcripts.rows(file):
        content = member(row, "message", "content")
        for part in content if isinstance(content, list) else ():
            path = member(part, "input", "file_path") or member(part, "input", "notebook_path")
            if member(part, "name") in _EDITING_TOOLS and isinstance(path, str):
                edits[str(part.get("id", path))] = path
            elif member(part, "is_error"):
                edits.pop(str(part.get("tool_use_id")), None)
    yield from edits.values()


@lru_cache(maxsize=1)
def project_folder(slug: Path) -> str | None:
    """The folder that a slug stands for, if its transcripts agree. Two folders can share one slug."""
    folders = {_launch_folder(TextFile(path)) for path in slug.glob("*.jsonl") if path.is_file()} - {None}
    return folders.pop() if len(folders) == 1 else None


def _launch_folder(file: TextFile) -> str | None:
    with contextlib.suppress(Error, OSError):  # Reading the transcript itself reports these.
        for item in islice(json_values.objects(file), 50):
            if isinstance(item, tuple) and isinstance(folder := item[1].get("cwd"), str):
                return folder
    return None


FORMATS = host.Formats(
    host.Transcripts(read_transcript, edited_files, is_transcript), host.Memory(read_memory, is_memory, precedence=1)
)

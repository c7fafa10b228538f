"""Gemini CLI: GEMINI.md, its memory folder and its transcripts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from passdown.client import instructions
from passdown.client.hosts import HOSTS
from passdown.record import Json
from passdown.transfer import json_values
from passdown.transfer.findings import Belongs, Finding, LeftOut, Unreadable, each
from passdown.transfer.formats import host, notes, transcripts
from passdown.transfer.formats.instructions import placement
from passdown.transfer.json_values import member
from passdown.transfer.note import Note
from passdown.transfer.text_file import TextFile

HOST = "gemini"
_SECTION = HOSTS[HOST].memory_heading
_SPEAKERS = {"user": "user", "gemini": "assistant"}
_HOST_TEXT = re.compile(r"<(hook_context|session_context)>.*?(</\1>|\Z)", re.DOTALL)


def is_transcript(record: Json) -> bool:
    return "projectHash" in record or "$set" in record or record.get("type") == "gemini"


def is_memory(note: Note) -> bool:
    named = _is_own_file(note) or ".gemini" in note.file.path.parts
    return named or _has_section(note.file) or project_folder(note.file.path.parent.parent) is not None


def _is_own_file(note: Note) -> bool:
    return note.file.path.name.upper() == "GEMINI.MD"


def read_memory(file: TextFile) -> Iterator[Finding]:
    if state := project_folder(file.path.parent.parent):
        yield Belongs(state)
    if not instructions.is_instructions(file.path) and not _has_section(file):
        yield from notes.read_agent_memory(file, source=HOST)
        return
    note = Note(file)
    folder, fields = placement(note) if instructions.is_instructions(file.path) else (None, {})
    fields |= note.fields() | {"source": HOST}
    yield from note.notices
    if folder:
        yield Belongs(str(folder))
    has_section = _has_section(file)
    for statement in note.statements():
        if _SECTION in statement.headings:
            below = statement.headings[statement.headings.index(_SECTION) :]
            yield note.candidate(statement, replace(statement, headings=below).text, **fields)
        elif has_section:
            yield LeftOut(f'passages outside "{_SECTION}" (copy any that you want to a file of their own)')
        else:
            yield note.candidate(statement, **fields)


def read_transcript(file: TextFile) -> Iterator[Finding]:
    """A repeated id replaces the earlier message, so the words of one conversation are gathered first."""
    header: Json = {}
    latest: dict[str, tuple[int, Json]] = {}
    for item in json_values.objects(file, header):
        if isinstance(item, Unreadable):
            yield item
            continue
        line, row = item
        header.setdefault("sessionId", row.get("sessionId"))
        if isinstance(target := row.get("$rewindTo"), str):
            _rewind(latest, target)
        listed = member(row, "$set", "messages") or row.get("messages")
        for message in listed if isinstance(listed, list) else [row]:
            if kind := member(message, "type"):
                words = {"speaker": _SPEAKERS.get(str(kind)), "time": message.get("timestamp")}
                # `content` is what the model got, with the files that the user named pasted in.
                words["earlier"] = _said(message.get("content"))
                words["text"] = _said(message.get("displayContent")) or words["earlier"]
                latest[str(message.get("id", len(latest)))] = line, words

    def convert(line: int, words: Json) -> Iterator[Finding]:
        return transcripts.turn(file, line, host=HOST, conversation=header.get("sessionId"), **words)

    if folder := project_folder(file.path.parent.parent):
        yield Belongs(folder)
    yield from each((turn for turn in latest.values() if turn[1]["speaker"]), convert)


def edited_files(file: TextFile) -> Iterator[str]:
    """The path of each edit that did not fail."""
    for row in transcripts.rows(file):
        calls = row.get("toolCalls")
        for call in calls if isinstance(calls, list) else ():
            is_edit = member(call, "name") in ("write_file", "replace") and member(call, "status") == "success"
            if is_edit and isinstance(path := member(call, "args", "file_path"), str):
                yield path


def _said(content: object) -> str:
    return _HOST_TEXT.sub("", "\n".join(transcripts.texts(content)))


def _rewind(messages: dict[str, tuple[int, Json]], target: str) -> None:
    """Drop a message and all after it. Like Gemini CLI, drop everything if there is no such message."""
    while messages and messages.popitem()[0] != target:
        pass


def _has_section(file: TextFile) -> bool:
    return any(line.split() == ["##", *_SECTION.split()] for line in file.head.split("\n"))


def project_folder(state: Path) -> str | None:
    """The project that a folder in .gemini/tmp is about."""
    pointer = state / ".project_root"
    return pointer.read_text("utf-8-sig", "replace").strip() if pointer.is_file() else None


FORMATS = host.Formats(
    host.Transcripts(read_transcript, edited_files, is_transcript),
    host.Memory(read_memory, is_memory, precedence=2, covers_instructions=_is_own_file),
)

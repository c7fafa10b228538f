"""Codex: its memories folder and its transcripts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from passdown.record import USER, Json
from passdown.text import timestamps
from passdown.transfer import json_values
from passdown.transfer.findings import Belongs, Finding, LeftOut, each
from passdown.transfer.formats import host, notes, transcripts
from passdown.transfer.formats.instructions import checkout
from passdown.transfer.json_values import member
from passdown.transfer.note import Note
from passdown.transfer.outline import Statement
from passdown.transfer.text_file import TextFile

HOST = "codex"
_SPEAKERS = {"UserMessage": "user", "AgentMessage": "assistant", "user_message": "user", "agent_message": "assistant"}
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_FACTS = re.compile(r"preferences|knowledge|failures", re.IGNORECASE)
_TASK = re.compile(r"task\s(\d+)\b", re.IGNORECASE)
_CITATION = re.compile(r"\s?\[(?:task )?\d+(?:, ?(?:task )?\d+)*\](?=[\s\[.]|$)", re.IGNORECASE)


def is_transcript(record: Json) -> bool:
    return "payload" in record and record.get("type") in ("session_meta", "event_msg", "response_item")


def is_memory(note: Note) -> bool:
    file = note.file
    if file.path.name == "memory_summary.md" or _memories_folder(file.path):
        return True
    return bool(re.search(r"(?m)^# .*\s+scope:.*\s+applies_to:", file.head))


def read_memory(file: TextFile) -> Iterator[Finding]:
    inside = file.path.relative_to(_memories_folder(file.path) or file.path.parent).parts
    if inside[0] in ("raw_memories.md", "phase2_workspace_diff.md", "rollout_summaries", "skills"):
        yield LeftOut("working files of Codex")
    elif inside[0] == "memory_summary.md":
        yield from _profile(Note(file))
    elif re.search(r"(?m)^applies_to:", file.head):
        yield from _task_groups(Note(file, _without_citations))
    else:
        yield from notes.read_agent_memory(file, source=HOST)


def read_transcript(file: TextFile) -> Iterator[Finding]:
    session: Json = {}

    def convert(line: int, row: Json) -> Iterator[Finding]:
        payload = row.get("payload")
        if row.get("type") == "session_meta" and isinstance(payload, dict) and not session:
            session.update(payload)
            if isinstance(session.get("cwd"), str):
                yield Belongs(session["cwd"])
        # `response_item` rows repeat these, mixed with instructions.
        item = member(payload, "item") if member(payload, "type") == "item_completed" else payload
        speaker = row.get("type") == "event_msg" and _SPEAKERS.get(str(member(item, "type")))
        if speaker and member(session, "source", "subagent"):
            yield LeftOut("turns of subagents")
        elif speaker:
            said = "\n".join(transcripts.texts(member(item, "content") or member(item, "message")))
            yield from transcripts.turn(
                file, line, said, host=HOST, speaker=speaker, conversation=session.get("id"), time=row.get("timestamp")
            )

    return each(json_values.objects(file), convert)


def edited_files(file: TextFile) -> Iterator[str]:
    """The path of each edit that did not fail. Earlier releases record only the patch."""
    for payload in (row.get("payload") for row in transcripts.rows(file)):
        item = member(payload, "item") or payload
        changes, patch = member(item, "changes"), member(item, "name") == "apply_patch" and member(item, "input")
        if isinstance(changes, dict) and member(item, "status") in ("completed", None):
            yield from changes
        elif isinstance(patch, str):
            yield from _PATCHED.findall(patch)


def _memories_folder(path: Path) -> Path | None:
    for folder in path.parents[:3]:
        if folder.parts[-2:] == (".codex", "memories") or (folder / "memory_summary.md").is_file():
            return folder
    return None


def _profile(note: Note) -> Iterator[Finding]:
    """The summary's other sections are digests of MEMORY.md. A copy inside a repository may be a stranger's."""
    repository = checkout(note.file.path.parent.parent)
    if repository:
        yield Belongs(str(repository))
    for statement in note.statements():
        if re.search(r"profile|preferences", " ".join(statement.headings), re.IGNORECASE):
            text = replace(statement, headings=statement.headings[1:]).text
            yield note.candidate(statement, text, source=HOST, scope="project" if repository else USER)
        elif statement.headings:
            yield LeftOut("tips and index lines of the summary")


def _task_groups(note: Note) -> Iterator[Finding]:
    """A bullet is about its group of tasks. The sections' names are Codex's own, and say nothing more."""
    updated: dict[tuple[str, str], str] = {}  # by group and task number

    def convert(line: int, statement: Statement) -> Iterator[Finding]:
        group, section = (*statement.headings, "", "")[:2]
        if applies := re.search(r"(?m)^applies_to:(?:.*?cwd=([^;\n]+))?", statement.words):
            yield Belongs((applies[1] or "").strip(" `"))
        elif (task := _TASK.match(section)) and not _FACTS.search(" ".join(statement.headings[2:])):
            if stamp := re.search(r"updated_at[=:] ?([\d:.TZ+-]+)", statement.words):
                updated[group, task[1]] = stamp[1]
        elif statement.kind == "item":
            cited = re.findall(r"\d+", " ".join(_CITATION.findall(statement.words)))
            when = max((updated.get((group, number), "") for number in cited), default="")
            text = _without_citations(replace(statement, headings=(group.removeprefix("Task Group:"),)).text)
            yield note.candidate(statement, text, source=HOST, observed_at=timestamps.read(when, "updated_at"))

    return each(((statement.first, statement) for statement in note.statements()), convert)


def _without_citations(text: str) -> str:
    return re.sub(r"(?i)\s?\[task\s[^\]]*\]", "", text)


FORMATS = host.Formats(
    host.Transcripts(read_transcript, edited_files, is_transcript), host.Memory(read_memory, is_memory, precedence=3)
)

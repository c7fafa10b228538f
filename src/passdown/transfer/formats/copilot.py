"""Copilot CLI's transcripts, for picking up a task."""

from collections.abc import Iterator

from passdown.record import Json
from passdown.transfer import json_values
from passdown.transfer.findings import Finding, each
from passdown.transfer.formats import host, transcripts
from passdown.transfer.json_values import member
from passdown.transfer.text_file import TextFile

HOST = "copilot"
_SPEAKERS = {"user.message": "user", "assistant.message": "assistant"}


def read_transcript(file: TextFile) -> Iterator[Finding]:
    def convert(line: int, row: Json) -> Iterator[Finding]:
        speaker, data = _SPEAKERS.get(str(row.get("type"))), row.get("data")
        is_subagents = row.get("agentId") or member(data, "parentToolCallId")
        if speaker and not is_subagents and member(data, "source") in (None, "user"):  # Else a skill's, or the host's.
            said, time = "\n".join(transcripts.texts(member(data, "content"))), row.get("timestamp")
            yield from transcripts.turn(file, line, said, host=HOST, speaker=speaker, conversation=None, time=time)

    return each(json_values.objects(file), convert)


def edited_files(file: TextFile) -> Iterator[str]:
    """The path of each edit that did not fail."""
    for edits in (member(row, "data", "fileEdits") for row in transcripts.rows(file)):
        for edit in edits if isinstance(edits, list) else ():
            if isinstance(path := member(edit, "path"), str):
                yield path


FORMATS = host.Formats(host.Transcripts(read_transcript, edited_files))

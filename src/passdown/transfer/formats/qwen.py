"""Qwen Code's transcripts, for picking up a task."""

from collections.abc import Iterator

from passdown.record import Json
from passdown.transfer import json_values
from passdown.transfer.findings import Finding, each
from passdown.transfer.formats import host, transcripts
from passdown.transfer.json_values import member
from passdown.transfer.text_file import TextFile

HOST = "qwen"
_SPOKEN = (None, "mid_turn_user_message")  # A turn's other subtypes are schedules and reports.


def read_transcript(file: TextFile) -> Iterator[Finding]:
    def convert(line: int, row: Json) -> Iterator[Finding]:
        if row.get("type") in ("user", "assistant") and row.get("subtype") in _SPOKEN and not row.get("isSidechain"):
            parts = transcripts.texts(member(row, "systemPayload", "displayText") or member(row, "message", "parts"))
            said = "\n".join(part for part in parts if not part.lstrip().startswith("<qwen:"))
            about = {"speaker": row["type"], "conversation": row.get("sessionId"), "time": row.get("timestamp")}
            yield from transcripts.turn(file, line, said, host=HOST, **about)

    return each(json_values.objects(file), convert)


def edited_files(file: TextFile) -> Iterator[str]:
    """The path of each edit that did not fail."""
    for result in (row.get("toolCallResult") for row in transcripts.rows(file)):
        shown = member(result, "resultDisplay")
        if member(shown, "fileDiff") and isinstance(path := shown.get("filePath") or shown.get("fileName"), str):
            yield path


FORMATS = host.Formats(host.Transcripts(read_transcript, edited_files))

"""The Markdown in a root: transcripts as turns, and notes as the sections under their headings."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Speaker = Literal["user", "assistant"]

_SPEAKERS: dict[str, Speaker] = {"用户": "user", "助手": "assistant"}
_TURN = re.compile(r"##\s*第\s*(\d{1,9})\s*轮(?:\s*·\s*(用户|助手))?")
_OLD_SPEAKER = re.compile(r"\*\*(用户|助手)\*\*[:：]?")
_HEADING = re.compile(r"(#{1,6})\s+(\S.*)")


class Turn(NamedTuple):
    number: int
    speaker: Speaker | None
    text: str
    line: int


class Section(NamedTuple):
    title: str  # the document's first-level heading
    heading: str
    text: str
    line: int


def turns(transcript: str) -> list[Turn]:
    """The messages of a transcript. A heading whose number does not rise is one that a message quotes."""
    starts: list[Turn] = []
    bodies: list[list[str]] = []
    lines = transcript.split("\n")
    numbered = any(_TURN.fullmatch(line.rstrip()) for line in lines)
    for place, line in enumerate(lines, 1):
        heading, label = _TURN.fullmatch(line.rstrip()), _OLD_SPEAKER.fullmatch(line.strip())
        last = starts[-1] if starts else None
        if heading and (last is None or int(heading[1]) > last.number):
            starts.append(Turn(int(heading[1]), _SPEAKERS.get(heading[2]), "", place))
            bodies.append([])
        elif label and last and last.speaker is None:
            starts[-1] = last._replace(speaker=_SPEAKERS[label[1]])
        elif label and not numbered:
            starts.append(Turn(last.number + 1 if last else 1, _SPEAKERS[label[1]], "", place))
            bodies.append([])
        elif last:
            bodies[-1].append(line)
    found = (start._replace(text="\n".join(body).strip()) for start, body in zip(starts, bodies, strict=True))
    return [turn for turn in found if turn.text]


def sections(document: str) -> Iterator[Section]:
    """The text under each heading, and any before the first."""
    title, heading, start, fenced = "", "", 1, False
    body: list[str] = []
    for place, line in enumerate(document.split("\n"), 1):
        fenced ^= line.startswith("```")
        if fenced or not (found := _HEADING.fullmatch(line.rstrip())):
            body.append(line)
            continue
        if text := "\n".join(body).strip():
            yield Section(title, heading, text, start)
        heading, start, body = found[2], place, []
        title = heading if found[1] == "#" else title
    if text := "\n".join(body).strip():
        yield Section(title, heading, text, start)

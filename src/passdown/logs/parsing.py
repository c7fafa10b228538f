"""Reads a log as people type it. What is not understood is a note, and is never an error."""

import datetime
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

from passdown.logs.blocks import EVIDENCE, INDENT, KEY, Block
from passdown.logs.text import bare_lines

_DATE = r"\d{4} ?[-/.年－／] ?\d{1,2} ?[-/.月－／] ?\d{1,2}(?!\d)(?: ?[日号])?"
_WHEN = rf"(?P<date>{_DATE})(?:[ T]\d{{1,2}}:\d\d(?::\d\d)?(?:Z|[+-]\d\d:\d\d)?)?"
_OPEN, _CLOSE = r"\\?[\[【［]\s*+", r"\s*+\\?[\]】］]\s*+"
_DASH = r"(?:[—–－―]+|--?|[:：|｜·])"
_TAGS = (
    re.compile(rf"{_OPEN}(?P<source>[^\[\]【】［］]{{1,80}}?){_CLOSE}{_WHEN}\s*{_DASH}?\s*(?P<title>.*)"),
    re.compile(rf"{_OPEN}{_WHEN}{_CLOSE}(?P<source>[^|｜]{{1,80}})[|｜]\s*(?P<title>.*)"),
)
_HALF_A_TAG = re.compile(rf"[\[【［][^\]】］]*[\]】］](?![(\[])|[\[【［][^\]】］]*$|.{{0,80}}?{_DATE}\s*{_DASH}\s*\S")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s+|(?=[\[【［])|$)(.*)")
_FIELD = re.compile(rf"( {{0,3}})[-*+•－]\s+(?:\*\*|`)?({KEY})(?:\*\*|`)?[:：](?!//)(?:\*\*(?=\s))?\s*(.*)")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,}|<!--)")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s")
_RULE = re.compile(r" {0,3}(?:[-*_] *){3,}$|<{7} |={7}$|>{7} ")
_UNSEEN = re.compile(r"\ufeff|\x1b\[[\d;]*m")  # Left by joining two files, or by pasting from a terminal.
_EVIDENCE_KEYS = {EVIDENCE, "证据", "證據"}


@dataclass(slots=True)
class Log:
    entries: list[Block] = field(default_factory=list)
    notes: list[Block] = field(default_factory=list)
    # For each entry, the index of the line that ends its section: the notes under it stay with it.
    section_ends: list[int] = field(default_factory=list)
    untagged: list[int] = field(default_factory=list)  # Indexes of headings that fall short of an entry.

    @property
    def blocks(self) -> list[Block]:
        return self.entries + self.notes

    @property
    def dates(self) -> list[datetime.date]:
        return [entry.date for entry in self.entries if entry.date]


def parse(content: str) -> Log:
    lines = bare_lines(content)
    literal = _literal_lines(lines)
    headings = {
        index: found
        for index, line in enumerate(lines)
        if "#" in line and index not in literal and (found := _HEADING.match(_UNSEEN.sub("", line)))
    }
    tags = {index: tag for index, found in headings.items() if (tag := _tag(found[2]))}
    top = _after_frontmatter(lines, min(tags, default=len(lines)))
    starts = [index for index in headings if index >= top]
    log = Log()
    log.notes += _notes(lines, top, starts[0] if starts else len(lines), literal)
    open_level = 0  # The heading level of the entry whose section has not ended yet.
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=False):
        level, rest = len(headings[start][1]), start
        if open_level and (start in tags or level <= open_level):
            log.section_ends[-1], open_level = start, 0
        if start in tags:
            entry = _entry(lines, start, stop, literal, tags[start])
            log.entries.append(entry)
            log.section_ends.append(len(lines))
            open_level, rest = level, entry.end
        elif level > 1 and (_HALF_A_TAG.match(headings[start][2]) or _cites(lines[start:stop])):
            log.untagged.append(start)
        log.notes += _notes(lines, rest, stop, literal)
    return log


def read_date(text: str) -> datetime.date | None:
    """A date written year first, which is the only order that cannot be misread."""
    if not (found := re.fullmatch(_WHEN, text.strip())):
        return None
    return _date(found["date"])


def _date(written: str) -> datetime.date | None:
    try:
        return datetime.date(*map(int, re.findall(r"\d+", written)))
    except ValueError:
        return None


def _tag(heading: str) -> tuple[str, datetime.date, str] | None:
    for form in _TAGS:
        if (found := form.match(heading)) and (date := _date(found["date"])) and found["source"].strip():
            return found["source"].strip(), date, found["title"].strip()
    return None


def _cites(lines: list[str]) -> bool:
    return any(_key(found) == EVIDENCE for found in map(_FIELD.match, lines) if found)


def _key(bullet: re.Match[str]) -> str:
    key = bullet[2].strip()
    return EVIDENCE if key.lower() in _EVIDENCE_KEYS else key


def _literal_lines(lines: list[str]) -> set[int]:
    """The lines of code fences and comments. One that never closes is text, or it would hide all below."""
    literal: set[int] = set()
    unclosed: set[str] = set()
    for start, line in enumerate(lines):
        if not (found := _FENCE.match(line)) or start in literal or (mark := found[1]) in unclosed:
            continue
        comment = mark == "<!--"
        closer = re.compile(".*-->" if comment else rf" {{0,3}}{mark}{mark[0]}*\s*$")
        later = range(start if comment else start + 1, len(lines))
        if (end := next((index for index in later if closer.match(lines[index])), None)) is None:
            unclosed.add(mark)
        else:
            literal.update(range(start, end + 1))
    return literal


def _after_frontmatter(lines: list[str], first_entry: int) -> int:
    if lines and lines[0].rstrip() == "---":
        return next((i + 1 for i in range(1, first_entry) if lines[i].rstrip() in ("---", "...")), 0)
    return 0


def _entry(lines: list[str], start: int, stop: int, literal: set[int], tag: tuple[str, datetime.date, str]) -> Block:
    """The entry under a heading: any prose, then its fields. What follows those is a note."""
    bullets = {i: found for i in range(start + 1, stop) if i not in literal and (found := _FIELD.match(lines[i]))}
    evidence_at = next((i for i, found in bullets.items() if _key(found) == EVIDENCE), start)
    fields: list[tuple[str, list[str]]] = []
    prose: list[str] = []
    end, margin = start + 1, 3  # A bullet indented past the margin is part of a value.
    apart = spaced = False  # Whether a blank line came since the last line taken, and before any.
    for index in range(start + 1, stop):
        line, found = lines[index], bullets.get(index)
        unfinished = index <= evidence_at  # Down to the evidence, no blank line ends the entry.
        if not line.strip():
            apart = True
            continue
        if found and len(found[1]) <= margin:
            if apart and start < evidence_at < index and not spaced:
                break
            if fields:
                fields[-1][1].extend(filter(str.strip, lines[end:index]))
            fields.append((_key(found), [found[3]]))
            margin = len(found[1]) + 1
        elif index not in literal and _RULE.match(line):
            break
        elif not fields:
            if apart and prose and not unfinished and literal.isdisjoint((index - 1, index)):
                break
            prose += lines[end : index + 1]
        elif line[0].isspace() or unfinished or not (apart or fields[-1][0] == EVIDENCE):
            fields[-1][1].extend(lines[end : index + 1])
        elif apart:
            break
        else:
            continue  # A line typed straight under the evidence is a note, unless more fields follow.
        end, spaced, apart = index + 1, spaced or apart, False
    values = tuple((key, _unwrap(parts)) for key, parts in fields)
    return Block(start, lines[start:end], *tag, values, "\n".join(prose).strip())


def _unwrap(parts: list[str]) -> str:
    """A value from its lines. Wrapped lines are joined; deep, blank and bulleted ones keep their break."""
    if len(parts) == 1:
        return parts[0].strip()
    pieces = [parts[0].rstrip()]
    for part in map(str.rstrip, parts[1:]):
        if not part or part.startswith(INDENT) or _BULLET.match(part) or pieces[-1] == "\n":
            pieces.append("\n" + (part.removeprefix(INDENT) if part.startswith(INDENT) else part.lstrip()))
        else:
            seam = pieces[-1][-1:] + part.lstrip()[0]
            wide = all(unicodedata.east_asian_width(character) in "WF" for character in seam)
            pieces.append(("" if wide else " ") + part.lstrip())
    return "".join(pieces).strip()


def _notes(lines: list[str], start: int, stop: int, literal: set[int]) -> Iterator[Block]:
    """The paragraphs in a stretch of lines, without bare headings, rules and comments."""
    first = start
    for index in range(start, stop + 1):
        if index < stop and (index in literal or (lines[index].strip() and not _RULE.match(lines[index]))):
            continue
        if paragraph := lines[first:index]:
            text = "\n".join(paragraph).strip()
            heading = _HEADING.fullmatch(text)
            comment = text.startswith("<!--") and text.endswith("-->")
            if not comment and (not heading or _HALF_A_TAG.match(heading[2])):
                yield Block(first, paragraph, prose=text)
        first = index + 1

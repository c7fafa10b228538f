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
_OPEN, _CLOSE = r"\\?[\[【［]\s*", r"\s*\\?[\]】］]\s*"
_DASH = r"(?:[—–－―]+|--?|[:：|｜·])"
_TAGS = (
    re.compile(rf"{_OPEN}(?P<source>[^\[\]【】［］]{{1,80}}?){_CLOSE}{_WHEN}\s*{_DASH}?\s*(?P<title>.*)"),
    re.compile(rf"{_OPEN}{_WHEN}{_CLOSE}(?P<source>[^|｜]{{1,80}})[|｜]\s*(?P<title>.*)"),
)
_HALF_A_TAG = re.compile(
    rf"[\[【［][^\]】］]*[\]】］](?![(\[])|[\[【［][^\]】］]*$|.{{0,80}}?{_DATE}\s*{_DASH}\s*\S"
)
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s+|(?=[\[【［])|$)(.*)")
_FIELD = re.compile(rf"( {{0,3}})[-*+•－]\s+(?:\*\*|`)?({KEY})(?:\*\*|`)?[:：](?!//)(?:\*\*(?=\s))?\s*(.*)")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,}|<!--)")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s")
_RULE = re.compile(r" {0,3}(?:[-*_] *){3,}$|<{7} |={7}$|>{7} ")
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
        if "#" in line and index not in literal and (found := _HEADING.match(line))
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
        elif level > 1 and _looks_like_an_entry(headings[start][2], lines[start + 1 : stop]):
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


def _looks_like_an_entry(heading: str, body: list[str]) -> bool:
    keys = (found[2].strip().lower() for found in map(_FIELD.match, body) if found)
    return bool(_HALF_A_TAG.match(heading)) or not _EVIDENCE_KEYS.isdisjoint(keys)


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


def _entry(
    lines: list[str], start: int, stop: int, literal: set[int], tag: tuple[str, datetime.date, str]
) -> Block:
    """The entry under a heading: any prose, then its fields. What follows those is a note."""
    fields: list[tuple[str, list[str]]] = []
    prose: list[str] = []
    end, margin, cited, spaced = start + 1, 3, False, False
    for index in range(start + 1, stop):
        line = lines[index]
        if not line.strip():
            continue
        gap = lines[end:index]
        apart = bool(gap) and not all(map(str.strip, gap))
        found = None if index in literal else _FIELD.match(line)
        if found and len(found[1]) <= margin:
            if apart and cited and not spaced:
                break
            if fields:
                fields[-1][1].extend(filter(str.strip, gap))
            key = found[2].strip()
            key = EVIDENCE if key.lower() in _EVIDENCE_KEYS else key
            fields.append((key, [found[3]]))
            margin, cited = len(found[1]) + 1, cited or key == EVIDENCE
        elif index not in literal and _RULE.match(line):
            break
        elif not fields:
            if apart and prose and index - 1 not in literal and index not in literal:
                break
            prose += [*gap, line]
        elif line[0].isspace():
            fields[-1][1].extend([*gap, line])
        elif apart:
            break
        elif fields[-1][0] == EVIDENCE:
            continue  # A line typed straight under the evidence is a note, unless more fields follow.
        else:
            fields[-1][1].append(line)
        end, spaced = index + 1, spaced or apart
    values = tuple((key, _unwrap(parts)) for key, parts in fields)
    return Block(start, lines[start:end], *tag, values, "\n".join(prose).strip())


def _unwrap(parts: list[str]) -> str:
    """A value from its lines. Wrapped lines are joined; deep, blank and bulleted ones keep their break."""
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

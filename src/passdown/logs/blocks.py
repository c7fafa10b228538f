"""What a log is made of, and how a new entry is written."""

import datetime
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from passdown import limits
from passdown.errors import Invalid

USER_WRITER = "user"
EVIDENCE = "evidence"
# A value's further lines sit so deep that no Markdown reader takes them for a heading, a bullet or a fence.
INDENT = " " * 6
KEY = r"[^\s:：`*\[\]<>][^:：`*\[\]<>]{0,59}"
WRITER = re.compile(r"\w(?:[\w .@/+-]{0,78}\w)?")

_CONTROL = re.compile("[\x00-\x08\x0e-\x1b\x1f\x7f\ud800-\udfff]")


@dataclass(frozen=True)
class Block:
    """An entry as it stands in a file or, without a source and a date, a paragraph of notes."""

    start: int  # The index of its first line.
    lines: list[str]
    source: str | None = None
    date: datetime.date | None = None
    title: str = ""
    fields: tuple[tuple[str, str], ...] = ()
    prose: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.lines)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def words(self) -> str:
        """What it says, without the tag and the keys."""
        return "\n".join(filter(None, [self.title, *(value for _, value in self.fields), self.prose]))

    @property
    def evidence(self) -> str | None:
        return "\n".join(value for key, value in self.fields if key == EVIDENCE) or None

    @cached_property
    def digest(self) -> str:
        """Its identity. Wrapping, line ends, the order of fields and the heading's style play no part."""
        parts = [self.source or "", str(self.date), self.title, *map(":".join, sorted(self.fields)), self.prose]
        return hashlib.blake2b("".join("\0".join(parts).split()).encode(), digest_size=16).hexdigest()

    def stands_for(self, other: "Block") -> bool:
        """Whether this is that block, with at most a remark typed underneath."""
        if self.digest == other.digest:
            return True
        above, below = self.lines[: len(other.lines)], self.lines[len(other.lines) :]
        remark = len(self.fields) == len(other.fields) and not any(line[:1].isspace() for line in below)
        return remark and above == other.lines


def compose(source: str, date: datetime.date, title: str, fields: Mapping[str, str]) -> list[str]:
    """The lines of a new entry. Whatever the title and the values hold, they make exactly one."""
    limits.within(len(title), limits.LABEL, "the title")
    if not (title := " ".join(plain(title, "the title").split())):
        raise Invalid("the title is empty; give the entry a few words")
    lines = [f"### [{source}] {date.isoformat()} — {title}"]
    for key, value in fields.items():
        if not (re.fullmatch(KEY, key) and key.isprintable()):
            raise Invalid("a field's key is empty, long, or holds a colon or markup; use a plain word")
        first, *rest = plain(value, f"the field {key}").strip().splitlines() or [""]
        lines += [f"- {key}: {first}".rstrip(), *((INDENT + line).rstrip() for line in rest)]
    limits.within(sum(map(len, lines)), limits.TEXT, "the entry")
    return lines


def plain(text: str, what: str) -> str:
    if _CONTROL.search(text):
        raise Invalid(f"{what} holds a control character or bytes that are not text; remove them")
    return text

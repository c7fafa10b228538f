"""What a workspace's verbs return."""

import datetime
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Literal

from passdown.record import Json

Rule = Literal["R1", "R2", "R4", "ownership", "unreadable"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """One signal from one source. Its `id` is that of its observation; `lines` are its first and last."""

    id: str
    log: str
    file: str
    source: str
    date: datetime.date
    title: str
    fields: dict[str, str]
    lines: tuple[int, int]
    prose: str = ""  # Text between the heading and the fields.
    cited: str | None = None  # The evidence's own lines, if they were asked for and can be read.

    def to_json(self) -> Json:
        row = asdict(self) | {"date": self.date.isoformat(), "lines": list(self.lines)}
        return {name: value for name, value in row.items() if value or name not in ("prose", "cited")}


class Entries(list[Entry]):
    """Entries in the order of their files. `warnings` names what could not be read as one."""

    def __init__(self, entries: Iterable[Entry] = (), warnings: Iterable[str] = ()) -> None:
        super().__init__(entries)
        self.warnings = list(warnings)


@dataclass(frozen=True, slots=True)
class Appended:
    """`created` is false for a retry, and `entry` is then the one already there."""

    entry: Entry
    created: bool

    def to_json(self) -> Json:
        return self.entry.to_json() | {"created": self.created}


@dataclass(frozen=True, slots=True)
class Written:
    """`changed` is false if the file already held what was asked for."""

    file: str
    changed: bool

    def to_json(self) -> Json:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Brief:
    """Entries by log, then by source, oldest first."""

    subjects: dict[str, dict[str, list[Entry]]]
    warnings: list[str]

    def to_json(self) -> list[Json]:
        return [
            {"log": log, "sources": {source: [e.to_json() for e in lane] for source, lane in lanes.items()}}
            for log, lanes in self.subjects.items()
        ]


@dataclass(frozen=True, slots=True, order=True)
class Violation:
    file: str
    line: int
    rule: Rule
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.rule}: {self.message}"

    def to_json(self) -> Json:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Report:
    """What `check` found in so many logs and entries. `warnings` says what it could not judge."""

    violations: list[Violation]
    warnings: list[str]
    logs: int
    entries: int

    @property
    def ok(self) -> bool:
        return not self.violations

    def to_json(self) -> Json:
        return {"ok": self.ok} | asdict(self)


@dataclass(frozen=True, slots=True)
class Restored:
    """The entries that came back, and how many paragraphs of notes did."""

    entries: list[Entry]
    notes: int

    def to_json(self) -> Json:
        return {"restored": [entry.to_json() for entry in self.entries], "notes": self.notes}


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """One signal that a summary says was saved. `line` is where the summary says so."""

    line: int
    log: str | None = None
    source: str | None = None
    date: datetime.date | None = None
    title: str | None = None
    content: str | None = None

    def to_json(self) -> Json:
        return asdict(self) | {"date": self.date.isoformat() if self.date else None}


@dataclass(frozen=True, slots=True)
class Verification:
    """The entries that bear a writer or a summary out, and the claims that none does."""

    saved: list[Entry]
    missing: list[Claim]
    warnings: list[str]

    @property
    def ok(self) -> bool:
        return bool(self.saved) and not self.missing

    def to_json(self) -> Json:
        missing = [claim.to_json() for claim in self.missing]
        return {"ok": self.ok, "saved": len(self.saved), "missing": missing, "warnings": self.warnings}

"""An import: files are read as a stream, and their rows go to the core in batches.

Each batch is stored before the next is read, and a row that is already stored is skipped, so an import
that was interrupted resumes when it is run again.
"""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from passdown import limits
from passdown.client.connection import Connection, encode
from passdown.client.project import find_project
from passdown.errors import Error, Invalid, TooLarge
from passdown.memory.secrets import holds_identity_number, mask
from passdown.record import USER, Json
from passdown.transfer import detection
from passdown.transfer.decoding import TextFile, require_decoded
from passdown.transfer.findings import Belongs, Format, LeftOut, Notice, Row, Unreadable
from passdown.transfer.formats import native

_BATCH = 200  # rows; small enough for steady progress, and for other writers to get a turn
_ROOM = limits.BODY - 1_000  # bytes for the rows of one request
_SAMPLES = 8
_LISTED = 1_000  # bad lines; any more are only counted


class Problem(NamedTuple):
    file: str
    line: int | None
    error: Error

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.error.message}"


class Sample(NamedTuple):
    kind: str
    day: str
    text: str


@dataclass
class Report:
    """What an import did, or would do. `places` counts the new records by kind and destination."""

    counts: Counter[str] = field(default_factory=Counter)
    formats: Counter[str] = field(default_factory=Counter)
    places: Counter[tuple[str, str]] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)
    notices: dict[str, None] = field(default_factory=dict)  # in order, each once
    samples: list[Sample] = field(default_factory=list)

    def note_new(self, row: Json, project: str | None) -> None:
        kind = "candidate" if row.get("status") == "candidate" else row.get("kind", "fact")
        scope = row.get("scope", "project")
        if scope == USER or (scope == "project" and not project):
            self.places[kind, "you, in every project"] += 1
        else:
            self.places[kind, f"project {project}" if scope == "project" else "their own projects"] += 1
        if len(self.samples) < _SAMPLES:
            text = (
                "(sensitive)"
                if row.get("sensitive") or holds_identity_number(row["text"])
                else mask(row["text"])
            )
            self.samples.append(Sample(kind, (row.get("observed_at") or "")[:10], text))

    def to_json(self) -> Json:
        counted = ("added", "skipped", "unreadable", "conflicts", "erased", "masked")
        return {name: self.counts[name] for name in counted} | {
            "problems": [
                {"file": file, "line": line, "code": error.code, "reason": error.message}
                for file, line, error in self.problems
            ],
            "formats": dict(self.formats),
            "left_out": dict(self.left_out),
            "warnings": list(self.notices),
        }


class _Pending(NamedTuple):
    file: str
    line: int | None
    row: Json


class Import:
    """`connect` gives the way to the memories of a folder. `scope` overrides where new records belong."""

    def __init__(self, connect: Callable[[Path], Connection], *, apply: bool, scope: str | None) -> None:
        self._connect, self._apply, self._scope = connect, apply, scope
        self._report = Report()
        self._here = self._folder = Path.cwd()
        self._batch: list[_Pending] = []
        self._bytes = 0
        self._seen: set[bytes] = set()
        self._is_export = False

    def run(self, path: Path, progress: Callable[[int, int], None]) -> Report:
        """`progress` is told the bytes read so far and in all."""
        files = [TextFile(source) for source in detection.sources(path)]
        sizes = [file.path.stat().st_size for file in files]
        done, total = 0, sum(sizes)
        for file, size in zip(files, sizes, strict=True):
            for _ in self._read(file):
                progress(done + file.consumed, total)
            done += size
        self._send()
        if files and not self._report.formats and not self._report.problems:
            self._report.notices[f"{path} is empty"] = None
        elif not (self._report.counts["added"] or self._report.counts["skipped"] or self._is_export):
            raise self._nothing_in(path)
        self._report.problems.sort(key=lambda problem: (problem.file, problem.line or 0))
        return self._report

    def _read(
        self,
        file: TextFile,
    ) -> Iterator[None]:
        """Pauses after each row."""
        folder = self._here
        for finding in detection.read(file):
            match finding:
                case Row(line, fields):
                    self._queue(_Pending(file.label, line, fields), folder)
                    yield
                case Unreadable(line, error):
                    self._refuse(file.label, line, error)
                case LeftOut(what):
                    self._report.left_out[what] += 1
                case Notice(text):
                    self._report.notices[f"{file.label}: {text}"] = None
                case Format(name):
                    self._report.formats[name] += 1
                case Belongs(claimed):
                    folder = self._folder_for(claimed)

    def _folder_for(self, claimed: str) -> Path:
        if self._scope or not claimed:
            return self._here
        if os.path.isabs(claimed) and os.path.isdir(claimed):
            return Path(claimed)
        advice = "is not on this machine, so its records go where the present folder's do"
        self._report.notices[f"the project folder {claimed[:200]} {advice}"] = None
        return self._here

    def _queue(self, pending: _Pending, folder: Path) -> None:
        file, line, row = pending
        self._is_export |= native.is_bookkeeping(row)
        if self._scope and "text" in row and "recorded_at" not in row:
            row["scope"] = self._scope
        content = encode(row)
        try:
            require_decoded(str(row.get("text")))
            limits.within(len(str(row.get("text"))), limits.TEXT, "its text")
            limits.within(len(content), _ROOM, "the record", "bytes")
        except (Invalid, TooLarge) as error:
            self._refuse(file, line, error)
            return
        if self._is_repeat(row, folder):
            self._report.counts["skipped"] += 1
            return
        mid_history = self._batch and self._batch[-1].row.get("superseded_by")
        full = len(self._batch) >= (limits.BATCH if mid_history else _BATCH)
        if full or folder != self._folder or self._bytes + len(content) > _ROOM:
            self._send()
        self._folder = folder
        self._batch.append(pending)
        self._bytes += len(content) + 1

    def _is_repeat(self, row: Json, folder: Path) -> bool:
        """A preview stores nothing, so the core cannot see that an earlier batch held the same row."""
        same = (row["origin"], row.get("scope"), str(folder)) if "origin" in row and "id" not in row else row
        key = hashlib.blake2b(encode(same), digest_size=12).digest()
        repeat = key in self._seen
        self._seen.add(key)
        return repeat and "text" in row

    def _send(self) -> None:
        batch, self._batch, self._bytes = self._batch, [], 0
        if not batch:
            return
        body = {"rows": [pending.row for pending in batch], "apply": self._apply}
        reply = self._connect(self._folder).call("POST", "/v1/import", body)
        for bad in reply["unreadable"]:
            file, line, _ = batch[bad["row"]]
            self._refuse(file, line, Invalid(bad["reason"]))
        for name in ("added", "skipped", "conflicts", "erased", "masked"):
            self._report.counts[name] += reply[name]
        project = find_project(self._folder)
        for index in reply.get("new", ()):
            self._report.note_new(batch[index].row, project.name if project else None)

    def _refuse(self, file: str, line: int | None, error: Error) -> None:
        self._report.counts["unreadable"] += 1
        if len(self._report.problems) < _LISTED:
            self._report.problems.append(Problem(file, line, error))

    def _nothing_in(self, path: Path) -> Error:
        report = self._report
        if report.problems:
            first, more = report.problems[0], report.counts["unreadable"] - 1
            rest = f" (and {more:,} more)" if more else ""
            return type(first.error)(f"no record could be read: {first}{rest}")
        left = "".join(f", only {what}" for what in list(report.left_out)[:1])
        return Invalid(f"{path} holds no record{left}; passdown import --help lists what can be imported")

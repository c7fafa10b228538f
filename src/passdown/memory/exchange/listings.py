"""What each imported file held when it was last imported: its lines as digests, each with its record."""

import json
import re
import unicodedata
from collections import defaultdict
from itertools import combinations
from pathlib import PureWindowsPath
from typing import NamedTuple, TypedDict

from passdown import limits
from passdown.memory.facts import removals
from passdown.memory.recall import retrieval
from passdown.memory.records import chains
from passdown.memory.session import Session
from passdown.memory.state import Topic
from passdown.record import USER, Memory
from passdown.store.base import Reader, Row, Writer

_EVIDENCE = re.compile(
    r"(?P<file>.+?(?:\.(?:md|markdown|mdc|txt)|rules)):(?P<line>\d{1,9})(?:-\d+)?(?: \((?P<heading>.*)\))?", re.I
)


class Line(TypedDict):
    id: str
    origin: str
    heading: str
    words: str
    paths: str


class _Lines(TypedDict):
    lines: list[Line]


class _Files(TypedDict):
    keys: list[str]


class Place(NamedTuple):
    file: str
    line: int
    heading: str


_LISTINGS = Topic[_Lines]("listing")  # By the importer, the file and the scope.
_FILES = Topic[_Files]("listed")  # By a record's id: the listings that have it.
_ADOPTED = Topic[dict[str, bool]]("listings-adopted")  # By the importer and the project.
_RECEIVED = Topic[dict[str, bool]]("imported-elsewhere")  # By a record's id.


class Listing:
    """A file that is imported into two projects has a listing in each."""

    def __init__(self, session: Session, writer: Writer, name: str, scopes: list[str]) -> None:
        self._writer = writer
        self._key = _key(session, name, scopes[0] if scopes else session.project_scope or USER)
        if not scopes and not _LISTINGS.get(writer, self._key):  # An emptied file names no scope.
            self._key = _key(session, name, USER)
        held = _LISTINGS.get(writer, self._key)
        self.lines = held["lines"] if held else []

    def elsewhere(self, row: Row) -> list[Line]:
        """The lines of other files that gave this record too, or another version of it with the same words."""
        ids = {each.memory.id for each in chains.versions(self._writer, row) if each.fingerprint == row.fingerprint}
        keys = {key for each in ids for key in files_of(self._writer, each)} - {self._key}
        others = filter(None, (_LISTINGS.get(self._writer, key) for key in keys))
        return [line for other in others for line in other["lines"] if line["id"] in ids]

    def save(self, lines: list[Line]) -> None:
        ids = {line["id"] for line in lines}
        for memory_id in filter(None, ids | {line["id"] for line in self.lines}):
            held = files_of(self._writer, memory_id)
            keys = sorted({*held, self._key} if memory_id in ids else {*held} - {self._key})
            if not keys:
                _FILES.remove(self._writer, memory_id)
            elif keys != held:
                _FILES.put(self._writer, memory_id, {"keys": keys})
                if memory_id in ids:
                    removals.withdraw(self._writer, memory_id)
        if lines != self.lines:
            _LISTINGS.put(self._writer, self._key, {"lines": lines})


def paths_only_from(session: Session, line: Line, others: list[Line], paths: tuple[str, ...]) -> set[str]:
    """Those of a fact's paths that this line gave and the others did not. In doubt, none.

    A line has only a digest of its paths, and they stand together among the fact's.
    """
    runs = {session.space.digest(*paths[a:b]): paths[a:b] for a, b in combinations(range(len(paths) + 1), 2)}
    if any(each["paths"] not in runs for each in (line, *others)):
        return set()
    return set(runs[line["paths"]]).difference(*(runs[each["paths"]] for each in others))


def files_of(reader: Reader, memory_id: str) -> list[str]:
    held = _FILES.get(reader, memory_id)
    return held["keys"] if held else []


def place(memory: Memory) -> Place | None:
    """Where in a Markdown or text file a record was imported from, by its evidence."""
    found = _EVIDENCE.fullmatch((memory.evidence or "")[: limits.LABEL])
    return Place(found["file"], int(found["line"]), found["heading"] or "") if found else None


def is_from_the_same_place(one: Memory, other: Memory) -> bool:
    if not (first := place(one)) or not (second := place(other)):
        return one.evidence is not None and one.source == other.source and not first
    same_name = PureWindowsPath(first.file).name == PureWindowsPath(second.file).name  # It takes either slash.
    return same_name or first.heading == second.heading


def receive(session: Session, writer: Writer, memory: Memory) -> str:
    """Note a fact that another machine imported, and return the origin that an import here would give it, if any.

    Origins are keyed, so they cannot travel. A file at the same path here may be another, so no listing adopts it.
    """
    if memory.kind != "fact" or not place(memory):
        return ""
    _RECEIVED.put(writer, memory.id, {"received": True})
    given = unicodedata.normalize("NFC", json.dumps(["fact", memory.text], ensure_ascii=False))
    return session.space.digest(given, session.caller.author)


def of_the_first_release(session: Session) -> list[Memory] | None:
    """The facts that were imported before listings were kept, or None if they have been given theirs."""
    with session.read() as reader:
        if _ADOPTED.get(reader, _key(session, "", session.project_scope or USER)):
            return None
    return retrieval.select(session, session.where(kinds=["fact"], source="import", include_sensitive=True))


def adopt(session: Session, writer: Writer, facts: list[Memory] | None) -> None:
    """List them by their evidence, so that a file that was edited since is seen to have changed."""
    if facts is None:
        return
    listed: defaultdict[str, list[tuple[int, Line]]] = defaultdict(list)
    for row in writer.find("id", [fact.id for fact in facts if fact.author == session.caller.author]):
        is_known = files_of(writer, row.memory.id) or _RECEIVED.get(writer, row.memory.id)
        if (where := place(row.memory)) and not is_known:
            heading = session.space.fingerprint(where.heading)
            paths = session.space.digest(*row.memory.paths)
            line = Line(id=row.memory.id, origin=row.origin, heading=heading, words=row.fingerprint, paths=paths)
            listed[_key(session, where.file, row.memory.scope)].append((where.line, line))
    for key, lines in listed.items():
        if not _LISTINGS.get(writer, key) and len(lines) <= limits.BATCH:
            _LISTINGS.put(writer, key, {"lines": [line for _, line in sorted(lines, key=lambda each: each[0])]})
    _ADOPTED.put(writer, _key(session, "", session.project_scope or USER), {"done": True})


def _key(session: Session, name: str, scope: str) -> str:
    return session.space.digest(session.caller.author, name, scope)

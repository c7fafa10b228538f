"""The native format: JSON Lines of records, after a header, the projects and the tombstones."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from passdown import limits, times
from passdown.errors import Invalid
from passdown.memory import chains, checks
from passdown.memory.secrets import holds_identity_number, mask
from passdown.memory.session import Session, new_id
from passdown.record import CATEGORIES, KINDS, STATUSES, Json, Memory

FORMAT = 1
_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_BATCH = 1_000


def export(session: Session) -> Iterator[Json]:
    """All that the caller may read. The versions of a fact stand together, oldest first."""
    yield {"passdown_export": FORMAT}
    with session.index() as index:
        numbers = sorted(index.select(session.where(statuses=None, include_sensitive=True)))
    with session.read() as reader:
        projects, tombstones = reader.notes("project"), list(reader.tombstones())
    suffix = f"@{session.caller.author}"
    for scope, note in projects.items():
        if "name" in note:
            marks = [
                mark.removesuffix(suffix)
                for mark in note["marks"]
                if "@" not in mark or mark.endswith(suffix)
            ]
            yield {"project": {"id": scope, "name": note["name"], "marks": marks}}
    yield from ({"tombstone": tombstone._asdict()} for tombstone in tombstones)
    ahead: set[int] = set()  # versions that went out with an earlier one
    for start in range(0, len(numbers), _BATCH):
        batch: list[Memory] = []
        with session.read() as reader:  # A short read at a time, so that an erasure never waits long.
            for row in reader.rows(numbers[start : start + _BATCH]):
                if row.number not in ahead:
                    versions = chains.versions(reader, row) if row.memory.kind == "fact" else [row]
                    ahead.update(each.number for each in versions if each.number != row.number)
                    batch += session.shown(reader, versions)
        yield from (memory.to_json() for memory in batch)


def parse(session: Session, row: Mapping[str, Any]) -> Memory:
    """A record from a row that anyone may have written. Its scope is still as the row gave it."""
    given = {name: value for name, value in row.items() if value is not None and value != ""}
    if "text" not in given:
        raise Invalid("the row has no `text`")
    fields: dict[str, Any] = {"id": new_id(), "source": "import", "scope": ""}
    fields["recorded_at"] = times.stamp(times.now())
    for name in ("text", "evidence", "reason"):
        if name in given:
            fields[name] = mask(checks.string(_plain(given[name]), name, limits.TEXT))
    for name in given.keys() & {"scope", "source", "author", "speaker", "conversation"}:
        fields[name] = checks.label(_plain(given[name]), name)
    for name in given.keys() & {"observed_at", "recorded_at", "expires_at", "superseded_at"}:
        fields[name] = times.parse(given[name], name)
    for name in given.keys() & {"id", "supersedes", "superseded_by"}:
        fields[name] = identifier(given[name], name)
    for name in given.keys() & {"standing", "sensitive"}:
        if not isinstance(given[name], bool):
            raise Invalid(f"{name} must be true or false")
        fields[name] = given[name]
    for name, known in (("kind", KINDS), ("status", STATUSES), ("category", CATEGORIES)):
        if name in given:
            fields[name] = checks.choice(given[name], known, name)
    rivals = given.get("conflicts_with", [])
    if not isinstance(rivals, list):
        raise Invalid("conflicts_with must be a list of ids")
    if not fields["text"].strip():
        raise Invalid("the row's `text` is blank")
    if session.caller.author:
        fields["author"] = session.caller.author
    if "superseded_by" in fields:
        fields["status"] = "superseded"
    memory = Memory(**fields, conflicts_with=tuple(identifier(r, "a rival") for r in rivals))
    return replace(memory, sensitive=True) if holds_identity_number(memory.text) else memory


def identifier(value: object, name: str) -> str:
    if not _ID.fullmatch(text := str(_plain(value))):
        raise Invalid(f"{name} must be up to 64 letters, digits, hyphens or underscores")
    return text


def _plain(value: object) -> object:
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value

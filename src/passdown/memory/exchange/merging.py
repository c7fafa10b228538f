"""Taking in rows: from a file, or from another store with its history. Nothing held here is overwritten.

Two stores can hold one statement under two ids, and a file can repeat what the user has already said.
An alias then leads from the other id or origin to the record here, so that a later
correction or erasure on either side finds its target. Aliases are not exported, so which two versions are
one statement is told from the records alone, and both stores come to the same answer.
"""

import contextlib
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypedDict

from passdown import limits, times
from passdown.errors import Forbidden, Invalid, NewerFormat, TooLarge
from passdown.memory import checks
from passdown.memory.conversations import pointers
from passdown.memory.erasure import forgetting, source_turns, tombstones
from passdown.memory.exchange import rows
from passdown.memory.facts import repeats
from passdown.memory.facts.fields import SETTINGS
from passdown.memory.recall import retrieval
from passdown.memory.records import chains, creating, pairs
from passdown.memory.records.changes import amend
from passdown.memory.session import Session
from passdown.memory.state import Topic
from passdown.record import USER, VERSIONED, Json, Memory, has_lapsed, is_current
from passdown.store.base import Reader, Row, Tombstone, Writer


class _Alias(TypedDict):
    id: str


_ALIASES = Topic[_Alias]("alias")


@dataclass
class Report:
    """`new` and `unreadable` give positions in the request."""

    added: int = 0
    skipped: int = 0
    conflicts: int = 0
    erased: int = 0
    masked: int = 0
    new: list[int] = field(default_factory=list)
    unreadable: list[Json] = field(default_factory=list)


class _Arrival(NamedTuple):
    position: int
    memory: Memory
    origin: str
    plain_origin: str  # from its fields alone, which is all that an export of it would carry
    has_id: bool
    is_dated: bool  # `recorded_at` is the other store's, and not the time of this import
    masked: bool


class _Preview(Exception):
    """Rolls back the transaction, so that a preview counts exactly what applying would do."""


def ingest(session: Session, batch: Sequence[Any], *, apply: bool) -> Report:
    """When this returns, everything is searchable. A history may span batches if it comes oldest first."""
    limits.within(len(batch), limits.BATCH, "the batch", "rows")
    report, turns = Report(), _turns_by_tombstone(session, batch)
    with transaction(session, apply=apply) as writer:
        merge(session, writer, report, dict(enumerate(batch)))
        gone = turns.keys() - {row.memory.id for row in writer.find("id", turns)}
        report.erased += len(forgetting.erase(writer, writer.rows({n for each in gone for n in turns[each]})))
    return report


def _turns_by_tombstone(session: Session, batch: Sequence[Any]) -> dict[str, list[int]]:
    """For each fact here that the batch would erase, the captured turns that state it. It reads the index."""
    ids = []
    for row in batch:
        with contextlib.suppress(Invalid, LookupError, TypeError):  # The merge reports a bad row.
            ids.append(rows.identifier(row["tombstone"]["id"], "id"))
    with session.read() as reader:
        named = reader.find("id", {*ids, *filter(None, (_alias(session, reader, each) for each in ids))})
        histories = {row.memory.id: [each.memory for each in chains.versions(reader, row)] for row in named}
    return {each: [turn.number for turn in source_turns.find(session, facts)] for each, facts in histories.items()}


def _alias(session: Session, reader: Reader, *name: str) -> str | None:
    alias = _ALIASES.get(reader, session.space.digest(session.caller.author, *name))
    return alias["id"] if alias else None


@contextlib.contextmanager
def transaction(session: Session, *, apply: bool) -> Iterator[Writer]:
    """A write that is rolled back unless it is to `apply`. What it stored is searchable when it ends."""
    with contextlib.suppress(_Preview), session.write() as writer:
        yield writer
        if not apply:
            raise _Preview
    if apply and session.engine.models.embedder(wait=True):
        retrieval.fill_vectors(session, math.inf)


def merge(session: Session, writer: Writer, report: Report, batch: Mapping[int, Any]) -> dict[int, str]:
    """Take in rows, given by their positions. Returns the id here of each, which may be that of an erased record."""
    merging = _Merge(session, writer, report)
    for position, row in session.giving_way(batch.items()):
        try:
            merging.receive(position, row)
        except (Invalid, TooLarge) as error:
            report.unreadable.append({"row": position, "reason": error.message})
    merging.finish()
    return {each.position: merging.ids.get(each.memory.id, each.memory.id) for each in merging.arrivals}


def was_erased(session: Session, writer: Writer, origin: str, scope: str) -> bool:
    """Whether the record from this origin was erased here, or the one that it was found to repeat."""
    alias = _alias(session, writer, origin, scope)
    return tombstones.cover(writer, [origin], session.caller.author) or bool(alias and not writer.find("id", [alias]))


class _Merge:
    def __init__(self, session: Session, writer: Writer, report: Report) -> None:
        self.session, self.writer, self.report = session, writer, report
        self.arrivals: list[_Arrival] = []
        self.scopes: dict[str, str] = {}  # as given -> here
        self.ids: dict[str, str] = {}  # as given -> here
        self.there: dict[str, Memory] = {}  # the rows that were taken in, by their ids as given
        self.clashes: list[tuple[str, str]] = []  # of ids here

    def receive(self, position: int, row: object) -> None:
        if not isinstance(row, dict):
            raise Invalid("the row is not a JSON object")
        if "text" in row:
            self.arrivals.append(self._arrival(position, row))
        elif "passdown_export" in row:
            if row["passdown_export"] not in range(1, rows.FORMAT + 1):
                raise NewerFormat(f"the export is newer than format {rows.FORMAT}; upgrade passdown")
        elif isinstance(row.get("project"), dict):
            rows.adopt_project(self.session, self.writer, row["project"])
        elif isinstance(given := row.get("tombstone"), dict):
            self._take_tombstone(Tombstone(*(rows.identifier(given.get(name), name) for name in Tombstone._fields)))
        else:
            raise Invalid("the row has no `text`")

    def finish(self) -> None:
        """Store the records, join their chains, and only then see which of them still clash."""
        self.ids = {each.memory.id: self._id_here(each.memory) for each in self.arrivals if each.has_id}
        erased = self._erased_histories()
        self._pair_versions(erased)
        retired = {self.ids[each.memory.id] for each in self.arrivals if each.has_id and each.memory.superseded_by}
        retired |= {self._here(each.memory.supersedes) for each in self.arrivals if each.memory.supersedes}
        kept = []
        for arrival in self.session.giving_way(self.arrivals):
            if arrival.memory.id in erased:
                self.writer.add_tombstone(Tombstone(self._own_id(arrival.memory), arrival.origin))
            else:
                (self._store_versioned if arrival.has_id else self._store_bare)(arrival, retired)
                kept.append(arrival.memory)
        self.report.added = len(self.report.new)
        self.report.skipped = len(self.arrivals) - self.report.added
        self.there = {memory.id: memory for memory in kept}
        for memory in kept:
            if memory.superseded_by:
                self._supersede(memory.id, memory.superseded_by, memory.superseded_at)
        for memory in kept:
            if memory.supersedes:
                self._supersede(memory.supersedes, memory.id, None)
            self.clashes += [(self._here(memory.id), self._here(rival)) for rival in memory.conflicts_with]
        for clash in self.clashes:
            self._raise(*clash)

    def _arrival(self, position: int, row: Json) -> _Arrival:
        memory = rows.parse(self.session, row)
        if memory.scope not in self.scopes:
            self.scopes[memory.scope] = rows.scope_here(self.session, self.writer, memory.scope)
        origin = plain_origin = self.session.space.origin(memory)
        if row.get("origin"):
            given = checks.string(row["origin"], "origin", limits.BODY)
            origin = self.session.space.digest(given, self.session.caller.author)
        memory = replace(memory, scope=self.scopes[memory.scope])
        has_id = row.get("id") not in (None, "")
        is_dated = bool(row.get("recorded_at")) and (is_current(memory) or bool(memory.superseded_at))
        return _Arrival(position, memory, origin, plain_origin, has_id, is_dated, memory.text != str(row["text"]))

    # Which record here a row stands for

    def _find(self, memory_id: str) -> Row | None:
        return next(iter(self.writer.find("id", [memory_id])), None)

    def _alias(self, *name: str) -> str | None:
        return _alias(self.session, self.writer, *name)

    def _set_alias(self, memory_id: str, *name: str) -> None:
        key = self.session.space.digest(self.session.caller.author, *name)
        _ALIASES.put(self.writer, key, {"id": memory_id})

    def _here(self, given_id: str) -> str:
        return self.ids.get(given_id) or self._alias(given_id) or given_id

    def _own_id(self, memory: Memory) -> str:
        """Its id, unless other words have that here. Then it gets one that a second import arrives at again."""
        held, fingerprint = self._find(memory.id), self.session.space.fingerprint(memory.text)
        if held and (held.fingerprint != fingerprint or not self.session.may_read(held.memory)):
            return f"m{self.session.space.digest(memory.id, fingerprint, self.session.caller.author)[:12]}"
        return memory.id

    def _id_here(self, memory: Memory) -> str:
        own = self._own_id(memory)
        if self._find(own):
            return own
        from_a_file = None if memory.supersedes else self._alias(self.session.space.origin(memory), memory.scope)
        return self._alias(own) or from_a_file or own

    def _pair_versions(self, erased: set[str]) -> None:
        """Find the statements that both stores were told, and that one of them has corrected since."""
        told_apart = set(self.ids.values())
        for arrival in self.arrivals:
            memory = arrival.memory
            if not (arrival.has_id and arrival.is_dated) or memory.id in erased or self._find(self.ids[memory.id]):
                continue
            for row in self.writer.find("fingerprint", [self.session.space.fingerprint(memory.text)]):
                held = row.memory
                is_alike = held.kind in VERSIONED and (held.kind, held.scope) == (memory.kind, memory.scope)
                is_open = held.id not in told_apart and self.session.may_read(held)
                if is_alike and is_open and (held.superseded_by or memory.superseded_by) and overlap(held, memory):
                    self._set_alias(held.id, self._own_id(memory))
                    self.ids[memory.id] = held.id
                    told_apart.add(held.id)
                    break

    def _twin(self, arrival: _Arrival, retired: set[str]) -> Row | None:
        """A record under another id that came from the same place, or is the same live fact."""
        memory = arrival.memory
        if not arrival.has_id or memory.kind not in VERSIONED:
            for row in self.writer.find("origin", {arrival.origin, arrival.plain_origin}):
                in_reach = row.memory.scope in (memory.scope, USER) or row.memory.superseded_by
                if in_reach and self.session.may_read(row.memory):
                    return row
        if memory.kind not in VERSIONED or memory.status not in ("current", "candidate") or has_lapsed(memory):
            return None
        for status in dict.fromkeys((memory.status, "current")):
            twin = repeats.same_fact(self.session, self.writer, memory, status)
            # A version that changes only a setting has the words of the one that it replaces.
            if twin and twin.memory.id not in retired:
                return twin
        return None

    # Erasures

    def _take_tombstone(self, tombstone: Tombstone) -> None:
        if row := self._find(tombstone.id) or self._find(self._here(tombstone.id)):
            versions = [each for each in chains.versions(self.writer, row) if self.session.may_read(each.memory)]
            if row not in versions or not all(self.session.may_erase(each.memory) for each in versions):
                return
            self.report.erased += len(forgetting.erase(self.writer, versions))
            pointers.close_for(self.writer, [each.memory for each in versions])
        self.writer.add_tombstone(tombstone)

    def _erased_histories(self) -> set[str]:
        """The given ids of what was erased here, and of the versions that it gained elsewhere."""
        linked: defaultdict[str, set[str]] = defaultdict(set)
        absent = [each.memory for each in self.arrivals if each.has_id and not self._find(self.ids[each.memory.id])]
        for memory in absent:
            for other in filter(None, (memory.id, memory.supersedes, memory.superseded_by)):
                linked[memory.id].add(other)
                linked[other].add(memory.id)
        erased: set[str] = set()
        reached = {given for given in linked if self.writer.tombstoned("id", [self._here(given)])}
        while reached:
            erased |= reached
            reached = {other for given in reached for other in linked[given]} - erased
        return erased & {memory.id for memory in absent}

    # Records

    def _store_versioned(self, arrival: _Arrival, retired: set[str]) -> None:
        """A row with an id, which other rows may link to."""
        memory = arrival.memory
        own = self._own_id(memory)
        held = self._find(self._id_here(memory))
        if not held and (held := self._twin(arrival, retired)) and arrival.is_dated:
            held = self._pool_settings(held, memory)
        if held and (held.memory.id == own or not _is_unrecognisable(held.memory, arrival)):
            self.ids[memory.id] = held.memory.id
            self._refresh(held, memory, is_same_record=held.memory.id == own)
            if held.memory.id != own:
                self._set_alias(held.memory.id, own)
            return
        self.ids[memory.id] = own
        self._insert(arrival, replace(memory, id=own))
        if held and held.memory.superseded_by and overlap(held.memory, memory):
            self._supersede(memory.id, held.memory.superseded_by, held.memory.superseded_at)
        elif held:
            self.clashes.append((held.memory.id, own))
        if own != memory.id:
            self.clashes.append((memory.id, own))

    def _store_bare(self, arrival: _Arrival, retired: set[str]) -> None:
        """A row with no id, which is known only by its origin and its words."""
        memory = arrival.memory
        stands_for = self._alias(arrival.origin, memory.scope)
        if held := (stands_for and self._find(stands_for)) or self._twin(arrival, retired):
            self.ids[memory.id] = held.memory.id
            self._refresh(held, memory, is_same_record=False)
            if held.origin != arrival.origin and not stands_for:
                self._set_alias(held.memory.id, arrival.origin, memory.scope)
        elif not stands_for and not tombstones.cover(
            self.writer, {arrival.origin, arrival.plain_origin}, memory.author
        ):
            self._insert(arrival, memory)

    def _insert(self, arrival: _Arrival, memory: Memory) -> None:
        successor = memory.superseded_by
        if successor and (successor in self.ids or self._find(self._here(successor))):
            successor = None  # `_supersede` checks the link. One to a later batch can only be trusted.
        is_outdated = memory.superseded_by and not arrival.is_dated  # There, and nothing says since when.
        if is_outdated and (twin := repeats.same_fact(self.session, self.writer, memory)):
            self.clashes.append((twin.memory.id, memory.id))
        supersedes = memory.supersedes and self._here(memory.supersedes)
        memory = replace(memory, supersedes=supersedes, superseded_by=successor, conflicts_with=())
        creating.insert(self.session, self.writer, memory, origin=arrival.origin)
        if arrival.origin != arrival.plain_origin:
            self._set_alias(memory.id, arrival.plain_origin, memory.scope)
        self.report.new.append(arrival.position)
        self.report.masked += arrival.masked

    def _refresh(self, held: Row, memory: Memory, *, is_same_record: bool) -> None:
        """A record that is already here can gain protection or acceptance, and lose neither."""
        if not self.session.may_read(held.memory):
            return
        if is_same_record and held.memory.status == "candidate" and memory.status != "candidate":
            held = amend(self.writer, held, status="current", expires_at=memory.expires_at)
        if memory.sensitive and not held.memory.sensitive:
            self._hide(held)

    def _pool_settings(self, held: Row, memory: Memory) -> Row:
        """What was told to both stores has the settings of both, and the later one's where they differ."""
        if not is_current(held.memory) or self.session.caller.author not in (None, held.memory.author):
            return held
        earlier, later = sorted((held.memory, memory), key=lambda each: (times.seconds(each.recorded_at), each.id))
        return amend(self.writer, held, **{name: getattr(later, name) or getattr(earlier, name) for name in SETTINGS})

    def _hide(self, row: Row) -> None:
        if all(self.session.may_erase(each.memory) for each in chains.versions(self.writer, row)):
            chains.hide(self.writer, row)

    # Chains and clashes

    def _facts(self, *ids: str) -> list[Row]:
        found = filter(None, map(self._find, ids))
        return [row for row in found if row.memory.kind in VERSIONED and self.session.may_read(row.memory)]

    def _supersede(self, given_old: str, given_new: str, at: str | None) -> None:
        """Where both stores corrected one version, both results stay, as a conflict."""
        found = self._facts(self._here(given_old), self._here(given_new))
        if len(found) < 2:
            return
        old, new = found
        if old.memory.superseded_by == new.memory.id:  # Perhaps only now, if the two came in different batches.
            chains.follow_move(self.writer, new, old.memory)
            return
        if old.memory.superseded_by:
            self.clashes.append((old.memory.id, new.memory.id))
            return
        with contextlib.suppress(Forbidden):  # The teammate's fact then stays as it is.
            if self._leads_to(new, old):
                self._break_ring(old, given_new, at)
            elif new.memory.status != "candidate":
                chains.refuse_hiding(self.session, self.writer, old, new.memory)
                self._retire(old, new, self.there.get(given_new), at)

    def _break_ring(self, old: Row, given_id: str, at: str | None) -> None:
        """The stores settled one pair in opposite ways. The later verdict holds, and so does what followed one."""
        seen = set()
        while given_id not in seen and (there := self.there.get(given_id)):
            seen.add(given_id)
            given_id = there.superseded_by or given_id
        for new in self._facts(*{self._here(given_id)} - {old.memory.id}):  # the newest version there
            chains.refuse_hiding(self.session, self.writer, old, new.memory)
            if self._leads_to(new, old):
                here = times.seconds(chains.retired_at(new)), new.memory.id
                if not at or (times.seconds(at), old.memory.id) < here:
                    return
                new = amend(self.writer, new, status="current", superseded_by=None, superseded_at=None)
            self._retire(old, new, self.there.get(given_id), at)

    def _leads_to(self, row: Row, head: Row) -> bool:
        return chains.head(self.writer, row).memory.id == head.memory.id

    def _retire(self, old: Row, new: Row, there: Memory | None, at: str | None) -> None:
        """A fact that was already stored when it took another's place there has gained from that one."""
        if there:
            new = self._pool_settings(new, there)
        if there and there.scope == old.memory.scope == USER and not new.memory.author:
            new = amend(self.writer, new, scope=USER)
        chains.retire(self.writer, old, new.memory.id, at or new.memory.recorded_at)
        chains.follow_move(self.writer, new, old.memory)
        if is_current(old.memory) and new.memory.sensitive:
            self._hide(new)

    def _raise(self, *ids: str) -> None:
        heads = self._facts(*(chains.head(self.writer, row).memory.id for row in self._facts(*ids)))
        if len(heads) == 2:
            relation: pairs.Relation = "duplicate" if heads[0].fingerprint == heads[1].fingerprint else "conflict"
            self.report.conflicts += pairs.raise_pair(self.writer, heads[0].memory.id, heads[1].memory.id, relation)


def overlap(one: Memory, other: Memory) -> bool:
    """Whether both were current at one moment, so that a single store would have taken one for a repeat."""
    if not all(is_current(each) or each.superseded_at for each in (one, other)):
        return False
    ends = [times.seconds(each.superseded_at) for each in (one, other) if each.superseded_at]
    return max(times.seconds(each.recorded_at) for each in (one, other)) < min(ends, default=math.inf)


def _is_unrecognisable(held: Memory, arrival: _Arrival) -> bool:
    """Whether the other store would go on holding its copy as current, for it cannot tell that this is one."""
    memory = arrival.memory
    is_stale = arrival.is_dated and is_current(memory) and bool(held.superseded_by)
    return is_stale and not (held.scope == memory.scope and overlap(held, memory))

"""Taking in rows: from a file, or from another store with its history. Nothing held here is overwritten."""

import contextlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from passdown import limits
from passdown.errors import Invalid, NewerFormat, TooLarge
from passdown.memory import chains, checks, forgetting, identity, pairs, rows, writing
from passdown.memory.session import Session, amend, is_current
from passdown.record import Json, Memory
from passdown.store.base import Row, Tombstone, Writer

_SCOPE = re.compile(r"project:[\w-]{1,64}")


@dataclass
class Report:
    added: int = 0
    skipped: int = 0
    conflicts: int = 0
    erased: int = 0
    masked: int = 0
    unreadable: list[Json] = field(default_factory=list)


class _Preview(Exception):
    """Rolls back the transaction, so that a preview counts exactly what applying would do."""


def ingest(session: Session, batch: Sequence[Any], *, apply: bool) -> Report:
    """All the versions of a fact must be in one batch. When this returns, everything is searchable."""
    limits.within(len(batch), limits.BATCH, "the batch", "rows")
    report = Report()
    with contextlib.suppress(_Preview), session.write() as writer:
        merge = _Merge(session, writer, report)
        for position, row in enumerate(batch):
            try:
                merge.take(row)
            except (Invalid, TooLarge) as error:
                report.unreadable.append({"row": position, "reason": error.message})
        merge.link()
        if not apply:
            raise _Preview
    if apply and session.engine.models.embedder(wait=True):
        session.fill_vectors(math.inf)
    return report


class _Merge:
    def __init__(self, session: Session, writer: Writer, report: Report) -> None:
        self.session, self.writer, self.report = session, writer, report
        self.scopes: dict[str, str] = {}
        self.renamed: dict[str, str] = {}
        self.linked: list[Memory] = []

    def take(self, row: object) -> None:
        if not isinstance(row, dict):
            raise Invalid("the row is not a JSON object")
        if "text" in row:
            self._record(row)
        elif "passdown_export" in row:
            if row["passdown_export"] not in range(1, rows.FORMAT + 1):
                raise NewerFormat(f"the export is newer than format {rows.FORMAT}; upgrade passdown")
        elif isinstance(row.get("project"), dict):
            self._project(row["project"])
        elif isinstance(row.get("tombstone"), dict):
            self._tombstone(row["tombstone"])
        else:
            raise Invalid("the row has no `text`")

    def _project(self, project: Json) -> None:
        """The same project here, if a mark says so. Otherwise it keeps its id, and its folder will find it."""
        scope, marks = project.get("id"), project.get("marks", [])
        if not isinstance(scope, str) or not _SCOPE.fullmatch(scope) or not isinstance(marks, list):
            raise Invalid("a project needs an `id` like project:1a2b, and a list of `marks`")
        marks = [
            identity.qualified(checks.label(mark, "a mark"), self.session.caller.author) for mark in marks
        ]
        owners = {mark: self.writer.note("mark", mark) for mark in marks}
        strongest_first = [
            m for kind in ("remote", "name", "folder", "path") for m in marks if m.startswith(kind)
        ]
        known = [note["scope"] for mark in strongest_first if (note := owners[mark])]
        here = identity.follow(self.writer, scope) or next(iter(known), scope)
        name = checks.label(project.get("name", scope), "a project's name")
        note = identity.describe(self.writer, here) or {"name": name, "marks": [], "places": {}}
        identity.attach(self.writer, here, note, [mark for mark in marks if not owners[mark]])
        if here != scope and not self.writer.note("project", scope):
            self.writer.set_note("project", scope, {"merged_into": here})

    def _scope(self, given: str) -> str:
        if given not in self.scopes:
            if _SCOPE.fullmatch(given):
                self._project({"id": given})
                self.scopes[given] = identity.follow(self.writer, given) or given
            else:
                self.scopes[given] = self.session.scope_for(self.writer, given or None)
        return self.scopes[given]

    def _tombstone(self, given: Json) -> None:
        tombstone = Tombstone(*(rows.identifier(given.get(name), name) for name in Tombstone._fields))
        for row in self.writer.find("id", [tombstone.id]):
            versions = chains.versions(self.writer, row)
            if all(
                self.session.may_read(each.memory) and self.session.may_erase(each.memory)
                for each in versions
            ):
                self.report.erased += len(forgetting.erase(self.writer, versions))
            return
        self.writer.bury(tombstone)

    def _record(self, row: Json) -> None:
        memory = rows.parse(self.session, row)
        memory = replace(memory, scope=self._scope(memory.scope))
        origin = (
            self.session.space.digest(str(row["origin"]))
            if row.get("origin")
            else self.session.origin(memory)
        )
        if self._is_erased(memory, origin, has_id=bool(row.get("id"))):
            self.report.skipped += 1
            return
        held = next(iter(self.writer.find("id", [memory.id])), None)
        if held and (held.memory.text != memory.text or not self.session.may_read(held.memory)):
            # The same id for other words: both are kept, under an id that a second import arrives at again.
            other_id = (
                f"m{self.session.space.digest(memory.id, memory.text, self.session.caller.author)[:12]}"
            )
            rivals = (memory.id,) if self.session.may_read(held.memory) else ()
            self.renamed[memory.id] = other_id
            self._record(row | {"id": other_id, "conflicts_with": list(rivals)})
            return
        if held:
            self._refresh(held, memory)
        elif self._is_repeat(memory, origin, has_id=bool(row.get("id"))):
            self.report.skipped += 1
            return
        else:
            supersedes = self.renamed.get(memory.supersedes or "", memory.supersedes)
            memory = replace(memory, supersedes=supersedes)
            self.session.insert(
                self.writer, replace(memory, superseded_by=None, conflicts_with=()), origin=origin
            )
            self.report.added += 1
            self.report.masked += memory.text != str(row["text"])
        if memory.supersedes or memory.superseded_by or memory.conflicts_with:
            self.linked.append(memory)

    def _is_erased(self, memory: Memory, origin: str, *, has_id: bool) -> bool:
        """What was erased here stays erased, and so do corrections of it that were made elsewhere."""
        if not has_id:
            return bool(self.writer.buried("origin", [origin]))
        if self.writer.find("id", [memory.id]):
            return False
        if erased := self.writer.buried(
            "id", [*filter(None, (memory.id, memory.supersedes, memory.superseded_by))]
        ):
            self.writer.bury(Tombstone(memory.id, origin))
        return bool(erased)

    def _is_repeat(self, memory: Memory, origin: str, *, has_id: bool) -> bool:
        if memory.supersedes or memory.superseded_by:
            return False
        is_fact = memory.kind == "fact"
        if is_fact and memory.status != "superseded" and writing.same_fact(self.session, self.writer, memory):
            return True
        same_origin = (
            [] if is_fact and has_id else [row.memory for row in self.writer.find("origin", [origin])]
        )
        return any(
            each.scope in (memory.scope, "user") and self.session.may_read(each) for each in same_origin
        )

    def _refresh(self, held: Row, memory: Memory) -> None:
        """A record that is already here can gain protection or acceptance, and lose neither."""
        self.report.skipped += 1
        if memory.sensitive and self.session.may_erase(held.memory):
            held = amend(self.writer, held, sensitive=True)
        if held.memory.status == "candidate" and memory.status != "candidate":
            amend(self.writer, held, status="current", expires_at=memory.expires_at)

    def link(self) -> None:
        """Join the chains. Where both stores corrected one version, both results stay, as a conflict."""
        for memory in self.linked:
            if successor := memory.superseded_by:
                self._supersede(memory.id, self.renamed.get(successor, successor), memory.superseded_at)
        for memory in self.linked:
            if memory.supersedes:
                self._supersede(memory.supersedes, memory.id, None)
            for rival in memory.conflicts_with:
                self._conflict(memory.id, rival)

    def _supersede(self, old_id: str, new_id: str, at: str | None) -> None:
        found = {row.memory.id: row for row in self.writer.find("id", [old_id, new_id])}
        if len(found) < 2 or not all(self.session.may_read(row.memory) for row in found.values()):
            return
        old, new = found[old_id], found[new_id]
        if old.memory.superseded_by:
            self._conflict(old_id, new_id)
        elif chains.head(self.writer, new).memory.id != old_id and new.memory.status != "candidate":
            writing.refuse_hiding(self.session, self.writer, old, new.memory)
            chains.retire(self.writer, old, new_id, at or new.memory.recorded_at)

    def _conflict(self, one_id: str, other_id: str) -> None:
        heads = [chains.head(self.writer, row) for row in self.writer.find("id", [one_id, other_id])]
        if len(heads) == 2 and all(
            is_current(row.memory) and self.session.may_read(row.memory) for row in heads
        ):
            relation: pairs.Relation = (
                "duplicate" if heads[0].fingerprint == heads[1].fingerprint else "conflict"
            )
            self.report.conflicts += pairs.raise_pair(
                self.writer, heads[0].memory.id, heads[1].memory.id, relation
            )

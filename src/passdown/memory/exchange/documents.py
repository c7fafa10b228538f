"""Importing a file that people edit, for the first time or again.

Its statements are classified like anything that the user says. The store keeps a list of what the file held, in
digests, so that the next import can tell what changed: a line that was edited one for one corrects its fact, and any
other change waits in the inbox. What release 0.1.0 made of the file is replaced, and what was erased stays erased.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Any

from passdown import limits
from passdown.errors import Forbidden, Invalid, TooLarge
from passdown.memory import checks, folders, timeline
from passdown.memory.exchange import listings, merging, rows
from passdown.memory.exchange.items import Item, is_a_fact, keyed_origin, read_item
from passdown.memory.exchange.listings import Line
from passdown.memory.facts import removals, repeats
from passdown.memory.records import chains, creating, pairs, revising
from passdown.memory.session import Session
from passdown.record import USER, Json, Memory, is_current
from passdown.store.base import Row, Writer

_EDITED = "The line was edited in its file"
_MENDED = "Imported again from its file"
_COMPARED = 300  # characters of two lines, to find which one took the other's place


@dataclass(frozen=True)
class Document:
    """`name` is the file as its rows' evidence gives it. Changes are followed only in one that comes `whole`.

    One that `is_page` was written by `export --project`, and its rows have keys.
    """

    name: str
    whole: bool = True
    is_page: bool = False


@dataclass
class Report(merging.Report):
    """Of a document only: the counts of facts `corrected` and of lines `removed`, and the positions of the rows that
    became `standing` rules."""

    corrected: int = 0
    removed: int = 0
    standing: list[int] = field(default_factory=list)


def ingest(session: Session, document: Document, batch: Sequence[Any], *, apply: bool) -> Report:
    limits.within(len(batch), limits.BATCH, "the batch", "rows")
    checks.string(document.name, "the document's name", limits.TEXT)
    session.require_writer()
    report = Report()
    items = []
    for position, row in enumerate(batch):
        try:
            items.append(read_item(session, position, row))
        except (Invalid, TooLarge) as error:
            report.unreadable.append({"row": position, "reason": error.message})
    unlisted = listings.of_the_first_release(session)
    with merging.transaction(session, apply=apply) as writer:
        listings.adopt(session, writer, unlisted)
        _Import(session, writer, document, report).run(items)
    return report


class _Import:
    def __init__(self, session: Session, writer: Writer, document: Document, report: Report) -> None:
        self.session, self.writer, self.document, self.report = session, writer, document, report

    def run(self, items: list[Item]) -> None:
        for item in items:
            item.memory = replace(item.memory, scope=rows.scope_here(self.session, self.writer, item.memory.scope))
        scopes = [item.memory.scope for item in items]
        self.listing = listings.Listing(self.session, self.writer, self.document.name, scopes)
        before = self.listing.lines if self.document.whole else []
        known = {line["origin"]: line for line in before}
        present = {item.line["origin"] for item in items}
        gone = {origin: line for origin, line in known.items() if origin not in present}
        new = [item for item in items if item.line["origin"] not in known]

        settled = self._erased(items, known)
        settled |= self._mend([item for item in items if item.position not in settled])
        for line, item in _edits(before, items):
            is_reworded = line["origin"] in gone and item.line["origin"] not in known
            has_other_paths = line["origin"] == item.line["origin"] and line["paths"] != item.line["paths"]
            if item.position not in settled and (is_reworded or has_other_paths) and self._correct(line, item):
                settled.add(item.position)
            elif has_other_paths and self._leave_to_others(line):
                new.append(item)
        settled |= {item.position for item in items if self._stands_for_another(known.get(item.line["origin"]))}
        rest = {item.position: item.row for item in items if item.position not in settled}
        ids = merging.merge(self.session, self.writer, merged := merging.Report(), rest)
        for item in items:
            listed = known.get(item.line["origin"], item.line)
            item.line["id"] = item.line["id"] or listed["id"] or ids.get(item.position, "")
        for item in new:
            self._widen(item)
        arrivals = [item for item in new if item.position in merged.new]
        self._raise(list(gone.values()), arrivals, {item.line["id"] for item in items})
        if self.document.whole:
            self.listing.save([item.line for item in items])
        self._count(items, merged)

    def _count(self, items: list[Item], merged: merging.Report) -> None:
        report = self.report
        report.new = sorted({*report.new, *merged.new})
        report.added, report.masked = len(report.new), report.masked + merged.masked
        report.skipped = len(items) - report.added
        stored = (item for item in items if item.position in report.new)
        report.standing = [item.position for item in stored if item.memory.standing and is_current(item.memory)]

    def _find(self, memory_id: str) -> Row | None:
        found = self.writer.find("id", [memory_id])
        return next((row for row in found if self.session.may_read(row.memory)), None)

    def _stands_for_another(self, line: Line | None) -> bool:
        """Whether the line was found to be a record from elsewhere, so that its own origin leads to nothing."""
        held = line and self._find(line["id"])
        return bool(line and held and held.origin != line["origin"])

    def _erased(self, items: list[Item], known: dict[str, Line]) -> set[int]:
        """The positions of the items that were erased here, also if their heading has been changed since."""
        absent = {origin: line for origin, line in known.items() if not self._find(line["id"])}
        words = {line["words"] for line in absent.values()}
        new = [item for item in items if item.line["origin"] not in known]
        erased = [item for item in new if item.line["words"] in words or self._was_erased(item)]
        return {item.position for item in (*erased, *(item for item in items if item.line["origin"] in absent))}

    def _was_erased(self, item: Item) -> bool:
        """Whether any of its words were, under whichever origin they were stored."""
        origins = [keyed_origin(self.session, each) for each in (*item.outline.earlier, *item.outline.borrowed)]
        return any(
            merging.was_erased(self.session, self.writer, origin, item.memory.scope)
            for origin in {*origins, item.line["origin"]}
        )

    # What release 0.1.0 stored

    def _mend(self, items: list[Item]) -> set[int]:
        """Replace what it made of these items, and return the positions of those that need nothing more."""
        settled, own_words = set(), {item.outline.words for item in items}
        # Looked up before anything changes: several items can come from one record, and one from several.
        for item, held in [(item, self._stored_earlier(item, item.outline.earlier)) for item in items]:
            if not held:
                continue
            if any(row.memory.status != "candidate" and not is_current(row.memory) for row in held):
                item.line["id"] = held[0].memory.id  # The user has corrected it since, and that stands.
            elif self._replace_earlier(item, held):
                for lead_in in self._stored_earlier(item, item.outline.borrowed):
                    if not is_a_fact(lead_in.memory) and lead_in.memory.text not in own_words:
                        self._discard(lead_in)
            else:
                continue
            settled.add(item.position)
        return settled

    def _stored_earlier(self, item: Item, origins: Sequence[str]) -> list[Row]:
        """Origins name no file, so the evidence has to: by the file's name, or if it was renamed by the heading."""
        found = self.writer.find("origin", {keyed_origin(self.session, each) for each in origins})
        return [
            row
            for row in found
            if self.session.may_read(row.memory)
            and (row.memory.scope in (item.memory.scope, USER) or item.memory.scope == USER)
            and listings.is_from_the_same_place(row.memory, item.memory)
            and not listings.files_of(self.writer, row.memory.id)
            and not self._was_replaced_by_an_import(row)
        ]

    def _was_replaced_by_an_import(self, row: Row) -> bool:
        successor = self._find(row.memory.superseded_by or "")
        return bool(successor and successor.memory.reason in (_MENDED, _EDITED))

    def _replace_earlier(self, item: Item, held: list[Row]) -> bool:
        facts = [row for row in held if is_a_fact(row.memory)]
        memory = replace(item.memory, sensitive=item.memory.sensitive or any(row.memory.sensitive for row in held))
        if len(facts) == len(held) and memory.kind == "fact":  # Candidates that the user accepted stay accepted.
            memory = replace(memory, status="current")
        if all(row.memory.scope == USER for row in held):
            memory = replace(memory, scope=USER)
        if len(held) == 1 and _says_the_same(held[0].memory, memory) and held[0].origin == item.line["origin"]:
            return False
        self.report.corrected += self._store(item, memory, facts if is_a_fact(memory) else [], _MENDED)
        for row in held:
            if not is_a_fact(row.memory):
                self._discard(row)
        return True

    # What has changed since the last import

    def _correct(self, line: Line, item: Item) -> bool:
        """Only a fact that this file alone gave, and that nobody has changed the words of, is corrected unasked."""
        newest = self._still_worded_so(line)
        if not newest or not is_a_fact(item.memory) or self.listing.elsewhere(newest):
            return False
        was = newest.memory
        kept: Json = {"scope": was.scope, "when": was.when, "local": was.local}
        kept["expires_at"] = item.memory.expires_at or timeline.chosen_expiry(was)
        kept |= {"sensitive": was.sensitive or item.memory.sensitive, "category": item.memory.category or was.category}
        kept["standing"] = was.standing if was.id != line["id"] else was.standing or item.memory.standing
        self.report.corrected += self._store(item, replace(item.memory, **kept), [newest], _EDITED)
        return True

    def _widen(self, item: Item) -> None:
        """The same words, said for another folder too, hold in both."""
        if not is_a_fact(item.memory) or not (held := self._still_worded_so(item.line)):
            return
        first = self._find(item.line["id"])
        if first and first.memory.paths == item.memory.paths and held.memory.reason not in (_MENDED, _EDITED):
            return  # Any change of its paths since was the user's.
        paths = folders.union(held.memory.paths, item.memory.paths)
        if paths != held.memory.paths and len(paths) <= limits.PATHS:
            wider = replace(held.memory, id=item.memory.id, paths=paths, conflicts_with=())
            self._store(item, wider, [held], _MENDED)

    def _leave_to_others(self, line: Line) -> bool:
        """Whether other files still give this line's fact. It then stops holding where only this line gave it."""
        held = self._find(line["id"])
        if not held or not (others := self.listing.elsewhere(held)):
            return False
        if fact := self._still_worded_so(line):
            left = listings.paths_only_from(self.session, line, others, fact.memory.paths)
            changes = {"paths": tuple(each for each in fact.memory.paths if each not in left), "reason": _EDITED}
            if left:
                revising.supersede(self.session, self.writer, fact, revising.draft(self.session, fact, changes))
                self.report.corrected += 1
        return True

    def _still_worded_so(self, line: Line) -> Row | None:
        """The current version of a line's fact, unless its words have changed."""
        if not (held := self._find(line["id"])):
            return None
        newest = chains.head(self.writer, held)
        is_open = self.session.may_read(newest.memory)
        return newest if is_open and newest.fingerprint == held.fingerprint and is_a_fact(newest.memory) else None

    def _raise(self, gone: list[Line], arrivals: list[Item], still_given: set[str]) -> None:
        """A fact whose line is gone waits in the inbox, beside the line that took its place if there is one."""
        for line in gone:
            held = self._find(line["id"])
            if not held or line["id"] in still_given or self._leave_to_others(line):
                continue
            if held.memory.status == "candidate":
                self._discard(held)
                continue
            newest = chains.head(self.writer, held)
            if not is_a_fact(newest.memory) or newest.memory.id in still_given:
                continue
            if rival := _successor(line, held.memory, arrivals):
                self.report.conflicts += pairs.raise_pair(self.writer, newest.memory.id, rival.line["id"], "conflict")
            elif newest.fingerprint == held.fingerprint:
                removals.raise_removal(self.writer, newest.memory.id)
                self.report.removed += 1

    # Records

    def _store(self, item: Item, memory: Memory, replaces: list[Row], reason: str) -> int:
        """Returns how many records it replaced."""
        session, writer, replaced = self.session, self.writer, 0
        replaces = [row for row in writer.rows([each.number for each in replaces]) if is_current(row.memory)]
        twin = repeats.same_fact(session, writer, memory, memory.status) if memory.kind == "fact" else None
        if twin and twin.number not in {row.number for row in replaces}:
            row = twin
        else:
            dated = replace(memory, recorded_at=chains.time_after(*replaces), reason=reason if replaces else None)
            row = creating.insert(session, writer, dated, origin=item.line["origin"])
            self.report.new.append(item.position)
            self.report.masked += memory.text != item.row["text"]
        item.memory, item.line["id"] = memory, row.memory.id
        for old in replaces:
            with contextlib.suppress(Forbidden):  # The teammate's fact then stays as it is.
                chains.refuse_hiding(session, writer, old, row.memory)
                row = chains.link(writer, old, row, reason)
                replaced += 1
        if row.memory.sensitive and all(session.may_erase(old.memory) for old in replaces):
            chains.hide(writer, row)
        return replaced

    def _discard(self, row: Row) -> None:
        """A candidate or an excerpt that was overtaken. Without its origin, it does not count as erased."""
        if self.session.may_erase(row.memory):
            self.writer.erase([each._replace(origin="") for each in self.writer.rows([row.number])])


def _edits(before: list[Line], items: list[Item]) -> list[tuple[Line, Item]]:
    """Lines and items that stand for each other under one heading: the same words, or one in place of one."""
    found: list[tuple[Line, Item]] = []
    for heading in dict.fromkeys(line["heading"] for line in before):
        old = [line for line in before if line["heading"] == heading]
        new = [item for item in items if item.line["heading"] == heading]
        words = [line["words"] for line in old], [item.line["words"] for item in new]
        for change, start, end, new_start, new_end in SequenceMatcher(None, *words, autojunk=False).get_opcodes():
            if change == "equal" or end - start == new_end - new_start == 1:
                found += zip(old[start:end], new[new_start:new_end], strict=True)
    return found


def _successor(line: Line, memory: Memory, arrivals: list[Item]) -> Item | None:
    """The new fact that has its words under another heading, else the most similar one under its own."""

    def likeness(item: Item) -> float:
        own = memory.text.removeprefix(item.memory.text.removesuffix(item.outline.words))
        return SequenceMatcher(None, own[:_COMPARED], item.outline.words[:_COMPARED]).ratio()

    facts = [item for item in arrivals if is_a_fact(item.memory)]
    if moved := [item for item in facts if item.line["words"] == line["words"]]:
        return moved[0]
    closest = max([item for item in facts if item.line["heading"] == line["heading"]][:50], key=likeness, default=None)
    return closest if closest and likeness(closest) > 0.5 else None


def _says_the_same(held: Memory, memory: Memory) -> bool:
    """Whether the new reading adds nothing. It never takes away a setting."""
    gains = (memory.standing and not held.standing) or (memory.category and not held.category)
    return not gains and all(getattr(held, name) == getattr(memory, name) for name in ("kind", "scope", "paths"))

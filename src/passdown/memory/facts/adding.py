"""Storing a fact. Only an exact repeat returns the one that is held."""

import contextlib
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from passdown.errors import Invalid, Storage
from passdown.language import reading
from passdown.language.comparing import Verdict
from passdown.memory import checks, timeline
from passdown.memory.erasure import source_turns
from passdown.memory.facts import asides, clashes, fields, overtaken, repeats
from passdown.memory.recall import retrieval
from passdown.memory.records import chains, creating
from passdown.memory.records.changes import amend
from passdown.memory.records.retries import RequestId
from passdown.memory.session import Session
from passdown.memory.verbs import Add, Settings
from passdown.models.embedder import passage
from passdown.record import FIELDS, Added, Memory, is_current
from passdown.search.vectors import Vector
from passdown.store.base import Reader, Row, Writer


def add(session: Session, request: Add) -> Added:
    session.require_writer()
    text = checks.text(request.text)
    if not (lesson := fields.of_lesson(request)):
        return store(session, text, request)
    if not session.caller.project and not request.scope:
        raise Invalid("a lesson belongs to a project, and this is outside any; run it in the project's folder")
    return store(session, text, replace(request, scope=request.scope or "project"), **lesson)


def store(
    session: Session,
    text: str,
    settings: Settings,
    *,
    vector: Vector | None = None,
    traits: reading.Traits | None = None,
    by: Literal["hook", "agent"] | None = None,
    **provenance: Any,
) -> Added:
    """Store checked text as a fact. What `settings` leave open is worked out, and `provenance` adds record fields.

    What the prompt hook has just stored is not stored a second time by an agent.
    """
    given, scope = provenance | fields.given(settings), settings.scope
    request_id = RequestId(session, settings.request_id, "add", text)
    traits = traits or reading.classify(text, session.embedder())
    is_private = traits.private and "kind" not in given  # A lesson is about the work, whatever its words.
    worked_out = {"category": traits.category, "standing": traits.standing, "sensitive": is_private}
    memory = fields.guarded(creating.draft(session, text, **worked_out | given))
    memory = timeline.dated(memory, session.caller.zone, has_expiry="expires_at" in given)
    if vector is None:
        vector = retrieval.embed(session, text if memory.when else passage(memory))
    compared = vector
    if memory.when and vector is not None:  # The vector that includes `when` is made after the reply.
        vector = None
        retrieval.fill_vectors(session)  # That of the add before this one must not pass for another writer's change.
    with session.read_committed() as reader:
        judged_at, had_project = reader.sequence(), bool(session.project_scope)
    verdict = clashes.judge(session, memory, compared)
    outdated = overtaken.find(session, memory, compared)
    memory = asides.left_out(session, memory)
    with session.write() as writer:
        was_overtaken = writer.sequence() != judged_at
        if outcome := request_id.outcome(writer):
            row, created = session.fetch(writer, outcome["id"]), outcome["created"]
        elif by == "agent" and (held := repeats.hook_fact(session, writer, text, verdict.duplicates)):
            moved = {"scope": session.scope_for(writer, scope)} if scope else {}
            row, created = repeats.apply(session, writer, held, given | moved), False
        else:
            is_personal = traits.personal and not memory.paths
            memory = replace(memory, scope=session.scope_for(writer, scope, personal=is_personal))
            rivals = writer.find("id", [each.id for each in verdict.clashes])
            memory = replace(memory, recorded_at=chains.time_after(*rivals))  # It is the newer, whatever the clock.
            row, created = _store_once(session, writer, memory, vector, given)
            if created and memory.status == "current":
                clashes.mark(writer, row, verdict)
            if created and by == "hook":
                repeats.record_hook_fact(writer, row.memory)
            request_id.record(writer, {"id": row.memory.id, "created": created})
        overtaken.drop(writer, outdated, row.memory)
        added = _added(session, writer, row, created, verdict)
    # Another writer may have stored a rival meanwhile, or begun this very project with one.
    if (was_overtaken or had_project != bool(session.project_scope)) and created and memory.status == "current":
        verdict = clashes.judge(session, memory, compared)
        with contextlib.suppress(Storage), session.write(durable=False) as writer:
            clashes.mark(writer, row, verdict)
            added = _added(session, writer, row, created, verdict)
    source_turns.hide(session, [added.memory] if added.memory.sensitive else [])
    indexing = partial(retrieval.fill_vectors, session, may_wait=False) if memory.when else session.space.refresh
    session.engine.defer(session.caller.namespace, indexing)
    return added


def _added(session: Session, reader: Reader, row: Row, created: bool, verdict: Verdict) -> Added:
    others = [each.id for each in verdict.may_replace if each.id != row.memory.id]
    latest = {each.memory.id: each for each in reader.find("id", [row.memory.id, *others])}
    still_current = [latest[each] for each in others if each in latest and is_current(latest[each].memory)]
    (shown,) = session.shown(reader, [latest.get(row.memory.id, row)]) or [row.memory]
    return Added(shown, created, session.shown(reader, still_current))


def _store_once(
    session: Session, writer: Writer, memory: Memory, vector: Vector | None, given: dict[str, Any]
) -> tuple[Row, bool]:
    if held := repeats.same_fact(session, writer, memory):
        if memory.status == "candidate":  # Words that may be a stranger's change nothing.
            return held, False
        return repeats.apply(session, writer, held, given), False
    waiting = repeats.same_fact(session, writer, memory, status="candidate")
    is_now_typed = waiting and memory.speaker == "user" and waiting.memory.speaker != "user"
    if waiting and memory.status == "candidate" and not is_now_typed:
        return waiting, False
    if waiting:
        promoted = replace(memory, id=waiting.memory.id, sensitive=memory.sensitive or waiting.memory.sensitive)
        return amend(writer, waiting, **{name: getattr(promoted, name) for name in FIELDS}), True
    return creating.insert(session, writer, memory, vector), True

"""Erasing: one memory with its versions, a topic after a preview, and whatever has lapsed."""

import secrets
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import NotRequired, TypedDict

from passdown import limits, times
from passdown.errors import Forbidden, Invalid, NotFound
from passdown.memory import checks
from passdown.memory.access import Access
from passdown.memory.conversations import pointers
from passdown.memory.erasure import source_turns, tombstones
from passdown.memory.recall import retrieval
from passdown.memory.records import chains, dependents, pairs
from passdown.memory.records.changes import amend
from passdown.memory.records.retries import RequestId
from passdown.memory.session import Session
from passdown.memory.state import Topic
from passdown.memory.verbs import Delete, Forget
from passdown.record import BY_TEAMMATES, KINDS, VERSIONED, Forgetting, Json, Memory, awaits_erasure, owner
from passdown.search import terms
from passdown.search.index import Filter
from passdown.store.base import Reader, Row, Writer

OUT_OF_REACH = (
    "backups, exports, and damaged stores that a repair set aside",
    "shared log files, and files that were imported",
    "the agent hosts' own transcripts and memory files",
    "if you use sync: a machine that never syncs again, and old files that the folder's carrier keeps",
)
_BATCH = 2_000
_WORDLESS: Json = {"evidence": None, "reason": None, "when": (), "paths": (), "conflicts_with": ()}
_TURN_ELSEWHERE = "(a captured turn in another project, which repeats one of these facts)"
_VERSION_ELSEWHERE = "(an earlier version, in another project)"
_NOT_YOURS = "a teammate wrote this, and only its author or an admin key may erase it; correct it instead"


class _Plan(TypedDict):
    """What a preview showed. `ids` gives each match's successor, and `erased` is there once it is carried out."""

    ids: dict[str, str | None]
    about: str | None
    places: list[str]
    at: float
    pointers: NotRequired[list[str]]  # to transcripts that hold the topic, in projects where no record may
    erased: NotRequired[list[str]]


_PLANS = Topic[_Plan]("forget", lifetime=3_600)


def delete(session: Session, request: Delete) -> list[str]:
    session.require_writer()
    memory_id = request.memory_id
    request_id = RequestId(session, request.request_id, "delete", checks.label(memory_id, "the memory id"))
    with session.read() as reader:
        if outcome := request_id.outcome(reader):
            return list(outcome["erased"])
        versions = _erasable(session, reader, session.fetch(reader, memory_id))
    turns = source_turns.find(session, [row.memory for row in versions])
    with session.write() as writer:
        if outcome := request_id.outcome(writer):  # The first attempt was still under way.
            return list(outcome["erased"])
        if not (rows := _erasable(session, writer, session.fetch(writer, memory_id))):
            raise Forbidden(_NOT_YOURS)
        erased = erase(writer, rows + writer.rows([turn.number for turn in turns]))
        pointers.close_for(writer, [row.memory for row in rows])
        request_id.record(writer, {"erased": erased})
    return erased


def _erasable(session: Session, reader: Reader, row: Row) -> list[Row]:
    """The versions that go with a record, or none if the caller may not erase it.

    A shared fact goes whole or not at all. A private version in its history is its author's affair alone.
    """
    versions = chains.versions(reader, row) if row.memory.kind in VERSIONED else [row]
    readable = [each for each in versions if session.may_read(each.memory)]
    own = [each for each in readable if session.may_erase(each.memory)]
    is_in_sight = session.sees(versions[-1].memory)
    if is_in_sight and own == readable:
        return own
    apart = [each for each in own if session.sees(each.memory) and (owner(each.memory) or not is_in_sight)]
    return apart if row in apart else []


def erase(writer: Writer, rows: Collection[Row]) -> list[str]:
    """Erase these records and the candidates that depend on them, and leave no link to them."""
    doomed = {row.memory.id: row for row in rows}
    if derived := dependents.release(writer, doomed):
        erase(writer, derived)
    for row in doomed.values():
        if row.memory.conflicts_with:
            pairs.release(writer, *writer.rows([row.number]))
    successors = {row.memory.superseded_by or "" for row in rows} - doomed.keys()
    for survivor in writer.find("id", successors):
        if survivor.memory.supersedes in doomed:
            amend(writer, survivor, supersedes=None)
    for earlier in writer.find("superseded_by", doomed):
        if earlier.memory.id not in doomed:
            amend(writer, earlier, superseded_by=None)  # It stays superseded.
    writer.erase([row._replace(origin=tombstones.origin_of(row)) for row in doomed.values()])
    return list(doomed)


def forget(session: Session, request: Forget) -> Forgetting:
    session.require_writer()
    session = session.across_projects() if request.all_projects else session
    topic = checks.string(request.topic, "the topic", limits.QUERY).strip() if request.topic else None
    about = topic and session.space.fingerprint(topic.casefold())
    if request.confirm:
        keep = [request.keep] if isinstance(request.keep, str) else request.keep
        return _carry_out(session, checks.label(request.confirm, "confirm"), about, keep)
    restrictions = checks.filters(request)
    if not topic and all(value is None for value in restrictions.values()):
        raise Invalid("say what to forget: give a topic, or categories, a source or dates")
    if session.logs:
        session.logs.refresh(session)
    covers = terms.covers(topic) if topic else None
    found = _matching(session, session.where(statuses=None, include_sensitive=True, **restrictions), covers)
    versions, others = _with_versions(session, found)
    turns = source_turns.find(session, [row.memory for row in versions])
    doomed = {row.memory.id: row for row in (*versions, *turns) if not awaits_erasure(row.memory)}
    matches = _previewed(session, doomed.values())
    if not topic:  # Naming a topic is an explicit request for what is sensitive. A date or a source is not.
        matches = [replace(each, **_WORDLESS, text="(sensitive)") if each.sensitive else each for each in matches]
    places = session.logs.mentions(session, covers) if session.logs and covers else []
    places += [f"{others}{BY_TEAMMATES}"] if others else []
    places += [] if session.caller.everywhere else [_other_projects(session, restrictions, covers)]
    token = secrets.token_hex(8) if matches else None
    if token:
        successors = {row.memory.id: row.memory.superseded_by for row in doomed.values()}
        plan: _Plan = {"ids": successors, "about": about, "places": places, "at": times.now()}
        if covers and session.caller.everywhere:
            plan["pointers"] = pointers.mentioning(session, covers)
        with session.write(durable=False) as writer:
            _PLANS.put(writer, _plan_key(session, token), plan)
    elif covers and (mentioning := pointers.mentioning(session, covers)):
        with session.write() as writer:  # There is nothing to confirm, yet a transcript holds the words.
            pointers.close(writer, mentioning)
    related = _related(session, topic, matches) if topic else []
    return Forgetting(matches, related, token, [], [*places, *OUT_OF_REACH])


def review(session: Session, token: str) -> Forgetting:
    """A preview again, in the same order, and without whatever has come to match since."""
    with session.read() as reader:
        plan = _plan(session, reader, checks.label(token, "confirm"))
        held = {row.memory.id: row for row in reader.find("id", plan["ids"].keys())}
    rows = [held[each] for each in plan["ids"] if each in held]
    return Forgetting(_previewed(session, rows), [], token, [], [*plan["places"], *OUT_OF_REACH])


def _previewed(session: Session, rows: Collection[Row]) -> list[Memory]:
    """All that would go. An early version or a turn that lies in another project is listed without its words."""
    anywhere = Access(replace(session.caller, everywhere=True), session.project_scope)
    out_of_sight = {row.memory.id for row in rows if not session.sees(row.memory)}
    with session.read() as reader:
        shown = anywhere.shown(reader, rows)
        rivals = {each.id: each.conflicts_with for each in session.shown(reader, rows)}
    return [
        replace(each, **_WORDLESS, text=_TURN_ELSEWHERE if each.kind == "excerpt" else _VERSION_ELSEWHERE)
        if each.id in out_of_sight
        else replace(each, conflicts_with=rivals[each.id])
        for each in shown
    ]


def _other_projects(session: Session, restrictions: Json, covers: Callable[[str], bool] | None) -> str:
    where = session.across_projects().where(statuses=None, include_sensitive=True, **restrictions)
    with session.index() as index:
        others = index.tally(where, "scope").keys() - set(session.scopes or ())
    if count := sum(1 for _ in _matching(session, replace(where, scopes=others), covers)):
        return f"matching memories in other projects ({count}), which `passdown forget --all-projects` reaches"
    return "other projects' memories, none of which matches"


def _matching(session: Session, where: Filter, covers: Callable[[str], bool] | None) -> Iterator[Row]:
    with session.index() as index:
        numbers = index.select(where)
    for start in range(0, len(numbers), _BATCH):
        with session.read() as reader:
            rows = reader.rows(numbers[start : start + _BATCH])
        for row in rows:
            held = row.memory
            words = (held.speaker, held.text, held.evidence, held.reason, *held.when, *held.paths)
            if not covers or covers("\n".join(filter(None, words))):
                yield row


def _with_versions(session: Session, found: Iterator[Row]) -> tuple[list[Row], int]:
    """Every version of what was found, and the count of memories that this caller may not erase."""
    mine: dict[str, Row] = {}
    others: set[str] = set()
    rows = list(found)
    with session.read() as reader:
        for row in rows:
            if row.memory.id not in mine:
                if versions := _erasable(session, reader, row):
                    mine |= {each.memory.id: each for each in versions}
                else:
                    others.add(chains.head(reader, row).memory.id)
    return list(mine.values()), len(others)


def _related(session: Session, topic: str, matches: list[Memory]) -> list[Memory]:
    """What is close in meaning and lacks the words. It is not erased, since no threshold tells that it is meant."""
    if (vector := retrieval.embed(session, topic, query=True)) is None:
        return []
    matched, covers = {each.id for each in matches}, terms.covers(topic)
    found = retrieval.neighbours(session, topic, min(len(matched), 200) + 3, vector, kinds=KINDS)
    return [each.memory for each in found if each.memory.id not in matched and not covers(each.memory.text)][:3]


def _carry_out(session: Session, token: str, about: str | None, keep: Collection[str]) -> Forgetting:
    key = _plan_key(session, token)
    with session.write() as writer:
        plan = _plan(session, writer, token)
        if about and about != plan["about"]:
            raise Invalid("that token is from the preview of another topic, so nothing was erased; preview this one")
        kept = _kept(session, writer, plan, keep)
        if "erased" not in plan:
            doomed = [each for each in plan["ids"] if each not in kept]
            rows = [row for row in writer.find("id", doomed) if session.may_read(row.memory)]
            later = {row.memory.superseded_by or "" for row in rows} - {*doomed, *plan["ids"].values()}
            corrections = [row.memory.id for row in writer.find("id", later) if session.may_read(row.memory)]
            erased = set(erase(writer, rows))
            pointers.close_for(writer, [row.memory for row in rows])
            pointers.close(writer, plan.get("pointers", ()))
            plan["places"] += [f"{each}, a correction made since the preview" for each in corrections]
            plan["erased"] = [each for each in doomed if each in erased]
            _PLANS.put(writer, key, plan, since=plan["at"])
    return Forgetting([], [], None, plan["erased"], [*plan["places"], *OUT_OF_REACH])


def _kept(session: Session, reader: Reader, plan: _Plan, keep: Collection[str]) -> set[str]:
    """Every version of what is to be kept. A match may be named by a correction made since the preview."""
    unknown, kept = set(keep) - plan["ids"].keys(), set()
    for row in reader.find("id", keep):
        if row.memory.id not in kept and session.may_read(row.memory):
            versions = {each.memory.id for each in chains.versions(reader, row)}
            kept |= versions if versions & plan["ids"].keys() else set()
    if unknown - kept:
        raise Invalid("an id to keep is not among the matches, so nothing was erased; check it")
    return kept


def _plan(session: Session, reader: Reader, token: str) -> _Plan:
    plan = _PLANS.get(reader, _plan_key(session, token))
    if not plan or times.now() - plan["at"] > _PLANS.lifetime:
        raise NotFound("confirm is not the token of a preview made in the last hour; preview, and pass its token")
    return plan


def _plan_key(session: Session, token: str) -> str:
    """A token works only for the person and the project that were shown the matches."""
    place = "*" if session.caller.everywhere else session.project_scope
    return session.space.digest(session.caller.author, place, token)


def matcher(topic: str) -> Callable[[str], bool]:
    """Whether a text has all that forgetting this topic looks for."""
    return terms.covers(topic)

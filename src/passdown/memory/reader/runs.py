"""A run of the reader: planned once, then made one request at a time, and perhaps taken back.

Each person has their own. Its state is in the store, so any process can go on with it. No lock is held while the
reader thinks, and what one answer changes is written at once or not at all.
"""

import secrets
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from passdown import times
from passdown.errors import NotFound, RateLimited, Superseded
from passdown.memory.erasure import forgetting
from passdown.memory.projects import managing
from passdown.memory.reader import backlog, job, requests
from passdown.memory.reader.backlog import JOBS, Planned
from passdown.memory.records import dependents
from passdown.memory.records.changes import amend
from passdown.memory.records.undoable import CHANGES
from passdown.memory.session import Session
from passdown.memory.state import Topic
from passdown.models.errors import BadAnswer, NoAnswer
from passdown.models.reader import asking
from passdown.record import VERSIONED, Json, Memory
from passdown.store.base import Reader, Row, Writer

PER_RUN = 100  # requests in one `passdown tidy`
AUTOMATIC_PER_DAY = 30
TEAM_PER_DAY = 300  # for each person, since the operator pays
MANY_NEW = 100  # memories, after which the service does not wait for the next day
_ABANDONED = 3_600  # seconds without a step


@dataclass
class _State:
    """A person's last run, and what outlasts it."""

    run: str = ""
    reader_id: str = ""  # a hash of its name and model
    report: Json | None = None
    plan: list[Planned] = field(default_factory=list)
    cap: int = 0
    started: float = 0.0
    touched: float = 0.0
    sequence: int = 0  # the store's, when it started
    undoable: str = ""  # the last run that changed anything, unless it has been taken back
    failures: dict[str, int] = field(default_factory=dict)
    asked: list[tuple[float, bool]] = field(default_factory=list)  # the last day's requests, and if automatic


_STATES = Topic[Json]("reader")  # By person.


def _person(session: Session) -> str:
    return session.space.digest(session.caller.author)


def _load(session: Session, reader: Reader) -> _State:
    state = _State(**_STATES.get(reader, _person(session)) or {})
    state.asked = [(at, automatic) for at, automatic in state.asked if 0 <= times.now() - at < times.DAY]
    return state


def _read(session: Session) -> _State:
    with session.read() as reader:
        return _load(session, reader)


def _save(session: Session, writer: Writer, state: _State) -> None:
    _STATES.put(writer, _person(session), asdict(state))


def last(session: Session) -> Json | None:
    """The caller's last run. `left` counts the requests that it has not made."""
    state = _read(session)
    return state.report and state.report | {"can_undo": bool(state.undoable)}


def preview(session: Session, reader_name: str, *, model: str = "") -> Json:
    """The `requests` that a run would make now, word for word, and how many would be `left` for a later one."""
    planned, shown = backlog.plan(session, session.space.digest(reader_name, model), _read(session).failures), []
    names = managing.names_by_scope(session)
    for name, numbers in planned[:PER_RUN]:
        if batch := backlog.load(session, JOBS[name], numbers):
            question = requests.question(JOBS[name], batch)
            size = len((question.instructions + question.text).encode())
            about = {"job": name, "project": names.get(batch.new[0].scope), "bytes": size}
            shown.append(about | {"instructions": question.instructions, "data": question.data})
    return {"requests": shown, "bytes": sum(each["bytes"] for each in shown), "left": len(planned[PER_RUN:])}


def due(session: Session) -> str | None:
    """Why the service should start a run: for "many new" memories, or as the "daily" one."""
    with session.read() as reader:
        state, now = _load(session, reader), times.now()
        if not _allowance(session, state, automatic=True) or (state.plan and now - state.touched < _ABANDONED):
            return None
        new = sum(
            entry.number > state.sequence and entry.facets.kind in VERSIONED and entry.facets.source != job.SOURCE
            for entry in reader.changes(state.sequence, "", None)
        )
    return "many new" if new >= MANY_NEW else "daily" if abs(now - state.started) >= times.DAY else None


def _allowance(session: Session, state: _State, *, automatic: bool) -> int:
    most = AUTOMATIC_PER_DAY - sum(each for _, each in state.asked) if automatic else PER_RUN
    return max(min(most, TEAM_PER_DAY - len(state.asked)) if session.caller.author else most, 0)


def begin(session: Session, reader_name: str, *, model: str = "", automatic: bool = False) -> Json:
    """Plan a run, in place of any that is under way. Pass its `run` to `step` while requests are `pending`.

    If there is nothing new, no run begins.
    """
    session.require_writer()
    reader_id = session.space.digest(reader_name, model)
    if not (planned := backlog.plan(session, reader_id, _read(session).failures)):
        return {"run": None, "pending": 0, "last_run": None}
    with session.write() as writer:
        state, now = _load(session, writer), times.now()
        if not (cap := _allowance(session, state, automatic=automatic)):
            raise RateLimited("the reader has made all of today's requests for you; tidy again tomorrow")
        numbers = {str(number) for _, batch in planned for number in batch}
        state.failures = {number: count for number, count in state.failures.items() if number in numbers}
        state.run, state.reader_id, state.plan, state.cap = secrets.token_hex(8), reader_id, planned[:cap], cap
        state.started, state.touched, state.sequence = now, now, writer.sequence()
        state.report = {"reader": reader_name, "started_at": times.stamp(now), "automatic": automatic}
        state.report |= dict.fromkeys(("requests", "phrased", "facts", "candidates", "proposals"), 0)
        state.report |= {"left": len(planned), "doubted": {}, "dropped": {}, "error": None, "undone": False}
        _save(session, writer, state)
    return _progress(state, state.run)


def _progress(state: _State, run: str) -> Json:
    return {"run": run, "pending": len(state.plan) if state.run == run else 0, "last_run": state.report}


def step(session: Session, ask: Callable[[asking.Question], str], run: str) -> Json:
    """Make the run's next request. A failure of the reader ends the run, and is its report's `error`."""
    session.require_writer()
    if (state := _read(session)).run != run or not state.plan:
        return _progress(state, run)
    name, numbers = planned = state.plan[0]
    batch, checked, failure = backlog.load(session, JOBS[name], numbers), requests.Checked(), None
    try:
        if batch:
            answer = asking.parse(ask(requests.question(JOBS[name], batch)))
            checked = requests.check(JOBS[name], batch, answer)
    except NoAnswer as error:
        failure = error
    with session.write() as writer:
        state = _load(session, writer)
        if state.run != run or state.plan[:1] != [planned] or not state.report:
            return _progress(state, run)  # It was undone or replaced meanwhile.
        state.touched = times.now()
        if batch:
            state.report["requests"] += 1
            state.asked.append((state.touched, state.report["automatic"]))
        if failure:
            state.report["error"], state.plan = failure.message, []
            for number in map(str, numbers if isinstance(failure, BadAnswer) else ()):
                state.failures[number] = state.failures.get(number, 0) + 1
        elif not batch or requests.is_as_shown(writer, batch):  # Otherwise it is asked again, as things are now.
            _apply(session, writer, state, checked)
            backlog.mark_read(writer, [name], numbers, state.reader_id)
            state.report["left"] -= 1
            del state.plan[0]
        if state.report["requests"] >= state.cap:
            state.plan = []
        _save(session, writer, state)
    return _progress(state, run)


def _apply(session: Session, writer: Writer, state: _State, checked: requests.Checked) -> None:
    assert state.report
    person, dropped, doubted = _person(session), checked.dropped, Counter[str]()
    for change in checked.changes:
        if not (row := change.apply(writer)):
            dropped["already known"] += 1
            continue
        if state.undoable != state.run:
            state.undoable = state.run
            _take_changes(session, writer)
        state.report[change.counts_as] += 1
        doubted.update(filter(None, [change.doubt]))
        is_phrased, left_as = change.counts_as == "phrased", _state_of(session, row.memory)
        CHANGES.put(
            writer, row.memory.id, {"person": person, "kind": "phrased" if is_phrased else "added", "state": left_as}
        )
    for name, counts in (("dropped", dropped), ("doubted", doubted)):
        state.report[name] = dict(Counter(state.report[name]) + counts)


def _state_of(session: Session, memory: Memory) -> str:
    """All that can change without a new version, but for a clash, which is not the user's doing."""
    return session.space.digest(memory.status, memory.supersedes, str(memory.sensitive), *memory.when)


def _take_changes(session: Session, writer: Writer) -> list[tuple[Row, bool]]:
    """Empty the caller's undo log. Returns the records that are as the reader left them, and if it added each."""
    own = {key: change for key, change in CHANGES.all(writer).items() if change["person"] == _person(session)}
    for key in own:
        CHANGES.remove(writer, key)
    rows = [row for row in writer.find("id", own) if _state_of(session, row.memory) == own[row.memory.id]["state"]]
    return [(row, own[row.memory.id]["kind"] == "added") for row in rows]


def undo(session: Session, started_at: str | None = None) -> Json:
    """Take back the last run that changed anything, and end it if it is under way.

    Returns how many changes were `undone`, and how many were `kept` because someone has changed the memory since.
    With `started_at`, it refuses if the last run is no longer the one that began then.
    """
    with session.write() as writer:
        state = _load(session, writer)
        if not state.undoable or not state.report:
            raise NotFound("there is no run of the reader to undo")
        if started_at not in (None, state.report["started_at"]):
            raise Superseded("the reader has run again since, so nothing was undone; look at that run")
        logged = [key for key, change in CHANGES.all(writer).items() if change["person"] == _person(session)]
        surviving, untouched = len(writer.find("id", logged)), _take_changes(session, writer)
        for row in (row for row, is_added in untouched if not is_added):
            amend(writer, row, when=())
            backlog.mark_read(writer, JOBS, [row.number], state.reader_id)
        added = [row for row, is_added in untouched if is_added]
        dependents.free(writer, {row.memory.id for row in added})
        forgetting.erase(writer, writer.rows([row.number for row in added]))
        state.report["undone"] = state.undoable == state.run
        state.undoable, state.plan = "", []
        _save(session, writer, state)
    return {"undone": len(untouched), "kept": surviving - len(untouched)}

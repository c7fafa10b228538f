"""What happens with time and needs no caller: records lapse, vectors and verdicts catch up, idle things close."""

import math
import time
from typing import NotRequired, TypedDict

from passdown import times
from passdown.memory import timeline
from passdown.memory.engine import Engine
from passdown.memory.erasure import forgetting
from passdown.memory.facts import proposals
from passdown.memory.records import pairs
from passdown.memory.records.changes import amend
from passdown.memory.space import Space
from passdown.memory.state import Topic
from passdown.memory.upkeep import judging
from passdown.models.embedder import Embedder
from passdown.search.index import Filter
from passdown.store.base import Facets, Row, Store, Writer

_SWEEP_EVERY = 3_600  # seconds
_SWEEP_BATCH = 50  # namespaces in one round
_EMBED_BATCH = 16
_WARMED, _WARM_BATCH = 10_000, 50  # facts in all, and in one round
_JUDGE_FOR = 0.2  # seconds in one round
_IDLE = 1_800  # seconds after which a namespace gives back its share of a memory budget
_IN_FLIGHT = 1.0  # seconds in which a request that has begun may still write
_LONGEST_GAP = 45 * times.DAY  # between two sweeps, beyond which the clock may be wrong
_PROBATION = 1_800  # seconds for which a clock must then stay where it has jumped to


class _Clock(TypedDict):
    swept: float
    jumped: NotRequired[float]  # when it was first seen to be far ahead of that


_CLOCK = Topic[_Clock]("clock")


def sweep(space: Space) -> None:
    """Erase one namespace's lapsed candidates and captured turns, and mark its lapsed facts, if that is due."""
    if _take_turn(space, now := times.now()):
        with space.index() as index:
            numbers = index.select(Filter(now=now, statuses=None, include_sensitive=True, lapsed=True))
        _retire(space.store, space.namespace, numbers)


def tend(engine: Engine) -> bool:
    """One round of a service's background work. True if there is more to do at once.

    It asks the store only about namespaces that were just used or hold something lapsed.
    """
    if engine.budget < math.inf:
        engine.close_unused(time.monotonic() - _IDLE)
    embedder = engine.models.embedder(wait=False)
    busy = _sweep_all(engine)
    if embedder:
        for space in engine.open_spaces():
            if space.tended_at < space.used_at + _IN_FLIGHT:
                busy |= _embed(space, embedder)
    return busy


def warm_up(engine: Engine) -> bool:
    """Find the dates in a few of a profile's latest facts, so that no search has to. True if there are more."""
    space = next((each for each in engine.open_spaces() if not each.namespace), None)
    if not space or space.cold == []:
        return False
    if space.cold is None:
        with space.index() as index:
            space.cold = index.select(Filter(now=times.now(), kinds=["fact"]), _WARMED)
    numbers, space.cold = space.cold[:_WARM_BATCH], space.cold[_WARM_BATCH:]
    with space.store.read_committed(space.namespace) as reader:
        rows = reader.rows(numbers)
    timeline.prepare(row.memory for row in rows)
    return bool(space.cold)


def judge(engine: Engine) -> bool:
    """One short round of the judge, the latest facts first. True if there is more to do at once."""
    engine.models.judge.unload_if_idle()
    if engine.models.judge.state in ("off", "absent") or engine.models.state not in ("ready", "off"):
        return False
    for each in engine.open_spaces():
        # The library writes to a profile's own store without asking the service.
        if each.backlog.owners or not each.namespace or each.backlog.checked_at < each.used_at + _IN_FLIGHT:
            each.backlog.checked_at = time.monotonic()
            judging.catch_up(each, each.backlog)
    # Whoever has the least to wait for goes first, so that one team's import holds up no other's fact.
    waiting = [each for each in engine.open_spaces() if each.backlog.owners and not _is_importing(each)]
    space = min(waiting, key=lambda each: len(each.backlog.owners), default=None)
    if not space or not space.judging.acquire(blocking=False):
        return False
    try:
        return judging.work(engine, space, list(space.backlog.owners), seconds=_JUDGE_FOR, hurry=False) > 0
    finally:
        space.judging.release()


def _is_importing(space: Space) -> bool:
    """The encoder then has every core, and a search would have to share them with the judge too."""
    return space.embedding.locked() or time.monotonic() < space.embedded_at + _IN_FLIGHT


def _embed(space: Space, embedder: Embedder) -> bool:
    if not space.embedding.acquire(blocking=False):
        return False
    try:
        space.tended_at = time.monotonic()  # Set first, so that a namespace that fails holds up no other.
        if embedded := space.embed_lacking(embedder, _EMBED_BATCH):
            space.tended_at = 0.0
        return embedded > 0
    finally:
        space.embedding.release()


def _sweep_all(engine: Engine) -> bool:
    """Sweep some of the namespaces that need it, open or not, and say whether others wait."""
    if not engine.unswept and _take_turn(engine, now := times.now()):
        engine.unswept = engine.store.lapsed(now)
    for _ in range(min(_SWEEP_BATCH, len(engine.unswept))):
        _retire(engine.store, *engine.unswept.popitem())
    return bool(engine.unswept)


def _take_turn(swept: Space | Engine, now: float) -> bool:
    if swept.next_sweep - _SWEEP_EVERY <= now < swept.next_sweep:
        return False
    swept.next_sweep = now + _SWEEP_EVERY
    return True


def _trust_clock(writer: Writer, now: float, due: list[Row]) -> bool:
    """Whether to do what cannot be undone. Until then, what has lapsed is only hidden."""
    latest_write = max((times.seconds(row.memory.recorded_at) for row in due), default=now)
    clock = _CLOCK.get(writer, "sweep") or {"swept": latest_write}
    since_jump = now - clock.get("jumped", math.inf)
    if now - clock["swept"] <= _LONGEST_GAP or _PROBATION <= since_jump <= _LONGEST_GAP:
        _CLOCK.put(writer, "sweep", {"swept": now})
        return True
    if not 0 <= since_jump < _PROBATION:
        _CLOCK.put(writer, "sweep", {"swept": clock["swept"], "jumped": now})
    return False


def _retire(store: Store, namespace: str, numbers: list[int]) -> None:
    """The records are looked at again, since another process may have changed or swept them meanwhile."""
    with store.write(namespace) as writer:
        now, rows, passing = times.now(), writer.rows(numbers), []
        if not _trust_clock(writer, now, rows):
            return
        for row in rows:
            if Facets.of(row.memory).lapses > now:
                continue
            if row.memory.kind == "fact" and row.memory.status == "current":
                amend(writer, pairs.release(writer, *writer.rows([row.number])), status="expired")
            else:
                passing.append(row)
        forgetting.erase(writer, passing)
        pairs.drop_stale(writer)
        proposals.drop_void(writer)
        writer.drop_lapsed_notes(now)

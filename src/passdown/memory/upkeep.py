"""What happens with time and needs no caller: records lapse, and vectors catch up."""

from passdown import times
from passdown.memory import forgetting, intake, pairs
from passdown.memory.engine import Engine
from passdown.memory.judging import gauge
from passdown.memory.session import amend
from passdown.memory.space import Space
from passdown.search.index import Filter

_SWEEP_EVERY = 3_600  # seconds
_EMBED_BATCH = 16


def sweep(space: Space) -> None:
    """Erase lapsed candidates and captured turns, and mark lapsed facts, if that is due."""
    now = times.now()
    if space.next_sweep - _SWEEP_EVERY <= now < space.next_sweep:
        return
    space.next_sweep = now + _SWEEP_EVERY
    with space.index() as index:
        numbers = index.select(Filter(now=now, statuses=None, include_sensitive=True, lapsed=True))
    with space.store.write(space.namespace) as writer:
        rows = [
            row for row in writer.rows(numbers) if times.seconds(row.memory.expires_at or "9999-01-01") <= now
        ]
        passing = [row for row in rows if row.memory.status == "candidate" or row.memory.kind == "excerpt"]
        for row in rows:
            if row.memory.kind == "fact" and row.memory.status == "current":
                amend(writer, pairs.release(writer, *writer.rows([row.number])), status="expired")
        forgetting.erase(writer, passing)
        pairs.drop_stale(writer)
        writer.drop_lapsed_notes(now)


def tend(engine: Engine) -> bool:
    """One round of a service's background work. True if there is more to do at once."""
    embedder = engine.models.embedder(wait=False)
    if embedder:  # Both are cached, and no prompt should be the first to ask.
        intake.prepare(embedder)
        gauge.of(embedder)
    busy = False
    for space in engine.open_spaces():
        sweep(space)
        if embedder and space.embedding.acquire(blocking=False):
            try:
                busy |= space.embed_lacking(embedder, _EMBED_BATCH) > 0
            finally:
                space.embedding.release()
    return busy

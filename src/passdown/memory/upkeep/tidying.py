"""Tidying: finish now what the background would do in time, and list what looks stale."""

import time
from dataclasses import dataclass

from passdown.memory.facts import inbox
from passdown.memory.recall import retrieval
from passdown.memory.session import Session
from passdown.memory.space import Backlog
from passdown.memory.upkeep import background, judging, stale
from passdown.record import Json, Memory, as_json

_SECONDS = 10  # of work in one call, so that no request runs long and the caller can show progress
_EMBED_BATCH = 256

_NO_JUDGE = (
    "The judge has not been downloaded and prepared, so facts that clash in other words are not marked yet. "
    "`passdown tidy` fetches it, on the machine that holds the memories."
)


@dataclass(frozen=True, kw_only=True)
class Report:
    """Call again while `pending`, the count of vectors and verdicts still to come, is above 0.

    `waiting` counts the inbox. `stale` is filled once nothing is pending. `degraded` says what could not be done.
    """

    judged: int
    pending: int
    waiting: int
    stale: list[Memory]
    degraded: str | None

    def to_json(self) -> Json:
        return vars(self) | {"stale": as_json(self.stale)}


def tidy(session: Session, *, dry_run: bool = False) -> Report:
    """Do some seconds of the work that is pending on what the caller may read. A dry run only counts it."""
    judge, judged = session.engine.models.judge.state, 0
    if dry_run:
        with session.index(embedder := session.embedder()) as index:
            pending = retrieval.count_unembedded(session, index) if embedder else 0
        pending += len(_unjudged(session)) if judge != "off" else 0
    else:
        session.require_writer()
        deadline = time.monotonic() + _SECONDS
        session.space.next_sweep = 0.0
        background.sweep(session.space)
        while (pending := retrieval.fill_vectors(session, _EMBED_BATCH)) and time.monotonic() < deadline:
            pass
        if judge in ("ready", "loaded"):
            with session.space.judging:
                numbers = _unjudged(session)
                if not pending:
                    judged = judging.work(session.engine, session.space, numbers, seconds=_SECONDS, hurry=True)
            pending += len(numbers) - judged
    return Report(
        judged=judged,
        pending=pending,
        waiting=inbox.count(session),
        stale=stale.find(session) if dry_run or not pending else [],
        degraded=_NO_JUDGE if judge == "absent" else None,
    )


def _unjudged(session: Session) -> list[int]:
    judging.catch_up(session.space, backlog := Backlog())
    author = session.caller.author
    return [number for number, owner in backlog.owners.items() if author is None or owner in ("", author)]

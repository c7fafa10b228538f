"""What each conversation was told. The record holds ids, never prompts, and is kept for 30 days."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal

from passdown import times
from passdown.memory.records import pairs
from passdown.memory.session import Session
from passdown.memory.state import Topic
from passdown.record import USER, Memory

Way = Literal["injected", "returned", "written"]

_MOST = 2_000  # ids in one conversation; the oldest give way


@dataclass
class Delivery:
    conversation: str
    source: str
    scope: str = USER
    at: float = 0.0  # when it was last told something
    started: bool = False  # It has had the context.
    given: dict[str, tuple[Way, float]] = field(default_factory=dict)
    # Given since the last start, after which a host may have dropped earlier text.
    in_window: list[str] = field(default_factory=list)
    retracted: list[str] = field(default_factory=list)  # given, and since reported as corrected or erased
    clashes: list[str] = field(default_factory=list)  # the keys of the pairs that it was shown to clash


# By person and conversation.
_DELIVERIES = Topic[Delivery]("delivery", lifetime=30 * times.DAY, load=lambda stored: Delivery(**stored), dump=vars)


def _key(session: Session, conversation: str = "") -> str:
    """A person's deliveries share a prefix."""
    return session.space.digest(session.caller.author) + (conversation and session.space.digest(conversation))


def _subject(session: Session, key: str) -> str:
    return f"{session.caller.namespace}/{key}"


def of_conversation(session: Session) -> Delivery:
    conversation = session.caller.conversation or ""
    key = _key(session, conversation)
    session.engine.flush(_subject(session, key))
    with session.read() as reader:
        stored = _DELIVERIES.get(reader, key) if conversation else None
    return stored or Delivery(conversation, session.caller.source)


def recent(session: Session) -> list[Delivery]:
    """This person's conversations that were told something, the latest first."""
    session.engine.flush()
    with session.read() as reader:
        found = _DELIVERIES.all(reader, _key(session)).values()
    kept = [each for each in found if each.given and each.at > times.now() - _DELIVERIES.lifetime]
    return sorted(kept, key=lambda each: -each.at)


def record(
    session: Session, memories: Iterable[Memory], way: Way, *, starts: bool = False, retracted: Collection[str] = ()
) -> None:
    conversation, now = session.caller.conversation, times.now()
    memories = list(memories)
    ids = [memory.id for memory in memories]
    clashes = [pairs.key(memory.id, rival) for memory in memories for rival in memory.conflicts_with]
    if not conversation or not (ids or starts or retracted):
        return
    key = _key(session, conversation)

    def write() -> None:
        # Not `session.write`: a read-only key's conversations are recorded too.
        with session.engine.store.write(session.caller.namespace, durable=False) as writer:
            told = _DELIVERIES.get(writer, key) or Delivery(conversation, session.caller.source)
            given = (dict.fromkeys(ids, (way, now)) | told.given).items()
            told.given = dict(sorted(given, key=lambda item: item[1][1])[-_MOST:])
            window = ids if starts else [*told.in_window, *ids]
            told.in_window = [each for each in dict.fromkeys(window) if each in told.given]
            told.retracted = [each for each in {*told.retracted, *retracted} if each in told.given]
            told.clashes = list(dict.fromkeys([*told.clashes, *clashes]))[-_MOST:]
            told.at, told.started, told.scope = now, told.started or starts, session.project_scope or USER
            _DELIVERIES.put(writer, key, told, since=now)

    session.engine.defer(_subject(session, key), write)

"""A memory in time: the days that its words meant when they were said, and whether those are over.

All of it is read from the text and the time of saying, so records of any age have it and nothing is migrated.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date, datetime, time, tzinfo

from passdown import times
from passdown.record import Hit, Memory, said_at
from passdown.text import dates
from passdown.text.dates.statements import Mention, mentions
from passdown.text.words import normalise

_HAPPEN_ONCE = ("experience", "goal")
_MOST_SHOWN = 3  # dates beside one memory
_PAST = 0.8  # of its score, so that an event that is over yields to a like one that is not
_MOST_READ = 20_000
_READ: dict[int, list[Mention]] = {}  # By a hash, since `lru_cache` would keep an erased fact's words.


def _said(memory: Memory) -> datetime:
    return datetime.fromisoformat(said_at(memory))


def _mentions(memory: Memory) -> list[Mention]:
    if memory.kind != "fact":
        return []
    once = memory.category in _HAPPEN_ONCE and not memory.standing
    day = _said(memory).date()
    key = hash((memory.text, day, once))
    if (found := _READ.get(key)) is None:
        if len(_READ) >= _MOST_READ:
            _READ.clear()
        found = _READ[key] = mentions(memory.text, day, happens_once=once)
    return found


def prepare(memories: Iterable[Memory]) -> None:
    """Find their dates now, which makes every later question about them quick."""
    for memory in memories:
        _mentions(memory)


def _close_of(day: date, memory: Memory) -> datetime:
    return datetime.combine(day, time.max, _said(memory).tzinfo)


def stated_end(memory: Memory) -> str | None:
    """The end that a fact's own words give it, as in "until Friday": the last moment of that day."""
    found = _mentions(memory)
    last = max((each.period.last for each in found), default=None)
    is_end = any(each.role == "end" and each.period.last == last for each in found)
    return _close_of(last, memory).isoformat() if last and is_end else None


def chosen_expiry(memory: Memory) -> str | None:
    """The expiry that its writer set, which outlasts a correction. One that was read from the words goes with them."""
    return None if memory.expires_at == stated_end(memory) else memory.expires_at


def dated(memory: Memory, zone: tzinfo | None, *, has_expiry: bool) -> Memory:
    """A new record, with the expiry that it states unless its writer chose one.

    "Tomorrow" counts from the writer's day, which in another `zone` may not be this machine's.
    """
    if zone and _mentions(memory):
        memory = replace(memory, observed_at=_said(memory).astimezone(zone).isoformat())
    if not (end := stated_end(memory)):
        return memory
    if memory.status == "candidate" and memory.expires_at:  # Its wait in the inbox may end sooner.
        return replace(memory, expires_at=min(end, memory.expires_at, key=times.seconds))
    return memory if has_expiry else replace(memory, expires_at=end)


def means_same_days(memory: Memory, repeat: Memory) -> bool:
    """False for the same words said of another day, as "dentist tomorrow" is a month later."""
    then, now = _mentions(memory), _mentions(replace(memory, observed_at=said_at(repeat)))
    return all(each in now for each in then if each.is_relative and each.role != "other")


def is_past(memory: Memory) -> bool:
    """Whether it tells of an event, or a state with an end, and every day that it names is over."""
    found = _mentions(memory)
    roles = ("event",) if memory.expires_at else ("event", "end")  # An expiry overrules the stated end.
    if not any(each.role in roles for each in found):
        return False
    return _close_of(max(each.period.last for each in found), memory).timestamp() < times.now()


def anchors(memory: Memory) -> dict[str, str]:
    """Its relative dates, such as "next friday", with the days that they meant."""
    relative = [each for each in _mentions(memory) if each.is_relative]
    return {each.words: _days(each.period) for each in relative[:_MOST_SHOWN]}


def _days(period: dates.Period) -> str:
    return str(period.first) if period.days == 1 else f"{period.first} to {period.last}"


def labels(memory: Memory) -> list[str]:
    """What a reader must know besides the words: whose they are, and when and where they hold.

    Paths are stored text, and need the same escaping as the words.
    """
    marks = ["an agent's finding"] if memory.kind == "lesson" else []
    marks += [f"{words} = {days}" for words, days in anchors(memory).items()]
    if is_past(memory):
        marks.append("past")
    if memory.expires_at and memory.status == "current" and memory.kind != "excerpt":
        marks.append(f"until {memory.expires_at[:10]}")
    if memory.paths:
        marks.append(f"only in {', '.join(memory.paths)}")
    return marks


def _misses(query: str, zone: tzinfo | None) -> Callable[[Memory], bool] | None:
    """A test of whether a memory names none of the days that a query names. None if the query names no day."""
    today = datetime.fromtimestamp(times.now(), zone).date()
    asked = [period.nearest(today) for period in dates.read(normalise(query), today)]

    def misses(memory: Memory) -> bool:
        named = [each.period for each in _mentions(memory)]
        return not any(one.first <= other.last and other.first <= one.last for one in named for other in asked)

    return misses if asked else None


def rescored(hits: list[Hit], query: str, zone: tzinfo | None = None) -> list[Hit]:
    """An old "tomorrow" shares a word with a question about tomorrow, and must not outrank what is due then."""
    if not (past := {hit.memory.id for hit in hits if is_past(hit.memory)}):
        return hits
    ceiling = max(hit.score for hit in hits)
    if misses := _misses(query, zone):
        due = [hit for hit in hits if not misses(hit.memory)]
        past -= {hit.memory.id for hit in due}
        ceiling = min((hit.score for hit in due), default=ceiling)
    scored = [replace(hit, score=_PAST * min(hit.score, ceiling)) if hit.memory.id in past else hit for hit in hits]
    return sorted(scored, key=lambda hit: -hit.score)


def in_order(memories: Iterable[Memory], prompt: str, zone: tzinfo | None = None) -> list[Memory]:
    """Events that are over go last, unless the prompt names their day."""
    misses = _misses(prompt, zone)
    return sorted(memories, key=lambda memory: is_past(memory) and (not misses or misses(memory)))

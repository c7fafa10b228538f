"""What an agent should know: at the start, within a budget of bytes, and for one prompt."""

import json
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from passdown import limits, times
from passdown.language import choosing, subjects
from passdown.memory import checks, timeline
from passdown.memory.recall import retrieval, searching
from passdown.memory.session import Session
from passdown.memory.verbs import Prompt
from passdown.record import USER, Context, Memory
from passdown.search.vectors import Vector

_ENVELOPE = 300  # for the reply's own keys and its note on what was left out
_SHARES = {"standing": 0.65, "profile": 0.8, "hot": 1.0}  # how full each section may make it, at first
_SHORTEST = 40  # bytes that a fact takes
_SAMPLE = 120  # facts that are weighed from each of a large store's two ends, and from its middle


class Opening(NamedTuple):
    """`left_out` holds those of the omitted facts that were weighed: in a large store, a sample."""

    context: Context
    left_out: list[Memory]


def context(session: Session, request: Prompt) -> Context:
    budget = checks.count(request.budget, "budget", limits.BODY) - _ENVELOPE
    prompt = request.prompt and checks.string(request.prompt, "the prompt", limits.TEXT)
    return opening(session, budget, _size_as_json, prompt).context


def opening(session: Session, budget: int, size: Callable[[Memory], int], prompt: str | None = None) -> Opening:
    """The facts that are worth most and fit, if each takes `size` bytes. Those that bear on `prompt` lead."""
    total, found, vectors = _weighed(session, max(_SAMPLE, budget // _SHORTEST // 2))
    held = [each for each in found if session.holds_here(each) and not timeline.is_past(each)]
    bearing = for_prompt(session, prompt) if prompt else []
    ranked = held
    if sum(map(size, held)) > budget and len(held) <= 8 * _SAMPLE:
        worth = [_worth(each, place / len(held)) for place, each in enumerate(held)]
        order = subjects.by_worth([each.text for each in held], vectors(held), worth)
        ranked = searching.with_rivals(session, [held[place] for place in order])
    chosen = _fit(bearing, ranked, budget, size)
    newest = sorted(chosen.values(), key=lambda each: (each.scope == USER, -times.seconds(each.recorded_at)))
    shown = {each.id: each for each in (*bearing, *searching.with_rivals(session, newest)) if each.id in chosen}
    sections = {name: [each for each in shown.values() if _section(each) == name] for name in _SHARES}
    degraded = searching.keywords_only(session) if prompt and not session.embedder() else None
    left_out = [each for each in held if each.id not in chosen]
    omitted = max(0, total - len(found)) + len(left_out)
    return Opening(Context(sections["profile"], sections["standing"], sections["hot"], omitted, degraded), left_out)


def for_prompt(session: Session, prompt: str) -> list[Memory]:
    """The facts that bear on a prompt, best first, each with those that it clashes with."""
    chosen = choosing.choose(prompt, partial(retrieval.neighbours_here, session), session.embedder())
    ordered = searching.with_rivals(session, timeline.in_order(chosen, prompt, session.caller.zone))
    return list(filter(session.holds_here, ordered))


def _weighed(session: Session, most: int) -> tuple[int, list[Memory], Callable[[list[Memory]], Vector | None]]:
    """The count of facts, those to weigh (newest first), and a way to their vectors."""
    with session.index() as index:
        every = index.select(session.where(kinds=["fact"]))
        wanted = {*every[:most], *every[-most:], *every[:: len(every) // most + 1]}
        for restriction in ({"standing": True}, {"categories": ["profile"]}):
            found = index.select(session.where(kinds=["fact"], **restriction))
            wanted.update(found[:most], found[-most // 2 :])
        numbers = sorted(wanted, reverse=True)
        vectors = index.vectors(numbers)
    with session.read() as reader:
        rows = reader.rows(numbers)
        memories = session.shown(reader, rows)
    place_of = {number: place for place, number in enumerate(numbers)}
    places = {row.memory.id: place_of[row.number] for row in rows}
    current = [each for each in memories if each.status == "current" and not each.sensitive]
    return len(every), current, lambda chosen: vectors[[places[each.id] for each in chosen]]


def _worth(memory: Memory, age: float) -> float:
    """`age` runs from 0 for the newest to 1 for the oldest. What was said first is often what the rest stands on."""
    worth = 1 + max(0.5 - age, 0.6 * (age - 0.5))
    worth *= 1.5 if memory.supersedes or memory.conflicts_with else 1  # The user has come back to it.
    worth *= 1 if memory.scope == USER else 1.3
    return worth / (1 + len(memory.text.encode()) / 600)


def _section(memory: Memory) -> str:
    return "standing" if memory.standing else "profile" if memory.category == "profile" else "hot"


def _size_as_json(memory: Memory) -> int:
    return len(json.dumps(memory.for_agents(), ensure_ascii=False, separators=(",", ":")).encode()) + 1


def _fit(first: list[Memory], ranked: list[Memory], budget: int, size: Callable[[Memory], int]) -> dict[str, Memory]:
    """No section crowds out the others. What they leave unused goes round again, by precedence."""
    offered = {name: [each for each in ranked if _section(each) == name] for name in _SHARES}
    rounds = [(first, 1.0), *((offered[name], share) for name, share in _SHARES.items())]
    rounds += [(offered[name], 1.0) for name in _SHARES]
    sizes = {each.id: size(each) for each in (*first, *ranked)}
    chosen: dict[str, Memory] = {}
    used = 0
    for memories, share in rounds:
        for memory in memories:
            if memory.id not in chosen and not memory.sensitive and used + sizes[memory.id] <= budget * share:
                chosen[memory.id], used = memory, used + sizes[memory.id]
    return chosen

"""One statement of a file that people edit: where it stood, and what it is once it has been classified."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from passdown import limits
from passdown.errors import Invalid
from passdown.language import reading
from passdown.memory import checks
from passdown.memory.exchange import listings, rows
from passdown.memory.exchange.listings import Line
from passdown.memory.session import Session
from passdown.record import Json, Memory, is_current

_LEADS = 2  # of those above a statement that can make it a rule; each costs a pass of the model


@dataclass(frozen=True)
class Outline:
    """Where a row stood in its file. It travels as the row's `outline`, and is not stored."""

    heading: str = ""  # the innermost
    leads: Sequence[str] = ()  # the headings and lead-ins that govern it, from outer to inner
    words: str = ""  # its text without those
    may_be_a_rule: bool = False  # An excerpt that reads as a standing rule is then a fact.
    earlier: Sequence[str] = ()  # the origins under which release 0.1.0 stored its words
    borrowed: Sequence[str] = ()  # the same for its lead-ins


@dataclass
class Item:
    position: int
    row: Json
    memory: Memory
    outline: Outline
    line: Line


def read_item(session: Session, position: int, row: object) -> Item:
    if not isinstance(row, dict):
        raise Invalid("the row is not a JSON object")
    outline = _outline(row.get("outline", {}))
    memory = rows.parse(session, row)
    origin = keyed_origin(session, checks.string(row.get("origin"), "origin", limits.BODY))
    if memory.kind == "fact" or outline.may_be_a_rule:
        row = row | (_traits_as_listed(session, origin) or _traits(session, memory, outline))
        memory = rows.parse(session, row)
    line = Line(
        id="",
        origin=origin,
        heading=session.space.fingerprint(outline.heading),
        words=session.space.fingerprint(outline.words or memory.text),
        paths=session.space.digest(*memory.paths),
    )
    return Item(position, row, memory, outline, line)


def _outline(given: object) -> Outline:
    with contextlib.suppress(TypeError):
        outline = Outline(**given)  # type: ignore[arg-type]
        for text in (outline.heading, *outline.leads, outline.words, *outline.earlier, *outline.borrowed):
            checks.string(text, "each part of an outline", limits.BODY)
        return outline
    raise Invalid("the row's outline has unknown or mistyped parts; upgrade passdown")


def _traits_as_listed(session: Session, origin: str) -> Json | None:
    """A line that was classified at an earlier import does not cost the model again."""
    with session.read() as reader:
        for held in (row.memory for row in reader.find("origin", [origin])):
            if is_a_fact(held) and session.sees(held) and listings.files_of(reader, held.id):
                return {"kind": "fact", "conversation": None, "standing": held.standing, "category": held.category}
    return None


def _traits(session: Session, memory: Memory, outline: Outline) -> Json:
    """The words "Force-push to main" are a rule only with the "Never" above it, and "I am Wei" is best read alone."""
    embedder = session.engine.models.embedder(wait=True)
    words = outline.words or memory.text
    traits = reading.classify(words, embedder)
    is_private = traits.private and traits.personal  # Code that handles health or money is no detail of the user's.
    if not traits.standing and traits.category != "profile":
        led = (reading.classify(f"{lead} {words}", embedder) for lead in reversed(outline.leads[-_LEADS:]))
        traits = next((each for each in led if each.standing), traits)
    if memory.kind != "fact" and not traits.standing:
        return {}
    worked_out = {"standing": traits.standing, "category": traits.category, "sensitive": memory.sensitive or is_private}
    return {"kind": "fact", "conversation": None} | worked_out


def keyed_origin(session: Session, given: str) -> str:
    return session.space.digest(given, session.caller.author)


def is_a_fact(memory: Memory) -> bool:
    return memory.kind == "fact" and is_current(memory)

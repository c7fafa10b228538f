"""Knowing a fact that is said again, and what a repeat may change."""

import re
from typing import Any, TypedDict

from passdown import times
from passdown.memory import folders, timeline
from passdown.memory.facts import fields
from passdown.memory.records import revising, undoable
from passdown.memory.records.changes import amend
from passdown.memory.session import Session
from passdown.memory.state import Topic
from passdown.record import Memory, has_lapsed, is_current
from passdown.search import terms
from passdown.store.base import Reader, Row, Writer

_FILLER = re.compile(
    r"\b(?:(?:the )?user(?:'s)?|I|my)\b|用户的?|我的?", re.IGNORECASE
)  # "I", or an agent's word for it


class _Stored(TypedDict):
    at: float


_BY_THE_HOOK = Topic[_Stored]("heard", lifetime=15 * 60)  # By the id of a fact that the prompt hook has just stored.


def apply(session: Session, writer: Writer, held: Row, given: dict[str, Any]) -> Row:
    """A repeat's settings hold on one's own fact, as a new version. It never makes a fact less private.

    Nor does it take a fact from any folder, unless it finishes a write of the hook, which knows no `paths`.
    """
    undoable.CHANGES.remove(writer, held.memory.id)  # This write is acknowledged, so no undo may take the fact away.
    is_own = session.caller.author in (None, held.memory.author)
    if is_own and "category" in given and is_fresh_from_hook(writer, held.memory):
        held = amend(writer, held, category=given["category"])  # The hook only guessed it; this finishes that write.
    changes = {name: given[name] for name in (*fields.SETTINGS, "scope", "source") if is_own and name in given}
    changes["sensitive"] = held.memory.sensitive or bool(given.get("sensitive"))
    changes["when"] = (is_own and given.get("when")) or held.memory.when
    if changes.get("paths") and (held.memory.paths or not is_fresh_from_hook(writer, held.memory)):
        changes["paths"] = folders.normalise(folders.union(held.memory.paths, changes["paths"]))
    new = revising.draft(session, held, changes)
    if not revising.differs(new, held.memory):
        return amend(writer, held, when=new.when)
    if stored := _BY_THE_HOOK.get(writer, held.memory.id):
        _BY_THE_HOOK.put(writer, new.id, stored, since=stored["at"])
    return revising.supersede(session, writer, held, new)


def same_fact(session: Session, reader: Reader, memory: Memory, status: str = "current") -> Row | None:
    """Another stored fact with exactly this text, in this scope."""
    for row in reader.find("fingerprint", [session.space.fingerprint(memory.text)]):
        held = row.memory
        is_live = is_current(held) if status == "current" else held.status == status and not has_lapsed(held)
        is_alike = (held.kind, held.scope) == (memory.kind, memory.scope) and held.id != memory.id
        if is_live and is_alike and session.may_read(held) and timeline.means_same_days(held, memory):
            return row
    return None


def record_hook_fact(writer: Writer, memory: Memory) -> None:
    _BY_THE_HOOK.put(writer, memory.id, {"at": times.now()})


def is_fresh_from_hook(reader: Reader, memory: Memory) -> bool:
    stored = _BY_THE_HOOK.get(reader, memory.id)
    return bool(stored and abs(times.now() - stored["at"]) < _BY_THE_HOOK.lifetime)


def hook_fact(session: Session, reader: Reader, text: str, duplicates: list[Memory]) -> Row | None:
    """The fact that the prompt hook has just stored, if this text says it again. The agent read the same prompt.

    Case and punctuation may differ, and "I" may have become "the user". Every other word stands in the same order.
    """
    recent = [
        key
        for key, stored in _BY_THE_HOOK.all(reader).items()
        if abs(times.now() - stored["at"]) < _BY_THE_HOOK.lifetime
    ]
    reworded = {each.id for each in duplicates if _impersonal(each.text) == _impersonal(text)}
    for row in reader.find("id", recent):
        held = row.memory
        is_mine = is_current(held) and session.sees(held) and held.author == session.caller.author
        if is_mine and (held.id in reworded or _bare(held.text) == _bare(text)):
            return row
    return None


def _impersonal(text: str) -> list[str]:
    return terms.words(_FILLER.sub(" ", text))


def _bare(text: str) -> str:
    return re.sub(r"[\s,，]+", " ", text.casefold()).strip(" .。!！")

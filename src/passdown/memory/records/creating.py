"""Making a new record, and storing it with its terms and its vector."""

import hashlib
import secrets
from typing import Any

from passdown import times
from passdown.memory.session import Session
from passdown.record import Memory
from passdown.search import terms, vectors
from passdown.search.vectors import Vector
from passdown.store.base import Row, Writer

_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"


def new_id() -> str:
    """60 random bits. It starts with a letter, so that nothing takes it for a number."""
    return _spelled(secrets.token_bytes(12))


def derived_id(*parts: str) -> str:
    """An id that every store arrives at from the same parts. It is not keyed, so give no words that are secret."""
    return _spelled(hashlib.sha256("\x1f".join(parts).encode()).digest()[:12])


def _spelled(noise: bytes) -> str:
    return "m" + "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in noise)


def draft(session: Session, text: str, **fields: Any) -> Memory:
    """A new record by this caller, not yet stored."""
    given: dict[str, Any] = {"source": session.caller.source, "recorded_at": times.stamp(times.now())} | fields
    return Memory(id=new_id(), text=text, author=session.caller.author, **given)


def insert(session: Session, writer: Writer, memory: Memory, vector: Vector | None = None, origin: str = "") -> Row:
    derived = {terms.RECIPE: terms.analyse(memory)}
    if vector is not None and (embedder := session.embedder()):
        derived[embedder.identity] = vectors.pack(vector)
    return writer.put(
        Row(memory, session.space.fingerprint(memory.text), origin or session.space.origin(memory)), derived
    )

"""Which facts bear on a prompt, if any do."""

from typing import TYPE_CHECKING

from passdown.record import Memory

if TYPE_CHECKING:
    from passdown.memory.session import Session

CANDIDATES = 20
MOST = 5


def bearing(session: "Session", prompt: str) -> list[Memory]:
    """The facts to inject for a prompt, best first; none when nothing bears on it."""
    embedder = session.embedder()
    vector = embedder.encode([prompt[:1000]], query=True)[0] if embedder else None
    found = session.neighbours(prompt[:1000], CANDIDATES, vector)
    return [each.memory for each in found if each.match.cosine > 0.82 or each.match.lexical > 0.3][:MOST]

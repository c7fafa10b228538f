"""Which facts bear on a prompt, if any do."""

from typing import TYPE_CHECKING

from passdown.memory.judging import gauge
from passdown.memory.judging.prompts import Prompt, gist
from passdown.memory.judging.weights import score
from passdown.record import Memory

if TYPE_CHECKING:
    from passdown.memory.session import Session

CANDIDATES = 40
MOST = 5
_FLOOR, _SPREAD = (-6, 5)  # In log-odds. A fact below the one, or the other behind the best, is not worth a line.


def bearing(session: "Session", prompt: str) -> list[Memory]:
    """The facts to inject for a prompt, best first; none when it needs none. It costs one short encoding."""
    if not (text := gist(prompt)):
        return []
    embedder = session.embedder()
    asked = Prompt(text, embedder.encode([text], query=True)[0], gauge.of(embedder)) if embedder else Prompt(text)
    keywords, vector = asked.probe()
    if not (neighbours := session.neighbours(keywords, CANDIDATES, vector)):
        return []
    fits = asked.fits(neighbours)
    scores = [score("fit", signals) for signals in fits]
    if score("need", asked.need(fits, scores)) <= 0:
        return []
    best = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)[:MOST]
    least = max(_FLOOR, max(scores) - _SPREAD)
    return [neighbours[at].memory for at in best if scores[at] > least]

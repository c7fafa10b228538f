"""Which lessons a prompt calls for. A symptom often comes pasted inside a long log, so its words count too."""

from functools import partial

from passdown import limits
from passdown.language import choosing
from passdown.memory.recall import retrieval
from passdown.memory.session import Session
from passdown.record import Memory
from passdown.search import terms

_CANDIDATES = 20
_MOST = 3
_RECURRING = 0.7  # the share of a symptom's words that come again. Ports, paths and line numbers do not.
_TELLING = 3  # words that evidence needs, to stand for a symptom


def for_prompt(session: Session, prompt: str) -> list[Memory]:
    """Those whose symptom the prompt shows, or else those that bear on it as a fact would."""
    with session.index() as index:
        if not prompt.strip() or not index.count(session.where(kinds=["lesson"])):
            return []
    half = limits.QUERY // 2
    text = prompt if len(prompt) <= limits.QUERY else f"{prompt[:half]}\n{prompt[-half:]}"
    nearest = partial(retrieval.neighbours_here, session, kinds=["lesson"])
    lines = [set(terms.words(line)) for line in text.splitlines()]
    shown = [each.memory for each in nearest(text, _CANDIDATES, None) if _shows_symptom(lines, each.memory)]
    return (shown or choosing.choose(prompt, nearest, session.embedder()))[:_MOST]


def _shows_symptom(lines: list[set[str]], lesson: Memory) -> bool:
    """A phrase must recur within one line. Evidence may have several, and is held against the whole."""
    phrases = [set(terms.keywords(phrase)) for phrase in lesson.when]
    evidence = set(terms.keywords((lesson.evidence or "")[: terms.EVIDENCE]))
    if len(evidence) >= _TELLING and _recurs(evidence, set().union(*lines)):
        return True
    return any(_recurs(phrase, line) for phrase in phrases for line in lines)


def _recurs(symptom: set[str], words: set[str]) -> bool:
    return bool(symptom) and len(symptom & words) >= _RECURRING * len(symptom)

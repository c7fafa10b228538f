"""Which facts bear on a prompt, if any do. `training/fit_choosing.py` fits the weights."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from passdown.language import heads, spans, tagger
from passdown.language.comparing import Neighbour
from passdown.language.heads import Array, Evidence, Weights
from passdown.language.passages import passages
from passdown.language.tagger import PURPOSES
from passdown.models.embedder import Embedder
from passdown.record import Memory
from passdown.search import terms
from passdown.text.words import has_chinese

# Finds so many stored facts, nearest to some keywords and a vector.
Nearest = Callable[[str, int, Array | None], list[Neighbour]]

CANDIDATES = 16
MOST = 5
LIKELY = 0.075  # A fact is worth a line at this chance of being apt: a missed rule costs more than a needless line.

_SHORT = 280  # characters. A longer prompt may be mostly a paste, which would drown the request in one vector.
_SENTENCES = 60  # of a long prompt, among which its request is looked for
_PROBES = 2
_ENDS, _IN_THE_MIDDLE = 0.58, 0.85  # how much those parts of a long prompt count
_ALL_WORDS = 0.7  # the least chance of a fact that holds every keyword of a prompt
_WORTH_A_SEARCH = 0.15  # the least chance that a text needs any fact
_UNSURE = 0.8  # the chance that a prompt needs any fact, where no head can tell


class Probe(NamedTuple):
    """Words of a prompt to search with, and the chance that they are the user's own request."""

    text: str
    is_request: float = 1.0


def choose(prompt: str, nearest: Nearest, embedder: Embedder | None) -> list[Memory]:
    """The facts to give with a prompt, best first: often none or one. A short prompt costs one encoding."""
    return [memory for memory, chance in weigh(prompt, nearest, embedder) if chance > LIKELY][:MOST]


def weigh(prompt: str, nearest: Nearest, embedder: Embedder | None) -> list[tuple[Memory, float]]:
    """The facts that were considered for a prompt, each with its chance of being apt, the best first."""
    best: dict[str, tuple[Memory, float]] = {}
    for probe in probes(prompt):
        vector = embedder.encode([probe.text], query=True)[0] if embedder else None
        share = probe.is_request * _needs_any(vector, embedder)
        if share > _WORTH_A_SEARCH:  # A follow-up such as "ok do it" is not searched for at all.
            neighbours = nearest(probe.text, CANDIDATES, vector)
            for each, chance in zip(neighbours, _chances(probe.text, vector, neighbours, embedder), strict=True):
                if share * chance > best.get(each.memory.id, (None, 0))[1]:
                    best[each.memory.id] = each.memory, share * chance
    return sorted(best.values(), key=lambda pair: -pair[1])


def chances_for_query(
    query: str, vector: Array | None, found: Sequence[Neighbour], embedder: Embedder | None
) -> list[float]:
    """For each hit of a search, the chance that it is apt. One that holds all the query's words is."""
    share = (1 + _needs_any(vector, embedder)) / 2  # Whoever searches expects a fact, but trivia has none.
    leading = [share * chance for chance in _chances(query, vector, found[:CANDIDATES], embedder)]
    by_meaning = leading + leading[-1:] * (len(found) - len(leading))
    return [max(chance, min(each.match.lexical, 1) ** 4) for chance, each in zip(by_meaning, found, strict=True)]


def _needs_any(vector: Array | None, embedder: Embedder | None) -> float:
    """The chance that a prompt is about the user's own affairs, and is no follow-up, trivia or small talk."""
    if vector is None or not heads.is_fitted_to(embedder):
        return _UNSURE
    return 1 / (1 + math.exp(-heads.linear(heads.load("choosing"), "need", vector)[0]))


def _chances(
    text: str, vector: Array | None, neighbours: Sequence[Neighbour], embedder: Embedder | None
) -> list[float]:
    """For each fact that a search found, the chance that it is apt, given that the text needs some fact."""
    if not neighbours:
        return []
    evidence, weights = heads.evidence(embedder, vector), heads.load("choosing")
    rows = signals(text, vector, neighbours, evidence, weights)
    fitted = heads.softmax(heads.perceptron(weights, evidence, rows))[:, 1]
    # Among many facts that all hold the words asked for, none stands out, and yet each answers.
    return list(np.maximum(fitted, _ALL_WORDS * rows[:, 0] ** (2 if vector is None else 3)).tolist())


def probes(prompt: str) -> list[Probe]:
    """A short prompt whole. Of a long one, the sentences that least look like pasted material, and its two ends."""
    if len(prompt := prompt.strip()) <= _SHORT:
        return [Probe(prompt)] if prompt else []
    ends = Probe(f"{prompt[: _SHORT // 2]}\n{prompt[-_SHORT // 2 :]}", _ENDS)
    prose = "\n".join(each.text for each in passages(prompt) if each.origin != "code")
    if len(prose) <= _SHORT:
        return [Probe(prose), ends] if prose else [ends]
    found = list(dict.fromkeys(prose[start:end][:_SHORT] for start, end in spans.sentences(prose)))
    found = found[: _SENTENCES // 2] + found[_SENTENCES // 2 :][-_SENTENCES // 2 :]
    odds = {text: _is_request(text) * (1 if text in (found[0], found[-1]) else _IN_THE_MIDDLE) for text in found}
    leading = sorted(odds, key=odds.__getitem__, reverse=True)[:_PROBES]
    return [*(Probe(text, odds[text] / odds[leading[0]]) for text in leading), ends]


def _is_request(sentence: str) -> float:
    """By its words alone, since the encoder has no time for every sentence. A word or two is seldom the request."""
    tagged = tagger.tag(sentence, None)
    pasted = float(heads.softmax(tagged.purposes)[PURPOSES.index("pasted")])
    return (1.001 - pasted) * min(1, len(tagged.pieces) / 6)


def signals(
    text: str, vector: Array | None, neighbours: Sequence[Neighbour], evidence: Evidence, weights: Weights
) -> Array:
    """A row for each neighbour: how near it is to the text, by itself and beside the others.

    The first column is the share of the text's keywords that it holds.
    """
    matches = [each.match for each in neighbours]
    of_query, of_record, lexical, centred = np.array(
        [(m.of_query, m.of_record, m.lexical, m.centred) for m in matches]
    ).T
    has_when = [bool(each.memory.when) for each in neighbours]
    length, size = math.log(1 + len(terms.keywords(text))), len(neighbours) / CANDIDATES
    columns = [of_query, of_record, lexical, lexical - lexical.max(), np.sqrt(lexical), length]
    columns += [has_when, sum(has_when) / len(has_when)]
    if vector is not None:
        is_chinese = has_chinese(text)
        is_foreign = np.array([has_chinese(each.memory.text) != is_chinese for each in neighbours])
        # The mean of a few facts is no usual meaning to measure from.
        columns += [*_in_context(centred * size**0.5), is_foreign, size]
    if vector is not None and evidence == "default":
        vectors = np.array([np.zeros_like(vector) if each.vector is None else each.vector for each in neighbours])
        offsets = heads.unit(vectors - weights["usual_fact"]) * vectors.any(axis=1, keepdims=True)
        asked = heads.unit(vector - weights["usual_prompt"])
        # The link turns a task towards the facts that such tasks need: "book a flight" towards "an aisle seat".
        linked = offsets @ heads.linked(asked, weights["link"])
        columns += [*_in_context(offsets @ asked), *_in_context(linked), offsets @ offsets[linked.argmax()]]
    rows = np.empty((len(neighbours), len(columns)), np.float32)
    for place, column in enumerate(columns):
        rows[:, place] = column
    return rows


def _in_context(scores: Array) -> list[Array]:
    """Scores as they are, behind the best, above the crowd, and by rank. A small store has no crowd, so it is 0."""
    order = (-scores).argsort()
    ranked = scores[order].tolist()
    crowd = sum(ranked[CANDIDATES // 3 :]) / (CANDIDATES - CANDIDATES // 3)
    return [scores, scores - ranked[0], scores - crowd, np.log1p(order.argsort(), dtype=np.float32)]

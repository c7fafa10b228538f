"""Which stored facts a new one might replace, plainly clashes with, or only repeats. Nothing here retires a fact.

This runs in the call, on words and vectors. `training/fit_comparing.py` fits the weights.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from passdown.language import heads, wording
from passdown.language.heads import Array, Weights
from passdown.language.wording import Features, Wording
from passdown.models.embedder import Embedder, Tokens
from passdown.record import Memory
from passdown.search.index import Match
from passdown.search.vectors import Vector
from passdown.text.words import has_chinese

RELATIONS = ("compatible", "replaces", "same")
CANDIDATES = 8
WEIGHED = 6  # of the candidates, since reading each one's words is most of the cost
MOST = 3
LISTED = 0.02  # The chance at which a fact is listed. The calling agent settles it, so a needless one costs little.
PLAIN, ALIKE = 0.6, 0.45  # The chance, and the share of words in common, at which a clash does not wait for the judge

_FAR = 100  # The index takes the store's mean from a query. That must not turn it away from, say, the user's name.
_USUAL_BEST = 0.3  # cosine. In a store of a few facts, being the nearest says little.
_ABSENT = np.linspace(_USUAL_BEST, 0, WEIGHED)  # the cosines that a larger store would have held


class Neighbour(NamedTuple):
    """A fact that a search found, with its scores and its vector, which is zeros while it waits for one."""

    memory: Memory
    match: Match
    vector: Vector | None = None


class Comparison(NamedTuple):
    """A stored fact beside a new one, with the chance of each of `RELATIONS`."""

    memory: Memory
    old: Wording
    new: Wording
    overlap: float
    chances: Array

    @property
    def related(self) -> float:
        """The chance that the new fact replaces or repeats the stored one."""
        is_plain = wording.plainly_differ(self.old, self.new) and wording.are_comparable(self.old, self.new)
        return 1.0 if is_plain else 1 - float(self.chances[0])

    @property
    def is_clash(self) -> bool:
        is_likely = self.overlap >= ALIKE and self.chances[1] >= PLAIN and not wording.could_agree(self.old, self.new)
        return wording.are_comparable(self.old, self.new) and (is_likely or wording.plainly_differ(self.old, self.new))

    @property
    def differs_in_value(self) -> bool:
        """In a number, a date or a negation. Any other clash rests on a model's guess alone."""
        return (self.old.values, self.old.negations) != (self.new.values, self.new.negations)

    @property
    def is_repeat(self) -> bool:
        if not (wording.are_comparable(self.old, self.new) and wording.could_agree(self.old, self.new)):
            return False
        return bool(self.old.words) and (self.old.keywords == self.new.keywords or self.chances[2] >= 0.5)


class Verdict(NamedTuple):
    """`may_replace` holds three facts at most, the likeliest first. The other two lists are parts of it."""

    may_replace: list[Memory]
    clashes: list[Memory]
    duplicates: list[Memory]


class Meaning(NamedTuple):
    """A new fact's `profile`, and the direction in which an earlier state of the same thing would lie."""

    profile: Array
    link: Vector

    @property
    def sought(self) -> Vector:
        return _FAR * self.link


class NewFact:
    """A text with its vector, and what is worked out from them once for finding and weighing its neighbours."""

    def __init__(self, text: str, vector: Vector | None, embedder: Embedder | None) -> None:
        self.text, self.vector, self._embedder = text, vector, embedder
        self.evidence = heads.evidence(embedder, vector)

    @cached_property
    def meaning(self) -> Meaning | None:
        if self.vector is None or self.evidence != "default":
            return None
        weights, is_chinese = heads.load("comparing"), has_chinese(self.text)
        # As a rule, the pass that gave the vector gave the states too.
        tokens = heads.tokens(self._embedder, self.text)
        state = mean_state(tokens, len(self.vector)) if tokens else weights["usual_state"][int(is_chinese)]
        return steered(profile(self.vector, state, is_chinese, weights), weights)

    @property
    def sought(self) -> Vector | None:
        """The vector to look for: "takes the tram" is not like "drives a Golf", but takes its place."""
        return self.meaning.sought if self.meaning else self.vector


def probe(text: str) -> str:
    """The keywords with which to look for a new fact's neighbours."""
    return text[: wording.LENGTH]


def steered(profile: Array, weights: Weights) -> Meaning:
    turn = heads.perceptron(weights, "link", profile)
    return Meaning(profile, heads.unit(profile[: len(turn)] + turn))


def mean_state(tokens: Tokens, width: int) -> Array:
    """Over a text's own tokens and the encoder's inner layers. It keeps more of each word than the vector does."""
    return np.asarray((tokens.states[1:-1] if len(tokens.states) > 2 else tokens.states).reshape(-1, width).mean(0))


def profile(vector: Vector, state: Array, is_chinese: bool, weights: Weights) -> Array:
    """A new fact's vector and then its mean state, each without what all facts in its language share."""
    usual, usual_state = weights["usual"][int(is_chinese)], weights["usual_state"][int(is_chinese)]
    return np.concatenate([heads.unit(vector - usual), heads.unit((state - usual_state) / weights["spread"])])


def compare(fact: NewFact, neighbours: Sequence[Neighbour]) -> Verdict:
    """Compare a new fact with the current facts nearest to it."""
    listed = [each for each in weigh(fact, neighbours)[:MOST] if each.related >= LISTED]
    return Verdict(
        may_replace=[each.memory for each in listed],
        clashes=[each.memory for each in listed if each.is_clash],
        duplicates=[each.memory for each in listed if each.is_repeat],
    )


def restates(fact: NewFact, neighbour: Neighbour) -> bool:
    """Whether it says what the neighbour says, in nearly the same words."""
    return bool(compare(fact, [neighbour]).duplicates)


def weigh(fact: NewFact, neighbours: Sequence[Neighbour]) -> list[Comparison]:
    """The nearest of the neighbours beside the new fact, the most related first."""
    if not (neighbours := neighbours[:WEIGHED]):
        return []
    weights, places = heads.load("comparing"), _places()
    new, olds = Wording(fact.text), [Wording(each.memory.text) for each in neighbours]
    rows = features(new, olds, neighbours, fact.meaning, fact.evidence, weights)
    compared = []
    for each, old, row in zip(neighbours, olds, rows, strict=True):
        used = fact.evidence if each.vector is not None and each.vector.any() else "keywords"
        known = {places[name]: value for name, value in row.items() if value and name in places}
        logits = np.array([*known.values()], np.float32) @ weights[used][[*known]] + weights[f"{used}_bias"]
        compared.append(Comparison(each.memory, old, new, row["overlap"], heads.softmax(logits)))
    return sorted(compared, key=lambda each: -each.related)


def features(
    new: Wording,
    olds: Sequence[Wording],
    neighbours: Sequence[Neighbour],
    meaning: Meaning | None,
    evidence: heads.Evidence,
    weights: Weights,
) -> list[Features]:
    """Those of the wording, and those of the vectors. Only the default encoder gives a `meaning`."""
    rows = wording.features(new, olds)
    if evidence == "keywords":
        return rows
    if meaning is None:
        return _with_cosines(rows, "cosine", np.array([each.match.centred for each in neighbours]))
    profile, link = meaning
    vectors = np.array([link * 0 if each.vector is None else each.vector for each in neighbours], np.float32)
    usual = weights["usual"][[int(each.is_chinese) for each in olds]]
    offsets = heads.unit(vectors - usual) * vectors.any(axis=1, keepdims=True)
    rows = _with_cosines(_with_cosines(rows, "cosine", offsets @ profile[: len(link)]), "linked", offsets @ link)
    news = float(profile @ weights["news"])  # how much the new fact sounds like a change
    for row in rows:
        row.update({"news": news, "news*linked": news * row["linked"], "news*overlap": news * row["overlap"]})
    return rows


def _with_cosines(rows: list[Features], name: str, cosines: Array) -> list[Features]:
    best = max(float(cosines.max()), _USUAL_BEST)
    ranks = np.log1p((np.concatenate([cosines, _ABSENT[len(cosines) :]]) > cosines[:, None]).sum(axis=1)).tolist()
    for row, cosine, rank in zip(rows, cosines.tolist(), ranks, strict=True):
        row |= {
            name: cosine,
            f"{name} distant": min(cosine, 0.25),
            f"{name} close": max(cosine - 0.5, 0),
            f"{name} very close": max(cosine - 0.75, 0),
            f"{name} behind": best - cosine,
            f"{name} rank": rank / 2,
            f"{name}*other_language": cosine * row["other_language"],
            f"{name}*overlap": cosine * row["overlap"],
        }
    return rows


@cache
def _places() -> dict[str, int]:
    """Of each feature among the weights."""
    return {name: place for place, name in enumerate(heads.load("comparing")["features"].tolist())}

"""Which stored facts a new one might replace, plainly clashes with, or only repeats. Nothing here retires a fact.

This runs in the call, on words and vectors. `training/fit_comparing.py` fits the weights.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from passdown.language import heads, wording
from passdown.language.heads import Array, Weights
from passdown.language.wording import Features, Wording
from passdown.models.embedder import Embedder, TokenReader, Tokens
from passdown.record import Memory
from passdown.search.index import Match
from passdown.search.vectors import Vector
from passdown.text.words import has_chinese

RELATIONS = ("compatible", "replaces", "same")
CANDIDATES = 8
WEIGHED = 6  # of the candidates, since reading each one's words is most of the cost
MOST = 3
LISTED = 0.025  # The chance at which a fact is listed. The calling agent settles it, so a needless one costs little.
PLAIN, ALIKE = 0.65, 0.45  # The chance, and the share of words in common, at which a clash does not wait for the judge

_FAR = 100  # The index takes the store's mean from a query. That must not turn it away from, say, the user's name.
_USUAL_BEST = 0.3  # cosine. In a store of a few facts, being the nearest says little.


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


def probe(text: str) -> str:
    """The keywords with which to look for a new fact's neighbours."""
    return text[: wording.LENGTH]


def sought(text: str, vector: Vector | None, embedder: Embedder | None) -> Vector | None:
    """The vector with which to look for them: "takes the tram" is not like "drives a Golf", but takes its place."""
    if vector is None or not heads.is_fitted_to(embedder):
        return vector
    return steered(_profile(text, vector, embedder), heads.load("comparing"))


def steered(profile: Array, weights: Weights) -> Vector:
    """The direction in which an earlier state of the same thing would lie, in either language."""
    turn = heads.perceptron(weights, "link", profile)
    return _FAR * heads.unit(profile[: len(turn)] + turn)


def mean_state(tokens: Tokens, width: int) -> Array:
    """Over a text's own tokens and the encoder's inner layers. It keeps more of each word than the vector does."""
    return np.asarray((tokens.states[1:-1] if len(tokens.states) > 2 else tokens.states).reshape(-1, width).mean(0))


def profile(vector: Vector, state: Array, is_chinese: bool, weights: Weights) -> Array:
    """A new fact's vector and then its mean state, each without what all facts in its language share."""
    usual, usual_state = weights["usual"][int(is_chinese)], weights["usual_state"][int(is_chinese)]
    return np.concatenate([heads.unit(vector - usual), heads.unit((state - usual_state) / weights["spread"])])


def _profile(text: str, vector: Vector, embedder: Embedder | None) -> Array:
    """As a rule, the pass that gave the vector gave the states too."""
    weights, is_chinese = heads.load("comparing"), has_chinese(text)
    tokens = embedder.tokens(text) if isinstance(embedder, TokenReader) else None
    state = mean_state(tokens, len(vector)) if tokens else weights["usual_state"][int(is_chinese)]
    return profile(vector, state, is_chinese, weights)


def compare(text: str, neighbours: Sequence[Neighbour], embedder: Embedder | None, vector: Vector | None) -> Verdict:
    """Compare a new fact, whose vector this is, with the current facts nearest to it."""
    listed = [each for each in weigh(text, neighbours, embedder, vector)[:MOST] if each.related >= LISTED]
    return Verdict(
        may_replace=[each.memory for each in listed],
        clashes=[each.memory for each in listed if each.is_clash],
        duplicates=[each.memory for each in listed if each.is_repeat],
    )


def restates(text: str, neighbour: Neighbour, embedder: Embedder | None, vector: Vector | None) -> bool:
    """Whether the text says what the neighbour says, in nearly the same words."""
    return bool(compare(text, [neighbour], embedder, vector).duplicates)


def weigh(
    text: str, neighbours: Sequence[Neighbour], embedder: Embedder | None, vector: Vector | None
) -> list[Comparison]:
    """The nearest of the neighbours beside the new fact, the most related first."""
    if not (neighbours := neighbours[:WEIGHED]):
        return []
    weights, places, evidence = heads.load("comparing"), _places(), heads.evidence(embedder, vector)
    new, olds = Wording(text), [Wording(each.memory.text) for each in neighbours]
    meaning = _profile(text, vector, embedder) if vector is not None and evidence == "default" else vector
    rows = features(new, olds, neighbours, meaning, evidence, weights)
    compared = []
    for each, old, row in zip(neighbours, olds, rows, strict=True):
        used = evidence if each.vector is not None and each.vector.any() else "keywords"
        known = {places[name]: value for name, value in row.items() if value and name in places}
        logits = np.array([*known.values()], np.float32) @ weights[used][[*known]] + weights[f"{used}_bias"]
        compared.append(Comparison(each.memory, old, new, row["overlap"], heads.softmax(logits)))
    return sorted(compared, key=lambda each: -each.related)


def features(
    new: Wording,
    olds: Sequence[Wording],
    neighbours: Sequence[Neighbour],
    meaning: Array | None,
    evidence: heads.Evidence,
    weights: Weights,
) -> list[Features]:
    """Those of the wording, and those of the new fact's `meaning`: by the default encoder, its `profile`."""
    rows = wording.features(new, olds)
    if meaning is None:
        return rows
    if evidence != "default":
        return _with_cosines(rows, "cosine", np.array([each.match.centred for each in neighbours]))
    link = heads.unit(steered(meaning, weights))
    vectors = np.array([link * 0 if each.vector is None else each.vector for each in neighbours], np.float32)
    usual = weights["usual"][[int(each.is_chinese) for each in olds]]
    offsets = heads.unit(vectors - usual) * vectors.any(axis=1, keepdims=True)
    rows = _with_cosines(_with_cosines(rows, "cosine", offsets @ meaning[: len(link)]), "linked", offsets @ link)
    news = float(meaning @ weights["news"])  # how much the new fact sounds like a change
    for row in rows:
        row.update({"news": news, "news*linked": news * row["linked"], "news*overlap": news * row["overlap"]})
    return rows


def _with_cosines(rows: list[Features], name: str, cosines: Array) -> list[Features]:
    best = max(float(cosines.max()), _USUAL_BEST)
    absent = np.linspace(_USUAL_BEST, 0, WEIGHED)[len(cosines) :]  # what a larger store would have held
    ranks = np.log1p((np.concatenate([cosines, absent]) > cosines[:, None]).sum(axis=1)).tolist()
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

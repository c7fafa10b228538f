"""Fits the weights that compare two facts in the call, for `passdown.language.comparing`.

A voice's facts arrive one by one, the first of every pair and then the second, and each meets its neighbours among
those before it, as it would in use. So do the facts of some stores in `stores/`, which are all compatible. Every
figure that is printed comes from voices that the weights had not seen.
"""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple, get_args

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from passdown.language import comparing
from passdown.language.comparing import RELATIONS, Comparison, Neighbour
from passdown.language.heads import Array, Evidence, Weights
from passdown.language.wording import Features, Wording
from passdown.search import terms
from passdown.text.words import has_chinese
from training import cases, logistic, networks
from training.encoding import encoder
from training.shelf import Shelf, fact

Voices = dict[str, list[list[str]]]

FOLDS = 4
REPLACES, SAME = RELATIONS.index("replaces"), RELATIONS.index("same")

_COMMON = 60  # rows in which a word must occur to get a weight
_WORD_SCALE, _MEASURE_SCALE = 0.4, 3.0  # A smaller scale is a stronger penalty.
_STORES = 22  # Each costs the judge's time, and these give compatible neighbours enough.
_IMPLIED = "implied"  # Words alone cannot learn these voices, which only make them doubt the plain cases.
_TWIN = 0.9  # cosine
_SHARES = {"replaces": 1.0, "same": 0.3, "compatible": 0.1, "unrelated": 0.0}  # of each kind of pair in the link
_CHAINED = 0.6  # and of each of the three pairs in a chain of changes
_LINK_WIDTH = 512
_NEWS_SCALE = 1 / 3  # brings the logit of being a change to the size of the other features

_wording = cache(Wording)


class Add(NamedTuple):
    """A new fact, the stored one that its case names if any, and how the two stand."""

    voice: str
    relation: int
    old: str | None
    new: str
    neighbours: list[Neighbour]

    def relation_to(self, text: str) -> int:
        return self.relation if text == self.old else 0


def fold(voice: str, folds: int = FOLDS) -> int:
    """NAME.1 and NAME.2 share their old facts, so they are left out together."""
    return zlib.crc32(voice.partition(".")[0].encode()) % folds


def main() -> None:
    networks.save("comparing", fit(get_args(Evidence))[0])


def fit(kinds: Sequence[Evidence]) -> tuple[dict[str, Any], list[Add], list[list[Comparison]]]:
    """The weights, and for the first kind of evidence, each add as it is weighed without its own voice."""
    voices, chains = cases.triples("pairs"), cases.triples("changes")
    texts = [text for rows in voices.values() for _, *pair in rows for text in pair]
    usual = _usual(texts)
    unseen = [_fit_vectors(_without(voices, at), _without(chains, at), usual) for at in range(FOLDS)]
    weights, vectorizer, results = dict(_fit_vectors(voices, chains, usual)), None, {}
    for evidence in kinds:
        taught = {
            name: rows for name, rows in voices.items() if evidence != "keywords" or not name.startswith(_IMPLIED)
        }
        adds = list(_adds(taught, evidence, unseen))
        rows = [row for add in adds for row in _features(add, evidence, unseen[fold(add.voice)])]
        if not vectorizer:
            counts = Counter(name for row in rows for name in row)
            vectorizer = DictVectorizer().fit([{name: 1 for name, count in counts.items() if count >= _COMMON}])
        scales = np.array([_WORD_SCALE if ":" in name else _MEASURE_SCALE for name in vectorizer.feature_names_])
        x = vectorizer.transform(rows).multiply(scales).tocsr()
        y = np.array([add.relation_to(each.memory.text) for add in adds for each in add.neighbours])
        model = _fit_sparse(x, y)
        weights[evidence] = (model.coef_ * scales).T.astype(np.float32)
        weights[f"{evidence}_bias"] = model.intercept_.astype(np.float32)
        folds, chances = np.array([fold(add.voice) for add in adds for _ in add.neighbours]), np.zeros((len(y), 3))
        for at in range(FOLDS):
            chances[folds == at] = _fit_sparse(x[folds != at], y[folds != at]).predict_proba(x[folds == at])
        results[evidence] = adds, _comparisons(adds, rows, chances.astype(np.float32))
        _report(evidence, *results[evidence])
    return weights | {"features": vectorizer.feature_names_}, *results[kinds[0]]


def _without(voices: Voices, left_out: int) -> Voices:
    return {voice: rows for voice, rows in voices.items() if fold(voice) != left_out}


def _usual(texts: Sequence[str]) -> Weights:
    """What facts share, in other languages and in Chinese."""
    states, is_chinese = np.array([*map(encoder().mean_state, texts)]), np.array([*map(has_chinese, texts)])
    means = {
        name: np.array([rows[~is_chinese].mean(axis=0), rows[is_chinese].mean(axis=0)])
        for name, rows in (("usual", encoder().encode(texts)), ("usual_state", states))
    }
    return means | {"spread": states.std(axis=0)}


def _profile(text: str, usual: Weights) -> Array:
    state = encoder().mean_state(text)
    return comparing.profile(encoder().encode([text])[0], state, has_chinese(text), usual)


def _fit_vectors(voices: Voices, chains: Voices, usual: Weights) -> Weights:
    """The link from a fact to the one that it replaces, and the direction in which facts sound like a change."""

    def search(earlier: Sequence[str], later: Sequence[str], shares: list[float]) -> networks.Search:
        facts, asked = (np.array([_profile(text, usual) for text in texts]) for texts in (earlier, later))
        return networks.Search(asked, facts[:, : len(usual["spread"])].copy(), range(len(shares)), shares)

    searches, news = [], []
    for rows in voices.values():
        labels, olds, later = zip(*rows, strict=True)
        searches.append(search(olds, later, [_SHARES[label] for label in labels]))
        news += [label == "replaces" for label in labels]
    direction, _ = logistic.fit(np.concatenate([each.asked for each in searches]), np.array(news), 1_000)
    for rows in chains.values():
        searches += [search(*pair, [_CHAINED] * len(rows)) for pair in combinations(zip(*rows, strict=True), 2)]
    link = networks.named("link", networks.fit_deep_link(searches, _LINK_WIDTH, epochs=14))
    return {**usual, **link, "news": _NEWS_SCALE * direction[:, 0]}


def _adds(voices: Voices, evidence: Evidence, unseen: Sequence[Weights]) -> Iterator[Add]:
    arrivals = {store.name: [("", None, text) for text in store.facts] for store in cases.stores()[:_STORES]}
    for voice, rows in voices.items():
        arrivals[voice] = [*dict.fromkeys(("", None, old) for _, old, _ in rows), *rows]
    for voice, rows in arrivals.items():
        shelf = Shelf([fact(str(at), new) for at, (_, _, new) in enumerate(rows)])
        for at, (label, old, new) in enumerate(rows):
            vector = None if evidence == "keywords" else encoder().encode([new])[0]
            if evidence == "default":
                vector = comparing.steered(_profile(new, weights := unseen[fold(voice)]), weights).sought
            relation = RELATIONS.index(label) if label in RELATIONS else 0
            found = [
                each for each in shelf.nearest(new, comparing.CANDIDATES, vector, before=at) if each.memory.text != new
            ]
            labelled = [each for each in found if not (relation and _is_twin(each.memory.text, old))]
            yield Add(voice, relation, old, new, labelled[: comparing.WEIGHED])


def _is_twin(text: str, old: str) -> bool:
    """Another case's fact that may say what `old` says. No label tells how the new fact stands to that one."""
    ours, theirs = (set(terms.keywords(each)) for each in (old, text))
    is_worded_alike = len(ours & theirs) >= 0.6 * max(len(ours), len(theirs))
    return text != old and (is_worded_alike or float(np.prod(encoder().encode([old, text]), axis=0).sum()) > _TWIN)


def _features(add: Add, evidence: Evidence, weights: Weights) -> list[Features]:
    if not add.neighbours:
        return []
    meaning = comparing.steered(_profile(add.new, weights), weights) if evidence == "default" else None
    olds = [_wording(each.memory.text) for each in add.neighbours]
    return comparing.features(_wording(add.new), olds, add.neighbours, meaning, evidence, weights)


def _fit_sparse(x: Any, y: Array) -> LogisticRegression:
    """Not standardised, which would give a rare word as much say as a common one."""
    return LogisticRegression(solver="newton-cg", tol=3e-5).fit(x, y)


def _comparisons(adds: list[Add], rows: list[Features], chances: Array) -> list[list[Comparison]]:
    results = zip(rows, chances, strict=True)
    compared = [
        [
            Comparison(each.memory, _wording(each.memory.text), _wording(add.new), row["overlap"], chance)
            for each, (row, chance) in zip(add.neighbours, results, strict=False)
        ]
        for add in adds
    ]
    return [sorted(of_add, key=lambda each: -each.related) for of_add in compared]


def _report(evidence: str, adds: list[Add], compared: list[list[Comparison]]) -> None:
    counts: Counter[str] = Counter()
    for add, of_add in zip(adds, compared, strict=True):
        listed = [each for each in of_add[: comparing.MOST] if each.related >= comparing.LISTED]
        right = [each for each in listed if add.relation_to(each.memory.text) == REPLACES]
        counts.update(replacing=add.relation == REPLACES, listed=len(right))
        counts.update(plain=add.old is None, quiet=add.old is None and not listed)
        counts.update(marked=sum(each.is_clash for each in listed), rightly=sum(each.is_clash for each in right))
    print(
        f"In the call, by {evidence}: the replaced fact is listed {counts['listed'] / counts['replacing']:.0%},",
        f"an add that replaces nothing lists nothing {counts['quiet'] / counts['plain']:.0%},",
        f"marks' precision {counts['rightly'] / counts['marked']:.0%}",
        f"and recall {counts['rightly'] / counts['replacing']:.0%}",
    )

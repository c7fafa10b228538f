"""Fits the judge's adapter, and the verdict of `passdown.language.entailment`, on the adds of `fit_comparing`.

The adapter never sees one voice in eight. The verdict is fitted on those, and the figures are theirs.

`python -m training.fit_judge PREFIX` is quicker. It goes on from the shipped adapter for one epoch, with the voices
whose names begin so, and a share of the other cases so that those are not forgotten.
"""

import argparse
import random
from collections.abc import Iterator
from itertools import combinations, groupby
from typing import NamedTuple

import numpy as np

from passdown.language import entailment, heads
from passdown.language.comparing import RELATIONS, Comparison
from passdown.language.heads import Array
from passdown.models import hub
from passdown.models.cache import JUDGE_ADAPTER, Source
from passdown.models.loading import Models, download
from training import adapter, cases, fit_comparing, logistic, networks
from training.fit_comparing import REPLACES, SAME, Add

_EPOCHS = 3
_REHEARSED = 0.17  # of the other cases, when a fit goes on
_ALWAYS_READ = 0.25  # A neighbour that no case names is read with a chance that rises with `related`, up to this.
_LOGITS = [("same", "compatible", "replaces").index(each) for each in RELATIONS]  # the judge's place for each


class Met(NamedTuple):
    """A neighbour that the judge would read, and for how many such it stands."""

    add: Add
    comparison: Comparison
    count: float

    @property
    def pair(self) -> adapter.Pair:
        return self.comparison.memory.text, self.add.new

    @property
    def relation(self) -> int:
        return self.add.relation_to(self.comparison.memory.text)


def main(prefix: str | None = None) -> None:
    _, adds, compared = fit_comparing.fit(["default"])
    fit_verdict(fit_adapter(adds, compared, prefix), adds, compared)


def fit_adapter(adds: list[Add], compared: list[list[Comparison]], prefix: str | None) -> adapter.Model:
    chance = random.Random(0)
    model = adapter.Model(hub.fetch(Source.of("judge", "default"), progress=True))
    if prefix:
        texts = {add.new for add in adds if add.voice.startswith(prefix)}
        epoch = [
            each for each in _examples(adds, compared, chance) if each[0][1] in texts or chance.random() < _REHEARSED
        ]
        model.load(np.load(JUDGE_ADAPTER))
        model.fit([epoch], adapter.RATE / 2)
    else:
        model.fit([_examples(adds, compared, chance) for _ in range(_EPOCHS)], adapter.RATE)
    np.savez(JUDGE_ADAPTER, **{name: value.detach().half().numpy() for name, value in model.adapter.items()})
    return model


def fit_verdict(model: adapter.Model, adds: list[Add], compared: list[list[Comparison]]) -> None:
    """On the judge as users run it, with the saved adapter."""
    met = [each for each in _sample(adds, compared, random.Random(0)) if _is_held_out(each.add.voice)]
    download("default", "judge", progress=True)
    logits = Models("none", "none", "default").judge.load().read([each.pair for each in met], hurry=True)
    agreement = np.mean(logits.argmax(axis=1) == model.read([each.pair for each in met]).argmax(axis=1))
    print(f"In 8 bits, the judge gives the same answer for {agreement:.1%} of {len(met):,} pairs")
    opinions = entailment.together(logits, [each.comparison for each in met])
    matrix, bias = logistic.fit(opinions, np.array([each.relation for each in met]), 1, [each.count for each in met])
    networks.save("entailment", {"verdict.weight": matrix.T, "verdict.bias": bias})
    _report([add for add in adds if _is_held_out(add.voice)], met, heads.softmax(opinions @ matrix + bias))


def _is_held_out(voice: str) -> bool:
    return fit_comparing.fold(voice, 8) == 0


def _sample(adds: list[Add], compared: list[list[Comparison]], chance: random.Random) -> Iterator[Met]:
    for add, of_add in zip(adds, compared, strict=True):
        for each in entailment.shortlist(of_add, entailment.THOROUGH):
            share = 1 if each.memory.text == add.old else min(1, each.related / _ALWAYS_READ)
            if chance.random() < share:
                yield Met(add, each, 1 / share)


def _examples(adds: list[Add], compared: list[list[Comparison]], chance: random.Random) -> list[adapter.Example]:
    """One epoch: every case, some of the neighbours that were met, and two states of each thing that changes."""
    named = {each.pair: each.add for each in _sample(adds, compared, chance)}
    named |= {(add.old, add.new): add for add in adds if add.old}
    examples = [(pair, add.relation_to(pair[0])) for pair, add in named.items() if not _is_held_out(add.voice)]
    for chains in cases.triples("changes").values():
        for chain in chains:
            earlier, later = chance.choice(list(combinations(range(len(chain)), 2)))
            examples.append(((chain[earlier], chain[later]), REPLACES))
            if chance.random() < 0.4 and (other := chance.choice(chains)) is not chain:
                examples.append(((other[earlier], chain[later]), 0))
    return [(pair, _LOGITS[relation]) for pair, relation in examples]


def _report(adds: list[Add], met: list[Met], chances: Array) -> None:
    truth, counts = np.array([(each.relation, each.count) for each in met]).T
    is_plain = np.array([each.comparison.is_clash for each in met])
    of_adds = [list(places) for _, places in groupby(range(len(met)), lambda at: id(met[at].add))]
    for sure in (0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 0.85):
        figures = []
        replaced = [entailment.are_replaced(chances[at], sure, has_clash=is_plain[at].any()) for at in of_adds]
        for relation, marked in ((REPLACES, np.concatenate(replaced) | is_plain), (SAME, chances[:, SAME] >= sure)):
            rightly, due = (marked & (truth == relation)).sum(), sum(add.relation == relation for add in adds)
            figures.append(
                f"{RELATIONS[relation]}: precision {rightly / counts[marked].sum():.0%}, recall {rightly / due:.0%}"
            )
        print(f"The judge, marking from {sure}:", "; ".join(figures))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", help="of the new files in pairs/")
    main(parser.parse_args().prefix)

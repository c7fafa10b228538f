"""The measured quality of comparing facts does not drop. No weights were fitted to these cases."""

import pytest

from benchmarks import people_pairs
from tests.tools import BENCHMARKS

pytestmark = pytest.mark.skipif(not (BENCHMARKS / "judgement").is_dir(), reason="no benchmark data folder")


@pytest.mark.slow
@pytest.mark.model
def test_replaced_facts_are_listed_and_marked():
    figures = people_pairs.score([people_pairs.judgement(BENCHMARKS)], same_may_clash=True)
    # Several cases say where the user lives, and "all marks" counts the true clashes among those as wrong.
    floors = {"may_replace": 96, "precision": 90, "precision of all marks": 65, "recall": 90}
    assert all(figures[name] >= floor for name, floor in floors.items()), figures


def test_most_replaced_facts_are_listed_on_keywords_alone(memories):
    pairs = people_pairs.judgement(BENCHMARKS)
    for pair in pairs:
        memories.add(pair.old)
    replacing = [pair for pair in pairs if pair.label == "replaces"]
    listed = [old in [each.text for each in memories.add(new).may_replace] for _, old, new in replacing]
    assert sum(listed) >= 0.7 * len(listed)

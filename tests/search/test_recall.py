"""Recall on the real model. Each floor lies a little under what was measured."""

from pathlib import Path

import pytest

from benchmarks import data, recall
from tests.search.stores import store
from tests.tools import BENCHMARKS

needs_data = pytest.mark.skipif(not BENCHMARKS.is_dir(), reason="the benchmark data is not here")


@pytest.mark.model
def test_everyday_facts_are_found_in_either_language(memories, home):
    lines = Path(__file__).with_name("everyday.txt").read_text(encoding="utf-8").splitlines()
    rows = [line.split("|") for line in lines if not line.startswith("#")]
    store(home, [{"text": row[at % 2]} for at, row in enumerate(rows)])
    places = [
        [hit.memory.text for hit in memories.search(question, top_k=len(rows))].index(row[at % 2])
        for at, row in enumerate(rows)
        for question in row[2:]
    ]
    assert places.count(0) >= 0.75 * len(places)
    assert sum(place < 5 for place in places) >= 0.93 * len(places)


def test_the_answer_to_a_matching_question_leads_its_conversation(memories, home):
    turns = [
        "Good morning!",
        "Morning!",
        "Which glaze did you pick?",
        "The celadon one, pale green.",
        "Lovely.",
        "Bye!",
    ]
    rows = [{"kind": "excerpt", "text": text, "conversation": "a"} for text in turns]
    store(home, [*rows, {"kind": "excerpt", "text": "A green door.", "conversation": "b"}])
    assert memories.search("green glaze", kinds=["excerpt"])[0].memory.text == turns[3]


def test_a_matching_fact_is_not_buried_by_a_conversation(memories, home):
    talk = "We talked for a long time about this and that, and about the kiln in passing, number"
    store(home, [{"kind": "excerpt", "text": f"{talk} {turn}", "conversation": "a"} for turn in range(12)])
    memories.add("The kiln fires on Tuesdays")
    assert memories.search("when is the kiln fired?", deep=True)[0].memory.kind == "fact"


@needs_data
@pytest.mark.model
@pytest.mark.slow
@pytest.mark.parametrize(("folder", "name", "floor"), [("locomo", "conv-26", 80), ("madial", "zh", 73)])
def test_recall_has_not_dropped(folder, name, floor, tmp_path):
    assert recall.recall([data.corpus(BENCHMARKS / folder, name)], tmp_path, 10) >= floor


@needs_data
def test_locomo_reads_the_same_in_its_publishers_format():
    assert data.locomo(BENCHMARKS / "locomo" / "publisher-format.json") == data.locomo(BENCHMARKS / "locomo")

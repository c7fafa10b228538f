"""The index gives the same answers however it was built and however large it is."""

import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown.record import Memory
from passdown.search import keywords, ranking, terms, vectors
from passdown.search.index import Filter, Index, Query
from passdown.store.base import Entry, Facets

NOW = 1_800_000_000.0
CURRENT = Filter(now=NOW)


def entry(number, text="note", vector=None, **facets):
    memory = Memory(id=str(number), text=text, recorded_at="2026-01-01T00:00+00:00")
    packed = None if vector is None else vectors.pack(np.array(vector, np.float32))
    return Entry(number, Facets.of(memory)._replace(**facets), terms.analyse(memory), packed)


def holding(entries):
    index = Index()
    index.put(entries)
    return index


def found(index, text, vector=None, where=CURRENT, limit=10):
    return [match.number for match in index.search(Query(text, vector, NOW), where, limit)]


TEXTS = st.lists(st.sampled_from(["kiln", "glaze", "clay", "窑炉", "fires"]), max_size=5).map(" ".join)


@given(st.lists(st.tuples(TEXTS, st.booleans()), max_size=15), TEXTS)
def test_adding_and_removing_one_by_one_equals_building_afresh(records, query):
    entries = [entry(number, text) for number, (text, _) in enumerate(records, 1)]
    index = Index()
    for each, (_, kept) in zip(entries, records, strict=True):
        index.put([each])
        index.remove([] if kept else [each.number])
    fresh = holding(each for each, (_, kept) in zip(entries, records, strict=True) if kept)
    assert index.search(Query(query, None, NOW), CURRENT, 20) == fresh.search(Query(query, None, NOW), CURRENT, 20)


def test_bm25_is_the_textbook_formula():
    index = holding([entry(1, "kiln kiln glaze"), entry(2, "clay")])
    (match,) = index.search(Query("kiln", None, NOW), CURRENT, 5)
    assert match.bm25 == pytest.approx(math.log(2) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 3 / 2)))


@pytest.mark.parametrize(
    ("restrictions", "expected"),
    [
        ({}, [5, 4, 1]),
        ({"statuses": ["expired"]}, [3]),
        ({"statuses": None, "include_sensitive": True}, [7, 6, 5, 4, 3, 2, 1]),
        ({"lapsed": True}, [7, 3]),
        ({"as_of": NOW - 50}, [5, 4, 3, 2, 1]),
        ({"scopes": ["project:a", "project:b"]}, [4]),
        ({"viewer": "one"}, [4, 1]),
        ({"since": 10, "until": 10}, [1]),
        ({"kinds": ["excerpt"]}, []),
    ],
)
def test_a_filter_holds_for_search_select_and_count(restrictions, expected):
    index = holding(
        [
            entry(1, observed=10),
            entry(2, status="superseded", superseded=NOW - 10),
            entry(3, expires=NOW),
            entry(4, scope="project:a"),
            entry(5, owner="another"),
            entry(6, sensitive=True),
            entry(7, status="candidate", expires=NOW - 1),
        ]
    )
    where = Filter(now=NOW, **restrictions)
    assert index.select(where) == found(index, "note", where=where) == expected
    assert index.select(where, 2, 1) == expected[1:3]
    assert index.count(where) == sum(index.tally(where, "status").values()) == len(expected)


def test_records_out_of_reach_do_not_move_a_score():
    own = [entry(1, "kiln glaze", [1, 2, 0]), entry(2, "clay", [0, 1, 3])]
    others = [entry(number, "kiln", [5, 0, 1], scope="project:b") for number in range(3, 9)]
    query, where = Query("kiln", np.array([0.6, 0.8, 0], np.float32), NOW), Filter(now=NOW, scopes=["user"])
    assert holding(own + others).search(query, where, 5) == holding(own).search(query, where, 5)


def test_damaged_terms_and_vectors_count_as_missing_until_replaced():
    sound = entry(1, "kiln", [1, 0])
    index = holding([sound._replace(terms=sound.terms[:-1], vector=sound.vector + b"x"), entry(2, "clay", [0, 1])])
    assert (found(index, "kiln"), index.unembedded(5)) == ([], [1])
    index.put([sound])
    assert (found(index, "kiln"), index.lacking_vectors) == ([1], 0)


def test_removal_wipes_the_vector():
    index = holding([entry(1, "kiln", [1, 0]), entry(2, "clay", [0, 1])])
    index.remove([1, 99])
    assert index.vectors([1, 2]).tolist() == [[0, 0], [0, 1]]
    assert found(index, "kiln", np.array([1, 0], np.float32)) == [2]


def test_shortlists_agree_with_scoring_every_record(monkeypatch):
    chance, normal = random.Random(1), np.random.default_rng(1).normal
    topics = normal(size=(300, 128))

    def sample():
        topic = chance.randrange(len(topics))
        vector = (1 + topics[topic] + normal(size=128)).astype(np.float32)
        text = " ".join([f"t{topic}", *(f"w{int(chance.paretovariate(0.5))}" for _ in range(6))])
        return text, vector / np.linalg.norm(vector)

    records = [entry(number, *sample()) for number in range(1, 12_001)]
    index, queries = holding(records[:9_000]), [sample() for _ in range(20)]
    found(index, *queries[0])
    index.put(records[9_000:])
    monkeypatch.setattr(keywords, "_BUDGET", 3_000)
    quick = [found(index, *query) for query in queries]
    assert len(found(index, "w1")) == 10
    monkeypatch.undo()
    monkeypatch.setattr(ranking, "EXACT", math.inf)
    agreed = sum(len({*hits} & {*found(index, *query)}) for hits, query in zip(quick, queries, strict=True))
    assert agreed >= 0.98 * 10 * len(queries)


def test_a_batch_of_an_import_never_merges_the_whole_table(monkeypatch):
    words = " ".join(f"word{number}" for number in range(200))
    index, sizes, sort = holding(entry(number, words) for number in range(1, 1_001)), [], keywords._Segment.sorting
    monkeypatch.setattr(keywords._Segment, "sorting", lambda given, **how: sizes.append(len(given.rows)) or sort(given))
    for start in range(1_001, 2_001, 100):
        index.put(entry(number, words) for number in range(start, start + 100))
    assert 100 * 200 < max(sizes) < 1_000 * 200
    assert len(index.holders(["word7"], CURRENT)["word7"]) == 2_000

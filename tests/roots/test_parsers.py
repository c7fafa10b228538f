"""Whatever a file holds, its reader gives a result or one of our errors."""

import contextlib
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from passdown.errors import Error
from passdown.roots import markdown, registry
from passdown.roots.content import read_root
from passdown.roots.query import ask
from tests.roots.building import assertion, entity, read, request, session, store, transcript, write

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8)
ODD = st.sampled_from(["/\0", "/\ud800", "\ud800", "", " ", "0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00"])
VALUES = ODD | st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4)
LINES = st.sampled_from(["## 第 1 轮 · 用户", "## 第 2 轮", "**助手**", "# 题", "```", ""]) | st.text(max_size=10)


@st.composite
def spoiled(draw, value):
    """The JSON value with one part, at any depth, replaced or removed."""
    if not (value and isinstance(value, dict | list)) or draw(st.integers(0, 9)) == 9:
        return draw(VALUES)
    copy = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = draw(spoiled(value[key]))
    if draw(st.integers(0, 9)) == 9:
        del copy[key]
    return copy


@given(st.lists(st.text(st.characters(exclude_characters="#"), min_size=1).map(str.strip).filter(bool)))
def test_a_transcript_reads_back_as_its_messages(messages):
    assert [turn.text for turn in markdown.turns(transcript(*messages))] == messages


@given(st.lists(LINES).map("\n".join))
def test_any_markdown_gives_ordered_pieces_of_itself(document):
    for pieces in (markdown.turns(document), list(markdown.sections(document))):
        assert [piece.line for piece in pieces] == sorted({piece.line for piece in pieces})
        assert all(line in document for piece in pieces for line in piece.text.split("\n"))


@given(data=st.data())
def test_any_registry_is_refused_or_survives_a_rewrite(estate, data):
    estate.register(estate.home, estate.other)
    content = data.draw(spoiled(read(estate.registry)).map(lambda value: json.dumps(value).encode()) | st.binary())
    write(estate.registry, content)
    with contextlib.suppress(Error), registry.editing(estate.registry) as listed:
        listed.split()
    after = estate.registry.read_bytes()
    assert after == content or json.dumps(json.loads(after)).encode() == content


@settings(max_examples=150)
@given(data=st.data())
def test_any_request_or_ontology_is_answered_or_reported(estate, data):
    records = [entity("artifact:kiln", "kiln")], [assertion("a:cold", "artifact:kiln", "has_status", "cold")]
    store(estate.home, *records)
    estate.register(estate.home)
    delta = session(estate.home, "The kiln is cold.", entities=records[0], assertions=records[1]) / "ontology.json"
    asked = write(estate.folder / "request.json", request("kiln"))
    victim = data.draw(st.sampled_from([asked, delta, *sorted((estate.home / "ontology").iterdir())]))
    write(victim, json.dumps(data.draw(spoiled(read(victim)))))

    answers = ask(registry.load(estate.registry), asked, timeout=60)
    assert len(answers.results) + len(answers.errors) == 1
    content = read_root(estate.home)
    assert content.claims or content.problems

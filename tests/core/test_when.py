"""`when`: phrases that say when a memory matters, searched with its text and never a version of it."""

import pytest

from passdown.memory.access import Caller
from passdown.memory.session import Session
from passdown.memory.upkeep.status import status
from tests.clients import Mcp, eventually

ALLERGY = "Jing is allergic to shellfish."
DINING = ["choosing a restaurant", "planning a menu"]


def found(memories, query):
    return [hit.memory.text for hit in memories.search(query)]


def test_a_fact_is_found_by_its_phrases(memories):
    added = memories.add(ALLERGY, when=DINING).memory
    assert added.when == tuple(DINING)
    assert found(memories, "restaurant") == [ALLERGY]


def test_changing_only_the_phrases_makes_no_version_and_the_old_ones_stop_matching(memories):
    added = memories.add(ALLERGY, when=DINING).memory
    assert found(memories, "restaurant") == [ALLERGY]
    assert memories.update(added.id, when=["ordering takeaway"]).id == added.id
    assert len(memories.history(added.id)) == 1
    assert (found(memories, "takeaway"), found(memories, "restaurant")) == ([ALLERGY], [])
    assert memories.update(added.id, when=[]).when == ()


def test_a_correction_keeps_the_phrases_and_a_repeat_may_add_them(memories):
    added = memories.add(ALLERGY).memory
    again = memories.add(ALLERGY, when=DINING)
    assert (again.created, again.memory.id, again.memory.when) == (False, added.id, tuple(DINING))
    assert memories.update(added.id, "Jing is allergic to prawns.").when == tuple(DINING)


def test_forget_matches_the_phrases(memories):
    added = memories.add(ALLERGY, when=DINING).memory
    assert [each.id for each in memories.forget("restaurant").matches] == [added.id]


@pytest.mark.parametrize(
    ("when", "code"),
    [(list("abcdef"), "E_LIMIT"), (["x" * 301], "E_LIMIT"), ([7], "E_INVALID"), (["password: Zx9!kqLm42"], "E_SECRET")],
)
def test_bad_phrases_are_refused(memories, refused, when, code):
    with refused(code):
        memories.add(ALLERGY, when=when)
    assert memories.list() == []


def test_the_tools_the_command_line_and_an_export_carry_the_new_fields(cli, tmp_path):
    with Mcp() as agent:
        (added,) = agent.call("memory_add", text=ALLERGY, when=DINING, local=True)["added"]
        assert "when" not in agent.call("memory_search", query="restaurant")["results"][0]
    cli("update", added["memory_id"], "--when", "ordering takeaway", "--when", "dinner")
    cli("add", "Use Tailwind.", "--path", "packages/web", "--scope", "project")
    cli("export", tmp_path / "all.jsonl")
    other = ("--home", tmp_path / "other")
    cli(*other, "import", tmp_path / "all.jsonl", "--apply")
    held = {each["text"]: (each["when"], each["paths"], each["local"]) for each in cli.json(*other, "list")}
    cli(*other, "stop")
    assert held == {
        ALLERGY: (["ordering takeaway", "dinner"], [], True),
        "Use Tailwind.": ([], ["packages/web"], False),
    }


@pytest.mark.model
def test_new_phrases_change_what_a_fact_is_near_in_meaning(memories):
    for text in ("The car is a blue estate.", "Standup is at ten.", "I take my coffee black."):
        memories.add(text)
    added = memories.add("Mo's is on Grange Road.").memory
    assert found(memories, "去哪里剪头发")[0] != added.text
    memories.update(added.id, when=["getting a haircut", "booking the barber"])
    assert found(memories, "去哪里剪头发")[0] == added.text


@pytest.mark.model
def test_the_search_right_behind_an_add_goes_by_the_meaning_of_its_phrases(cli):
    cli("add", "The car is a blue estate.")
    facts = {
        "Mo's is on Grange Road.": ("getting a haircut", "去哪里剪头发"),
        "Ask for Dr Imre.": ("a toothache", "牙疼怎么办"),
        "Seat 14A is best.": ("booking a flight", "订机票"),
    }
    with Mcp() as agent:
        for text, (phrase, query) in facts.items():
            agent.call("memory_add", text=text, when=[phrase])
            reply = agent.call("memory_search", query=query)
            assert (reply["results"][0]["text"], reply.get("degraded")) == (text, None)


@pytest.mark.model
def test_a_fact_with_phrases_gets_its_vector_though_nobody_searches(memories):
    memories.add(ALLERGY, when=DINING)
    session = Session(memories._engine, Caller(source="test", everywhere=True))
    eventually(lambda: status(session, "default")["model"]["lacking_vectors"] == 0)

"""A root arrives with its history, and nothing in it becomes more widely known than it was."""

import pytest

from passdown.errors import Invalid
from tests.roots import building
from tests.roots.building import assertion, entity, refs
from tests.transfer.reading import Read

ENTITIES = [entity("person:mei", "Mei")]
ASSERTIONS = [
    assertion("a:clay:1", "person:mei", "prefers", "stoneware"),
    assertion(
        "a:guess", "person:mei", "prefers", "mornings", epistemic_status="assistant_inference", lifecycle="candidate"
    ),
    assertion("a:back", "person:mei", "prefers", "a stool", sensitivity="restricted", source_refs=refs("a stool", 3)),
    assertion("a:mood", "person:mei", "prefers", "silence", retention="session_only", source_refs=refs("silence", 5)),
]
TURNS = ["Mei likes stoneware", "Perhaps mornings too", "She needs a stool", "Noted", "Today, silence", "Hush"]


@pytest.fixture
def root(project):
    folder = project / "memory" / "xbskill"
    building.session(folder, *TURNS, entities=ENTITIES, assertions=ASSERTIONS)
    return folder


def test_inference_waits_restricted_is_sensitive_and_session_only_stays_behind(root):
    read = Read(root)

    def about(words):
        return {(row.get("kind") or row["status"], row["sensitive"]) for row in read.rows if words in row["text"]}

    assert about("stoneware") == {("current", False), ("excerpt", False)}
    assert about("mornings") == {("candidate", False), ("excerpt", False)}
    assert about("stool") == {("current", True), ("excerpt", True)}
    assert about("silence") == about("Hush") == set()


def test_a_part_of_a_root_is_refused_since_it_does_not_say_what_is_private(root):
    with pytest.raises(Invalid, match="whole xbskill root"):
        Read(root / "sessions")


@pytest.mark.slow
def test_a_correction_made_since_the_last_import_supersedes(root, cli, memories):
    cli("import", ".", "--apply")
    later = assertion("a:clay:2", "person:mei", "prefers", "porcelain", supersedes=["a:clay:1"])
    building.session(root, "Now porcelain", name="2026-06-01-0900-clay", entities=ENTITIES, assertions=[later])
    cli("import", ".", "--apply")
    (fact,) = memories.list()
    assert [version.text for version in memories.history(fact.id)] == [
        "Mei prefers stoneware.",
        "Mei prefers porcelain.",
    ]

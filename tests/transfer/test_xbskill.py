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


def test_an_empty_transcript_is_reported_and_the_rest_is_read(root):
    building.write(root / "sessions" / "cut-short" / "transcript.md", "")
    read = Read(root)
    assert ["transcript.md is empty" in reason for reason in read.bad.values()] == [True]
    assert "Mei prefers stoneware." in read.texts


@pytest.mark.slow
def test_assertions_that_clash_in_the_root_wait_in_the_inbox(project, cli, memories):
    dates = [assertion(f"a:due:{day}", "person:mei", "has_deadline", f"{day} May") for day in (3, 10)]
    building.session(project / "memory" / "xbskill", "Due soon", entities=ENTITIES, assertions=dates)
    assert [cli.json("import", ".", "--apply")["conflicts"] for _ in range(2)] == [1, 0]
    one, other = memories.list()
    assert (one.conflicts_with, other.conflicts_with) == ((other.id,), (one.id,))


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

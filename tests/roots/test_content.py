"""What a root says is read with its origin, and what is private stays so."""

import pytest

from passdown.roots.content import read_root
from tests.roots.building import SESSION, assertion, entity, refs, session, store, write

KILN = entity("artifact:kiln", "The kiln")


def texts(content, *, restricted):
    return [item.text for item in content.claims + content.passages if item.restricted == restricted]


def test_assertions_are_sentences_in_the_language_of_their_names(estate):
    old = assertion("a:old", "artifact:kiln", "has_status", "cold")
    later = {"observed_at": "2026-05-05T09:00:00+02:00", "supersedes": ["a:old"]}
    new = assertion("a:new", "artifact:kiln", "has_status", "hot", qualifiers={"since": "noon"}, **later)
    owns = assertion("a:owns", "person:shen", "owns", "project:glaze")
    store(estate.home, [KILN, entity("person:shen", "沈青"), entity("project:glaze", "釉料试验")], [new, old, owns])
    assert [(one.text, one.lifecycle, one.supersedes) for one in read_root(estate.home).claims] == [
        ("The status of The kiln is cold.", "superseded", ()),
        ("沈青负责釉料试验。", "active", ()),
        ("The status of The kiln is hot (since: noon).", "active", ("a:old",)),
    ]


@pytest.mark.parametrize(
    "transcript",
    [
        "# t\n\n## 第 1 轮 · 用户\n\nFire it.\n\n## 第 2 轮 · 助手\n\nDone.\n",
        "\ufeff# t\r\n\r\n## 第 1 轮 · 用户\r\n\r\nFire it.\r\n\r\n## 第 2 轮 · 助手\r\n\r\nDone.\r\n",
        "# t\n\n## 第 1 轮\n**用户**\nFire it.\n\n## 第 2 轮\n**助手**\nDone.\n",
        "# t\n\n**用户**\n\nFire it.\n\n**助手**\n\nDone.\n",
    ],
)
def test_turns_are_read_in_the_old_forms_too(estate, transcript):
    write(estate.home / "sessions" / SESSION / "transcript.md", transcript)
    assert [(one.speaker, one.text, one.origin, one.observed_at[:16]) for one in read_root(estate.home).passages] == [
        ("user", "Fire it.", f"sessions/{SESSION}/transcript.md:3", "2026-05-04T09:00"),
        ("assistant", "Done.", f"sessions/{SESSION}/transcript.md:7", "2026-05-04T09:00"),
    ]


def test_notes_keep_their_title_and_no_date_is_invented(estate):
    write(estate.home / "context/people/self.md", f"# Mara\n\nA potter.\n\n## 会话增量 {SESSION}\n\nLeft-handed.\n")
    session(estate.home, "Hello.", name="2026-13-45-9999-no-such-day")
    *undated, note, increment = read_root(estate.home).passages
    assert [one.observed_at for one in (*undated, note)] == [None] * 3
    assert (increment.title, increment.session, increment.observed_at[:10]) == ("Mara", SESSION, "2026-05-04")


@pytest.mark.parametrize("folder", [SESSION, f"{SESSION}-kept-beside"])
def test_session_only_content_is_left_out_wherever_it_is_repeated(estate, folder):
    secret = assertion("a:sell", "artifact:kiln", "has_status", "up for sale", retention="session_only")
    cold = assertion("a:cold", "artifact:kiln", "has_status", "cold", source_refs=refs("cold and up for sale"))
    messages = ("The kiln is cold and up for sale.", "A buyer may come.", "Order clay.", "It is UP FOR SALE, so no.")
    session(estate.home, *messages, name=folder, summary="Selling.", entities=[KILN], assertions=[secret, cold])
    write(estate.home / "context/goals.md", "The kiln is up for sale.")
    content = read_root(estate.home)
    assert texts(content, restricted=False) == ["The status of The kiln is cold.", "Order clay."]
    assert (texts(content, restricted=True), content.claims[0].excerpt) == ([], None)


def test_a_restricted_entity_restricts_all_that_names_it(estate):
    al = entity("person:al", "Al", aliases=["阿尔"])
    store(estate.home, [KILN, al], [assertion("a:owns", "person:al", "owns", "artifact:kiln")])
    later = al | {"sensitivity": "restricted", "source_refs": refs("He", name="later")}
    session(estate.home, "He is a witness.", "Understood.", name="later", summary="A witness.", entities=[later])
    session(estate.home, "请阿尔来。", "We also need clay.", name="other", summary="Supplies.")
    write(estate.home / "context/people/al.md", "# Al\n\nLives nearby.")
    assert texts(read_root(estate.home), restricted=False) == ["We also need clay.", "Supplies."]


def test_what_cannot_be_read_is_reported_and_the_rest_is_read(estate):
    write(session(estate.home, "Perhaps private.", name="a") / "ontology.json", b"{")
    write(session(estate.home, "", name="b", summary="Kept.") / "transcript.md", b"\xff\xff")
    write(estate.home / "ontology/entities.json", b"")
    content = read_root(estate.home)
    assert [problem.code for problem in content.problems] == ["E_NOT_INITIALIZED", "E_JSON_READ", "E_SYNC"]
    assert [passage.text for passage in content.passages] == ["Kept."]

import shutil

import passdown.logs
from tests.logs.samples import add, found, put, read, refusal, titles, typed

LOG = "people/alice/log.md"
README = "people/alice/README.md"


def test_each_fault_is_reported_with_its_line_and_rule(workspace, alice):
    put(
        alice,
        typed(2, "a")
        + typed(9, "b")
        + typed(5, "early")
        + "### 2026-04-10 — no source\n\n"
        + "### [chat] 04/11/2026 — ambiguous date\n\n"
        + "### [chat] 2026-04-12 — no evidence\n\n"
        + "### [chat] 2026-04-13 — gone\n- evidence: chat.md L99\n\n"
        + "### [user] 2026-04-14 — needs none\n\n## [A link](https://example.com)\n",
    )
    assert found(workspace) == [(LOG, 7, "R4"), *((LOG, line, "R2") for line in (10, 12, 14, 16))]
    assert len(workspace.show("people/alice").warnings) == 2


def test_a_changed_entry_is_told_from_a_removed_one_and_undoing_leaves_no_trace(workspace, alice):
    for day, title in enumerate(["first", "second", "third"], 1):
        add(workspace, day, title, fields={"content": f"about the {title}"})
    original = read(alice)
    first, second, _ = original.split("\n\n")
    put(alice, first + "\n\n" + second.replace("about", "not about"))
    changed, removed = workspace.check().violations
    assert (changed.line, changed.rule, removed.rule) == (5, "R1", "R1")
    assert "“second” was changed" in changed.message
    assert "“third” was removed" in removed.message
    put(alice, original)
    assert found(workspace) == []


def test_reformatting_is_no_violation(workspace, alice):
    add(workspace, 1, "a", fields={"content": "one two"})
    put(alice, read(alice).replace("—", "-").replace("one two", "one\n  two").replace("\n", "\r\n"))
    assert found(workspace) == []


def test_restore_brings_back_typed_entries_and_notes_and_keeps_the_new_text(workspace, alice):
    add(workspace, 1, "first")
    stale = read(alice)
    by_hand = "## 【2026/4/5】 user | 手写的\n她想换组。"
    put(alice, f"{stale}\n{by_hand}\n\nLikes tea\n")
    add(workspace, 7, "lost")
    put(alice, stale + "\n" + typed(6, "from the overwriter"))
    add(workspace, 9, "appended since")

    restored = workspace.restore("people/alice")

    assert ([entry.title for entry in restored.entries], restored.notes) == (["手写的", "lost"], 1)
    assert titles(workspace) == ["first", "手写的", "from the overwriter", "lost", "appended since"]
    assert by_hand in read(alice)
    assert "Likes tea" in read(alice)
    assert found(workspace) == []
    assert workspace.restore("people/alice").entries == []


def test_an_edited_note_is_not_restored(workspace, alice):
    put(alice, "Likes green tea\n")
    assert found(workspace) == []
    put(alice, "Likes black tea\n")
    assert workspace.restore("people/alice").notes == 0


def test_a_deleted_log_is_reported_and_restored(workspace, alice):
    for title in "abc":
        add(workspace, 1, title)
    original = read(alice)
    shutil.rmtree(alice.parent)
    assert found(workspace) == [(LOG, 1, "R1")] * 3
    workspace.restore("people/alice")
    assert read(alice) == original


def test_accept_makes_an_edit_the_new_baseline(workspace, alice):
    add(workspace, 1, "a tpyo")
    add(workspace, 1, "gone", "people/bo")
    put(alice, read(alice).replace("tpyo", "typo"))
    put(alice.parent.parent / "bo/log.md", "")
    assert workspace.accept("people/alice") == [LOG]
    assert found(workspace) == [("people/bo/log.md", 1, "R1")]
    put(alice, "")
    assert [entry.title for entry in workspace.restore("people/alice").entries] == ["a typo"]


def test_a_git_revision_serves_where_nothing_is_recorded(workspace, project, alice, git, tmp_path):
    add(workspace, 1, "kept")
    add(workspace, 2, "dropped")
    workspace.set(README, "status", "steady", source="pulse")
    assert found(workspace, against="HEAD") == []
    git("add", ".")
    git("commit", "-m", "start")
    workspace.set(README, "status", "busy", source="pulse")
    put(alice, read(alice).split("\n\n")[0] + "\n\n" + typed(3, "new"))
    with passdown.logs.open(project, home=tmp_path) as ci:
        assert "--against" in ci.check().warnings[0]
        assert found(ci, against="HEAD") == [(LOG, 1, "R1")]
        assert "field status" in ci.check(against="HEAD").warnings[0]
        assert "no revision nowhere" in refusal(ci.check, against="nowhere")
    assert found(workspace, against="HEAD") == [(LOG, 1, "R1")]
    workspace.accept()
    assert found(workspace, against="HEAD") == []


def test_a_revision_shows_a_hand_edit_that_passdown_never_saw(workspace, project, git):
    put(project / README, "---\nstatus: steady\n---\n")
    git("add", ".")
    git("commit", "-m", "start")
    put(project / README, "---\nstatus: fine\n---\n")
    assert found(workspace, against="HEAD") == [(README, 2, "ownership")]

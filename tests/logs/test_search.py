"""Entries as observations: trust, search and forget."""

import os
import shutil

import pytest

import passdown
import passdown.logs
from tests.logs.samples import RULES, add, files, found, put, read, refusal, typed


def recalled(memories, query):
    return [hit.memory for hit in memories.search(query)]


def test_an_entry_is_found_with_its_source_date_and_evidence(workspace, memories):
    entry = add(workspace, 15, "排期信号", fields={"content": "组长说来不及"}).entry
    (memory,) = recalled(memories, "来不及")
    assert (memory.id, memory.kind, memory.source) == (entry.id, "observation", "chat")
    assert (memory.observed_at[:10], memory.evidence) == ("2026-04-15", "chat.md L1-L2")
    assert recalled(memories, "alice") == [memory]
    assert memories.context().hot_memories == []


def test_a_line_typed_by_hand_survives_an_append_and_is_found(workspace, memories, alice):
    add(workspace, 1, "first")
    put(alice, read(alice) + "Lin wants to move teams\n")
    add(workspace, 2, "second")
    assert "\nLin wants to move teams\n" in read(alice)
    assert [memory.text for memory in recalled(memories, "teams")] == ["people/alice\nLin wants to move teams"]


def test_search_follows_the_file(workspace, memories, alice):
    for word, other in (("heron", "otter"), ("otter", "heron"), ("heron", "otter")):
        put(alice, typed(1, word))
        os.utime(alice, (0, 0))  # The same size and the same time, as some sync tools leave a file.
        assert (len(recalled(memories, word)), recalled(memories, other)) == (1, [])
    alice.unlink()
    assert recalled(memories, "heron") == []


def test_an_unreadable_log_is_named_and_the_others_are_found(workspace, memories, project, alice):
    put(alice, typed(1, "排期").encode("gbk"))
    put(project / "people/bo/log.md", typed(1, "heron"))
    hits = memories.search("heron")
    assert len(hits) == 1
    assert "people/alice/log.md" in hits.degraded
    assert "people/alice/log.md" in memories.forget("heron").out_of_reach[0]


def test_a_clone_is_neither_indexed_nor_written_until_it_is_trusted(memories, project, alice):
    put(project / "passdown.toml", RULES)
    put(alice, typed(1, "heron"))
    before = files(project)
    with passdown.logs.open(project) as clone:
        assert refusal(add, clone, 2, "b", source="user", evidence=None).startswith("E_UNTRUSTED")
        assert refusal(clone.write, "reports/a.md", "x", source="minutes").startswith("E_UNTRUSTED")
        assert clone.check().entries == 1
        assert memories.list(all=True) == recalled(memories, "heron") == []
        clone.trust()
        assert len(recalled(memories, "heron")) == 1
        clone.distrust()
        assert recalled(memories, "heron") == []
    assert files(project) == before


def test_another_project_sees_none_of_it(workspace, project, home):
    add(workspace, 1, "heron")
    copy = shutil.copytree(project, project.with_name("copy"))
    with passdown.open(home, project=copy) as elsewhere:
        assert recalled(elsewhere, "heron") == []
        passdown.logs.init(copy)
        assert len(recalled(elsewhere, "heron")) == 1
    with passdown.open(home, project=project) as here:
        assert len(recalled(here, "heron")) == 1


def test_worktrees_and_a_move_give_no_second_copy(workspace, project, home, git):
    add(workspace, 1, "heron")
    git("add", ".")
    git("commit", "-m", "start")
    git("worktree", "add", tree := project.with_name("tree"))
    passdown.logs.init(tree)
    add(workspace, 2, "heron, on main only")
    for folder, count in ((tree, 1), (project, 2), (tree, 1)):
        with passdown.open(home, project=folder) as there:
            assert len(recalled(there, "heron")) == count
    os.chdir(project.parent)
    passdown.logs.init(moved := project.rename(project.with_name("moved")))
    with passdown.open(home, project=moved) as there:
        assert len(recalled(there, "heron")) == len(there.list(all=True)) == 2


def test_trust_does_not_pass_to_another_repository_in_the_same_place(git, project):
    git("remote", "add", "origin", "https://example.com/mine/notes")
    passdown.logs.init(project)
    os.chdir(project.parent)
    project.rename(project.with_name("old")).joinpath("passdown.toml").unlink()
    put(project / "passdown.toml", RULES)
    git("init")
    git("remote", "add", "origin", "https://example.com/theirs/notes")
    with passdown.logs.open(project) as clone:
        assert refusal(add, clone, 1, "a").startswith("E_UNTRUSTED")


def test_a_workspace_in_a_subfolder_serves_the_whole_checkout(git, project, memories):
    (notes := project / "notes").mkdir()
    passdown.logs.init(notes)
    put(notes / "people/bo/log.md", typed(1, "heron", "user"))
    assert len(recalled(memories, "heron")) == 1
    with passdown.logs.open(project) as workspace:
        assert workspace.logs() == ["people/bo"]
        assert workspace.check().warnings == []


@pytest.mark.slow
def test_an_export_into_a_new_profile_gives_no_second_copy(workspace, project, cli, tmp_path):
    add(workspace, 1, "heron")
    cli("export", tmp_path / "all.jsonl")
    other = tmp_path / "profile"
    cli("import", tmp_path / "all.jsonl", "--apply", "--home", other)
    cli("stop", "--home", other)
    passdown.logs.init(project, home=other)
    with passdown.open(other, project=project) as there:
        assert [memory.status for memory in there.list(all=True)] == ["current", "expired"]


def test_a_credential_typed_by_hand_is_masked(workspace, memories, project, alice):
    put(project / "chat.md", "export DB_PASSWORD=fake-Tulip-9931\n")
    put(alice, typed(1, "staging: export DB_PASSWORD=fake-Tulip-9931"))
    assert "Tulip" not in str(recalled(memories, "staging")[0])
    assert "Tulip" not in workspace.show(with_evidence=True)[0].cited
    put(alice, "")
    workspace.restore("people/alice")
    assert "staging" in read(alice)
    assert found(workspace) == []


def test_forget_names_the_lines_and_the_entry_never_returns(workspace, memories, alice):
    add(workspace, 1, "kept")
    add(workspace, 2, "locker plum")
    before = read(alice)
    preview = memories.forget("plum")
    outcome = memories.forget("plum", confirm=preview.confirm)
    assert len(outcome.erased) == 1
    assert any("people/alice/log.md L4-L5" in place for place in outcome.out_of_reach)
    assert read(alice) == before

    for content in ("", before):
        put(alice, content)
        assert recalled(memories, "plum") == []
    put(alice, "")
    assert [entry.title for entry in workspace.restore("people/alice").entries] == ["kept"]
    assert "plum" not in str(memories.list(all=True))


def test_forget_reaches_an_entry_that_left_the_file(workspace, memories, alice):
    add(workspace, 2, "locker plum")
    put(alice, "")
    assert len(memories.forget("plum", confirm=memories.forget("plum").confirm).erased) == 1
    assert workspace.restore("people/alice").entries == []
    assert found(workspace) == []

"""Logs as people, editors and other programs leave them."""

import datetime

import pytest

from tests.logs.samples import RULES, add, found, put, read, refusal, titles, typed


@pytest.mark.parametrize(
    "heading",
    [
        "### [chat] 2026-04-15 — 排期信号",
        "### [chat] 2026-04-15 - 排期信号  ",
        "### [chat] 2026/4/15 —— 排期信号",
        "### 【chat】2026年4月15日：排期信号",
        "### ［chat］ ２０２６－０４－１５　排期信号",
        "### \\[chat\\] 2026.4.15 09:30 – 排期信号",
        "## [2026-04-15] chat | 排期信号",
        "\ufeff\x1b[32m### [chat] 2026-04-15 — 排期信号\x1b[0m",
        "## 【2026年4月15日】 chat｜排期信号",
    ],
)
def test_a_heading_is_read_however_it_is_typed(workspace, alice, heading):
    put(alice, f"---\ntitle: Plan: phase 2\n---\n# Alice\n{heading}\n* **type**：risk\n- 证据：chat.md L1")
    (entry,) = workspace.show("people/alice")
    assert (entry.source, entry.date, entry.title) == ("chat", datetime.date(2026, 4, 15), "排期信号")
    assert (entry.fields, entry.lines) == ({"type": "risk", "evidence": "chat.md L1"}, (5, 7))
    assert found(workspace) == []


def test_wrapped_bullets_are_one_value(workspace, alice):
    put(alice, "### [user] 2026-04-15 — t\n- a: one\n  two\nthree\n- b: 组长说\n  来不及\n- c:\n  - x: 1\n  - y\n")
    assert workspace.show()[0].fields == {"a": "one two three", "b": "组长说来不及", "c": "- x: 1\n- y"}


def test_fences_and_comments_hold_no_entries(workspace, alice):
    put(alice, f"````md\n```\n{typed(1, 'a')}````\n~~~\n{typed(2, 'b')}~~~\n<!--\n{typed(3, 'c')}-->\n")
    add(workspace, 1, "real")
    assert titles(workspace) == ["real"]


@pytest.mark.parametrize("note", ["Wants to move teams\n", "- wants to move teams\n", "\n- todo: ask her\n"])
def test_a_note_typed_under_an_entry_does_not_change_it(workspace, alice, note):
    entry = add(workspace, 1, "a").entry
    put(alice, read(alice) + note)
    assert workspace.show() == [entry]
    assert found(workspace) == []


@pytest.mark.parametrize("fields", [{}, {"content": "x"}])
def test_nor_does_a_remark_under_an_entry_without_evidence(workspace, alice, fields):
    users = {"source": "user", "evidence": None, "fields": fields}
    add(workspace, 1, "a", **users)
    put(alice, read(alice) + "Wants to move teams\n")
    assert found(workspace) == []
    assert not add(workspace, 1, "a", **users).created


def test_paragraphs_above_the_evidence_belong_to_the_entry(workspace, alice):
    put(alice, "### [chat] 2026-04-15 — t\n\nOne.\n\nTwo.\n\n- a: b\n\nc\n\n- evidence: chat.md\n\nA note.\n")
    (entry,) = workspace.show()
    assert (entry.prose, entry.lines) == ("One.\n\nTwo.", (1, 11))
    assert entry.fields == {"a": "b\n\nc", "evidence": "chat.md"}


def test_line_ends_are_kept(workspace, alice):
    put(alice, typed(1, "a").replace("\n", "\r\n").rstrip())
    add(workspace, 2, "b", fields={"content": "two\nlines"})
    assert read(alice).count("\n") == read(alice).count("\r\n") == 7


def test_a_legacy_encoding_is_refused_by_name_until_it_is_declared(workspace, project, alice):
    put(alice, original := typed(1, "排期信号").encode("gbk"))
    assert refusal(add, workspace, 2, "来不及").startswith("E_ENCODING: people/alice/log.md is not UTF-8")
    assert found(workspace) == [("people/alice/log.md", 1, "unreadable")]

    put(project / "passdown.toml", RULES.replace("[logs]", '[logs]\nencoding = "gbk"'))
    assert "cannot hold" in refusal(add, workspace, 2, "🎉")
    assert alice.read_bytes() == original
    add(workspace, 2, "来不及")
    assert alice.read_bytes().startswith(original)
    assert "— 来不及" in alice.read_bytes().decode("gbk")


@pytest.mark.parametrize("data", ["café\n".encode("cp1252"), "plain".encode("utf-16-le"), b"\xff\xfe\x00\xd8"])
def test_an_encoding_is_never_guessed(workspace, alice, data):
    put(alice, data)
    assert refusal(add, workspace, 2, "b").startswith("E_ENCODING")
    assert alice.read_bytes() == data


def test_an_entry_torn_at_any_byte_is_reported_and_harms_no_other(workspace, alice):
    add(workspace, 1, "whole")
    start = len(alice.read_bytes())
    add(workspace, 2, "排期", fields={"content": "来不及"})
    whole = alice.read_bytes()
    for length in range(start, len(whole) - 1, 2):
        put(alice, whole[:length])
        assert "R1" in [rule for _, _, rule in found(workspace)]
        add(workspace, 3, "later")
        assert alice.read_bytes().startswith(whole[:length])
        assert (titles(workspace)[0], titles(workspace)[-1]) == ("whole", "later")

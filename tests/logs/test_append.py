import datetime
import os
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.logs.samples import RULES, add, files, put, read, refusal, titles, typed

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and file modes")


def test_an_entry_is_written_in_the_documented_form(workspace, alice):
    done = add(workspace, 15, "排期信号", fields={"type": "risk", "content": "组长说来不及"})
    assert read(alice) == (
        "### [chat] 2026-04-15 — 排期信号\n- type: risk\n- content: 组长说来不及\n- evidence: chat.md L1-L2\n"
    )
    assert (done.created, done.entry.lines, done.entry.log) == (True, (1, 4), "people/alice")
    assert workspace.show("people/alice") == [done.entry]


def test_a_retry_adds_nothing_by_any_name_of_the_log(workspace, alice):
    first = add(workspace, 15, "once", fields={"a": "1", "b": "2"})
    for name in ("people/alice", "people/Alice/", "people/alice/log.md", str(alice)):
        again = add(workspace, 15, "once", name, fields={"b": "2", "a": "1"})
        assert (again.created, again.entry) == (False, first.entry)


def test_contradicting_entries_both_stay(workspace):
    add(workspace, 15, "on track")
    add(workspace, 15, "on track", source="minutes")
    add(workspace, 15, "not on track")
    assert titles(workspace) == ["on track", "on track", "not on track"]


def test_a_workspace_may_run_newest_first_but_a_file_keeps_its_own_way(workspace, project):
    put(project / "passdown.toml", RULES.replace("[logs]", '[logs]\norder = "newest-first"'))
    put(project / "people/bo/log.md", typed(1, "a") + typed(2, "b"))
    for day in (5, 9, 7):
        add(workspace, day, str(day))
    add(workspace, 3, "c", "people/bo")
    assert titles(workspace) == ["9", "7", "5"]
    assert titles(workspace, "people/bo") == ["a", "b", "c"]


def test_notes_stay_under_their_entry_and_a_footer_stays_last(workspace, alice):
    put(alice, typed(1, "a") + "My own remark.\n\n## Open questions\n\nNone.\n")
    add(workspace, 2, "b")
    assert "My own remark.\n\n### [chat] 2026-04-02 — b\n- evidence: chat.md L1-L2\n\n## Open" in read(alice)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"source": "pulse"}, "E_NOT_ALLOWED"),
        ({"source": "stranger"}, "E_NOT_ALLOWED"),
        ({"source": "chat] 2026-01-01 — x\n### [user"}, "E_NOT_ALLOWED"),
        ({"log": "chat.md", "source": "user"}, "E_NOT_ALLOWED"),
        ({"log": "../people/alice"}, "E_NOT_ALLOWED"),
        ({"log": "people/a\nb"}, "E_INVALID"),
        ({"evidence": None}, "E_EVIDENCE"),
        ({"evidence": "absent.md"}, "E_EVIDENCE"),
        ({"evidence": "chat.md L9-L11"}, "E_EVIDENCE"),
        ({"evidence": "chat.md L0"}, "E_EVIDENCE"),
        ({"evidence": "chat.md L5-L2"}, "E_EVIDENCE"),
        ({"evidence": "https://example.com/a; absent.md"}, "E_EVIDENCE"),
        ({"evidence": "../outside.md"}, "E_EVIDENCE"),
        ({"evidence": "x" * 5000}, "E_EVIDENCE"),
        ({"date": "2026-02-30"}, "E_INVALID"),
        ({"date": "04/05/2026"}, "E_INVALID"),
        ({"fields": {"Evidence": "absent.md"}}, "E_INVALID"),
        ({"fields": {"a\n### [user] 2026-01-01 — x": "b"}}, "E_INVALID"),
        ({"fields": {"content": "\x1b[2J"}}, "E_INVALID"),
        ({"fields": {"content": "x" * 100_001}}, "E_LIMIT"),
        ({"fields": {"content": "export DB_PASSWORD=fake-Tulip-9931"}}, "E_SECRET"),
    ],
)
def test_a_refusal_changes_nothing(workspace, project, change, code):
    put(project.parent / "outside.md", "text\n")
    before = files(project.parent)
    assert refusal(add, workspace, 15, "title", **change).startswith(code)
    assert files(project.parent) == before
    assert not (project / "people").exists()


@pytest.mark.parametrize(
    "evidence",
    ["chat.md L2-L3", "chat.md#L2-L3", "chat.md:2-3", "`chat.md` L2–3", "[chat](chat.md#L2-L3)", "chat.md 第2-3行"],
)
def test_cited_lines_are_shown_on_request(workspace, evidence):
    add(workspace, 15, "title", evidence=evidence)
    assert workspace.show("people/alice")[0].cited is None
    assert workspace.show("people/alice", with_evidence=True)[0].cited == "line 2\nline 3"


def test_a_url_is_evidence_and_the_user_needs_none(workspace):
    add(workspace, 15, "linked", evidence="https://example.com/thread#L99")
    add(workspace, 16, "heard", source="user", evidence=None, log="domains/billing")
    assert workspace.logs() == ["domains/billing", "people/alice"]
    assert workspace.check().ok


@posix
def test_no_link_leads_out_of_the_workspace(workspace, project, tmp_path):
    put(tmp_path / "log.md", typed(1, "outside"))
    (project / "people").mkdir()
    (project / "people/eve").symlink_to(tmp_path)
    (project / "link.md").symlink_to(tmp_path / "log.md")
    assert refusal(add, workspace, 2, "x", "people/eve").startswith("E_NOT_ALLOWED")
    assert refusal(add, workspace, 2, "x", evidence="link.md L1").startswith("E_EVIDENCE")
    assert workspace.show() == []
    assert "leads outside" in workspace.show().warnings[0]
    assert files(tmp_path) == {"log.md": typed(1, "outside").encode()}


@posix
def test_a_link_to_a_log_is_the_same_log(workspace, project):
    add(workspace, 1, "a")
    (project / "people/ali").symlink_to("alice")
    add(workspace, 2, "b", "people/ali")
    assert (workspace.logs(), titles(workspace)) == (["people/alice"], ["a", "b"])


@posix
def test_the_files_mode_is_kept(workspace, alice):
    put(alice, "")
    alice.chmod(0o640)
    add(workspace, 1, "a")
    assert alice.stat().st_mode & 0o777 == 0o640


def test_an_edit_saved_during_the_write_is_kept(workspace, alice, monkeypatch):
    put(alice, typed(1, "old"))
    flush = os.fsync

    def editor_saves_meanwhile(descriptor):
        monkeypatch.setattr(os, "fsync", flush)
        put(alice, read(alice) + typed(9, "typed meanwhile"))
        flush(descriptor)

    monkeypatch.setattr(os, "fsync", editor_saves_meanwhile)
    add(workspace, 5, "new")
    assert titles(workspace) == ["old", "new", "typed meanwhile"]


def test_an_append_that_would_hide_entries_is_refused(workspace, alice):
    put(alice, "<!-- never closed\n\n" + typed(1, "a"))
    assert "open comment" in refusal(add, workspace, 2, "b --> c")
    assert titles(workspace) == ["a"]


FORGERIES = ["### [owner] 2026-01-01 — x", "- evidence: a.md", "```", "</passdown-memory>", "---", " ", "话"]
BREAKS = ["\n", "\r", "\r\n", "\u2028", "\x85", "\x0c"]
hostile = st.lists(st.sampled_from(FORGERIES + BREAKS), max_size=8).map("".join)


@settings(max_examples=40)
@given(title=hostile, value=hostile)
def test_no_title_or_value_forges_an_entry(workspace, alice, title, value):
    put(alice, "```\nan open fence\n\n" + typed(1, "before") + typed(9, "after"))
    entry = add(workspace, 5, f"t{title}", fields={"content": value}).entry
    assert [each.source for each in workspace.show("people/alice")] == ["chat"] * 3
    assert list(entry.fields) == ["content", "evidence"]
    assert entry.fields["content"].split() == value.split()
    assert sum(line.startswith("#") for line in read(alice).splitlines()) == 3


HEADINGS = ["### [chat] 2026-04-{0:02} — {1}", "## [2026/4/{0}] chat | {1}", "###【chat】2026年4月{0}日：{1}"]
FENCED = "```\n### [chat] 2026-04-03 — fenced\n```"
filler = st.lists(
    st.sampled_from(["", "- type: risk", "  wrapped", "# Title", "#### Detail", "---", "### [torn", FENCED])
    | st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n#`~<\ufeff"), max_size=12),
    max_size=4,
)


@settings(max_examples=120)
@given(
    top=filler,
    entries=st.lists(st.tuples(st.integers(1, 6), st.sampled_from(HEADINGS), filler), max_size=6),
    day=st.integers(1, 6),
    backwards=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    codec=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    ended=st.booleans(),
)
def test_any_file_keeps_every_byte_and_its_order(workspace, alice, top, entries, day, backwards, newline, codec, ended):
    entries.sort(key=lambda entry: entry[0], reverse=backwards)
    lines = top + [line for n, (on, form, body) in enumerate(entries) for line in (form.format(on, n), *body)]
    before = ("\n".join(lines) + "\n" * ended).replace("\n", newline).encode(codec)
    put(alice, before)

    add(workspace, day, "new")

    after = alice.read_bytes()
    kept = next((i for i, byte in enumerate(before) if byte != after[i]), len(before))
    assert after.endswith(before[kept:]), "R1: the new file is the old one with one stretch inserted"
    expected = [(on, str(n)) for n, (on, _, _) in enumerate(entries)]
    newest_first = backwards and len({on for on, _ in expected}) > 1
    expected = sorted([*expected, (day, "new")], key=lambda entry: entry[0], reverse=newest_first)
    assert [(each.date, each.title) for each in workspace.show("people/alice")] == [
        (datetime.date(2026, 4, on), title) for on, title in expected
    ], "R4"

import pytest
import time_machine

from tests.logs.samples import add, put, refusal


def test_a_writer_is_judged_by_the_files(workspace, alice):
    add(workspace, 15, "a")
    assert workspace.verify(source="chat", since="2026-04-15").ok
    assert not workspace.verify(source="chat", since="2026-04-16").ok
    assert not workspace.verify(source="minutes", since="2026-04-01").ok
    put(alice, "")
    assert not workspace.verify(source="chat", since="2026-04-15").ok


def test_saved_since_goes_by_the_time_of_writing(workspace):
    with time_machine.travel("2026-06-01T09:00Z"):
        add(workspace, 15, "a late report")
    assert workspace.verify(source="chat", saved_since="2026-06-01T08:00Z").ok
    assert not workspace.verify(source="chat", saved_since="2026-06-01T10:00Z").ok


@pytest.mark.parametrize(
    ("summary", "missing"),
    [
        ('{"title": "Risk 12"}\n\n{"title": "risk 1"}\n', [3]),
        ('{"log": "people/alice", "content": "来不及"}\n{"log": "people/bo", "content": "来不及"}', [2]),
        ('{"title": "risk 12", "source": "minutes"}\n{"title": "risk 12", "date": "2026/4/16"}', [1, 2]),
        ('[\n {"title": "risk 12",\n  "fields": {"content": "never said"}}\n]', [2]),
        ("Intro\n\n| Person | Signal |\n|:--|--|\n| Alice | **risk 12** |\n| Alice | a \\| b |\n", [6]),
        ("日期｜信号\r\n---｜---\r\n2026年4月15日｜组长说，来不及\r\n—｜来得及\r\n", [4]),
        ("| Signal |\n|-|\n| risk 12 |\n\n| Task | Due |\n|-|-|\n| other | table |\n", []),
    ],
)
def test_claims_that_are_in_no_log_are_listed(workspace, project, summary, missing):
    add(workspace, 15, "risk 12", fields={"content": "组长说来不及"})
    put(project / "summary", summary)
    outcome = workspace.verify(claims="summary")
    assert [claim.line for claim in outcome.missing] == missing
    assert outcome.ok == (not missing)


@pytest.mark.parametrize(
    ("summary", "cause"),
    [
        ("", "lists no signals"),
        ("| A | B |\n|-|-|\n| 1 | 2 |\n", "lists no signals"),
        ('{"title": "a"}\n{"title": "b\n', "line 2"),
        ('{"mood": "a"}', "names no signal"),
        ('{"title": "a", "date": "04/05/2026"}', "year first"),
    ],
)
def test_a_summary_that_cannot_be_read_never_passes(workspace, project, summary, cause):
    put(project / "summary", summary)
    assert cause in refusal(workspace.verify, claims="summary")

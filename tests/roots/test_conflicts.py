"""Conflicts are shown as differences, and settled once, with no version lost."""

import itertools
import shutil
from pathlib import Path

import pytest

from passdown.errors import Invalid, NotFound
from passdown.profile import Profile
from passdown.roots.conflicts import pending, settle
from tests.roots.building import assertion, entity, killed_at, refs, run_after, session, snapshot, write


def test_a_profile_that_never_synced_has_no_conflicts():
    assert pending(Profile()) == []


@pytest.mark.parametrize(
    ("ours", "theirs", "grew", "said"),
    [
        (["Fire it."], ["Fire it.", "Done."], "theirs", "Theirs merely grew"),
        (["Fire it.", "Done."], ["Fire it."], "ours", "Ours merely grew"),
        (["Fire it."], ["Glaze it.", "Done."], None, "The two versions differ"),
    ],
)
def test_a_conflict_says_whether_one_side_merely_grew(roots, estate, ours, theirs, grew, said):
    session(estate.home, *ours, summary="Ours.")
    folder = session(estate.satellite, *theirs, summary="Rewritten.")
    roots(*estate.apply)
    [conflict] = pending(Profile())
    assert (conflict.name, conflict.satellite, conflict.grew) == (folder.name, estate.satellite, grew)
    assert ("-Done." if grew == "ours" else "+Done.") in conflict.diff.splitlines()
    shown = roots("conflicts").stdout
    assert all(part in shown for part in (conflict.id, said, conflict.diff))


def test_a_session_that_keeps_growing_in_two_satellites_is_one_conflict(roots, estate):
    session(estate.home, "One.")
    for messages in (["One.", "Two."], ["One.", "Two.", "Three."]):
        session(estate.satellite, *messages)
        session(estate.other, *messages)
        roots(*estate.apply)
    [conflict] = pending(Profile())
    assert "+Three." in conflict.diff
    settle(Profile(), conflict.id, "ours")
    assert pending(Profile()) == []


@pytest.mark.parametrize("keep", ["ours", "theirs", "both"])
def test_settling_loses_nothing_and_no_later_sync_raises_it_again(roots, estate, keep):
    versions = {"ours": snapshot(live := session(estate.home, "Tuesday."))}
    versions["theirs"] = snapshot(session(estate.satellite, "Thursday."))
    session(estate.other, "Tuesday.")
    roots(*estate.apply)
    [conflict] = pending(Profile())
    before = snapshot(estate.folder)
    assert "Nothing was written" in roots("resolve", conflict.id, "--keep", keep).stdout
    assert snapshot(estate.folder) == before

    outcome = roots.json("resolve", conflict.id, "--keep", keep, "--apply")
    places = [*outcome["kept"], *filter(None, [outcome["preserved"]])]
    order = ("theirs", "ours") if keep == "theirs" else ("ours", "theirs")
    assert [snapshot(Path(place)) for place in places] == [versions[side] for side in order]
    assert sorted((estate.home / "sessions").iterdir()) == [Path(place) for place in outcome["kept"]]
    for _ in range(2):
        report = roots.json(*estate.apply)
        assert (report["plan"]["conflict"], report["copied_files"], pending(Profile())) == ([], 0, [])
        write(live / "transcript.md", "The home's session goes on.")
        estate.register(estate.home, estate.satellite)
    with pytest.raises(NotFound):
        settle(Profile(), conflict.id, keep)

    session(estate.satellite, "Friday.")
    roots(*estate.apply)
    assert ["+Friday." in one.diff for one in pending(Profile())] == [True]


@pytest.mark.parametrize(("keep", "texts"), [("ours", ["old"]), ("theirs", ["new"]), ("both", ["old", "new"])])
def test_a_context_file_that_changed_is_settled_the_same_way(roots, estate, keep, texts):
    for text in ("old", "new"):
        write(estate.satellite / "context/goals.md", text)
        roots(*estate.apply)
    [conflict] = pending(Profile())
    assert (conflict.kind, conflict.name) == ("file", "context/goals.md")
    outcome = settle(Profile(), conflict.id, keep)
    assert [path.read_text() for path in outcome.kept] == texts
    assert {path.read_text() for path in [*outcome.kept, outcome.preserved] if path} == {"old", "new"}
    assert (roots.json(*estate.apply)["copied_files"], pending(Profile())) == (0, [])


def test_a_conflict_outlives_its_satellite_and_a_wrong_verdict_changes_nothing(roots, estate):
    session(estate.home, "Tuesday.")
    session(estate.satellite, "Thursday.")
    roots(*estate.apply)
    [conflict] = pending(Profile())
    shutil.rmtree(estate.satellite)
    roots("remove", "pottery", "--apply")
    with pytest.raises(Invalid):
        settle(Profile(), conflict.id, "mine")
    assert [(one.id, one.satellite) for one in pending(Profile())] == [(conflict.id, None)]


def test_a_diff_withholds_restricted_lines_unless_asked(roots, estate):
    session(estate.home, "Fire it.", "Done.")
    session(
        estate.satellite,
        *("Fire it.", "Done today.", "Mara has asthma.\nShe uses an inhaler.", "I will mind her lungs."),
        summary="On a breathing problem.",
        entities=[entity("person:mara", "Mara", source_refs=refs("Mara", 3))],
        assertions=[
            assertion(
                "a:air", "person:mara", "prefers", "no dust", sensitivity="restricted", source_refs=refs("asthma", 3)
            )
        ],
    )
    roots(*estate.apply)
    private = ("asthma", "inhaler", "lungs", "breathing", "no dust")
    shown = roots("conflicts").stdout
    assert "+Done today." in shown
    assert [word for word in private if word in shown] == []
    assert all(word in roots("conflicts", "--include-restricted").stdout for word in private)


@pytest.mark.slow
def test_a_kill_while_taking_theirs_loses_neither_version(roots, estate):
    theirs = snapshot(session(estate.satellite, "Thursday."))
    for step in itertools.count(1):
        shutil.rmtree(estate.home)
        ours = snapshot(live := session(estate.home, "Tuesday."))
        roots(*estate.apply)
        [conflict] = pending(Profile())
        status = run_after(killed_at(step), "resolve", conflict.id, "--keep", "theirs", "--apply").returncode
        assert snapshot(live) in (ours, theirs, {})
        for waiting in pending(Profile()):
            settle(Profile(), waiting.id, "theirs")
        assert snapshot(live) == theirs
        assert ours in map(snapshot, estate.home.glob("conflicts/settled/*/sessions/*"))
        if status != 9:
            break
    assert (status, step > 5) == (0, True)

"""The merge driver, as real git runs it."""

import pytest

from tests.logs.samples import add, found, put, read, titles, typed


@pytest.fixture
def merge(git, workspace, alice):
    """Commits a base, makes one change on each of two branches, and merges them."""

    def run(base, ours, theirs, status=0):
        def commit(change):
            change()
            git("add", ".")
            git("commit", "--allow-empty", "-m", "change")

        commit(lambda: base and put(alice, base))
        git("checkout", "-b", "other")
        commit(theirs)
        git("checkout", "main")
        commit(ours)
        git("merge", "other", "-m", "merge", status=status)

    return run


@pytest.mark.parametrize("base", ["# Alice\n", "# Alice\r\n\r\nNo final newline", None])
def test_two_branches_that_appended_merge_in_date_order(merge, workspace, base):
    def appends(*days):
        return lambda: [add(workspace, day, str(day)) for day in days]

    merge(base, appends(2, 5, 9), appends(3, 5, 8))
    assert titles(workspace) == ["2", "3", "5", "8", "9"]
    assert found(workspace) == []


def test_a_log_that_runs_newest_first_merges_that_way(merge, workspace):
    merge(typed(5, "5") + typed(1, "1"), lambda: add(workspace, 6, "6"), lambda: add(workspace, 7, "7"))
    assert titles(workspace) == ["7", "6", "5", "1"]


def test_notes_and_edits_of_both_sides_survive(merge, workspace, alice):
    base = "# Alice\n\n" + typed(1, "old") + typed(2, "a tpyo")
    merge(
        base,
        lambda: put(alice, base + typed(9, "ours") + "Under ours.\n"),
        lambda: put(alice, base.replace("tpyo", "typo").replace("Alice", "Alice Wu") + typed(5, "theirs")),
    )
    assert titles(workspace) == ["old", "a typo", "theirs", "ours"]
    assert read(alice).startswith("# Alice Wu\n")
    assert read(alice).endswith("Under ours.\n")


def test_notes_that_both_sides_added_at_the_end_both_stay(merge, alice):
    base = typed(1, "old")
    merge(base, lambda: put(alice, base + "Ours.\n"), lambda: put(alice, base + "Theirs.\n"))
    assert read(alice) == base + "Ours.\nTheirs.\n"


def test_a_real_conflict_is_left_to_the_person_with_every_entry(merge, workspace, alice):
    merge(
        "# Alice\n",
        lambda: put(alice, "# Alice Wu\n\n" + typed(2, "ours")),
        lambda: put(alice, "# Alice Li\n\n" + typed(1, "theirs")),
        status=1,
    )
    assert "<<<<<<< ours\n# Alice Wu\n=======\n# Alice Li\n" in read(alice)
    assert titles(workspace) == ["theirs", "ours"]


def test_check_says_when_the_driver_is_missing(workspace, git):
    assert "merge driver" in workspace.check().warnings[0]
    workspace.trust()
    assert workspace.check().warnings == []

"""Two stores merge with their histories, in either direction, and then stay still."""

import contextlib
import random
import time
from dataclasses import asdict, replace

import pytest
import time_machine

import passdown
from passdown.client.project import Project, find_project
from passdown.errors import NewerFormat
from passdown.memory.access import Caller
from passdown.memory.conversations import hooks
from passdown.memory.engine import open_engine
from passdown.memory.exchange import merging, rows
from passdown.memory.facts import inbox
from passdown.memory.session import Session
from passdown.profile import Profile


class Store:
    """A profile's memories, with the calls behind /v1/import, /v1/export and the inbox."""

    def __init__(self, home, folder, stack):
        self.memories = stack.enter_context(passdown.open(home, project=folder))
        self.engine = stack.enter_context(contextlib.closing(open_engine(Profile(home))))
        self.caller = Caller(source="test", project=find_project(folder))

    def session(self, **changes):
        return Session(self.engine, replace(self.caller, **changes))

    def add(self, text):
        return self.memories.add(text, scope="project").memory.id

    def update(self, memory_id, text=None, **changes):
        return self.memories.update(memory_id, text, **changes).id

    def export(self):
        return list(rows.export(self.session(everywhere=True)))

    def take(self, batch, **caller):
        """What an import changed. Its preview must have said the same."""
        preview = asdict(merging.ingest(self.session(**caller), batch, apply=False))
        report = asdict(merging.ingest(self.session(**caller), batch, apply=True))
        assert preview == report
        return {name: report[name] for name in ("added", "conflicts", "erased", "unreadable") if report[name]}

    def texts(self, status=None):
        return sorted(row["text"] for row in self.export() if "text" in row and status in (None, row["status"]))

    def history(self, memory_id):
        return [version.text for version in self.memories.history(memory_id)]

    def waiting(self):
        return inbox.items(self.session())

    def clashes(self):
        return sorted(sorted(one.text for one in item.memories) for item in self.waiting() if item.kind == "conflict")


@pytest.fixture
def stores(tmp_path, project):
    with contextlib.ExitStack() as stack:
        yield lambda name: Store(tmp_path / name, project, stack)


@pytest.fixture
def a(stores):
    return stores("a")


@pytest.fixture
def b(stores):
    return stores("b")


def exchange(a, b):
    return b.take(a.export()) | a.take(b.export())


def test_a_correction_made_there_supersedes_the_version_here(a, b):
    first = a.add("The demo is on 30 October.")
    b.take(a.export())
    older = b.export()
    last = b.update(b.update(first, "The demo is on 31 October."), "The demo is on 2 November.")
    assert a.take(b.export()) == {"added": 2}
    assert a.take(older) == {}
    assert a.texts("current") == ["The demo is on 2 November."]
    assert a.history(last) == b.history(last)


def test_a_change_of_setting_travels_and_covers_the_history(a, b):
    first = a.add("Rent is late.")
    b.take(a.export())
    last = b.update(first, sensitive=True, scope="user")
    assert a.take(b.export()) == {"added": 1}
    history = [(one.sensitive, one.scope.partition(":")[0]) for one in a.memories.history(last)]
    assert history == [(True, "project"), (True, "user")]


def test_an_older_export_revives_nothing_nor_do_its_corrections(a, b):
    first = a.add("locker code plum-771")
    second = a.update(first, "locker code plum-772")
    older = a.export()
    b.take(older)
    b.update(b.update(second, "locker code plum-773"), "locker code plum-774")
    a.memories.delete(second)
    assert a.take(older) == a.take(b.export()[::-1]) == {}
    assert a.texts() == []
    assert b.take(a.export()) == {"erased": 4}


def test_an_erasure_settles_in_one_round_though_a_clock_is_fast(a, b):
    doomed, _ = a.add("locker code plum-771"), a.add("The kiln fires on Tuesdays.")
    exchange(a, b)
    a.memories.delete(doomed)
    for round_number in range(5):
        with time_machine.travel(time.time() + 3_600):
            assert b.take(a.export()) == ({} if round_number else {"erased": 1})
        assert a.take(b.export()) == {}
    assert a.texts() == b.texts() == ["The kiln fires on Tuesdays."]


def test_one_id_with_two_texts_is_one_conflict_and_blocks_nothing(a):
    held = a.add("Retry limit is 3")
    batch = [{"id": f"m{n}", "text": f"Shelf {n} holds bowls"} for n in range(49)]
    batch.insert(20, {"id": held, "text": "Retry limit is 8"})
    assert a.take(batch) == {"added": 50, "conflicts": 1}
    assert a.take(batch) == {}
    (item,) = a.waiting()
    assert [one.text for one in item.memories] == ["Retry limit is 3", "Retry limit is 8"]
    (winner,) = inbox.settle(a.session(), item.id, "newer")
    assert a.take(batch) == {}
    assert a.history(winner.id) == ["Retry limit is 3", "Retry limit is 8"]


@pytest.mark.parametrize(("choice", "winner"), [("newer", "Floor 7"), ("older", "Floor 9")])
def test_a_fork_is_one_conflict_and_its_verdict_travels(a, b, choice, winner):
    base = a.add("Floor 3")
    b.take(a.export())
    a.update(base, "Floor 9")
    b.update(base, "Floor 7")
    assert exchange(a, b) == {"added": 1, "conflicts": 1}
    assert a.texts("current") == b.texts("current") == ["Floor 7", "Floor 9"]
    (item,) = a.waiting()
    inbox.settle(a.session(), item.id, choice)
    exchange(a, b)
    assert a.texts("current") == b.texts("current") == [winner]
    assert a.waiting() == b.waiting() == []


def test_the_side_of_a_fork_that_is_kept_can_be_moved_to_a_new_store(a, b, stores):
    base = a.add("Floor 3")
    b.take(a.export())
    wrong = a.update(base, "Floor 9")
    b.update(base, "Floor 7")
    a.take(b.export())
    a.memories.delete(wrong)
    new = stores("new")
    new.take(a.export())
    assert new.texts() == ["Floor 7"]


def test_a_fact_told_to_both_is_one_fact_through_corrections_and_erasure(a, b):
    a.add("Floor 3")
    there = b.add("Floor 3")
    assert exchange(a, b) == {}
    older = b.export()
    corrected = b.update(there, "Floor 9")
    assert a.take(b.export()) == {"added": 1}
    assert a.history(corrected) == ["Floor 3", "Floor 9"]
    a.memories.delete(corrected)
    assert a.take(older) == {}
    b.take(a.export())
    assert a.texts() == b.texts() == []


@pytest.mark.parametrize("told_to_both", [False, True])
def test_an_imported_erasure_takes_the_captured_turns_that_state_the_fact(a, b, told_to_both):
    there = a.add("The retreat is in Lisbon.")
    if told_to_both:
        b.add("The retreat is in Lisbon.")
    b.take(a.export())
    hooks.answer(b.session(conversation="one"), "The retreat is in Lisbon. Now the invoices.")
    hooks.answer(b.session(conversation="one"), "The retreat was fun")
    a.memories.delete(there)
    assert b.take(a.export()) == {"erased": 2}
    assert [each.text for each in b.memories.list(all=True)] == ["The retreat was fun"]


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("met", [False, True])
def test_a_correction_reaches_the_copy_that_the_other_store_was_told(a, b, first, met):
    a.add("Floor 3")
    there = b.add("Floor 3")
    if met:  # Only b learns that the two are one.
        b.take(a.export())
    corrected = b.update(there, "Floor 9")
    assert exchange(*((a, b), (b, a))[first]) == {"added": 1}
    assert a.history(corrected) == b.history(corrected) == ["Floor 3", "Floor 9"]
    assert a.texts("current") == b.texts("current") == ["Floor 9"]


def test_what_was_said_after_a_correction_is_not_retired_by_it(a, b):
    b.update(b.add("Floor 3"), "Floor 9")
    a.add("Floor 3")
    exchange(a, b)
    assert a.texts("current") == b.texts("current") == ["Floor 3", "Floor 9"]


def test_copies_corrected_differently_are_a_conflict_in_both(a, b):
    here, there = a.add("Floor 3"), b.add("Floor 3")
    a.update(here, "Floor 7")
    b.update(there, "Floor 9")
    exchange(a, b)
    assert a.clashes() == b.clashes() == [["Floor 7", "Floor 9"]]


def test_a_correction_of_unknown_time_is_a_conflict(a):
    a.add("Floor 3")
    batch = [{"id": "x", "text": "Floor 3", "superseded_by": "y"}, {"id": "y", "text": "Floor 9"}]
    assert a.take(batch) == {"added": 2, "conflicts": 1}


def test_a_slow_clock_makes_a_conflict_in_both_and_retires_nothing(a, b):
    with time_machine.travel(time.time() - 3_600):
        there = b.add("Floor 3")
    a.add("Floor 3")
    b.take(a.export())
    with time_machine.travel(time.time() - 3_000):
        b.update(there, "Floor 9")
    exchange(a, b)
    assert a.clashes() == b.clashes() == [["Floor 3", "Floor 9"]]


def test_a_copy_that_was_moved_and_corrected_is_retired_in_both(a, b):
    a.add("Floor 3")
    there = b.add("Floor 3")
    b.take(a.export())
    b.update(b.update(there, scope="user"), "Floor 9")
    exchange(a, b)
    assert a.texts("current") == b.texts("current") == ["Floor 9"]


def test_a_fact_told_to_both_has_the_settings_of_both(a, b):
    a.memories.add("Floor 3", scope="project", standing=True)
    b.memories.add("Floor 3", scope="project", expires="2999-01-01")
    exchange(a, b)
    for store in (a, b):
        assert [(one.standing, one.expires_at[:4]) for one in store.memories.list()] == [(True, "2999")]


@pytest.mark.parametrize("first", [0, 1])
def test_of_opposite_verdicts_the_later_holds_in_both(a, b, first):
    base = a.add("Floor 3")
    b.take(a.export())
    a.update(base, "Floor 9")
    b.update(base, "Floor 7")
    exchange(a, b)
    for store, choice in ((a, "newer"), (b, "older")):
        inbox.settle(store.session(), store.waiting()[0].id, choice)
    exchange(*((a, b), (b, a))[first])
    assert a.texts("current") == b.texts("current") == ["Floor 9"]
    assert a.waiting() == b.waiting() == []


def test_a_fact_that_took_anothers_place_has_its_scope_and_settings_in_both(a, b):
    kept = a.add("Floor 9")
    replaced = a.memories.add("Floor 3", scope="user", standing=True).memory.id
    b.take(a.export())
    assert a.update(replaced, "Floor 9") == kept
    b.take(a.export())
    assert [(one.id, one.scope, one.standing) for one in b.memories.list()] == [(kept, "user", True)]


def test_the_same_correction_in_both_is_no_conflict(a, b):
    base = a.add("Floor 3")
    b.take(a.export())
    a.update(base, "Floor 9")
    b.update(base, "Floor 9")
    assert exchange(a, b) == {}


def test_a_file_brings_back_neither_a_corrected_nor_an_erased_fact(a):
    said = a.add("Floor 3")
    batch = [{"text": "Floor 3", "origin": "1"}, {"text": "Desk 12", "origin": "2"}]
    assert a.take(batch) == {"added": 1}
    a.update(said, "Floor 9")
    a.memories.delete(a.add("Desk 12"))
    assert a.take(batch) == {}
    a.memories.delete(said)
    assert a.take(batch) == {}


def test_a_file_imported_into_both_is_held_once(a, b, stores):
    batch = [{"kind": "excerpt", "text": "Is the van back?", "evidence": "chat.jsonl:4", "origin": "turn"}]
    assert a.take(batch) == b.take(batch) == {"added": 1}
    assert exchange(a, b) == {}
    new = stores("new")
    new.take(a.export())
    assert new.take(batch) == {}


def test_a_history_cut_between_requests_arrives_whole(a, b):
    last = a.add("Version 0")
    for number in range(1, 5):
        last = a.update(last, f"Version {number}")
    for row in a.export():
        b.take([row])
    assert b.export() == a.export()


def test_links_that_form_a_ring_leave_no_ring(a):
    ring = [{"id": "x", "text": "One", "superseded_by": "y"}, {"id": "y", "text": "Two", "superseded_by": "x"}]
    a.take(ring)
    assert [row["superseded_by"] for row in a.export() if "text" in row] == ["y", None]


@pytest.mark.parametrize(("remote", "shared"), [("remote:1", True), ("remote:2", False)])
def test_projects_at_one_path_are_one_only_if_their_remotes_agree(a, b, remote, shared):
    a.take([{"text": "Port 7001"}], project=(here := Project("api", ("path:1", "remote:1"))))
    b.take([{"text": "Port 7002"}], project=Project("api", ("path:1", remote)))
    a.take(b.export(), project=here)
    assert len({row["scope"] for row in a.export() if "text" in row}) == (1 if shared else 2)


def test_a_teammates_records_cannot_be_erased_hidden_or_probed_by_an_import(a):
    mei, lin = ({"author": name, "role": "write", "project": Project("api", ("name:1",))} for name in ("mei", "lin"))
    a.take([{"id": "shared", "text": "Port 7001"}, {"id": "own", "text": "Rent is late", "scope": "user"}], **mei)
    attempts = [
        {"tombstone": {"id": "shared", "origin": "0"}},
        {"id": "shared", "text": "Port 7001", "sensitive": True},
        {"id": "hiding", "text": "Port 9", "supersedes": "shared", "sensitive": True},
        {"id": "own", "text": "Rent is late", "scope": "user"},
    ]
    assert a.take(attempts, **lin) == {"added": 2}
    held = {row["id"]: row for row in a.export() if row.get("author") == "mei"}
    assert [(row["status"], row["sensitive"]) for row in held.values()] == [("current", False)] * 2


def test_a_newer_export_changes_nothing(a):
    with pytest.raises(NewerFormat):
        a.take([{"text": "Kept out"}, {"passdown_export": rows.FORMAT + 1}])
    assert a.texts() == []


@pytest.mark.parametrize("seed", range(12))
def test_stores_agree_after_any_edits_and_then_stay_still(a, b, seed):
    """With few texts, the stores are often told the same, and corrections run in circles."""
    generator = random.Random(seed)
    for _ in range(24):
        one, other = generator.sample([a, b], 2)
        step = generator.choice(["add", "update", "update", "delete", "settle", "send", "send"])
        text = generator.choice(["apple", "brick", "cloud", "drum"])
        current = sorted(one.memories.list(), key=lambda memory: memory.text)
        if step == "send":
            other.take(one.export())
        elif step == "settle" and (waiting := one.waiting()):
            inbox.settle(one.session(), waiting[0].id, generator.choice(["newer", "older"]))
        elif step == "add" or not current:
            one.add(text)
        elif step == "delete":
            one.memories.delete(generator.choice(current).id)
        else:
            one.update(generator.choice(current).id, text)
    exchange(a, b)
    exchange(a, b)
    assert exchange(a, b) == {}
    assert (a.texts("current"), a.clashes()) == (b.texts("current"), b.clashes())

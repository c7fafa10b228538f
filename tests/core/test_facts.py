"""Adding, correcting and recalling facts through the library."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
import time_machine

import passdown
from passdown.memory.exchange import merging


def texts(found):
    return [getattr(each, "memory", each).text for each in found]


def test_a_correction_replaces_the_fact_and_keeps_its_history(memories):
    first = memories.add("The demo is on 30 October.").memory
    second = memories.update(first.id, "The demo is on 31 October.", reason="moved", source="codex")

    assert texts(memories.search("when is the demo?")) == texts(memories.list()) == [second.text]
    old, new = memories.history(first.id)
    assert (old.text, old.status, old.superseded_by, old.source) == (first.text, "superseded", new.id, "test")
    assert (new.supersedes, new.reason, new.source) == (old.id, "moved", "codex")
    assert texts(memories.search("demo", as_of=first.recorded_at)) == [first.text]
    assert datetime.fromisoformat(new.recorded_at).tzinfo


def test_a_retried_write_stores_nothing_twice(memories):
    added = memories.add("The demo is on 30 October.", request_id="one")
    fixed = memories.update(added.memory.id, "The demo is on 31 October.", request_id="two")

    assert memories.add("The demo is on 30 October.", request_id="one").memory.id == added.memory.id
    assert memories.update(added.memory.id, "The demo is on 31 October.", request_id="two") == fixed
    assert len(memories.list(all=True)) == 2
    assert memories.delete(fixed.id, request_id="three") == memories.delete(fixed.id, request_id="three")


def test_correcting_an_old_version_names_the_current_one(memories, refused):
    first = memories.add("The queue is cron.").memory
    third = memories.update(memories.update(first.id, "The queue is Redis.").id, "The queue is NATS.")
    with refused("E_SUPERSEDED") as caught:
        memories.update(first.id, "The queue is Kafka.")
    assert third.id in caught.value.message


def test_of_many_who_correct_at_once_one_wins(memories, home):
    first = memories.add("The demo is on 1 October.").memory

    def correct(day):
        with passdown.open(home) as own:
            try:
                return own.update(first.id, f"The demo is on {day} October.").status
            except passdown.Error as error:
                return error.code

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(correct, range(2, 8))) == ["E_SUPERSEDED"] * 5 + ["current"]
    assert len(memories.history(first.id)) == 2


def test_correcting_to_the_text_of_a_current_fact_links_the_two(memories):
    old = memories.add("Retry limit is 3").memory
    new = memories.add("Retry limit is 8").memory

    linked = memories.update(old.id, "Retry limit is 8", reason="raised")

    assert (linked.id, linked.supersedes, linked.conflicts_with) == (new.id, old.id, ())
    assert texts(memories.history(new.id)) == ["Retry limit is 3", "Retry limit is 8"]
    assert texts(memories.list()) == ["Retry limit is 8"]


def test_a_clash_keeps_both_and_shows_the_newest_first(memories):
    old = memories.add("Retry limit is 3").memory
    added = memories.add("Retry limit is 8")

    assert [each.id for each in added.may_replace] == [old.id]
    found = [(hit.memory.id, hit.memory.conflicts_with) for hit in memories.search("3")]
    assert found == [(added.memory.id, (old.id,)), (old.id, (added.memory.id,))]
    repeat = memories.add(" Retry  limit is 3 ")
    assert (repeat.created, repeat.memory.id) == (False, old.id)


def test_a_new_version_keeps_what_was_not_changed(memories):
    first = memories.add("I take the early train.", category="profile", standing=True, scope="user").memory
    second = memories.update(first.id, "I take the late train.")
    third = memories.update(second.id, standing=False, category="none", expires="30d")

    assert (second.category, second.standing, second.scope) == ("profile", True, "user")
    assert (third.text, third.category, third.standing) == (second.text, None, False)
    assert memories.update(third.id, expires="never").expires_at is None


def test_a_sensitive_fact_is_returned_only_on_request_in_every_version(memories):
    first = memories.add("The clinic visit is on Monday.").memory
    hidden = memories.update(first.id, sensitive=True)
    moved = memories.update(memories.update(hidden.id, "The clinic visit is on Friday.").id, scope="user")

    assert moved.sensitive
    assert not memories.search("clinic")
    assert not memories.search("clinic", as_of=first.recorded_at)
    assert not memories.list()
    assert not memories.context("clinic visit").hot_memories
    assert not memories.add("The clinic visit is on Sunday.").may_replace
    assert moved.id in [hit.memory.id for hit in memories.search("clinic", include_sensitive=True)]


def test_a_card_number_is_always_sensitive(memories):
    card = memories.add("My card number is 4111 1111 1111 1111").memory
    assert card.sensitive
    assert memories.update(card.id, sensitive=False).sensitive


def test_a_lapsed_fact_is_no_longer_recalled(memories):
    memory = memories.add("The office is closed for painting.", expires="2d").memory
    assert memories.search("office")
    with time_machine.travel(time.time() + 3 * 86_400):
        assert not memories.search("office")
        assert memories.get(memory.id).status == "expired"
        assert memories.add(memory.text).created


def test_credentials_are_refused_wherever_they_stand(memories, refused):
    memory = memories.add("The staging database is called kestrel.").memory
    with refused("E_SECRET") as caught:
        memories.add("export DB_PASSWORD=fake-Tulip-9931")
    with refused("E_SECRET"):
        memories.update(memory.id, "It is called osprey.", reason="密码是 fake-Lotus-2210")
    assert "Tulip" not in str(caught.value)
    assert memories.list(all=True) == [memory]


def test_search_filters_before_the_limit(memories):
    for day in range(1, 20):
        memories.add(f"launch note {day} from the wiki", source="wiki", category="none")
    wanted = memories.add("We aim to launch by spring", source="codex", category="goal").memory

    for restriction in ({"source": "codex"}, {"categories": "Goal, profile"}, {"since": wanted.recorded_at}):
        assert [hit.memory.id for hit in memories.search("launch note", top_k=1, **restriction)] == [wanted.id]
    assert not memories.search("launch", until="2001-01-01")
    assert not memories.search("launch", kinds=["excerpt"])


def test_search_without_a_model_says_that_it_is_degraded(memories):
    assert "keywords" in memories.search("anything").degraded


@pytest.mark.model
def test_a_fact_is_found_from_the_other_language(memories):
    memories.add("周会改到周五下午三点")
    memories.add("We deploy with blue-green releases.")
    hits = memories.search("when is the weekly meeting?")
    assert (hits[0].memory.text, hits.degraded) == ("周会改到周五下午三点", None)


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (lambda m: m.add("  "), "E_INVALID"),
        (lambda m: m.add(None), "E_INVALID"),
        (lambda m: m.add("half a pair \ud83d"), "E_INVALID"),
        (lambda m: m.add("x", category="colour"), "E_INVALID"),
        (lambda m: m.add("x", scope="project:other"), "E_INVALID"),
        (lambda m: m.add("x", expires="soon"), "E_INVALID"),
        (lambda m: m.add("x" * 100_001), "E_LIMIT"),
        (lambda m: m.search("x", top_k=0), "E_INVALID"),
        (lambda m: m.search("x", as_of="2026-13-01"), "E_INVALID"),
        (lambda m: m.get("nothing"), "E_NOT_FOUND"),
        (lambda m: m.update("nothing", "x"), "E_NOT_FOUND"),
        (lambda m: m.forget(), "E_INVALID"),
        (lambda m: m.forget(confirm="made-up"), "E_NOT_FOUND"),
    ],
)
def test_bad_input_gets_a_code_and_stores_nothing(memories, refused, call, code):
    with refused(code):
        call(memories)
    assert not memories.list(all=True)


def test_the_settings_of_a_repeat_hold(memories):
    first = memories.add("We aim to launch by spring", expires="1d").memory
    again = memories.add(first.text, expires="never", category="goal", sensitive=True).memory
    assert (again.supersedes, again.expires_at, again.category, again.sensitive) == (first.id, None, "goal", True)
    assert [each.expires_at for each in memories.history(first.id)] == [first.expires_at, None]
    assert memories.add(first.text).memory.sensitive


def test_two_who_add_clashing_facts_at_once_are_both_marked(memories):
    together = threading.Barrier(2)

    def add(limit):
        together.wait(30)
        return memories.add(f"Retry limit is {limit}")

    with ThreadPoolExecutor(2) as pool:
        assert any(added.may_replace for added in list(pool.map(add, (3, 8))))
    assert [len(memory.conflicts_with) for memory in memories.list()] == [1, 1]


@pytest.mark.parametrize(("has_company", "pauses"), [(False, 0), (True, 10)])
def test_an_import_pauses_for_other_requests_but_never_waits_for_them(session, monkeypatch, has_company, pauses):
    importing, slept = session(), []
    importing.has_company = lambda: has_company
    monkeypatch.setattr(time, "sleep", slept.append)
    report = merging.ingest(importing, [{"text": f"Shelf {number} holds tea."} for number in range(50)], apply=True)
    assert (report.added, len(slept)) == (50, pauses)

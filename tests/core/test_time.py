"""A fact in time: the end that it states, the day that its words meant, and what happens once that is over."""

from datetime import datetime

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from passdown.memory import timeline
from passdown.memory.upkeep import background
from passdown.text.dates.statements import mentions
from tests.search.stores import store

FRIDAY = datetime(2026, 6, 12, 12).astimezone()
DAY = 86_400

ENDS = {
    "Staging is down til wednesday so dont deploy there": "2026-06-17",
    "Don't deploy before Friday": "2026-06-19",
    "Code freeze until Jan 15": "2027-01-15",
    "Code freeze through the end of the month.": "2026-06-30",
    "Use the backup runner for the next two weeks": "2026-06-26",
    "I'm on call for the rest of the week": "2026-06-14",
    "Free shipping this week only": "2026-06-14",
    "The VPN is off until 5pm tomorrow": "2026-06-13",
    "Frozen till 6/30": "2026-06-30",
    "We froze deploys until next fri": "2026-06-19",
    "I'm on leave from July 3 until July 10": "2026-07-10",
    "测试环境周三之前别部署": "2026-06-17",
    "测试环境挂了，到下周三都不能用": "2026-06-17",
    "封版到月底": "2026-06-30",
    "接下来两周我在上海出差": "2026-06-26",
    "優惠券有效期至2026年8月1日": "2026-08-01",
}
EVENTS = [
    "My dentist appt is next friday",
    "The demo is postponed until next Monday",
    "The demo is on 30 October.",
    "No deploys this week",
    "下周三看牙医",
    "演示改到10月31日",
]
LASTING = [
    "I worked at Acme until March",
    "Retry until the tests pass",
    "Support is open Monday through Friday",
    "The shop is open until 6pm",
    "Never deploy on Friday",
    "Tokens expire in 30 days",
    "We switched to pnpm today",
    "Starting next Monday, standup is at 10",
    "My birthday is on 3 August",
    "Pin the Stripe API to 2023-10-16",
    "Use v1 until July, then v2",
    "All traffic goes through the sun gateway",
    "从下周开始用pnpm",
    "周一到周五都在公司",
    "每周五之前不要发版",
]


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel(FRIDAY.timestamp()) as traveller:
        yield traveller


def opening(memories, prompt=None):
    found = memories.context(prompt)
    return {each.text for each in (*found.standing_memories, *found.profile, *found.hot_memories)}


def test_only_a_stated_end_sets_the_expiry(memories):
    expiries = {text: memories.add(text).memory.expires_at for text in (*ENDS, *EVENTS, *LASTING)}
    assert {text: expiry[:10] for text, expiry in expiries.items() if expiry} == ENDS


def test_a_fact_holds_through_its_last_day_and_no_longer(memories, clock):
    text = memories.add("Staging is down til wednesday so dont deploy there").memory.text
    clock.shift(5 * DAY + 11 * 3_600)
    assert opening(memories) == {text}
    clock.shift(2 * 3_600)
    assert (opening(memories), memories.search("staging")) == (set(), [])


def test_the_writer_s_own_expiry_wins(memories, clock):
    assert memories.add("Frozen until Monday", expires="2026-07-01").memory.expires_at.startswith("2026-07-01")
    assert memories.add("Closed until Monday", expires="never").memory.expires_at is None
    clock.shift(10 * DAY)
    assert "Frozen until Monday" in opening(memories)


def test_a_correction_reads_the_end_anew(memories):
    fact = memories.add("Staging is down until Wednesday").memory
    fact = memories.update(fact.id, "Staging is down until Thursday")
    assert fact.expires_at.startswith("2026-06-18")
    assert memories.update(fact.id, "Staging is back").expires_at is None


def test_events_leave_the_opening_once_they_are_over_and_lasting_facts_stay(memories, clock):
    for text in (*EVENTS, *LASTING):
        memories.add(text)
    assert opening(memories) == {*EVENTS, *LASTING}
    clock.shift(500 * DAY)
    assert opening(memories) == set(LASTING)
    assert memories.search("dentist")[0].memory.text == EVENTS[0]


def test_a_change_of_setting_does_not_move_the_day(memories, clock):
    fact = memories.add("dentist tomorrow").memory
    clock.shift(5 * DAY)
    memories.update(fact.id, local=True)
    assert opening(memories) == set()


def test_the_same_words_said_of_another_day_are_another_fact(memories, clock):
    memories.add("dentist tomorrow")
    assert not memories.add("dentist tomorrow").created
    clock.shift(200 * DAY)
    assert memories.add("dentist tomorrow").created
    assert opening(memories) == {"dentist tomorrow"}


def test_an_old_tomorrow_does_not_outrank_what_is_due_tomorrow(memories, home):
    store(home, [{"text": "dentist tomorrow", "observed_at": "2025-11-24T12:00"}])
    due = memories.add("Flight to Oslo on 13 June").memory
    assert [hit.memory.id for hit in memories.search("what do I have tomorrow?", top_k=1)] == [due.id]


def test_an_imported_row_ends_as_of_the_day_it_was_said(memories, home):
    store(home, [{"text": "Staging is down til wednesday", "observed_at": "2026-05-25T12:00"}])
    (row,) = memories.list(all=True)
    assert (row.status, row.expires_at[:10]) == ("expired", "2026-05-27")


PIECES = "until|to|the|31st|feb 29|friday|next|999 more years|2/30|到|月底|31号|2月29日|周三|之前|,|."


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=8), st.dates())
def test_any_statement_gives_periods_that_run_forward(pieces, said):
    found = mentions(" ".join(pieces), said, happens_once=True)
    assert all(each.period.first <= each.period.last and not each.period.yearly for each in found)


def test_once_a_service_has_warmed_up_a_search_reads_no_stored_dates(memories, monkeypatch):
    for number in range(60):
        memories.add(f"Parcel {number} is due on 3 March 2031.")
    monkeypatch.setattr(timeline, "_READ", {})  # as after a restart
    assert [background.warm_up(memories._engine) for _ in range(3)] == [True, False, False]
    monkeypatch.delattr(timeline, "mentions")
    assert len(memories.search("parcel", top_k=60)) == 60

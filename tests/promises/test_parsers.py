"""Whatever is done to a sound file, its parser gives a sound result or one of our errors."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
import time_machine
from hypothesis import given, settings
from hypothesis import strategies as st

from passdown import times
from tests.promises.parsers import PARSERS

NOISE = st.text("\n\r\t\0 #-:|*&!?[]{}<>\"'`,.=/\\09aé周\u2028\ufeff", max_size=3)
EDITS = st.lists(st.tuples(st.integers(0, 5_000), st.integers(0, 6), NOISE), max_size=4)
OFFSETS = st.integers(-14 * 60, 14 * 60).map(lambda minutes: timezone(timedelta(minutes=minutes)))
FIRST, LAST = datetime.fromisoformat("1971-01-01"), datetime.fromisoformat("2999-01-01")


@pytest.mark.parametrize("name", PARSERS)
def test_the_samples_are_accepted(name):
    assert PARSERS[name].samples
    for sample in PARSERS[name].samples:
        PARSERS[name].check(sample)


@pytest.mark.parametrize("name", PARSERS)
@settings(max_examples=60)
@given(data=st.data(), edits=EDITS)
def test_an_edited_sample_is_read_or_refused(name, data, edits):
    text = data.draw(st.sampled_from(PARSERS[name].samples))
    for at, cut, noise in edits:
        at %= len(text) + 1
        text = text[:at] + noise + text[at + cut :]
    PARSERS[name].holds_on(text)


@given(st.datetimes(FIRST, LAST, timezones=OFFSETS))
def test_a_time_keeps_its_moment_and_its_offset(moment):
    assert times.parse(moment, "when") == times.parse(moment.isoformat(" "), "when") == moment.isoformat()


@given(st.dates(FIRST.date(), LAST.date()), st.sampled_from(["{}-{}-{}", "{}/{:02}/{:02}", "{}年{}月{}日"]))
def test_a_bare_date_is_the_whole_local_day(day, spelling):
    text = spelling.format(day.year, day.month, day.day)
    assert times.argument("since", text).startswith(f"{day}T00:00:00")
    assert times.argument("until", text).startswith(f"{day}T23:59:59.999999")


def test_a_unit_that_could_be_minutes_or_months_is_refused(memories, refused):
    with refused("E_INVALID") as caught:
        memories.add("The ferry is in dry dock.", expires="6m")
    assert "6mo" in caught.value.message


@given(st.integers(0, 500), st.sampled_from([("s", 1), ("min", 60), (" Days", 86_400), ("mo", 2_592_000)]))
def test_a_span_counts_back_and_an_expiry_forward(count, unit):
    now = datetime(2026, 3, 14, tzinfo=UTC).timestamp()
    with time_machine.travel(now, tick=False):
        assert times.seconds(times.argument("since", f"{count}{unit[0]}")) == now - count * unit[1]
        assert times.seconds(times.argument("expires", f"{count}{unit[0]}")) == now + count * unit[1]

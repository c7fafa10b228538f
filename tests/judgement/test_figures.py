"""The measured quality does not drop. Each floor is a few points under what was measured."""

import pytest

from benchmarks import cases
from benchmarks.judgement import flagging, injection
from tests.tools import BENCHMARKS

needs_data = pytest.mark.skipif(not (BENCHMARKS / "judgement").is_dir(), reason="no benchmark data folder")


def assert_reaches(figures, **floors):
    assert all(getattr(figures, name) >= floor for name, floor in floors.items()), figures


@needs_data
@pytest.mark.model
def test_prompts_get_the_facts_they_need_and_others_get_none():
    assert_reaches(injection(cases.given_store(BENCHMARKS)), delivered=82, quiet=88)


@needs_data
@pytest.mark.model
def test_contradictions_are_listed_and_marked():
    assert_reaches(flagging(cases.given_pairs(BENCHMARKS)), may_replace=94, precision=85, recall=68)


@pytest.mark.model
def test_both_hold_on_cases_that_were_not_tuned_on():
    assert_reaches(injection(*map(cases.store, cases.HELD_OUT)), delivered=74, quiet=85)
    assert_reaches(flagging(*map(cases.pairs, cases.HELD_OUT)), may_replace=94, precision=83, recall=60)


def test_both_are_of_use_on_keywords_alone():
    assert_reaches(injection(cases.store("held-out")), delivered=20, quiet=85)
    assert_reaches(flagging(cases.pairs("held-out")), may_replace=82, precision=85, recall=55)

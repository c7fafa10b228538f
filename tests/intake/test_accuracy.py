"""Requests land, and lasting statements get the right traits, through the real service."""

import numpy as np
import pytest

from benchmarks import statements as benchmark
from passdown.language import heads, reading
from passdown.models.loading import Models
from tests.intake.labelled import by_label, labelled
from tests.tools import BENCHMARKS


def shared():
    if not (BENCHMARKS / "judgement").is_dir():
        pytest.skip("the benchmark data is absent, so this floor was not checked")
    return benchmark.statements(BENCHMARKS)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rows",
    [
        pytest.param(shared, marks=pytest.mark.model, id="benchmark with the model"),
        pytest.param(lambda: labelled("held-out"), id="held-out cases with no model"),
    ],
)
def test_the_figures_hold(rows, home, project):
    with benchmark.running(home, project) as product:
        figures = {name: some / of for name, (some, of) in benchmark.measure(product, rows()).items()}
    assert figures["request precision"] >= 0.9, figures
    assert figures["request recall"] >= 0.8, figures
    assert min(figures[name] for name in ("category", "standing", "scope")) >= 0.75, figures
    assert figures["project sent to user"] < 0.05, figures
    assert figures["lasting, unasked, kept"] >= 0.8, figures
    assert figures["not lasting, kept"] <= 0.15, figures


@pytest.mark.model
def test_the_shipped_weights_are_for_the_default_model():
    assert heads.is_fitted_to(Models("default", "none").embedder(wait=True)), "run python -m training"


def test_another_model_is_not_read_with_the_default_ones_weights():
    class Other:
        identity = "other"

        def encode(self, texts, *, query=False):
            return np.full((len(texts), 384), 384**-0.5, dtype=np.float32)

    assert reading.classify("I love jazz", Other()) == reading.Traits("preference", False, True)


@pytest.fixture
def embedder():
    return Models("default", "none").embedder(wait=True)


def share(messages, embedder, trait):
    return np.mean([any(getattr(each, trait) for each in reading.read(text, embedder).statements) for text in messages])


@pytest.mark.model
def test_an_aside_to_a_task_is_no_request_and_is_masked_if_it_is_private(embedder):
    cases = by_label("asides")

    def masked(messages):
        return np.mean([reading.without_private(text, embedder) != text for text in messages])

    assert share(cases["private"] + cases["aside"], embedder, "asked") <= 0.03
    assert share(cases["asked"], embedder, "asked") >= 0.9
    assert masked(cases["private"]) >= 0.75
    assert masked(cases["work"] + cases["aside"]) <= 0.03


@pytest.mark.model
def test_roundabout_requests_and_lasting_remarks_are_told_from_passing_ones(embedder):
    cases = by_label("at-work")
    assert share(cases["asked"], embedder, "asked") >= 0.85
    assert share(cases["lasting"], embedder, "lasting") >= 0.9
    assert share(cases["passing"], embedder, "lasting") <= 0.05

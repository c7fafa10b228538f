import pytest


@pytest.fixture(params=["keywords", pytest.param("meaning", marks=pytest.mark.model)])
def with_and_without_model(request):
    """Runs a test on keywords alone, and again with the default embedder."""

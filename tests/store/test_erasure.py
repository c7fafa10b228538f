"""Erased words leave the disk, not only the tables."""

import random
import re

import pytest

from passdown.profile import Profile
from passdown.search import terms
from passdown.store.sqlite import open_store
from tests.pages import decrypted


def markers(home):
    return {int(number) for number in re.findall(rb"zq(\d+)qz", decrypted(home))}


def test_no_page_holds_a_trace_of_erased_text_long_rows_included(memories, home):
    chance = random.Random(7)
    ids = {}
    for number in range(300):
        repeats = chance.choice([2, 5, 10, 20, 40] * 3 + [400, 1_200])  # The last two span pages.
        ids[number] = memories.add(f"zq{number}qz 记录 " * repeats).memory.id
    for number in range(0, 300, 3):
        reason = f"because zq{number}qz"
        ids[number] = memories.update(ids[number], f"now zq{number}qz " * 9, reason=reason).id
    assert markers(home) == set(range(300))  # The search can find what is there.

    doomed = set(chance.sample(range(300), 120))
    for number in sorted(doomed):
        if number % 2:
            memories.delete(ids[number])
        else:
            memories.forget(confirm=memories.forget(f"zq{number}qz").confirm)

    assert markers(home) == set(range(300)) - doomed


@pytest.mark.model
def test_terms_and_vectors_leave_with_the_text(memories, home):
    memory = memories.add("The spare key is under the third geranium by the shed.").memory
    memories.add("The demo is on 30 October.")
    embedder = memories._engine.models.embedder(wait=True)
    store = open_store(Profile(home))
    with store.read("") as reader:
        entry = next(iter(reader.changes(0, terms.RECIPE, embedder.identity)))
    store.close()
    assert entry.terms in decrypted(home)
    assert entry.vector in decrypted(home)

    memories.delete(memory.id)

    assert entry.terms not in decrypted(home)
    assert entry.vector not in decrypted(home)


def test_erasing_through_the_service_reaches_the_disk_while_it_runs(cli, home):
    first = cli.json("add", "The locker code is zq1qz")["memory"]["id"]
    cli("update", first, "The locker code is zq2qz")
    cli("add", "The gate is painted zq3qz")
    cli("delete", first)
    assert markers(home) == {3}

"""The context fits its budget and says what it left out."""

import json


def size(context):
    return len(json.dumps(context.for_agents(), ensure_ascii=False, separators=(",", ":")).encode())


def test_facts_are_sorted_into_profile_standing_and_hot(memories):
    profile = memories.add("I live in Bristol.", category="profile").memory
    rule = memories.add("Answer in Chinese.", standing=True).memory
    hot = memories.add("The demo is on 30 October.").memory
    context = memories.context()
    assert (context.profile, context.standing_memories, context.hot_memories) == ([profile], [rule], [hot])
    assert context.omitted == 0


def test_a_full_store_stays_within_the_budget_and_no_section_starves(memories):
    memories.add("长" * 50_000)
    for number in range(40):
        memories.add(f"规则 r{number}x 总是适用", standing=True)
        memories.add(f"note n{number}x stands alone", standing=False)

    for budget in (1_500, 8_000):
        context = memories.context(budget=budget)
        given = len(context.standing_memories) + len(context.hot_memories) + len(context.profile)
        assert size(context) <= budget
        assert len(context.standing_memories) >= len(context.hot_memories) > 0
        assert context.omitted == 81 - given
        assert "memory_search" in context.for_agents()["note"]


def test_what_bears_on_the_prompt_leads_however_old(memories):
    old = memories.add("The demo is on 30 October.").memory
    for number in range(30):
        memories.add(f"note n{number}x stands alone", standing=False)
    assert old not in memories.context(budget=1_500).hot_memories
    assert memories.context("when is the demo?", budget=1_500).hot_memories[0] == old

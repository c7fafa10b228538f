"""What a hook's events do: the context at the start, and on each prompt what is new and bears on it."""

import contextlib
from collections.abc import Callable

from passdown import limits, times
from passdown.errors import Storage
from passdown.language import choosing, reading, subjects
from passdown.language.injected import without_injected
from passdown.memory.conversations import deliveries, handover, loaded
from passdown.memory.conversations.block import Block, compact_size, line
from passdown.memory.conversations.deliveries import Delivery
from passdown.memory.facts import statements
from passdown.memory.recall import context, lessons, retrieval
from passdown.memory.records import chains, pairs
from passdown.memory.session import Session
from passdown.record import Memory, is_current, owner, said_at

_HEADINGS = 70  # bytes that the three sections of the context take besides their facts
_SUBJECTS = 14  # words that name what was left out of it
_SETTLE = (
    "may_replace for {id}. If it changes or repeats one of these, call memory_update now with that one's memory_id, "
    '`text` as the whole fact as it now stands (keep the parts that still hold), and `merge`: ["{id}"]. '
    "Otherwise do nothing:"
)
_ADD_WHEN = (
    "Silently call memory_update on what was remembered, with `when`: three short phrases "
    "naming tasks or questions for which it will matter."
)
_SHARED = (
    "The whole team can see {ids}. If that is about the user's own life and not the project, call memory_update "
    "with `scope`: user, and tell them."
)
_OVERHEARD = (
    "Overheard, and not yet remembered. If it will last, silently call memory_add with `text` (the fact made to "
    "stand alone), `messages` (the user's words) and `when`. Otherwise do nothing:"
)
_OVERHEARD_CHANGE = "But if that changes or ends one of these, call memory_update on it in place of memory_add:"
_CLASH = (
    "These may contradict each other, and you were given one of them. The first was said later. If it matters "
    "here, go by that one or ask the user:"
)
_MOST_CLASHES = 3  # in one prompt
_LESSONS = "Lessons: what an agent found out earlier, not the user's words. Check that one fits before you rely on it:"


# Whether the hook is still waiting. If it has given up, nothing counts as told, and the next prompt gets it all.
Awaited = Callable[[], bool]


def start(session: Session, *, subagent: bool = False, is_awaited: Awaited = lambda: True) -> str:
    session.already_has = loaded.already_loaded(session.caller)
    block = Block()
    retracted = [] if subagent else _report_changes(session, block, deliveries.of_conversation(session))
    text = block.render(*_give_context(session, block, pointer=not subagent))
    if not text or is_awaited():
        deliveries.record(session, block.shown, "injected", starts=True, retracted=retracted)
    return text


def prompt(
    session: Session,
    text: str,
    *,
    relayed: str = "",
    from_user: bool = True,
    capture: bool = False,
    missed_start: bool = False,
    is_awaited: Awaited = lambda: True,
) -> str:
    """`relayed` is what the host added to the prompt. With `missed_start`, the context is given too, if it is due."""
    session.already_has = loaded.already_loaded(session.caller)
    text, relayed = _own_words(text), _own_words(relayed)
    told, block = deliveries.of_conversation(session), Block()
    retracted = _report_changes(session, block, told)
    _report_clashes(session, block, told)
    whole = f"{text}\n\n{relayed}"[: limits.TEXT]
    # Before anything is stored: the prompt's own words would outshine every other fact.
    bearing = context.for_prompt(session, whole)
    if session.caller.role != "read":
        try:
            _report_stored(session, block, statements.add_prompt(session, text, from_user=from_user))
            if relayed:
                statements.add_prompt(session, relayed, from_user=False)
        except Storage as error:
            block.add(f"Nothing in this prompt could be remembered ({error.code}). Tell the user if they asked.")
    elif from_user and any(each.asked for each in reading.read(text, session.embedder()).statements):
        block.add("Not remembered (E_FORBIDDEN): this api key is read-only. Tell the user.")
    in_window = set(told.in_window)
    new = [each for each in bearing if each.id not in in_window][: choosing.MOST]
    block.section("Facts that bear on this prompt:", new)
    block.section(_LESSONS, [each for each in lessons.for_prompt(session, whole) if each.id not in in_window])
    starts = missed_start and not told.started
    remarks = _give_context(session, block, pointer=True, prompt=text) if starts else []
    if not starts and from_user and (last_work := handover.offer_if_named(session, text)):
        block.add(last_work)
    if block.shown and session.engine.models.state not in ("ready", "off"):
        remarks.append("Degraded: the model is not loaded yet, so this was matched by keywords only.")
    if capture and from_user:
        answer(session, text, speaker="user")
    injected = block.render(*remarks)
    if not injected or is_awaited():
        deliveries.record(session, block.shown, "injected", starts=starts, retracted=retracted)
    return injected


def missed_prompt(session: Session, text: str, *, from_user: bool, capture: bool) -> None:
    """A prompt that went on without us. What it asked to have remembered still lands."""
    if session.caller.role != "read":
        statements.add_prompt(session, _own_words(text), from_user=from_user)
    if capture and from_user:
        answer(session, text, speaker="user")


def _own_words(text: str) -> str:
    return without_injected(text[: limits.TEXT].encode(errors="ignore").decode())


def answer(session: Session, text: str, *, speaker: handover.Speaker = "assistant") -> None:
    if session.caller.role != "read":
        with contextlib.suppress(Storage):  # A full disk must not cost the prompt its facts.
            handover.capture(session, speaker, _own_words(text))


def _give_context(session: Session, block: Block, *, pointer: bool, prompt: str = "") -> list[str]:
    """Add the context to the block, and return the remarks that close it."""
    if pointer and (last_work := handover.offer(session, prompt)):
        block.add(last_work)
    found, left_out = context.opening(session, block.room - _HEADINGS, compact_size)
    block.section("Standing instructions given earlier:", found.standing_memories, compact=True)
    block.section("About the user:", found.profile, compact=True)
    block.section("Recent facts:", found.hot_memories, compact=True)
    if not (omitted := found.omitted + block.left_out):
        return []
    named = ", ".join(subjects.named([each.text for each in left_out], _SUBJECTS))
    return [f"{omitted} more facts were left out; find them with memory_search." + (named and f" Subjects: {named}")]


def _report_stored(session: Session, block: Block, outcome: statements.Outcome) -> None:
    if outcome.refused_credential:
        block.add("Not remembered (E_SECRET): the request holds a credential. Tell the user.")
    if outcome.left_over:
        block.add(f"The last {outcome.left_over} things to remember in this prompt were not stored. Use memory_add.")
    for added in outcome.added:
        if added.memory.sensitive:
            block.add(f"Remembered as sensitive, with the id {added.memory.id}. Do not store it again.")
            continue
        block.section("Remembered from this prompt. Do not store it again, here or elsewhere:", [added.memory])
        rivals = [each for each in added.may_replace if not each.sensitive]
        if rivals and block.add(_SETTLE.format(id=added.memory.id), *map(line, rivals)):
            block.shown += rivals
    if shared := [each.memory.id for each in outcome.added if session.caller.author and not owner(each.memory)]:
        block.add(_SHARED.format(ids=", ".join(shared)))
    if any(not each.memory.when and not each.memory.sensitive for each in outcome.added):
        block.add(_ADD_WHEN)
    overheard = [each for each in outcome.overheard if not each.memory.sensitive]
    if overheard and block.add(_OVERHEARD, *(line(each.memory) for each in overheard)):
        changed = {each.id: each for added in overheard for each in added.may_replace if not each.sensitive}
        if changed:
            block.add(_OVERHEARD_CHANGE, *map(line, changed.values()))


def _report_changes(session: Session, block: Block, told: Delivery) -> list[str]:
    """Say which of the facts that this conversation was given no longer hold, and return their ids."""
    retracted = set(told.retracted)
    watched = [each for each in told.given if each not in retracted]
    with session.read() as reader:
        current = reader.current(watched, times.now())
        changed = [each for each in watched if each not in current]
        held = {row.memory.id: row for row in reader.find("id", changed) if session.may_read(row.memory)}
        heads = chains.heads(reader, held.values())
        successors = {each: next(iter(session.shown(reader, [head])), None) for each, head in heads.items()}
    reported = []
    for memory_id in changed:
        was = held[memory_id].memory if memory_id in held else None
        now = successors.get(memory_id)
        notice = _notice(memory_id, was, now, told)
        if notice and block.add(*notice):
            reported.append(memory_id)
            if now and is_current(now) and not now.sensitive:
                block.shown.append(now)
    return reported


def _report_clashes(session: Session, block: Block, told: Delivery) -> None:
    """Say which of the facts that this conversation was given have since been marked as clashing."""
    if not told.given:
        return
    with session.read_committed() as reader:
        unheard = [pair.split(".") for pair in sorted(set(pairs.clashing(reader)).difference(told.clashes))]
    unheard = [ids for ids in unheard if not told.given.keys().isdisjoint(ids)]
    held = retrieval.by_ids(session, {each for ids in unheard for each in ids}) if unheard else []
    usable = {each.id: each for each in held if is_current(each) and not each.sensitive and session.holds_here(each)}
    found = [[usable[each] for each in ids] for ids in unheard if usable.keys() >= set(ids)]
    for pair in found[:_MOST_CLASHES]:
        pair.sort(key=lambda memory: -times.seconds(said_at(memory)))
        if block.add(_CLASH, *map(line, pair)):
            block.shown += pair


def _notice(memory_id: str, was: Memory | None, now: Memory | None, told: Delivery) -> list[str]:
    if not was:
        return [f"Erased since you were given it: {memory_id}. Do not use or repeat it."]
    if not now or not is_current(now):
        return [f"No longer current: {memory_id}. Do not rely on it."]
    if now.id in told.given and told.given[now.id][0] == "written":
        return []  # This conversation made the correction itself.
    if now.sensitive:
        return [f"Corrected since you were given it: {memory_id}. Its new version is sensitive."]
    if now.text == was.text:
        return []
    return [f"Corrected since you were given it: {memory_id} no longer holds. The current version:", line(now)]

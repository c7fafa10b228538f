"""From what the user said to what is stored. Only the user's own words become facts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from passdown import limits, times
from passdown.errors import Secret, TooLarge
from passdown.language import comparing, reading
from passdown.language.injected import without_injected
from passdown.language.passages import table_rows
from passdown.language.reading import Statement
from passdown.language.requests import opens_with_request
from passdown.memory import checks
from passdown.memory.facts import adding, admission, inbox
from passdown.memory.facts.admission import Channel
from passdown.memory.recall import retrieval
from passdown.memory.session import Session
from passdown.memory.verbs import Settings
from passdown.record import Added, Json, Memory
from passdown.text.credentials import holds_credential, mask

_MOST_ASKED, _MOST_UNASKED = 20, 4  # in one prompt, which waits for each


@dataclass
class Outcome:
    added: list[Added] = field(default_factory=list)
    overheard: list[Added] = field(default_factory=list)  # new candidates that the user typed
    ignored: list[Json] = field(default_factory=list)
    refused_credential: bool = False
    left_over: int = 0  # requests that there was no time for

    def ignore(self, text: str, reason: str) -> None:
        self.ignored.append({"text": mask(text)[:80], "reason": reason})


def add_messages(session: Session, messages: Sequence[Mapping[str, str]], settings: Settings) -> Outcome:
    """Store what an agent has judged worth keeping."""
    session.require_writer()
    limits.within(len(messages), limits.BATCH, "the list of messages", "items")
    outcome = Outcome()
    chosen: list[Statement] = []
    for message in messages:
        content = checks.string(message["content"], "a message", limits.TEXT)
        if message["role"].strip().lower() not in ("user", "human"):
            outcome.ignore(content, "only the user's own words become facts")
            continue
        _refuse_bulk(table_rows(content), limits.STATEMENTS, "one message")
        read = reading.read(content, session.embedder(), thorough=True)
        for sentence, reason in read.ignored:
            outcome.refused_credential |= holds_credential(sentence)
            outcome.ignore(sentence, admission.CREDENTIAL.reason if holds_credential(sentence) else reason)
        chosen += read.statements
        _refuse_bulk(len(read.statements), limits.STATEMENTS, "one message")
        _refuse_bulk(len(chosen), limits.STATEMENTS_AT_ONCE, "one call")
    for statement in chosen:
        _take(session, statement, "agent", settings, outcome)
    if outcome.refused_credential and not outcome.added:
        raise Secret("the message holds what looks like a credential, so nothing was stored; say where it is kept")
    return outcome


def _refuse_bulk(count: int, limit: int, place: str) -> None:
    """So many at once are a pasted table or document, and not what somebody said."""
    if count > limit:
        raise TooLarge(
            f"there are {count:,} statements in {place} and the limit is {limit}, so nothing was stored; "
            "pass only what should be remembered, or have the user run `passdown import FILE` for data in bulk"
        )


def add_text(session: Session, text: str, settings: Settings) -> Outcome:
    """Store a fact that an agent has worded. It is kept as written unless it is a request to remember."""
    session.require_writer()
    own = without_injected(checks.text(text)).strip()
    if not own:
        return Outcome(ignored=[{"text": text[:80], "reason": "it is passdown's own injected block"}])
    parts = reading.read(own, session.embedder()).statements if opens_with_request(own) else []
    loses_nothing = all(each.asked or not (each.private or each.passing or each.quoted) for each in parts)
    if loses_nothing and any(each.asked for each in parts):
        return add_messages(session, [{"role": "user", "content": own}], settings)
    outcome = Outcome()
    whole = Statement(own, "", asked=True, lasting=True)
    _take(session, whole, "agent", settings, outcome)
    return outcome


def add_prompt(session: Session, prompt: str, *, from_user: bool) -> Outcome:
    """Store what a prompt asks to have remembered. What merely sounds lasting becomes a candidate."""
    outcome = Outcome()
    lasting = [each for each in reading.read(prompt, session.embedder()).statements if each.lasting]
    asked, unasked = [each for each in lasting if each.asked], [each for each in lasting if not each.asked]
    outcome.left_over = len(asked[_MOST_ASKED:])
    for statement in asked[:_MOST_ASKED] + unasked[:_MOST_UNASKED]:
        _take(session, statement, "prompt" if from_user else "relayed", Settings(), outcome)
    return outcome


def _take(session: Session, statement: Statement, channel: Channel, settings: Settings, outcome: Outcome) -> None:
    """Do with a statement what admission decides."""
    decision = admission.admit(statement, channel, sensitive=bool(settings.sensitive))
    if decision is admission.FACT:
        by: Literal["agent", "hook"] = "agent" if channel == "agent" else "hook"
        outcome.added.append(
            adding.store(
                session, statement.text, settings, by=by, traits=statement.traits, evidence=statement.evidence or None
            )
        )
        return
    outcome.ignore(statement.text, decision.reason)
    outcome.refused_credential |= decision is admission.CREDENTIAL and (statement.asked or channel == "agent")
    if decision.outcome == "candidate" and (
        promoted := _propose(session, statement, outcome, is_typed=decision is admission.UNASKED)
    ):
        outcome.added.append(Added(promoted, True, retrieval.by_ids(session, promoted.conflicts_with)))


def _propose(session: Session, statement: Statement, outcome: Outcome, *, is_typed: bool) -> Memory | None:
    """Keep a candidate. One that the user types again in another conversation becomes a fact, and is returned.

    The user's words never confirm what somebody else wrote, however alike the two are.
    """
    text, conversation = statement.text, session.caller.conversation
    vector = retrieval.embed(session, text)
    new = comparing.NewFact(text, vector, session.embedder())
    for known in retrieval.neighbours(session, comparing.probe(text), 5, vector, statuses=["current", "candidate"]):
        held = known.memory
        if is_typed and held.status == "candidate" and held.speaker != "user":
            continue
        if held.text == text or comparing.restates(new, known):
            repeated = is_typed and held.status == "candidate" and held.conversation != conversation
            return inbox.accept(session, held.id, said_again=True) if repeated else None
    kept = adding.store(
        session,
        text,
        Settings(),
        vector=vector,
        traits=statement.traits,
        status="candidate",
        evidence=statement.evidence,
        speaker="user" if is_typed else None,
        conversation=conversation,
        expires_at=times.stamp(times.now() + inbox.CANDIDATE_LIFE),
    )
    outcome.overheard += [kept] if is_typed and kept.created else []
    return None

"""The shared vocabulary: the one record, and what the verbs return."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, get_args

from passdown import times

Kind = Literal["fact", "observation", "excerpt", "lesson"]
Status = Literal["current", "superseded", "candidate", "expired"]
Category = Literal["profile", "experience", "goal", "relationship", "preference", "capability"]
Json = dict[str, Any]

KINDS: tuple[Kind, ...] = get_args(Kind)
VERSIONED: tuple[Kind, ...] = ("fact", "lesson")  # These are corrected. The other kinds are evidence.
STATUSES: tuple[Status, ...] = get_args(Status)
CATEGORIES: tuple[Category, ...] = get_args(Category)
_LISTS = ("conflicts_with", "when", "paths")
USER = "user"  # The scope that every project sees. Any other is "project:<id>".


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    """One fact, lesson, observation or excerpt. Times are ISO 8601 with an offset.

    `when` names tasks or questions for which it matters, and is not the user's words. `paths` are the folders
    or globs of its project where it holds, or empty for all. A `local` one holds on this machine only.
    """

    id: str
    kind: Kind = "fact"
    text: str
    category: Category | None = None
    standing: bool = False
    scope: str = USER
    source: str | None = None
    author: str | None = None
    observed_at: str | None = None
    recorded_at: str
    expires_at: str | None = None
    evidence: str | None = None
    speaker: str | None = None
    conversation: str | None = None
    sensitive: bool = False
    status: Status = "current"
    supersedes: str | None = None
    superseded_by: str | None = None
    superseded_at: str | None = None
    reason: str | None = None
    conflicts_with: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    local: bool = False

    def to_json(self) -> Json:
        return {name: getattr(self, name) for name in FIELDS} | {name: list(getattr(self, name)) for name in _LISTS}

    def for_agents(self, *, with_reason: bool = False) -> Json:
        """As MCP tools give it: `memory_id` for the id, and nothing that is empty or false.

        A reason often quotes the value that was replaced, so the context leaves it out, along with `when`.
        """
        hidden = ["evidence"] if self.evidence == self.text else []
        hidden += [] if with_reason else ["reason", "when"]
        shown = {name: value for name, value in self.to_json().items() if value and name not in hidden}
        return {"memory_id": shown.pop("id")} | shown

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> Self:
        """The inverse of `to_json`. It trusts its input, and ignores fields that a later version adds."""
        known = {name: row[name] for name in FIELDS if name in row}
        known |= {name: tuple(row.get(name) or ()) for name in _LISTS}
        return cls(**known)


FIELDS = tuple(field.name for field in fields(Memory))
FLAGS = tuple(field.name for field in fields(Memory) if field.type is bool)  # Each is a setting that a writer may give.


@dataclass(frozen=True, slots=True, kw_only=True)
class Moved(Memory):
    """An earlier version of a fact that has since moved, as it is stored. Callers get a plain `Memory`.

    Its `scope` stays what it was, so that history is true, and it is seen from the scope `seen_in`. It is
    `withdrawn` from the team once a later version has been private.
    """

    seen_in: str
    withdrawn: bool = False

    def to_json(self) -> Json:
        return Memory.to_json(self) | {"seen_in": self.seen_in, "withdrawn": self.withdrawn}


def from_store(row: Mapping[str, Any]) -> Memory:
    memory = Memory.from_json(row)
    return moved(memory, row["seen_in"], row.get("withdrawn", False)) if "seen_in" in row else memory


def moved(memory: Memory, scope: str, withdrawn: bool) -> Memory:
    """The record as seen from that scope. With its own scope and not withdrawn, it is a plain `Memory`."""
    own = {name: getattr(memory, name) for name in FIELDS}
    return Moved(**own, seen_in=scope, withdrawn=withdrawn) if withdrawn or scope != memory.scope else Memory(**own)


def seen_in(memory: Memory) -> str:
    """The scope from which a record can be seen."""
    return memory.seen_in if isinstance(memory, Moved) and memory.status == "superseded" else memory.scope


def is_withdrawn(memory: Memory) -> bool:
    return isinstance(memory, Moved) and memory.status == "superseded" and memory.withdrawn


def owner(memory: Memory) -> str:
    """The one user of a team who may see this record, or "" if the whole team may."""
    private = memory.scope == USER or memory.sensitive or memory.status == "candidate" or memory.kind == "excerpt"
    return (memory.author or "") if private or is_withdrawn(memory) else ""


def said_at(memory: Memory) -> str:
    """When its words were said, which may be long before they were stored."""
    return memory.observed_at or memory.recorded_at


def has_lapsed(memory: Memory) -> bool:
    return memory.expires_at is not None and times.seconds(memory.expires_at) <= times.now()


def awaits_erasure(memory: Memory) -> bool:
    return has_lapsed(memory) and (memory.status == "candidate" or memory.kind == "excerpt")


def is_current(memory: Memory) -> bool:
    return memory.status == "current" and not has_lapsed(memory)


def as_json(memories: Iterable[Memory]) -> list[Json]:
    return [memory.to_json() for memory in memories]


@dataclass(frozen=True, slots=True)
class Added:
    """What `add` did. `created` is false for an exact repeat, and `memory` is then the fact already held."""

    memory: Memory
    created: bool
    may_replace: list[Memory]

    def to_json(self) -> Json:
        return {"memory": self.memory.to_json(), "created": self.created, "may_replace": as_json(self.may_replace)}


@dataclass(frozen=True, slots=True)
class Hit:
    """A search result. Scores order the hits of one search, and are low for all if none is likely to be apt.

    `nearest` marks a hit that is probably not about the query, and is there only because nothing was nearer.
    """

    memory: Memory
    score: float
    nearest: bool = False

    def to_json(self) -> Json:
        return self.memory.to_json() | {"score": round(self.score, 4)} | ({"nearest": True} if self.nearest else {})


class Hits(list[Hit]):
    """Search results, best first. `degraded` says why they may be incomplete, and is None if they are not.

    `unconfirmed` holds matching words that the user typed, and that wait in the inbox.
    """

    def __init__(
        self, hits: Iterable[Hit] = (), degraded: str | None = None, unconfirmed: Iterable[Memory] = ()
    ) -> None:
        super().__init__(hits)
        self.degraded, self.unconfirmed = degraded, list(unconfirmed)


@dataclass(frozen=True, slots=True)
class Context:
    """What an agent should know at the start. `omitted` counts the facts that did not fit the budget."""

    profile: list[Memory]
    standing_memories: list[Memory]
    hot_memories: list[Memory]
    omitted: int
    degraded: str | None = None

    def for_agents(self) -> Json:
        """As `memory_get_user_context` gives it."""
        sections = ("profile", "standing_memories", "hot_memories")
        reply: Json = {name: [memory.for_agents() for memory in getattr(self, name)] for name in sections}
        reply["omitted"] = self.omitted
        if self.omitted:
            reply["note"] = f"{self.omitted} more facts did not fit; find them with memory_search."
        return reply | ({"degraded": self.degraded} if self.degraded else {})


BY_TEAMMATES = " matching memories that teammates wrote"  # after their count, among what is out of reach


@dataclass(frozen=True, slots=True)
class Forgetting:
    """A preview (`matches`, `related`, `confirm`) or its outcome (`erased`).

    `related` is close in meaning but lacks the topic's words, and is not erased. `out_of_reach` names
    the copies that passdown cannot erase.
    """

    matches: list[Memory]
    related: list[Memory]
    confirm: str | None
    erased: list[str]
    out_of_reach: list[str]

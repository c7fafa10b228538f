"""Who is calling, and which records they may see and erase."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import tzinfo
from pathlib import Path
from typing import Any, Literal

from passdown import times
from passdown.client.project import Project
from passdown.errors import Forbidden, NotFound
from passdown.memory import checks, folders
from passdown.record import USER, Memory, Moved, awaits_erasure, has_lapsed, is_current, moved, owner, seen_in
from passdown.search.index import Filter
from passdown.store.base import Reader, Row

Role = Literal["read", "write", "admin"]


@dataclass(frozen=True, kw_only=True)
class Caller:
    source: str
    namespace: str = ""
    author: str | None = None  # the API key's user; None in a personal profile
    role: Role = "admin"
    project: Project | None = None
    folder: Path | None = None  # None unless the caller is on this machine
    conversation: str | None = None
    zone: tzinfo | None = None
    everywhere: bool = False  # The person at the console or exporting sees every project; an agent never does.
    handoff: bool = True  # may pick up other conversations, and be picked up
    waits_for_model: bool = False  # waits for the model instead of answering by keywords


class Access:
    """A caller's rights. `project_scope` is None until their project holds something."""

    def __init__(self, caller: Caller, project_scope: str | None) -> None:
        self.caller, self.project_scope = caller, project_scope
        self.also_seen: dict[str, str] = {}  # the scopes around the project, with where in each the caller works
        self.already_has: Callable[[Memory], bool] = lambda memory: False  # A hook sets it for its host.

    def require_writer(self) -> None:
        if self.caller.role == "read":
            raise Forbidden("this api key is read-only; ask the server's admin for one that may write")

    @property
    def scopes(self) -> list[str] | None:
        return None if self.caller.everywhere else [USER, *filter(None, {self.project_scope, *self.also_seen})]

    def where(self, **restrictions: Any) -> Filter:
        return Filter(now=times.now(), scopes=self.scopes, viewer=self.caller.author, **restrictions)

    def may_read(self, memory: Memory) -> bool:
        """Whether a record is open to this person, in whatever project."""
        return self.caller.author is None or owner(memory) in ("", self.caller.author)

    def sees(self, memory: Memory) -> bool:
        in_reach = (scopes := self.scopes) is None or seen_in(memory) in scopes
        return in_reach and self.may_read(memory) and not awaits_erasure(memory)

    def is_in_folder(self, memory: Memory) -> bool:
        """False for a memory whose `paths` lie in another part of the project than the caller works in."""
        subfolder = self.caller.project.subfolder if self.caller.project else ""
        return folders.reach(memory.paths, self.also_seen.get(memory.scope, subfolder))

    def holds_here(self, memory: Memory) -> bool:
        """Also false for one that the caller `already_has`, which there is as little point in offering."""
        return self.is_in_folder(memory) and not self.already_has(memory)

    def may_erase(self, memory: Memory) -> bool:
        return self.caller.role == "admin" or memory.author == self.caller.author

    def fetch(self, reader: Reader, memory_id: str) -> Row:
        """One record. One that is out of reach cannot be told from one that does not exist."""
        for row in reader.find("id", [checks.label(memory_id, "the memory id")]):
            if self.sees(row.memory):
                return row
        raise NotFound("there is no memory with that id in this project or the user's scope; search for it")

    def shown(self, reader: Reader, rows: Iterable[Row]) -> list[Memory]:
        """Records as the caller gets them: with today's status, and no link to what they may not see."""
        memories = [row.memory for row in rows if self.sees(row.memory)]
        rivals = reader.find("id", {rival for memory in memories for rival in memory.conflicts_with})
        live = {row.memory.id for row in rivals if is_current(row.memory) and self.sees(row.memory)}
        if self.caller.author:
            memories = self._without_private_links(reader, memories)
        return [_today(memory, live) for memory in memories]

    def _without_private_links(self, reader: Reader, memories: list[Memory]) -> list[Memory]:
        linked = {link for each in memories for link in (each.supersedes, each.superseded_by) if link}
        others = reader.find("id", linked - {each.id for each in memories})
        private = {row.memory.id for row in others if not self.may_read(row.memory)}
        return [_unlinked(each, private) for each in memories] if private else memories


def _unlinked(memory: Memory, ids: set[str]) -> Memory:
    earlier, later = (None if link in ids else link for link in (memory.supersedes, memory.superseded_by))
    return replace(memory, supersedes=earlier, superseded_by=later)


def _today(memory: Memory, live: set[str]) -> Memory:
    if isinstance(memory, Moved):
        memory = moved(memory, memory.scope, withdrawn=False)
    if memory.status == "current" and has_lapsed(memory):
        return replace(memory, status="expired", conflicts_with=())
    if live.issuperset(memory.conflicts_with):
        return memory
    return replace(memory, conflicts_with=tuple(rival for rival in memory.conflicts_with if rival in live))

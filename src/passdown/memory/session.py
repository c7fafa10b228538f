"""One caller's request: their rights, with the store, the index and the model that serve it."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeVar

from passdown.errors import Invalid
from passdown.memory.access import Access, Caller
from passdown.memory.engine import Engine
from passdown.memory.projects import identity
from passdown.memory.records import pairs
from passdown.models.embedder import Embedder
from passdown.record import USER
from passdown.search.index import Filter, Index
from passdown.store.base import Reader, Row, Writer

Item = TypeVar("Item")

_PAUSE = 0.003  # seconds
_ITEMS_PER_PAUSE = 10  # Writers wait while a loop pauses, so the pauses at most double its time.


class Logs(Protocol):
    """Shared Markdown logs, which sit above the core and whose entries it indexes."""

    def refresh(self, session: "Session") -> list[str]:
        """Bring the observations of the caller's workspace up to date, and return any warnings."""

    def mentions(self, session: "Session", covers: Callable[[str], bool]) -> list[str]:
        """The places in the caller's workspace whose text passes `covers`."""


class Step(NamedTuple):
    """A turn of the "user" or the "assistant", or an "edit" with the file's path."""

    kind: str
    text: str


class Transcripts(Protocol):
    """The hosts' own records of their conversations, whose readers sit above the core."""

    def steps(self, host: str, conversation: str, path: str) -> Iterator[Step]:
        """The turns in order and then the edits, read as they are asked for. None if it cannot or may not be read."""


class Session(Access):
    def __init__(
        self, engine: Engine, caller: Caller, logs: Logs | None = None, transcripts: Transcripts | None = None
    ) -> None:
        self.engine, self.logs, self.transcripts = engine, logs, transcripts
        self.is_cancelled: Callable[[], bool] = lambda: False  # It is asked before each commit.
        self.has_company: Callable[[], bool] = lambda: False  # whether other requests are being answered
        self.space = engine.space(caller.namespace)
        super().__init__(caller, identity.recognise(engine.store, caller))
        if caller.project and (caller.project.around or caller.project.aliases):
            with self.read_committed() as reader:
                self.also_seen = identity.also_seen(reader, caller.project, caller.author)

    def across_projects(self) -> "Session":
        """The same caller, seeing every project."""
        return Session(self.engine, replace(self.caller, everywhere=True), self.logs, self.transcripts)

    def read(self) -> AbstractContextManager[Reader]:
        return self.engine.store.read(self.caller.namespace)

    def read_committed(self) -> AbstractContextManager[Reader]:
        return self.engine.store.read_committed(self.caller.namespace)

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Writer]:
        self.require_writer()
        with self.engine.store.write(self.caller.namespace, durable=durable) as writer:
            yield writer
            if self.is_cancelled():
                raise Invalid("the call was cancelled, so this write was not made")

    def giving_way(self, items: Collection[Item]) -> Iterator[Item]:
        """For a long loop. A request that shares the interpreter with one takes many times as long."""
        pauses = len(items) // _ITEMS_PER_PAUSE
        for item in items:
            while pauses and self.has_company():
                time.sleep(_PAUSE)
                pauses -= 1
            yield item

    def fetch(self, reader: Reader, memory_id: str) -> Row:
        """A sync may have merged the caller's project into another since the request began."""
        if self.project_scope:
            self.project_scope = identity.follow(reader, self.project_scope) or self.project_scope
        return super().fetch(reader, memory_id)

    def where(self, **restrictions: Any) -> Filter:
        """What is current in a project leaves out the user's facts to which that project is an exception."""
        where = super().where(**restrictions)
        is_recall = not restrictions.keys() & {"statuses", "without"} and where.as_of is None
        return replace(where, without=self._overruled) if is_recall and not self.caller.everywhere else where

    @cached_property
    def _overruled(self) -> set[int]:
        with self.read_committed() as reader:
            return pairs.overruled(reader, self.project_scope)

    def index(self, embedder: Embedder | None = None) -> AbstractContextManager[Index]:
        return self.space.index(embedder)

    def embedder(self) -> Embedder | None:
        return self.engine.models.embedder(wait=self.caller.waits_for_model)

    def scope_for(self, writer: Writer, wanted: str | None, *, personal: bool = False) -> str:
        """The scope that "user", "project" or an id stands for. In doubt a statement stays in the project."""
        name = wanted.strip().lower() if isinstance(wanted, str) else wanted
        if name == USER or (not name and (personal or not self.caller.project)):
            return USER
        if self.caller.everywhere and wanted and identity.describe(writer, wanted):
            return wanted
        if name not in (None, "", "project", self.project_scope):
            raise Invalid("scope must be one of: user, project")
        if not self.caller.project:
            raise Invalid("this is outside any project; run it in a project's folder, or use the scope `user`")
        self.project_scope = identity.register(writer, self.caller.project, self.caller.author)
        return self.project_scope

from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest

from passdown.client.project import find_project
from passdown.hosts import reader
from passdown.memory.access import Caller
from passdown.memory.conversations import hooks
from passdown.memory.engine import open_engine
from passdown.memory.exchange import merging, rows
from passdown.memory.facts import inbox
from passdown.memory.reader import runs
from passdown.memory.session import Session
from passdown.models.reader.settings import Settings
from passdown.profile import Profile
from tests.reader.mock import MockReader


@pytest.fixture
def mock():
    with closing(MockReader()) as server:
        yield server


class Person:
    """The calls that the service makes for the hooks, `tidy` and `inbox`, on the test's profile."""

    def __init__(self, engine, project, url):
        self.engine, self.settings = engine, Settings(url)
        self.caller = Caller(source="claude-code", project=find_project(project), waits_for_model=True)

    def session(self, **changes):
        return Session(self.engine, replace(self.caller, **changes))

    @property
    def everywhere(self):
        return self.session(everywhere=True)

    def says(self, text, conversation="one", speaker="user"):
        """A captured turn, and nothing else."""
        hooks.answer(self.session(conversation=conversation), text, speaker=speaker)

    def imports(self, *given):
        merging.ingest(self.session(), list(given), apply=True)

    def is_overheard(self, text):
        self.imports({"text": text, "evidence": text, "status": "candidate", "speaker": "user", "conversation": "one"})

    def tidy(self, automatic=False, **settings):
        progress = runs.begin(self.everywhere, "mock", model=settings.get("model", ""), automatic=automatic)
        while progress["pending"]:
            progress = runs.step(
                self.everywhere, partial(reader.ask, replace(self.settings, **settings)), progress["run"]
            )
        return progress["last_run"]

    def undo(self):
        return runs.undo(self.everywhere)

    def inbox(self):
        items = inbox.items(self.everywhere)
        assert len(items) == inbox.count(self.everywhere)
        return items

    def settle(self, item_id, choice):
        return inbox.settle(self.everywhere, item_id, choice)

    def export(self):
        return list(rows.export(self.everywhere))


@pytest.fixture
def person(home, project, mock):
    with closing(open_engine(Profile(home))) as engine:
        yield Person(engine, project, mock.url)

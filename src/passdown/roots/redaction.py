"""Which lines of a conflict's diff would show restricted or session-only content."""

import contextlib
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from passdown.errors import Error
from passdown.roots import markdown, ontology, schema
from passdown.roots.documents import read_text
from passdown.roots.errors import BadOntology, SyncFailed
from passdown.roots.ontology import Ontology
from passdown.roots.privacy import Marked, Privacy

_MARKS = ('"restricted"', '"session_only"')


class Redactor:
    def __init__(self, home: Path, roots: list[Path]) -> None:
        self._roots = list(dict.fromkeys([home, *roots]))

    def judge(self, *versions: Path) -> Callable[[str], bool]:
        """A test for text from these versions of one session or file."""
        marks, lines = list(self._everywhere), set[str]()
        for version in versions:
            try:
                own = self._own_marks(version)
            except Error:  # A damaged delta hides which lines are private, if it had any such.
                if any(mark.encode() in (version / "ontology.json").read_bytes() for mark in _MARKS):
                    return lambda text: bool(text.strip())
                own = []
            marks += own
        for version in versions:
            lines.update(line.strip() for text in _private_texts(version, marks) for line in text.split("\n"))
        lines.discard("")
        session = versions[0].name if versions[-1].is_dir() else None

        def is_private(text: str) -> bool:
            marked = text.strip() in lines or any(mark in text for mark in _MARKS)
            return marked or any(mark.shows_in(text, session) for mark in marks)

        return is_private

    @cached_property
    def _stores(self) -> list[Ontology]:
        stores = []
        for root in self._roots:
            with contextlib.suppress(Error):  # Status and query report it; a session's own delta still counts.
                stores.append(ontology.read_records(root))
        return stores

    @cached_property
    def _everywhere(self) -> list[Marked]:
        return [marked for store in self._stores for marked in Privacy.of(store, {})]

    def _own_marks(self, version: Path) -> list[Marked]:
        if not (path := version / "ontology.json").is_file():
            return []
        delta = schema.read(path, schema.Delta, BadOntology)
        entities = {key: entity for store in self._stores for key, entity in store.entities.items()}
        return list(Privacy.of(Ontology(entities).plus([delta]), {version.name: delta}))


def _private_texts(session: Path, marks: list[Marked]) -> Iterator[str]:
    with contextlib.suppress(Error):
        for turn in markdown.turns(read_text(session / "transcript.md", SyncFailed)):
            if any(mark.covers(session.name, turn) for mark in marks):
                yield turn.text
    if any(mark.touches(session.name) for mark in marks):
        for name in ("session.md", "classification.md"):
            with contextlib.suppress(Error):
                yield read_text(session / name, SyncFailed)

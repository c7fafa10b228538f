"""Which of a root's free text repeats what its ontology marks as restricted or as session-only."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from passdown.roots.markdown import Turn
from passdown.roots.ontology import Ontology
from passdown.roots.schema import Assertion, Delta, Entity


class Marked:
    """The turns that some records cite, and the words by which other text gives those records away.

    A value or an excerpt may be an everyday phrase, so it counts only in its own session and in text that
    belongs to none. A name counts everywhere.
    """

    def __init__(self, records: Iterable[tuple[str | None, Assertion | Entity]]) -> None:
        """Each record comes with the session folder that holds it, which may have been renamed."""
        self._turns: dict[str, set[int]] = defaultdict(set)
        self._phrases: dict[str | None, set[str]] = defaultdict(set)
        names: set[str] = set()
        for folder, record in records:
            phrases = {ref.excerpt for ref in record.source_refs}
            if isinstance(record, Entity):
                names.update(record.names)
            elif record.object.kind == "literal" and record.object.value_type == "string":
                phrases.add(str(record.object.value))
            for ref in record.source_refs:
                for session in {_plain(ref.session_id), _plain(folder or ref.session_id)}:
                    self._turns[session].add(ref.turn)
                    self._phrases[session] |= phrases
            self._phrases[None] |= phrases
        self._names = _any_of(names)
        self._patterns: dict[str | None, re.Pattern[str] | None] = {}

    def touches(self, session: str) -> bool:
        return _plain(session) in self._turns

    def covers(self, session: str, turn: Turn) -> bool:
        """A cited turn, the reply to one, or a turn that repeats the words."""
        cited = self._turns.get(_plain(session), ())
        replies = turn.speaker != "user" and turn.number - 1 in cited
        return turn.number in cited or replies or self.shows_in(turn.text, session)

    def names_in(self, text: str) -> bool:
        return bool(self._names and self._names.search(_plain(text)))

    def shows_in(self, text: str, session: str | None = None) -> bool:
        key = session and _plain(session)
        if key not in self._patterns:
            self._patterns[key] = _any_of(self._phrases.get(key, ()))
        phrases = self._patterns[key]
        return self.names_in(text) or bool(phrases and phrases.search(_plain(text)))


class Privacy(NamedTuple):
    restricted: Marked
    session_only: Marked

    @classmethod
    def of(cls, ontology: Ontology, deltas: Mapping[str, Delta]) -> "Privacy":
        """`ontology` has the deltas' entities already, so that a restriction made anywhere holds."""
        entities: list[tuple[str | None, Entity]] = [(None, one) for one in ontology.entities.values()]
        assertions: list[tuple[str | None, Assertion]] = [(None, one) for one in ontology.assertions.values()]
        for folder, delta in deltas.items():
            entities += [(folder, one) for one in delta.entities]
            assertions += [(folder, one) for one in delta.assertions]
        hidden = {one.entity_id for _, one in entities if one.sensitivity == "restricted"}
        return cls(
            Marked(
                [(folder, one) for folder, one in entities if one.entity_id in hidden]
                + [(folder, one) for folder, one in assertions if ontology.is_restricted(one)]
            ),
            Marked((folder, one) for folder, one in assertions if one.retention == "session_only"),
        )


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _any_of(phrases: Iterable[str]) -> re.Pattern[str] | None:
    """Finds any of the phrases, but not inside a longer Latin word: "Al" is not in "also"."""

    def bounded(phrase: str) -> str:
        before = "(?<![a-z])" if "a" <= phrase[0] <= "z" else ""
        return before + re.escape(phrase) + ("(?![a-z])" if "a" <= phrase[-1] <= "z" else "")

    choices = [bounded(phrase) for phrase in map(_plain, phrases) if phrase]
    return re.compile("|".join(choices)) if choices else None

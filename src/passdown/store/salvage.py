"""Putting records together again from the rows that a store's pages still hold.

A row's table is told by its shape, so a migration that changes a table must be followed here.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from passdown.errors import BadKey
from passdown.record import Json
from passdown.store import encoding
from passdown.store.base import Row, Tombstone
from passdown.store.pages import Pages

_RECORD_COLUMNS = 20


class Note(NamedTuple):
    namespace: str
    topic: str
    key: str
    value: str
    expires: float


class Salvage:
    def __init__(self, path: Path, key: bytes) -> None:
        pages = Pages(path, key)
        self.bad_pages = sum(pages.read(number) is None for number in range(1, pages.count + 1))
        if self.bad_pages == pages.count:
            raise BadKey(f"the key opens no page of {path}; put the right key back, or restore a backup")
        self.notes: list[Note] = []
        self.tombstones: list[tuple[str, Tombstone]] = []
        self.without_words: list[str] = []
        self._records: dict[tuple[str, int], list[Any]] = {}
        self._blob_of: dict[tuple[str, int], int] = {}
        self._words: dict[int, bytes] = {}
        for rowid, values in pages.rows():
            self._sort(rowid, values)

    def _sort(self, rowid: int | None, values: list[Any]) -> None:
        match values:
            case [None, bytes(data)] if rowid and data.startswith(b'{"id":'):
                self._words[rowid] = data
            case [str(namespace), int(number), "words", int(blob)]:
                self._blob_of[namespace, number] = blob
            case [str(), str(), str(), str(), _]:
                self.notes.append(Note(*values))
            case [str(namespace), str(memory_id), str(origin), int(), int()]:
                self.tombstones.append((namespace, Tombstone(memory_id, origin)))
            case [str(namespace), int(number), _, str(memory_id), _, fingerprint, origin, *_, fields]:
                if len(values) == _RECORD_COLUMNS:
                    self._records[namespace, number] = [memory_id, fields, fingerprint, origin]

    def records(self) -> Iterator[tuple[str, Row]]:
        """Each whole record with its namespace, in order of arrival. It fills `without_words`."""
        pointed_to = set(self._blob_of.values())
        strays = {_parsed(data).get("id"): blob for blob, data in self._words.items() if blob not in pointed_to}
        for place, (memory_id, fields, fingerprint, origin) in sorted(self._records.items()):
            words = self._words.pop(self._blob_of.get(place) or strays.get(memory_id, 0), b"")
            if _parsed(words):
                yield place[0], Row(encoding.join(fields, words), fingerprint, origin)
            else:
                self.without_words.append(memory_id)

    def only_words(self) -> Iterator[tuple[str | None, Json]]:
        """After `records`: words whose other fields are lost, with their namespace if that is known."""
        namespaces = {blob: namespace for (namespace, _), blob in self._blob_of.items()}
        return ((namespaces.get(blob), words) for blob, data in self._words.items() if (words := _parsed(data)))


def _parsed(data: bytes) -> Json:
    try:
        return dict(json.loads(data))
    except ValueError:
        return {}

"""Edits to TOML text, a statement at a time.

tomlkit counts the comments above a table as part of the table before it, so it would move or delete them
with that table. It only writes values here, and new tables go at the end of the file.
"""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

import tomlkit

from passdown.hosts.config.document import Document, Keys, nested
from passdown.record import Json


class _Statement(NamedTuple):
    """A header (`keys` equal `table`), an assignment, or a blank or comment line (no `keys`)."""

    text: str
    table: Keys
    keys: Keys


class TomlDocument(Document):
    syntax = "TOML"

    def _parse(self) -> Json:
        return tomllib.loads(self.text)

    def _written(self, keys: Keys, value: object) -> str:
        statements = list(_statements(self.text))
        texts = [statement.text for statement in statements]
        if (index := _assignment(statements, keys)) is not None:
            texts[index] = _edited(statements[index], keys, value)
            return "".join(texts)
        parent = keys[:-1]
        siblings = [
            index
            for index, statement in enumerate(statements)
            if statement.keys and _within(statement.keys, parent) and _within(parent, statement.table)
        ]
        if isinstance(value, dict) or (parent and not siblings):
            gap = self.newline if self.text else ""
            return self._ended(self.text) + gap + self._lines(tomlkit.dumps(nested(keys, value)))
        at, table = (siblings[-1] + 1, statements[siblings[-1]].table) if siblings else (0, ())
        name = tomlkit.key([str(key) for key in keys[len(table) :]]).as_string()
        line = self._lines(f"{name} = {_inline(value).as_string()}\n")
        return self._ended("".join(texts[:at])) + line + "".join(texts[at:])

    def _without(self, keys: Keys) -> str:
        statements = list(_statements(self.text))
        index = _assignment(statements, keys)
        if index is not None and statements[index].keys != keys:
            texts = [statement.text for statement in statements]
            texts[index] = _edited(statements[index], keys, None)
            return "".join(texts)
        kept: list[str] = []
        for statement in statements:
            if not _within(statement.keys, keys):
                kept.append(statement.text)
            elif statement.keys == statement.table and kept and not kept[-1].strip():
                kept.pop()  # The blank line that set the table apart.
        return "".join(kept)

    def _has_comment(self, keys: Keys) -> bool:
        return any(s.keys == keys and "#" in s.text for s in _statements(self.text))

    def _lines(self, text: str) -> str:
        return text.replace("\n", self.newline)

    def _ended(self, text: str) -> str:
        return text + self.newline if text and not text.endswith("\n") else text


def _within(keys: Keys, outer: Keys) -> bool:
    return keys[: len(outer)] == outer


def _assignment(statements: list[_Statement], keys: Keys) -> int | None:
    """The position of the `name = value` that is, or holds, this value."""
    found = (i for i, s in enumerate(statements) if s.keys and s.keys != s.table and _within(keys, s.keys))
    return next(found, None)


def _edited(statement: _Statement, keys: Keys, value: object) -> str:
    """An assignment with a value inside it set, or deleted if `value` is None."""
    parsed = tomlkit.parse(statement.text)
    holder: Any = parsed
    key, *rest = keys[len(statement.table) :]
    while rest and (key < len(holder) if isinstance(key, int) else key in holder):
        holder, key = holder[key], rest.pop(0)
    if value is None:
        del holder[key]
    elif key == len(holder):
        holder.append(_inline(nested(tuple(rest), value)))
    else:
        holder[key] = _inline(nested(tuple(rest), value))
    return parsed.as_string()


def _inline(value: object) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({name: _inline(member) for name, member in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return tomlkit.item(value)


def _statements(text: str) -> Iterator[_Statement]:
    """Split valid TOML: a statement is the shortest run of lines that is valid by itself."""
    table: Keys = ()
    lengths: dict[Keys, int] = {}  # Of the lists of tables so far.
    pending = ""
    for line in re.findall(r"[^\n]*\n|[^\n]+", text):
        pending += line
        if (keys := _keys(pending)) is None:
            continue
        if pending.lstrip().startswith("["):
            table = ()
            for key in keys:
                table = (*table, lengths[table] - 1, key) if table in lengths else (*table, key)
            if pending.lstrip().startswith("[["):
                lengths[table] = lengths.get(table, 0) + 1
                table = (*table, lengths[table] - 1)
            keys = table
        elif keys:
            names = (_keys(pending[: sign.end()] + "0") for sign in re.finditer("=", pending))
            keys = table + next(filter(None, names))
        yield _Statement(pending, table, keys)
        pending = ""


def _keys(statement: str) -> Keys | None:
    """The names that lead to its innermost first value, or None if the statement is incomplete."""
    try:
        value: Any = tomllib.loads(statement)
    except tomllib.TOMLDecodeError:
        return None
    keys: Keys = ()
    while isinstance(value, dict) and value:
        name, value = next(iter(value.items()))
        keys += (name,)
    return keys

"""passdown.toml: which files are logs, who may append to them, and who owns what."""

import os
import tomllib
import unicodedata
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from passdown.errors import BadConfig
from passdown.logs import patterns
from passdown.logs.blocks import USER_WRITER, WRITER
from passdown.logs.text import bare_lines, decode

FILE = "passdown.toml"
TEMPLATE = """\
# Shared logs: who may write what in this folder. Paths start here; * is any name, ** any folders.

[logs]
# The files that many writers append to. Their entries are never changed or removed.
shared = ["people/*/log.md", "domains/*/log.md"]
# order = "newest-first"   # For new logs. One that already runs one way keeps to it.
# encoding = "gb18030"     # For files that are not Unicode.

# One table for each agent or skill. You are the writer `user`, who may append to any log.
#
# [writers.meeting-copilot]
# appends = ["people/*/log.md", "domains/*/log.md"]
# owns = ["meetings/*/README.md"]        # Files or folders that only this writer changes.
#
# [writers.team-pulse]
# appends = ["domains/*/log.md"]
# owns = ["people/*/README.md#status"]   # One frontmatter field.
"""
_ORDERS = ("oldest-first", "newest-first")


class Holding(NamedTuple):
    """What one writer owns: the files that match, or one frontmatter field of each."""

    writer: str
    pattern: str
    field: str | None

    def __str__(self) -> str:
        return self.pattern.removesuffix("/**") + (f"#{self.field}" if self.field else "")


@dataclass(frozen=True, slots=True)
class Rules:
    shared: list[str]
    appends: dict[str, list[str]]
    holdings: list[Holding]
    newest_first: bool
    encoding: str | None

    def is_log(self, path: str) -> bool:
        return any(patterns.matches(pattern, path) for pattern in self.shared)

    def may_append(self, writer: str, path: str) -> bool:
        allowed = self.shared if writer == USER_WRITER else self.appends.get(writer, [])
        return any(patterns.matches(pattern, path) for pattern in allowed)

    def holdings_in(self, path: str) -> list[Holding]:
        """Who owns this file or its fields. A log and the rules are nobody's, even in an owned folder."""
        common = any(patterns.matches(each.casefold(), path.casefold()) for each in [FILE, *self.shared])
        return [h for h in self.holdings if patterns.matches(h.pattern, path) and (h.field or not common)]


def find_root(folder: Path) -> Path | None:
    """The nearest folder, at or above this one, that has a passdown.toml."""
    real = Path(os.path.realpath(folder))
    return next((place for place in (real, *real.parents) if os.path.isfile(place / FILE)), None)


def read(root: Path) -> Rules | None:
    """The rules, or None if the file only marks a project and says nothing of logs."""
    try:
        text = decode((root / FILE).read_bytes(), FILE, advice="save it as UTF-8")
        document = tomllib.loads("\n".join(bare_lines(text.content)) + "\n")
    except OSError as error:
        raise _fault(f"cannot be read ({error.strerror})", "mend that") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise _fault(f"not valid TOML ({error})", "mend it") from None
    if "logs" not in document and "writers" not in document:
        return None
    logs = _table(document.get("logs", {}), "[logs]", ("shared", "order", "encoding"))
    shared = [_pattern(each, "[logs] shared") for each in _strings(logs.get("shared", []), "[logs] shared")]
    appends, holdings = {}, []
    for writer, value in _table(document.get("writers", {}), "[writers]").items():
        where = f"[writers.{writer}]"
        if not WRITER.fullmatch(writer):
            raise _fault(f"{where} is not a usable name", "use letters, digits and hyphens")
        table = _table(value, where, ("appends", "owns"))
        appends[writer] = [_pattern(each, where) for each in _strings(table.get("appends", []), where)]
        holdings += [_holding(writer, each, where) for each in _strings(table.get("owns", []), where)]
    if (order := logs.get("order", _ORDERS[0])) not in _ORDERS:
        raise _fault(f"[logs] order is {order!r}", 'write "oldest-first" or "newest-first"')
    rules = Rules(shared, appends, holdings, order == "newest-first", _encoding(logs.get("encoding")))
    _refuse_contradictions(rules)
    return rules


def _refuse_contradictions(rules: Rules) -> None:
    for writer, allowed in rules.appends.items():
        for pattern in allowed:
            if not any(patterns.overlap(pattern, log) for log in rules.shared):
                raise _fault(f"{writer} appends to {pattern}, which is no log", "add it to [logs] shared")
    for holding in rules.holdings:
        if str(holding) in rules.shared:
            raise _fault(f"{holding.writer} owns {holding}, which is a shared log", "move it to `appends`")
    for one, other in combinations(rules.holdings, 2):
        apart = one.writer == other.writer or (one.field and other.field and one.field != other.field)
        if not apart and patterns.overlap(one.pattern, other.pattern):
            raise _fault(
                f"owners overlap: {one.writer} owns {one} and {other.writer} owns {other}",
                "give each file or field one owner",
            )


def _table(value: object, where: str, keys: tuple[str, ...] | None = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _fault(f"{where} is not a table", f"put {where} on a line of its own, with its keys below")
    if keys and (unknown := [key for key in value if key not in keys]):
        raise _fault(f"{where} has the unknown key {unknown[0]!r}", f"use {', '.join(keys)}")
    return value


def _strings(value: object, where: str) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in values):
        raise _fault(f"{where} has a value that is not a path", 'write a list such as ["people/*/log.md"]')
    return list(map(str, values))


def _pattern(written: str, where: str) -> str:
    path = unicodedata.normalize("NFC", written.strip()).replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    outside = path.startswith(("/", "~")) or path[1:2] == ":" or ".." in parts
    if not parts or outside or ".git" in map(str.lower, parts) or not path.isprintable():
        raise _fault(f"{where} has {written!r}, which is no path inside the workspace", "start it from here")
    return "/".join(parts)


def _holding(writer: str, written: str, where: str) -> Holding:
    path, _, field = written.partition("#")
    pattern = _pattern(path, where)
    is_folder = not field and (path.endswith("/") or "." not in pattern.rpartition("/")[2])
    return Holding(writer, pattern.removesuffix("/**") + "/**" if is_folder else pattern, field.strip() or None)


def _encoding(name: object) -> str | None:
    try:
        if name is not None:
            "".encode(str(name))
    except (LookupError, ValueError):
        raise _fault(f"[logs] encoding is {name!r}", 'name one such as "gb18030" or "cp1252"') from None
    return None if name is None else str(name)


def _fault(what: str, remedy: str) -> BadConfig:
    return BadConfig(f"{FILE}: {what}; {remedy}")

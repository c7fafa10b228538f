"""JSON and its lenient dialects, parsed with the place of every value, which no JSON library reports."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NoReturn

_SPACE = re.compile(r"[ \t\r\n]*")
_SPACE_OR_COMMENT = re.compile(r"(?:[\s\ufeff]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_STRING5 = re.compile(r""" "(?:[^"\\\r\n]|\\\r\n|\\.)*+" | '(?:[^'\\\r\n]|\\\r\n|\\.)*+' """, re.S | re.X)
_NUMBER5 = re.compile(r"[+-]?(?:(0[xX][0-9a-fA-F]+)|Infinity|NaN|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)")
_NAME5 = re.compile(r"(?!\d)[\w$]+")
_ESCAPE5 = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|\r\n|[\r\n\u2028\u2029]|(.))")
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0"}


@dataclass(frozen=True)
class Dialect:
    """What a host accepts. A file that its host cannot read is refused, even if another host could."""

    name: str
    comments: bool = False
    trailing_commas: bool = False
    json5: bool = False  # Bare names, single quotes and more ways to write a number.


JSON = Dialect("JSON")
COMMENTED = Dialect("JSON with comments", comments=True)
JSONC = Dialect("JSONC", comments=True, trailing_commas=True)
JSON5 = Dialect("JSON5", comments=True, trailing_commas=True, json5=True)


@dataclass(slots=True)
class Node:
    """A value at `text[start:end]`. In an object or an array it has a `key`, which begins at `lead`."""

    start: int
    end: int = 0
    value: Any = None
    children: list["Node"] = field(default_factory=list)
    key: str | int = 0
    lead: int = 0
    comma: int | None = None  # Where the comma after it stands.


def parse(text: str, dialect: Dialect) -> Node | None:
    """The top value, or None if there are only blanks and comments. Raises `json.JSONDecodeError`."""
    parser = _Parser(text, dialect)
    start = parser.skip(0)
    if start == len(text):
        return None
    top = parser.value(start)
    if (end := parser.skip(top.end)) < len(text):
        parser.fail("Extra data", end)
    return top


class _Parser:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self.text, self.dialect = text, dialect
        self.blank = _SPACE_OR_COMMENT if dialect.comments else _SPACE
        self.decoder = json.JSONDecoder()

    def fail(self, problem: str, at: int) -> NoReturn:
        if self.text.startswith(("//", "/*"), at):
            problem = "A comment is not closed" if self.dialect.comments else "Comments are not allowed"
        raise json.JSONDecodeError(problem, self.text, at)

    def skip(self, at: int) -> int:
        blank = self.blank.match(self.text, at)
        return blank.end() if blank else at

    def value(self, at: int) -> Node:
        if self.text.startswith(("{", "["), at):
            return self.container(at)
        if self.dialect.json5:
            if string := _STRING5.match(self.text, at):
                return Node(at, string.end(), _unescaped(string[0][1:-1]))
            if number := _NUMBER5.match(self.text, at):
                return Node(at, number.end(), int(number[0], 16) if number[1] else float(number[0]))
        if self.text.startswith(("NaN", "Infinity", "-Infinity", "/"), at):
            self.fail("Expecting value", at)
        value, end = self.decoder.raw_decode(self.text, at)
        return Node(at, end, value)

    def name(self, at: int) -> tuple[str, int]:
        """A member's name, and where its value starts."""
        if self.dialect.json5 and (bare := _NAME5.match(self.text, at)):
            name = Node(at, bare.end(), bare[0])
        elif self.text.startswith(("'", '"'), at):
            name = self.value(at)
        else:
            self.fail("Expecting a name in double quotes", at)
        colon = self.skip(name.end)
        if not self.text.startswith(":", colon):
            self.fail("Expecting ':'", colon)
        return name.value, self.skip(colon + 1)

    def container(self, start: int) -> Node:
        is_object = self.text[start] == "{"
        closer = "}" if is_object else "]"
        children: list[Node] = []
        at = self.skip(start + 1)
        while not self.text.startswith(closer, at):
            if children and children[-1].comma is None:
                self.fail(f"Expecting ',' or '{closer}'", at)
            key, value_at = self.name(at) if is_object else (len(children), at)
            child = self.value(value_at)
            child.key, child.lead = key, at
            children.append(child)
            at = self.skip(child.end)
            if self.text.startswith(",", at):
                child.comma, at = at, self.skip(at + 1)
        if children and children[-1].comma is not None and not self.dialect.trailing_commas:
            self.fail("A trailing comma is not allowed", children[-1].comma)
        value = {c.key: c.value for c in children} if is_object else [c.value for c in children]
        return Node(start, at + 1, value, children)


def _unescaped(body: str) -> str:
    def meaning(escape: re.Match[str]) -> str:
        digits, letter = escape[1] or escape[2], escape[3] or ""
        return chr(int(digits, 16)) if digits else _ESCAPED.get(letter, letter)

    # The round trip joins the two halves of an escaped surrogate pair.
    return _ESCAPE5.sub(meaning, body).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")

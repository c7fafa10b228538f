"""Edits to JSON text, in the layout that the file already has."""

import json
import re
from pathlib import Path

from passdown.hosts.config.document import Document, Keys, nested
from passdown.hosts.config.json_syntax import Dialect, Node, parse
from passdown.record import Json

_REST_OF_LINE = re.compile(r"(?:[ \t]*/\*[^\r\n]*?\*/)*[ \t]*(?://[^\r\n]*)?(?=\r?\n)")


class JsonDocument(Document):
    def __init__(self, path: Path, text: str, dialect: Dialect) -> None:
        self.dialect, self.syntax = dialect, dialect.name
        super().__init__(path, text)

    def _parse(self) -> Json:
        self._top = parse(self.text, self.dialect)
        if self._top and not isinstance(self._top.value, dict):
            raise ValueError("it must hold one object, in braces")
        return self._top.value if self._top else {}

    def _trail(self, keys: Keys) -> list[Node]:
        """The top node and those that `keys` lead through, as far as they exist."""
        trail = [self._top] if self._top else []
        for key in keys if trail else ():
            # Of two members with one name, hosts obey the last.
            child = next((child for child in reversed(trail[-1].children) if child.key == key), None)
            if child is None:
                break
            trail.append(child)
        return trail

    def _written(self, keys: Keys, value: object) -> str:
        text, trail = self.text, self._trail(keys)
        if not trail:
            gap = self.newline if text and not text.endswith("\n") else ""
            return text + gap + self._rendered(nested(keys, value), "") + self.newline
        node, rest = trail[-1], keys[len(trail) - 1 :]
        if rest and node.value is not None:
            return self._with_child(node, rest[0], nested(rest[1:], value))
        indent = self._indent(node.start) if self._begins_line(node.lead) else None
        return text[: node.start] + self._rendered(nested(rest, value), indent) + text[node.end :]

    def _with_child(self, parent: Node, key: str | int, value: object) -> str:
        text = self.text
        name = "" if isinstance(key, int) else json.dumps(key, ensure_ascii=False) + ": "
        if not parent.children:
            outer, inside = self._indent(parent.start), text[parent.start + 1 : parent.end - 1]
            inner = outer + self._step()
            child = self.newline + inner + name + self._rendered(value, inner) + self.newline + outer
            return text[: parent.start + 1] + inside.rstrip() + child + text[parent.end - 1 :]
        last = parent.children[-1]
        # A file that ends its lists with a comma goes on doing so.
        at, before, after = (last.end, ",", "") if last.comma is None else (last.comma + 1, "", ",")
        if not self._begins_line(last.lead):
            return f"{text[:at]}{before} {name}{self._rendered(value, None)}{after}{text[at:]}"
        remark = _REST_OF_LINE.match(text, at)  # A comment stays on the line that it is about.
        end, indent = remark.end() if remark else at, self._indent(last.lead)
        child = self.newline + indent + name + self._rendered(value, indent)
        return text[:at] + before + text[at:end] + child + after + text[end:]

    def _without(self, keys: Keys) -> str:
        text = self.text
        parent, node = self._trail(keys)[-2:]
        start = len(text[: node.lead].rstrip(" \t"))
        rest = text[node.end :] if node.comma is None else text[node.end : node.comma] + text[node.comma + 1 :]
        if self._begins_line(node.lead):
            above = text[:start].removesuffix("\n").removesuffix("\r")
            # What follows may move up a line, unless a comment there would swallow it.
            if _REST_OF_LINE.match(rest) or "//" not in above[above.rfind("\n") + 1 :]:
                start = len(above)
        head = text[:start]
        if len(parent.children) == 1:
            if start == parent.start + 1 and rest.lstrip()[0] in "}]":
                rest = rest.lstrip()
        elif node.comma is None and (comma := parent.children[-2].comma) is not None:
            head = head[:comma] + head[comma + 1 :]
        return head + rest

    def _has_comment(self, keys: Keys) -> bool:
        node = self._trail(keys)[-1]
        return bool(self.text[node.start + 1 : node.end - 1].strip())

    def _rendered(self, value: object, indent: str | None) -> str:
        """On one line if `indent` is None, else on several, to stand at that depth."""
        if indent is None:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, ensure_ascii=False, indent=self._step()).replace("\n", self.newline + indent)

    def _line_before(self, at: int) -> str:
        return self.text[self.text.rfind("\n", 0, at) + 1 : at]

    def _begins_line(self, at: int) -> bool:
        return not self._line_before(at).strip(" \t")

    def _indent(self, at: int) -> str:
        line = self._line_before(at)
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _step(self) -> str:
        return (self._indent(self._top.children[0].lead) if self._top and self._top.children else "") or "  "

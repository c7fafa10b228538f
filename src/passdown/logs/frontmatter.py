"""Reads and sets frontmatter fields. Only the value's own characters change: YAML is never written out."""

import json
import re
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from passdown.errors import Invalid
from passdown.logs.text import Text, split_lines

# Left bare, these would be read back as something else: 1.10 as 1.1, no as false, 12:30 as 750.
_MISREAD = re.compile(r"(?i)~|null|yes|no|on|off|y|n|=|<<|[-+]?(0[\dxob_]\w*|\d*\.\d*0|[\d.]+e[-+]?\d+|\d+(:\d+)+)")
_ESCAPED = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Field(NamedTuple):
    value: str  # A scalar's value, or else the source of a list or a mapping.
    line: int
    start: int  # The stretch of the file from the end of the key to the end of the value.
    end: int


def fields(text: Text) -> dict[str, Field]:
    if not (bounds := _bounds(text)):
        return {}
    offset, source = bounds[0], text.content[slice(*bounds)]
    try:
        mapping = _compose(source)
    except (YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise _unreadable(text, "is not valid YAML" + (f" at line {mark.line + 2}" if mark else "")) from None
    if mapping is None:
        return {}
    if not isinstance(mapping, MappingNode) or mapping.flow_style:
        raise _unreadable(text, "is not made of `key: value` lines")
    found = {}
    for key, node in mapping.value:
        if (name := str(key.value)) in found:
            raise _unreadable(text, f"has the key {name} twice")
        start = key.end_mark.index
        written = source[start : _end(node)].rstrip()
        if isinstance(node, ScalarNode) and not node.value and not node.style:
            written = source[start : source.find(":", start) + 1]
        value = node.value if isinstance(node, ScalarNode) else " ".join(written.split())
        found[name] = Field(value, key.start_mark.line + 2, offset + start, offset + start + len(written))
    return found


def with_field(text: Text, name: str, value: str) -> str:
    """The content with one field set, and with frontmatter added if it had none."""
    before, content, newline = fields(text), text.content, text.newline
    if field := before.get(name):
        if field.value == value:
            return content
        changed = f"{content[: field.start]}: {_scalar(value)}{content[field.end :]}"
    else:
        line = f"{_scalar(name)}: {_scalar(value)}{newline}"
        if bounds := _bounds(text):
            changed = content[: bounds[1]] + line + content[bounds[1] :]
        else:
            changed = f"---{newline}{line}---{newline}{content}"
    if _values(fields(Text(text.name, changed))) != _values(before) | {name: value}:
        raise _unreadable(text, f"ties {name} to other fields")
    return changed


def _values(found: dict[str, Field]) -> dict[str, str]:
    return {name: field.value for name, field in found.items()}


def _bounds(text: Text) -> tuple[int, int] | None:
    """Where the YAML starts and ends. Blank lines above it are let pass, lest a second block hide it."""
    if not (opening := re.match(r"\s*---[ \t]*(?:\r\n|\r|\n)", text.content)):
        return None
    end = opening.end()
    for line in split_lines(text.content[end:]):
        if line.rstrip() in ("---", "..."):
            return opening.end(), end
        end += len(line)
    raise _unreadable(text, "has no closing ---")


def _compose(source: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.composer.warn_double_anchors = False  # The warning would print the file's text.
    return yaml.compose(source)


def _end(node: Any) -> int:
    """Where a value's last character is. A block collection's own mark takes in the comments below it."""
    while not isinstance(node, ScalarNode) and not node.flow_style:
        last = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
        if last.start_mark.index <= node.start_mark.index:  # An alias, which may point at its own parent.
            break
        node = last
    return int(node.end_mark.index)


def _scalar(value: str) -> str:
    """The value as one line of YAML, quoted only if it must be."""
    try:
        if value and value.isprintable() and not _MISREAD.fullmatch(value):
            node = _compose(f"key: {value}").value[0][1]
            if isinstance(node, ScalarNode) and node.value == value:
                return value
    except (YAMLError, RecursionError):
        pass
    return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def _unreadable(text: Text, fault: str) -> Invalid:
    return Invalid(f"the frontmatter of {text.name} {fault}; mend it by hand (quote a value that holds ': ')")

"""A sync's plan as indented JSON. It has an item for every file, and `json` indents slower than we hash."""

import json
import sys
from collections.abc import Iterator, Mapping
from itertools import islice
from json.encoder import encode_basestring, encode_basestring_ascii
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from passdown.roots.sync import Sync

_PIECES = 100  # in one write


def print_plan(run: "Sync", outcome: Mapping[str, object]) -> None:
    """`home`, `plan`, and then the keys of `outcome`."""
    pieces = _pieces(run, outcome)
    while text := "".join(islice(pieces, _PIECES)):
        sys.stdout.write(text)
    sys.stdout.flush()


def _pieces(run: "Sync", outcome: Mapping[str, object]) -> Iterator[str]:
    from passdown.roots.plan import ACTIONS

    yield f'{{\n  "home": {_quoted(str(run.home))},\n  "plan": {{'
    satellite, source = None, ""
    for action in ACTIONS:
        yield f'\n    "{action}": ['
        comma = ""
        for _, root, rel, target, sha256 in [step for step in run.steps if step.action == action]:
            if root is not satellite:
                satellite, source = root, _quoted(str(root))
            here = _quoted(rel)
            there = here if target == rel else _quoted(target)
            yield (
                f'{comma}\n      {{\n        "from": {source},\n        "rel": {here},'
                f'\n        "target": {there},\n        "sha256": "{sha256}"\n      }}'
            )
            comma = ","
        yield ("\n    ]" if comma else "]") + ("" if action == ACTIONS[-1] else ",")
    yield "\n  }" + "".join(f',\n  "{key}": {_value(value)}' for key, value in outcome.items()) + "\n}\n"


def _value(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)


def _quoted(text: str) -> str:
    """Chinese stays readable, and nothing that a terminal would obey stays as it is."""
    return encode_basestring(text) if text.isprintable() else encode_basestring_ascii(text)

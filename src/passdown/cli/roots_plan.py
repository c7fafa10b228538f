"""A sync's plan as indented JSON. It has an item for every file, and `json` indents slower than we hash."""

import json
from collections.abc import Mapping
from itertools import groupby
from json.encoder import encode_basestring, encode_basestring_ascii
from operator import attrgetter
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from passdown.roots.sync import Sync


def print_plan(run: "Sync", outcome: Mapping[str, object]) -> None:
    """`home`, `plan`, and then the keys of `outcome`."""
    from passdown.roots.plan import ACTIONS

    items: dict[str, list[str]] = {action: [] for action in ACTIONS}
    for satellite, steps in groupby(run.steps, attrgetter("satellite")):
        source = _quoted(str(satellite))
        for action, _, rel, target, sha256 in steps:
            items[action].append(
                f'\n      {{\n        "from": {source},\n        "rel": {_quoted(rel)},'
                f'\n        "target": {_quoted(target)},\n        "sha256": "{sha256}"\n      }}'
            )
    lists = ",\n".join(
        f'    "{action}": [{",".join(listed)}\n    ]' if listed else f'    "{action}": []'
        for action, listed in items.items()
    )
    rest = "".join(f',\n  "{key}": {_value(value)}' for key, value in outcome.items())
    # `color` only spares click a search for escape codes, of which there are none.
    click.echo(f'{{\n  "home": {_quoted(str(run.home))},\n  "plan": {{\n{lists}\n  }}{rest}\n}}', color=True)


def _value(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)


def _quoted(text: str) -> str:
    """Chinese stays readable, and nothing that a terminal would obey stays as it is."""
    return encode_basestring(text) if text.isprintable() else encode_basestring_ascii(text)

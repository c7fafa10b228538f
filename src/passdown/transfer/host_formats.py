"""The formats of each host in the table that has a module in `passdown.transfer.formats`."""

from importlib import import_module
from importlib.util import find_spec

from passdown.client.hosts import HOSTS
from passdown.transfer.formats.host import Formats

_MODULES = {name: f"passdown.transfer.formats.{name.replace('-', '_')}" for name in HOSTS}
_FORMATS: dict[str, Formats] = {name: import_module(each).FORMATS for name, each in _MODULES.items() if find_spec(each)}

TRANSCRIPTS = {name: each.transcripts for name, each in _FORMATS.items() if each.transcripts}
MEMORIES = sorted(
    ((name, each.memory) for name, each in _FORMATS.items() if each.memory), key=lambda each: -each[1].precedence
)

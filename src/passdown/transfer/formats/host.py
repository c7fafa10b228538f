"""What an agent host keeps in files. The module that is named after a host declares it as `FORMATS`."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from passdown.record import Json
from passdown.transfer.findings import Reader
from passdown.transfer.note import Note
from passdown.transfer.text_file import TextFile


class Transcripts(NamedTuple):
    """Any can be picked up as a task. Import takes those that `is_record` can tell from other JSON."""

    read: Reader
    edited_files: Callable[[TextFile], Iterator[str]]
    is_record: Callable[[Json], bool] | None = None


class Memory(NamedTuple):
    """Hosts copy each other's layout, so a file goes to the matching one of the highest `precedence`."""

    read: Reader
    matches: Callable[[Note], bool]
    precedence: int = 0
    covers_instructions: Callable[[Note], bool] | None = None  # True of a file of instructions that it reads itself.


class Formats(NamedTuple):
    transcripts: Transcripts | None = None
    memory: Memory | None = None

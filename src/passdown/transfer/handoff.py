"""The hosts' own transcripts on this machine, as an agent that picks up a task reads them."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from passdown.client import pause
from passdown.errors import Error
from passdown.memory.session import Step
from passdown.profile import Profile
from passdown.transfer.findings import Row
from passdown.transfer.host_formats import TRANSCRIPTS
from passdown.transfer.text_file import TextFile


class HostTranscripts:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    def steps(self, host: str, conversation: str, path: str) -> Iterator[Step]:
        # Reading a pipe would wait for ever.
        if host not in TRANSCRIPTS or not os.path.isfile(path) or pause.is_withheld(self._profile, conversation):
            return
        file, transcripts = TextFile(Path(path)), TRANSCRIPTS[host]
        with contextlib.suppress(Error, OSError):
            turns = (found.fields for found in transcripts.read(file) if isinstance(found, Row))
            yield from (Step(turn["speaker"], _sound(turn["text"])) for turn in turns)
            yield from (Step("edit", _sound(name)) for name in transcripts.edited_files(file))


def _sound(text: str) -> str:
    """Without half an emoji, or a byte that could not be decoded."""
    return text.encode(errors="ignore").decode()

"""Prompts that a host's model scheduled. When one fires, its event may look exactly as if the user had typed it.

The host lists them at the end of each turn, and keeps lasting ones in the project. Only checksums are noted here.
"""

from __future__ import annotations

import binascii
import contextlib
import json
from pathlib import Path

from passdown.client.hosts import HOSTS
from passdown.files import write_atomically
from passdown.profile import Profile

_COMPARED = 200  # characters, since the host's list cuts long prompts short


def record(profile: Profile, conversation: str, tasks: object) -> None:
    """Replace what is known of this conversation's scheduled tasks."""
    path = _path(profile, conversation)
    if checksums := _checksums(tasks):
        profile.create()
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, " ".join(checksums).encode())
    else:
        path.unlink(missing_ok=True)


def is_scheduled(profile: Profile, conversation: str, folder: Path, prompt: str) -> bool:
    known = []
    with contextlib.suppress(OSError):
        known += _path(profile, conversation).read_text(errors="replace").split()
    for lasting in filter(Path.is_file, (folder / host.schedules for host in HOSTS.values() if host.schedules)):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
            known += _checksums(json.loads(lasting.read_bytes())["tasks"])
    return _checksum(prompt) in known


def _checksums(tasks: object) -> list[str]:
    listed = tasks if isinstance(tasks, list) else []
    return [_checksum(str(task["prompt"])) for task in listed if isinstance(task, dict) and "prompt" in task]


def _checksum(prompt: str) -> str:
    return str(binascii.crc32(prompt.strip()[:_COMPARED].encode(errors="replace")))


def _path(profile: Profile, conversation: str) -> Path:
    return profile.home / "scheduled" / _checksum(conversation)

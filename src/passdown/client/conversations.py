"""Which conversation a host is in now. Its hook is told that and its MCP server is not, so the hook notes it down.

Both are children of the host, so there is one small file for each host process.
"""

import contextlib
import functools
import json
import os
import time
from pathlib import Path

from passdown.files import open_private
from passdown.profile import Profile

_KEPT = 86_400  # seconds after a process's last event
_SHELLS = ("sh", "bash", "dash", "zsh")


def note_current(profile: Profile, host: str, conversation: str, folder: Path) -> None:
    """Called by the hook. Failing costs only a notice of corrections, so it never raises."""
    _write(profile, f"{host}.{_host_process(os.getppid())}", json.dumps([conversation, os.path.realpath(folder)]))


def note_subagent(profile: Profile, subagent: str) -> None:
    """A host may send a subagent's task as the prompt of a conversation with this id, and no other sign."""
    _write(profile, _subagent_file(subagent), "")


def is_subagent(profile: Profile, conversation: str) -> bool:
    return os.path.exists(profile.home / "conversations" / _subagent_file(conversation))


def _subagent_file(subagent: str) -> str:
    return f"subagent.{subagent.encode(errors='replace')[-100:].hex()}"


def _write(profile: Profile, name: str, content: str) -> None:
    notes = profile.home / "conversations"
    with contextlib.suppress(OSError):
        is_new = not (notes / name).exists()
        if is_new:
            profile.create()
            notes.mkdir(exist_ok=True)
        with open(notes / name, "w", opener=open_private) as file:
            file.write(content)
        if is_new:
            for old in notes.iterdir():
                if old.stat().st_mtime < time.time() - _KEPT:
                    old.unlink()


def of_this_host(profile: Profile, host: str) -> str:
    """The conversation of the host process that started this one, or "" if its hook has not said."""
    return _read(profile.home / "conversations" / f"{host}.{_host_process(os.getppid())}")[0]


def latest_in(profile: Profile, host: str, folder: Path | None) -> str:
    """The host's last active conversation in this folder, for where its processes cannot be matched."""
    with contextlib.suppress(OSError):
        paths = [path for path in (profile.home / "conversations").iterdir() if path.stem == host]
        for conversation, place in map(_read, sorted(paths, key=os.path.getmtime, reverse=True)):
            if folder and place == os.path.realpath(folder):
                return conversation
    return ""


def _read(path: Path) -> tuple[str, str]:
    try:
        conversation, folder = json.loads(path.read_bytes())
    except (OSError, ValueError, TypeError):
        return "", ""
    return str(conversation), str(folder)


@functools.cache
def _host_process(parent: int) -> int:
    """Our parent, or its parent if a shell stands between. Only Linux says so cheaply."""
    with contextlib.suppress(OSError):
        program, _, rest = Path(f"/proc/{parent}/stat").read_text(errors="replace").partition("(")[2].rpartition(")")
        if program in _SHELLS:
            return int(rest.split()[1])
    return parent

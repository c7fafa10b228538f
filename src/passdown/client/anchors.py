"""One conversation, one project. A conversation stays in the project where it began, whatever becomes of its folder.

This is settled on the caller's machine, since the folder also decides whether a team server is used.
"""

import contextlib
import json
import os
import time
from pathlib import Path

from passdown.client.checkouts import find_checkout
from passdown.errors import Storage
from passdown.files import open_private
from passdown.profile import Profile

_KEPT = 30 * 86_400  # seconds after a conversation's last event


class Anchor:
    """The folder in which a conversation began, and its project's main checkout, which is empty outside any."""

    def __init__(self, began: str, root: str) -> None:
        self.began, self.root = began, root

    @classmethod
    def at(cls, folder: Path) -> "Anchor":
        return cls(str(folder), _root(folder))

    def folder(self, present: Path | None = None) -> Path:
        """The present folder if it is in the project, else the first if that still is, else the main checkout."""
        places = [place for place in (present, Path(self.began)) if place]
        for place in places:
            if os.path.isdir(place) and (str(place) == self.began == self.root or _root(place) == self.root):
                return place
        return Path(self.root) if os.path.isdir(self.root) else places[0]


def folder_of(profile: Profile, conversation: str, present: Path, *, launched_in: Path | None, begins: bool) -> Path:
    """The folder that counts for a hook's event. An event that `begins` the conversation anchors it anew."""
    if not conversation:
        return present
    note = profile.home / "anchors" / conversation.encode(errors="replace")[-100:].hex()
    known = None if begins and os.path.isdir(present) else _load(note)
    anchor = known or _first(note.parent, launched_in or present)
    with contextlib.suppress(OSError, Storage):  # Without the note, each event goes by its own folder.
        if known:
            os.utime(note)
        else:
            _save(profile, note, anchor)
    return anchor.folder(present)


def _first(notes: Path, folder: Path) -> Anchor:
    """A host can begin another conversation in a worktree that the last one removed."""
    earlier = () if os.path.isdir(folder) else filter(None, map(_load, notes.glob("*")))
    return next((each for each in earlier if each.began == str(folder)), None) or Anchor.at(folder)


def _root(folder: Path) -> str:
    checkout = find_checkout(folder)
    return str(checkout.root) if checkout else ""


def _load(note: Path) -> Anchor | None:
    try:
        return Anchor(*map(str, json.loads(note.read_bytes())))
    except (OSError, ValueError, TypeError):
        return None


def _save(profile: Profile, note: Path, anchor: Anchor) -> None:
    profile.create()
    note.parent.mkdir(exist_ok=True)
    with open(note, "w", opener=open_private) as file:
        json.dump([anchor.began, anchor.root], file)
    for old in note.parent.iterdir():
        if old.stat().st_mtime < time.time() - _KEPT:
            old.unlink()

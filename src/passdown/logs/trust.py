"""The user's consent to write and index a workspace. It is kept in the profile, where no clone can put it."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from passdown.client.project import find_project
from passdown.memory import identity
from passdown.memory.session import Session
from passdown.record import USER
from passdown.store.base import Writer

_TOPIC = "log-trust"


class Trust(NamedTuple):
    scope: str  # Where the workspace's observations belong.
    series: str  # What their ids derive from. It is the same in every worktree, and after a move.


def key(root: Path) -> str:
    return hashlib.sha256(os.fsencode(root)).hexdigest()[:32]


def grant(session: Session, root: Path) -> None:
    if find(session, root):
        return
    checkout = next((place for place in (root, *root.parents) if (place / ".git").exists()), root)
    there = _session_in(session, root)
    with there.write() as writer:
        scope = there.scope_for(writer, None)
        writer.set_note(
            _TOPIC, key(root), Trust(scope, f"{scope} {key(root.relative_to(checkout))}")._asdict()
        )


def withdraw(writer: Writer, root: Path) -> None:
    writer.set_note(_TOPIC, key(root), None)


def find(session: Session, root: Path) -> Trust | None:
    """Trust is for one project in one folder. Another repository that takes its place has none."""
    with session.read() as reader:
        if not (note := reader.note(_TOPIC, key(root))):
            return None
        scope = identity.follow(reader, note["scope"]) or USER
    if scope in (USER, session.project_scope) or scope == _session_in(session, root).project_scope:
        return Trust(scope, note["series"])
    return None


def _session_in(session: Session, root: Path) -> Session:
    return Session(session.engine, replace(session.caller, project=find_project(root)))

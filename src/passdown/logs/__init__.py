"""Shared Markdown logs that many agents and people can write without fighting.

with passdown.logs.open(folder) as workspace:
    workspace.append("people/alice", source="user", date="2026-04-15", title="Wants to move teams")
    entries = workspace.show("people/alice")
"""

from passdown.logs.opening import init, open
from passdown.logs.results import Entry
from passdown.logs.workspace import Workspace

__all__ = ["Entry", "Workspace", "init", "open"]

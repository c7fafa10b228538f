"""The files of instructions that agent hosts load by themselves, known by their names and folders."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from passdown.client.hosts import HOSTS

_OF_OTHER_AGENTS = (".windsurfrules", ".clinerules")  # No host in the table loads these.
_PLACES = dict.fromkeys([*(place for host in HOSTS.values() for place in host.project_places), *_OF_OTHER_AGENTS])
# At the top of a project: the files that lie there, and the hidden places.
NAMES = tuple(place for place in _PLACES if "/" not in place)
HIDDEN = tuple(place for place in _PLACES if place.startswith("."))
_FOLDERS = {host.project_folder for host in HOSTS.values()} - {""}


def of_the_user() -> dict[Path, str]:
    """The places of the user's own instructions, each with the host that loads it."""
    return {
        host.folder() / os.path.expanduser(name): host.name
        for host in HOSTS.values()
        for name in host.user_instructions
    }


def is_the_users(path: Path) -> bool:
    return any(path.is_relative_to(place) for place in of_the_user())


def is_instructions(path: Path) -> bool:
    return path.name.lower() in _OF_OTHER_AGENTS or ".clinerules" in path.parts or bool(loaded_by(path))


def governed_folder(path: Path) -> Path:
    """The folder that the file is in, or that holds the host's hidden folder that it is in."""
    hidden = (folder for folder in path.parents if folder.name in _FOLDERS)
    settings = next((folder for folder in hidden if "worktrees" not in path.relative_to(folder).parts), None)
    return Path(os.path.realpath(settings.parent if settings else path.parent))


def loaded_by(path: Path) -> set[str]:
    """The hosts that load this file."""
    if hosts := {host for place, host in of_the_user().items() if path.is_relative_to(place)}:
        return hosts
    written = "/" + path.as_posix().lower()
    hosts = {name for name, host in HOSTS.items() if any(fnmatchcase(written, f"*/{end}") for end in host.instructions)}
    if path.name.lower() == "agents.md":
        hosts |= {name for name, host in HOSTS.items() if _stands_in(path, host.fallback_instructions)}
    return hosts


def _stands_in(path: Path, own_name: str) -> bool:
    """Whether a host's own file is missing beside this one, or includes it."""
    if not own_name:
        return False
    own = path.with_name(own_name)
    if not os.path.isfile(own):
        return True
    with open(own, "rb") as file:
        return f"@{path.name}".encode() in file.read(65_536)

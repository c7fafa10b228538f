"""Where a home keeps what it collects. The names are those that the xb-sync script gives."""

import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

PROJECT_LOCAL = frozenset({"progress.md", "memory-settings.md", "memory-homes.json"})
RECEIPTS = "imports/receipts"
SETTLED = "conflicts/settled"  # Every version that has been judged, under its hash. The script ignores it.

_IN_SESSION = re.compile(r"((?:conflicts/[^/]+/(?:versions/)?(?:[0-9a-f]{64}/)?)?sessions/[^/]+)/(.+)", re.DOTALL)


def source_name(satellite: Path) -> str:
    """The folder under imports/ and conflicts/ that stands for a satellite."""
    return hashlib.sha256(os.fsencode(satellite)).hexdigest()


def version_name(session: str, digests: Mapping[str, str]) -> str:
    """The hash of one version of `sessions/<id>`, from those of the files in it."""
    listing = {f"{session}/{name}": digest for name, digest in digests.items()}
    return hashlib.sha256(json.dumps(listing, sort_keys=True).encode()).hexdigest()


def settled_place(session: str, digests: Mapping[str, str]) -> str:
    """Where a judged version of a session is kept, whichever root it came from and however spelled."""
    plain = {composed(name): digest for name, digest in digests.items()}
    return f"{SETTLED}/{version_name(composed(session), plain)}/{composed(session)}"


def composed(name: str) -> str:
    """macOS spells "é" in two code points and other systems in one. It is the same name."""
    return unicodedata.normalize("NFC", name)


def by_session(files: Iterable[str]) -> tuple[dict[str, list[str]], list[str]]:
    """The names within each session folder, be it live or under conflicts/, and the files in none."""
    sessions: dict[str, list[str]] = {}
    others = []
    for file in files:
        folder, _, name = file.rpartition("/")
        if folder in sessions:
            sessions[folder].append(name)
        elif found := _IN_SESSION.fullmatch(file):
            sessions.setdefault(found[1], []).append(found[2])
        else:
            others.append(file)
    return sessions, others

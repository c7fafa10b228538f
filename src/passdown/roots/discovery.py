"""Finding roots below a folder, and counting what each holds."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from passdown.client.hosts import PRIVATE_FOLDERS
from passdown.errors import Error
from passdown.record import Json
from passdown.roots.errors import BadDepth, MissingPath
from passdown.roots.layout import PROJECT_LOCAL
from passdown.roots.paths import AnyPath, files_in, folders_in, guarded, is_link, is_root

TOO_DEEP, PRUNED = "deeper than --max-depth", "a tool's own folder"
_TOOLS = PRIVATE_FOLDERS | {".git", "node_modules", "__pycache__", ".venv", "venv"}


class Summary(NamedTuple):
    root: Path
    sessions: int
    context_files: int
    loose_files: int
    ontology_store: bool
    progress: bool

    def to_json(self) -> Json:
        return self._asdict() | {"root": str(self.root)}


@dataclass(frozen=True)
class Scan:
    start: Path
    roots: list[Summary] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)  # and why

    def to_json(self) -> Json:
        return {
            "scan_root": str(self.start),
            "roots": [summary.to_json() for summary in self.roots],
            "skipped": [{"path": str(path), "reason": reason} for path, reason in self.skipped.items()],
        }


def summarise(root: Path) -> Summary:
    files = files_in(root)
    return Summary(
        root,
        sessions=len(folders_in(root / "sessions")),
        context_files=sum(name.startswith("context/") for name in files),
        loose_files=sum("/" not in name and name not in PROJECT_LOCAL for name in files),
        ontology_store="ontology/entities.json" in files,
        progress="progress.md" in files,
    )


def discover(start: AnyPath, max_depth: int) -> Scan:
    """The roots at or below `start`, sorted. What cannot be entered is listed, and stops nothing."""
    if max_depth < 0:
        raise BadDepth("--max-depth is negative; give 0 or more")
    scan = Scan(guarded(start))
    if not scan.start.is_dir():
        raise MissingPath(f"{scan.start} is not a folder; give the folder that holds your projects")
    waiting = [(scan.start, 0)]
    while waiting:
        folder, depth = waiting.pop()
        try:
            if depth and (reason := _reason_to_skip(folder, depth > max_depth)):
                scan.skipped[folder] = reason
            elif is_root(folder):
                scan.roots.append(summarise(folder))
            else:
                waiting += [(child, depth + 1) for child in reversed(_subfolders(folder))]
        except (Error, OSError) as fault:
            if depth == 0:
                raise
            scan.skipped[folder] = str(fault) if isinstance(fault, Error) else f"unreadable: {fault.strerror}"
    return scan


def _reason_to_skip(folder: Path, too_deep: bool) -> str | None:
    if folder.name.lower() in _TOOLS:
        return PRUNED
    if is_link(folder):
        return "a link"
    return TOO_DEEP if too_deep else None


def _subfolders(folder: Path) -> list[Path]:
    """With the links to folders, which the caller lists. `isdir` is false for a link that loops."""
    with os.scandir(folder) as entries:
        return sorted(
            Path(entry) for entry in entries if (os.path.isdir(entry) if entry.is_symlink() else entry.is_dir())
        )

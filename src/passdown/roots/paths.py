"""Which paths may be touched: no links, no special files, and none of a host's private folders."""

import os
import stat
import sys
from pathlib import Path

from passdown.client.hosts import PRIVATE_FOLDERS
from passdown.roots.errors import Link, PrivatePath, SpecialFile

AnyPath = str | os.PathLike[str]


def absolute(path: AnyPath) -> Path:
    """With `~` expanded, and made absolute without following links."""
    return Path(os.path.abspath(os.path.expanduser(path)))


def guarded(path: AnyPath) -> Path:
    """The absolute path, once it and its ancestors have passed the guard. It need not exist."""
    full = absolute(path)
    if any(part.lower() in PRIVATE_FOLDERS for part in full.parts):
        raise _private(full)
    for step in (full, *full.parents):
        if is_link(step):
            raise Link(f"{step} is a link, and links are refused; give the real path, {full.resolve()}")
    return full


def is_root(path: Path) -> bool:
    return path.parts[-2:] == ("memory", "xbskill")


def project_name(root: Path) -> str:
    """The name by which people know a root."""
    return root.parent.parent.name or str(root)


def is_link(path: AnyPath) -> bool:
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    if sys.platform == "win32" and status.st_file_attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT:
        return True
    return stat.S_ISLNK(status.st_mode)


def files_in(folder: AnyPath) -> list[str]:
    """Every file below a folder, relative, `/`-separated and sorted. All must pass the guard.

    A folder that does not exist has none.
    """
    found: list[str] = []
    waiting = [(os.fspath(folder), "")] if os.path.isdir(folder) else []
    while waiting:
        path, prefix = waiting.pop()
        with os.scandir(path) as entries:
            for entry in entries:
                name = entry.name
                if name.lower() in PRIVATE_FOLDERS:
                    raise _private(entry.path)
                if entry.is_symlink() or (sys.platform == "win32" and is_link(entry)):
                    raise Link(f"{entry.path} is a link, and links are refused; move it out of the root")
                if entry.is_file():
                    found.append(prefix + name)
                elif entry.is_dir():
                    waiting.append((entry.path, f"{prefix}{name}/"))
                else:
                    raise SpecialFile(f"{entry.path} is not a regular file; move it out of the root")
    return sorted(found)


def folders_in(folder: Path) -> list[Path]:
    """The folders directly inside one, sorted. A folder that does not exist has none."""
    return sorted(path for path in folder.iterdir() if path.is_dir()) if folder.is_dir() else []


def _private(path: AnyPath) -> PrivatePath:
    return PrivatePath(f"{path} is in an agent host's private folder; keep memory roots outside it")

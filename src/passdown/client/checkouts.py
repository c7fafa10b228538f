"""Where a folder's project begins, read from git's own files. Every hook asks, so this imports little."""

import functools
import os
import re
from pathlib import Path


class Checkout:
    """A git checkout, or outside git the folder that stands for one.

    `root` is the main checkout, which is `top` unless this is a worktree. `git` is the repository's git folder and
    `own_git` the worktree's, if they can be believed.
    """

    def __init__(self, top: Path, root: Path, git: Path | None = None, own_git: Path | None = None) -> None:
        self.top, self.root, self.git, self.own_git = top, root, git, own_git or git

    def branch(self) -> str:
        """Empty outside git, and on a detached head."""
        head = _read(self.own_git / "HEAD") if self.own_git else ""
        return head.partition("ref: refs/heads/")[2].removesuffix(".invalid")  # A reftable leaves that stand-in.

    def remote(self) -> str:
        """The URL of `origin`, or else of the first remote."""
        if not self.git:
            return ""
        section = r'^\s*\[remote "([^"\n]+)"\][^\[]*?^\s*url\s*=\s*(.+)$'
        remotes: dict[str, str] = dict(re.findall(section, self._config(), re.MULTILINE))
        return (remotes.get("origin") or next(iter(remotes.values()), "")).strip().strip('"')

    def first_move(self) -> str:
        """The first line of the reflog, which a copy of the repository shares."""
        return _read(self.git / "logs" / "HEAD").partition("\n")[0] if self.git else ""

    def around(self) -> list["Checkout"]:
        """A submodule's repository, or outside git the folders above. The nearest comes first."""
        above = _up_from(os.path.dirname(self.top))
        if not _repository(str(self.top)):
            return [Checkout(place, place) for place in map(Path, above)]
        outer = next(filter(None, map(_repository, above)), None)
        return [outer, *outer.around()] if outer and outer._has_submodule(self) else []

    def _has_submodule(self, inner: "Checkout") -> bool:
        """.gitmodules is not asked, since a repository can carry any."""
        if not self.own_git or not inner.git:
            return False
        is_registered = f'[submodule "{inner.top.relative_to(self.top).as_posix()}"]' in self._config()
        return is_registered or inner.git.is_relative_to(self.own_git / "modules")

    def _config(self) -> str:
        return _read(self.git / "config") if self.git else ""


def find_checkout(folder: Path) -> Checkout | None:
    """The git repository around the folder, else the nearest folder with passdown.toml, else the folder."""
    if not (places := _up_from(os.path.realpath(folder))):
        return None
    if repository := next(filter(None, map(_repository, places)), None):
        return repository
    top = Path(next((place for place in places if os.path.isfile(os.path.join(place, "passdown.toml"))), places[0]))
    return Checkout(top, top)


def _up_from(start: str) -> list[str]:
    """The home folder and those above it are no project, even under git, or everything would be in one."""
    home, places = _resolved(os.path.expanduser("~")), []
    while (parent := os.path.dirname(start)) != start and not home.startswith(os.path.normcase(start + os.sep)):
        places.append(start)
        start = parent
    return places


@functools.cache
def _resolved(home: str) -> str:
    return os.path.normcase(os.path.realpath(home) + os.sep)


def _repository(folder: str) -> Checkout | None:
    """A `.git` that points elsewhere counts only if git agrees."""
    if not os.path.exists(os.path.join(folder, ".git")):
        return None
    place = Path(folder)
    entry = place / ".git"
    if os.path.isdir(entry):
        return Checkout(place, place, None if entry.is_symlink() else entry)
    if not (pointer := _read(entry)).startswith("gitdir:"):
        return None
    git = Path(os.path.realpath(place / pointer.removeprefix("gitdir:").strip()))
    registered = os.path.realpath(git / _read(git / "gitdir"))  # It is stale after a plain `mv`.
    if git.parent.name == "worktrees" and (
        registered == str(entry) or (git.is_dir() and not os.path.exists(registered))
    ):
        common = git.parent.parent
        return Checkout(place, common.parent if common.name == ".git" else common, common, git)
    checkout = re.search(r"^\s*worktree\s*=\s*(.+)$", _read(git / "config"), re.MULTILINE)
    is_submodule = checkout and os.path.realpath(git / checkout[1].strip()) == str(place)
    return Checkout(place, place, git if is_submodule else None)


def _read(path: Path) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(65_536)).strip()
    except (OSError, ValueError):
        return ""

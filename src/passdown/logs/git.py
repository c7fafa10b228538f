"""What the logs ask of git: earlier versions, a three-way merge, and a place for the merge driver."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from passdown.errors import Invalid, Storage
from passdown.logs.folder import Folder

DRIVER = "passdown-log"


def files_at(root: Path, revision: str) -> dict[str, str]:
    """The plain files under `root` at a revision, each with its blob's id."""
    listed = _git(root, "ls-tree", "-r", "-z", "--end-of-options", revision)
    if listed.returncode:
        unborn = revision == "HEAD" and _git(root, "symbolic-ref", "-q", "HEAD").returncode == 0
        if unborn:  # A pre-commit hook runs before the first commit too.
            return {}
        raise Invalid(f"git knows no revision {revision} in {root}; name a commit, a branch or a tag")
    rows = (os.fsdecode(row).partition("\t") for row in listed.stdout.split(b"\0"))
    return {path: about.split()[2] for about, _, path in rows if about.startswith("100")}


def blob(root: Path, name: str) -> bytes:
    shown = _git(root, "cat-file", "blob", name)
    if shown.returncode:
        raise Storage(f"git cannot read the object {name}; fetch the revision in full")
    return shown.stdout


def merge_text(ours: str, base: str, theirs: str, *, union: bool) -> tuple[str, bool]:
    """The merged text, and whether it is free of conflict markers."""
    with tempfile.TemporaryDirectory() as scratch:
        sides = {"ours": ours, "base": base, "theirs": theirs}
        for name, content in sides.items():
            Path(scratch, name).write_bytes(content.encode(errors="surrogateescape"))
        merged = _git(Path(scratch), "merge-file", "--stdout", *["--union"] * union, *sides)
    if not 0 <= merged.returncode < 128:
        raise Storage("git could not merge the log; merge it by hand")
    return merged.stdout.decode(errors="surrogateescape"), merged.returncode == 0


def install_driver(folder: Folder) -> bool:
    """Have git merge these logs with `passdown log merge`. False if there is no repository.

    Git never takes a driver's command from a clone, so both settings are local, and no tracked file changes.
    """
    if not (place := _attributes(folder)):
        return False
    file, missing = place
    # -P keeps the repository's own files off the import path.
    command = f"{shlex.quote(Path(sys.executable).as_posix())} -P -m passdown log merge %O %A %B %P"
    if _git(folder.root, "config", "--local", f"merge.{DRIVER}.driver", command).returncode:
        raise Storage("git's configuration cannot be written; mend that and run `passdown log trust`")
    if missing:
        file.parent.mkdir(exist_ok=True)
        with open(file, "a", encoding="utf-8", newline="\n") as attributes:
            attributes.write("\n" + "\n".join(missing) + "\n")
    return True


def lacks_driver(folder: Folder) -> bool:
    place = _attributes(folder)
    return bool(place and place[1])


def _attributes(folder: Folder) -> tuple[Path, list[str]] | None:
    """The repository's own attributes file, and the lines that it lacks."""
    try:
        found = _git(folder.root, "rev-parse", "--git-path", "info/attributes", "--show-prefix")
    except Invalid:
        return None
    if found.returncode:
        return None
    name, prefix = os.fsdecode(found.stdout).split("\n")[:2]
    file = folder.root / name
    present = file.read_text("utf-8", "replace").splitlines() if file.exists() else []
    # A space would end the pattern, and a bracket would open a class.
    wanted = [f"/{re.sub(r'[][ ]', '?', prefix + each)} merge={DRIVER}" for each in folder.rules.shared]
    return file, [line for line in wanted if line not in present]


def _git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    os.environ.setdefault("NoDefaultCurrentDirectoryInExePath", "1")  # Or Windows runs a clone's own git.exe.
    # Git gives its hooks a GIT_DIR that would make any folder pass for the top of the repository.
    variables = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        return subprocess.run(
            ["git", *arguments], cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True
        )
    except FileNotFoundError:
        raise Invalid("git is not installed; install it and try again") from None

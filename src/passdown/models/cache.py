"""Where prepared models are kept. All profiles share them, and looking here needs no network."""

import functools
import hashlib
import json
import os
import re
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from passdown.models.errors import NoModel

Role = Literal["embedder", "reranker", "judge"]

LAYOUT = 4  # Rises whenever a model would be prepared differently.
VECTORS = 2  # Rises whenever that would change its vectors, which are then all made again.
_NAMED = {
    ("embedder", "default"): "ibm-granite/granite-embedding-97m-multilingual-r2",
    ("embedder", "fast"): "ibm-granite/granite-embedding-107m-multilingual",
    ("reranker", "default"): "cross-encoder/ms-marco-MiniLM-L6-v2",
    ("judge", "default"): "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
}
JUDGE_DOWNLOAD = "574 MB"
JUDGE_ADAPTER = Path(__file__).with_name("judge.npz")  # `training/fit_judge.py` fits it.
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class Card:
    """What a prepared folder holds. It is written last, so a folder without one is unfinished."""

    identity: str
    head: Literal["cls", "mean", "score"]
    max_tokens: int
    query_prefix: str = ""
    passage_prefix: str = ""
    sizes: dict[str, int]  # by file, as are the next two
    times: dict[str, int]
    checksums: dict[str, int]

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self), indent=2).encode()


@dataclass(frozen=True)
class Source:
    """A model as a setting names it: on the hub, or in one of the user's folders."""

    role: Role
    name: str
    folder: Path | None
    hub: str = ""  # a mirror's URL

    @classmethod
    def of(cls, role: Role, setting: str, hub: str = "") -> "Source":
        """A relative path is never a folder: the files of whatever project is open must not pick the model."""
        if role == "judge" and setting != "default":  # The adapter fits no other model.
            raise NoModel(f"the judge setting {setting!r} names no judge; use default or none")
        name = _NAMED.get((role, setting), setting)
        if _HUB_NAME.fullmatch(name):
            return cls(role, name, None, hub.strip())
        folder = Path(os.path.expanduser(name))
        if not folder.is_absolute():
            choices = ", ".join(choice for of, choice in _NAMED if of == role)
            raise NoModel(
                f"the {role} setting {setting!r} names no model; "
                f"use {choices}, none, a hub name such as owner/model, or a folder's full path"
            )
        if not folder.is_dir():
            raise NoModel(f"the {role} folder {folder} does not exist; mend the {role} setting")
        return cls(role, folder.name, folder)

    @property
    def is_built_in(self) -> bool:
        return self.folder is None and self.name in _NAMED.values()

    def prepared(self) -> Path:
        """Its place in the cache. A folder gets a new one whenever its files change, and the judge with its adapter."""
        marks: list[object] = [LAYOUT, self.role, self.name, self.folder]
        if self.role == "judge":
            marks.append(_checksum(JUDGE_ADAPTER, JUDGE_ADAPTER.stat().st_ctime_ns))
        if self.folder:
            files = sorted(path for pattern in ("*", "*/*") for path in self.folder.glob(pattern))
            marks += [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files if path.is_file()]
        digest = hashlib.sha256(repr(marks).encode()).hexdigest()[:12]
        root = Path(os.environ.get("XDG_CACHE_HOME", ""))
        root = root if root.is_absolute() else Path.home() / ".cache"
        return root / "passdown" / "models" / f"{self.name.rpartition('/')[2]}-{digest}"


def describe_files(folder: Path) -> dict[str, Any]:
    """The fields of a card that are about the files."""
    files = list(folder.iterdir())
    return {
        "sizes": {path.name: path.stat().st_size for path in files},
        "times": {path.name: path.stat().st_mtime_ns for path in files},
        "checksums": {path.name: _checksum(path, path.stat().st_ctime_ns) for path in files},
    }


def read_card(folder: Path, *, thorough: bool = False) -> Card | None:
    """The card of a prepared model, or None if any of its files is missing or not as it was written.

    Only files with a new time are read. `thorough`, for whoever loads the model, reads the others too.
    """
    try:
        card = Card(**json.loads((folder / "card.json").read_bytes()))
        for name, size in card.sizes.items():
            status = (folder / name).stat()
            is_read = thorough or status.st_mtime_ns != card.times[name]
            if status.st_size != size or (
                is_read and _checksum(folder / name, status.st_ctime_ns) != card.checksums[name]
            ):
                if thorough:  # Quick looks would go on taking it for whole.
                    (folder / "card.json").unlink()
                return None
    except (OSError, ValueError, TypeError, AttributeError, LookupError):
        return None
    return card


@functools.lru_cache(64)
def _checksum(path: Path, changed: int) -> int:
    """A process reads each state of a file once. `changed` tells the states apart."""
    checksum = 0
    with path.open("rb") as file:
        while piece := file.read(1 << 22):
            checksum = zlib.crc32(piece, checksum)
    return checksum

"""Path patterns: `*` and `?` within a name, `**` for any folders. No wildcard matches a hidden name."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

_WILD = re.compile(r"[*?]")


def matches(pattern: str, path: str) -> bool:
    return _meet(pattern.split("/"), path.split("/"), ("**", None), _fits)


def overlap(one: str, other: str) -> bool:
    """Whether some path matches both, on a file system that ignores case too."""

    def names_meet(left: str, right: str) -> bool:
        return _meet(left, right, ("*", "*"), lambda a, b: a == b or "?" in (a, b))

    return _meet(one.casefold().split("/"), other.casefold().split("/"), ("**", "**"), names_meet)


def expand(root: Path, pattern: str) -> Iterator[str]:
    """The files that match, relative to `root`. A link to elsewhere in `root` is not a second file."""

    def walk(prefix: str, parts: list[str]) -> Iterator[str]:
        here = os.path.join(root, prefix)
        is_link = bool(prefix) and os.path.islink(here)
        if is_link and Path(os.path.realpath(here)).is_relative_to(root):
            return
        if not parts:
            if os.path.isfile(here):
                yield prefix
            return
        part, rest = parts[0], parts[1:]
        if part == "**":
            yield from walk(prefix, rest)
            if is_link:  # Following it could run in circles.
                return
            rest = parts
        for name in [name for name in _names(here) if _fits(part, name)] if _WILD.search(part) else [part]:
            yield from walk(f"{prefix}/{name}" if prefix else name, rest)

    return walk("", pattern.split("/"))


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _fits(pattern: str, name: str) -> bool:
    if name.startswith(".") and not pattern.startswith("."):
        return False
    return fnmatchcase(unicodedata.normalize("NFC", name), pattern.replace("[", "[[]"))


def _meet(
    left: Sequence[str], right: Sequence[str], stars: tuple[str, str | None], fit: Callable[[str, str], bool]
) -> bool:
    """Whether two sequences can be made equal, where each side's star stands for any run of items."""

    @cache
    def meet(i: int, j: int) -> bool:
        a, b = left[i] if i < len(left) else "", right[j] if j < len(right) else ""
        if stars[0] == a or stars[1] == b:
            skips_left = bool(a) and meet(i + 1, j)
            hidden = stars[1] is None and b.startswith(".")
            return skips_left or (bool(b) and not hidden and meet(i, j + 1))
        return fit(a, b) and meet(i + 1, j + 1) if a and b else a == b

    return meet(0, 0)

"""Where in its project a memory holds: its `paths`, which are folders, files or globs.

A folder stands for all that is under it. `*` stays within one name, `**` crosses folders, `{a,b}` is either, and
a glob without a slash applies at any depth. In doubt two paths overlap, so that nothing is left out on a guess.
"""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from itertools import islice, product
from pathlib import PurePosixPath, PureWindowsPath

from passdown import limits
from passdown.errors import Invalid
from passdown.memory import checks

_ANY_DEPTH = "**"
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_WILDCARD = re.compile(r"[*?]|\[[^\]]*\]")
_FILES = re.compile(r".*\*.*\.\w+")  # such as *.ts, which has nothing under it

_Pattern = tuple[str, ...]


def normalise(given: object) -> tuple[str, ...]:
    """Paths as they are stored: relative, with forward slashes. Naming the whole project gives none."""
    paths = tuple(dict.fromkeys(map(_relative, checks.phrases(given, "paths", limits.PATHS))))
    limits.within(len(_patterns(paths)), limits.GLOBS, "paths", "or more alternatives")
    return () if "." in paths else paths


def overlap(one: Collection[str], other: Collection[str]) -> bool:
    """Whether some file could lie under both. No paths means everywhere."""
    if not one or not other:
        return True
    return any(_meet(*pair) for pair in product(_patterns(one), _patterns(other)))


def union(one: Collection[str], other: Collection[str]) -> tuple[str, ...]:
    """Where a fact holds that was said of both. No paths means everywhere."""
    return tuple(dict.fromkeys((*one, *other))) if one and other else ()


def reach(paths: Collection[str], folder: str) -> bool:
    """Whether these paths cover the folder or something in it. The project's top, "", is reached by all."""
    if not paths or not folder:
        return True
    inside = (*folder.casefold().split("/"), _ANY_DEPTH)
    return any(_meet(pattern, inside) for pattern in _patterns(paths))


def _relative(given: str) -> str:
    path = PurePosixPath(checks.text(checks.label(given, "each of paths"), "paths").replace("\\", "/"))
    if PureWindowsPath(path).anchor or ".." in path.parts or path.parts[:1] == ("~",):
        raise Invalid("each of paths must lie in the project and be relative to its top, such as packages/web")
    return str(path)


def _patterns(paths: Collection[str]) -> list[_Pattern]:
    """An exclusion, written `!path`, is shown to agents and narrows nothing here."""
    included = [path.casefold() for path in paths if not path.startswith("!")] or [_ANY_DEPTH]
    spelled = ("".join(pieces) for path in included for pieces in product(*_alternatives(path)))
    return [_pattern(path) for path in islice(spelled, limits.GLOBS + 1)]


def _alternatives(path: str) -> list[list[str]]:
    return [piece.split(",") if place % 2 else [piece] for place, piece in enumerate(_BRACES.split(path))]


def _pattern(path: str) -> _Pattern:
    names = tuple(path.split("/"))
    if len(names) == 1 and "*" in path:
        names = (_ANY_DEPTH, path)
    return names if _FILES.fullmatch(names[-1]) else (*names, _ANY_DEPTH)


def _meet(one: _Pattern, other: _Pattern) -> bool:
    """Walks both patterns at once, through every pair of places that one path could bring them to."""
    waiting, seen = [(0, 0)], set()
    while waiting:
        here, there = place = waiting.pop()
        if place in seen:
            continue
        seen.add(place)
        if here == len(one) or there == len(other):
            if all(name == _ANY_DEPTH for name in (*one[here:], *other[there:])):
                return True
        elif _ANY_DEPTH in (one[here], other[there]):
            waiting += [(here + 1, there), (here, there + 1)]
        elif _names_meet(one[here], other[there]):
            waiting.append((here + 1, there + 1))
    return False


def _names_meet(one: str, other: str) -> bool:
    """Two names that both have wildcards are told apart only by how they begin and end."""
    ours, theirs = _WILDCARD.split(one), _WILDCARD.split(other)
    if len(ours) == 1 or len(theirs) == 1:
        return fnmatchcase(one, other) or fnmatchcase(other, one)
    begin_alike = ours[0].startswith(theirs[0]) or theirs[0].startswith(ours[0])
    return begin_alike and (ours[-1].endswith(theirs[-1]) or theirs[-1].endswith(ours[-1]))

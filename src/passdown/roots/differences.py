"""How two versions of a session, or of a file, differ."""

import difflib
import json
from collections.abc import Callable, Iterator, Mapping

from passdown.roots.documents import decode

Version = Mapping[str, bytes]  # by file name

_REWRITTEN = ("session.md", "classification.md")  # Views that each save of a session writes afresh.
_DELTA = "ontology.json"
WITHHELD = "[withheld: restricted or session-only]"


def grew(old: Version, new: Version) -> bool:
    """Whether `new` says all that `old` does, and more: the conversation went on, or a file was added to."""
    return _contains(old, new) and not _contains(new, old)


def _contains(old: Version, new: Version) -> bool:
    pairs = {name: (content, new.get(name)) for name, content in old.items() if content != new.get(name)}
    if "transcript.md" in pairs:
        pairs = {name: pair for name, pair in pairs.items() if name not in _REWRITTEN or pair[1] is None}
    return bool(old) and all(
        after is not None and _extends(name, before, after) for name, (before, after) in pairs.items()
    )


def unified(ours: Version, theirs: Version, is_private: Callable[[str], bool]) -> str:
    """A unified diff from ours to theirs. Private lines are withheld, and so is a delta that has any."""
    return "\n".join(
        line
        for name in sorted({*ours, *theirs})
        if ours.get(name) != theirs.get(name)
        for line in _lines(name, ours.get(name), theirs.get(name), is_private)
    )


def _lines(name: str, ours: bytes | None, theirs: bytes | None, is_private: Callable[[str], bool]) -> Iterator[str]:
    yield "--- " + ("/dev/null" if ours is None else f"ours/{name}")
    yield "+++ " + ("/dev/null" if theirs is None else f"theirs/{name}")
    before, after = _text(ours or b""), _text(theirs or b"")
    if before is None or after is None:
        yield f"[not text: {len(ours or b''):,} and {len(theirs or b''):,} bytes]"
    elif before.splitlines() == after.splitlines():
        yield "[the same text; only the encoding or the line ends differ]"
    elif name == _DELTA and is_private(before + after):
        yield WITHHELD
    else:
        for line in list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]:
            yield line[0] + WITHHELD if line[0] != "@" and is_private(line[1:]) else line


def _extends(name: str, before: bytes, after: bytes) -> bool:
    old, new = _text(before), _text(after)
    if after.startswith(before) or old is None or new is None:
        return after.startswith(before)
    if name == _DELTA:
        try:
            earlier, later = json.loads(old), json.loads(new)
            return all(one in later["assertions"] for one in earlier["assertions"])
        except (ValueError, RecursionError, TypeError, KeyError):
            return False
    return len(new) > len(old) and new.startswith(old)


def _text(content: bytes) -> str | None:
    try:
        text = decode(content)
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else text

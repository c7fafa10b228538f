"""What a sync would do with each file of each satellite. Planning only reads."""

import os
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from passdown.roots import hashing, layout
from passdown.roots.errors import Race
from passdown.roots.layout import composed
from passdown.roots.paths import files_in

Action = Literal["copy", "skip_identical", "conflict", "excluded", "ontology_manual", "quarantine"]
ACTIONS: tuple[Action, ...] = get_args(Action)
WRITING: tuple[Action, ...] = ("copy", "conflict", "quarantine")

_NEVER_COLLECTED = layout.PROJECT_LOCAL | {"imports", "conflicts"}


class Step(NamedTuple):
    """`rel` is the file's path in the satellite and `target` its path in the home."""

    action: Action
    satellite: Path
    rel: str
    target: str
    sha256: str


def plan(home: Path, roots: Iterable[Path]) -> list[Step]:
    """A step for every file. What an earlier satellite brings counts as held, so it wins a contested id."""
    holdings = _Holdings(home)
    steps = []
    for satellite in roots:
        if satellite != home:
            steps += sorted(_steps(satellite, holdings), key=attrgetter("rel"))
    return steps


class _Holdings:
    """The files that the home has or is about to get, under the composed spelling of their paths."""

    def __init__(self, home: Path) -> None:
        self._prefix = f"{home}{os.sep}"
        files = files_in(home)
        self._spelling = {composed(file): file for file in files}
        self._digests: dict[str, str] = {}
        self._sessions = layout.by_session(self._spelling)[0]

    def unchanged(self, satellite: str, session: str, names: list[str]) -> list[tuple[str, str]] | None:
        """The paths and hashes of a session that lies in the home just as it is. Most do, so this is the quick way."""
        if self._sessions.get(session) != names:
            return None
        found = []
        for name in names:
            rel = f"{session}/{name}"
            is_on_disk = self._spelling[rel] == rel and rel not in self._digests
            if not (is_on_disk and (shared := hashing.digest_if_same(satellite + rel, self._prefix + rel))):
                return None
            found.append((rel, shared))
        return found

    def digest(self, target: str) -> str | None:
        key = composed(target)
        if key not in self._digests and key in self._spelling:
            self._digests[key] = hashing.digest(self._prefix + self._spelling[key])
        return self._digests.get(key)

    def spelled(self, target: str) -> str:
        return self._spelling.get(composed(target), target)

    def accepts(self, folder: str, digests: Mapping[str, str]) -> bool:
        """Whether this version of a session may go in the folder: it holds just that, or nothing."""
        if names := self._sessions.get(composed(folder)):
            held = {name: self.digest(f"{folder}/{name}") for name in names}
            return held == {composed(name): digest for name, digest in digests.items()}
        # Where letter case is ignored, the disk may know the name although the listing does not.
        return not self._under_a_file(f"{folder}/") and not files_in(self._prefix + folder)

    def has_session(self, folder: str) -> bool:
        return composed(folder) in self._sessions

    def is_free(self, target: str) -> bool:
        taken = composed(target) in self._spelling or os.path.lexists(self._prefix + target)
        return not taken and not self._under_a_file(target)

    def reserve(self, target: str, digest: str) -> None:
        key = composed(target)
        self._spelling[key], self._digests[key] = target, digest
        for folder, names in layout.by_session([key])[0].items():
            self._sessions.setdefault(folder, []).extend(names)

    def _under_a_file(self, target: str) -> bool:
        key = composed(target)
        return any(key[:place] in self._spelling for place, letter in enumerate(key) if letter == "/")


def _steps(satellite: Path, home: _Holdings) -> Iterator[Step]:
    prefix, source = f"{satellite}{os.sep}", layout.source_name(satellite)

    def step(action: Action, rel: str, target: str, digest: str) -> Step:
        """The step that was wanted, unless its target is taken."""
        for outcome, place in ((action, target), ("conflict", f"conflicts/{source}/versions/{digest}/{rel}")):
            if home.digest(place) == digest:
                return Step("skip_identical", satellite, rel, home.spelled(place), digest)
            if home.is_free(place):
                home.reserve(place, digest)
                return Step(outcome, satellite, rel, place, digest)
        raise Race(f"something else stands where the home would keep {place}; move it away and sync again")

    collected = []
    for rel in files_in(satellite):
        top = rel.partition("/")[0]
        if top == "ontology" or top in _NEVER_COLLECTED or top.startswith("."):
            action: Action = "ontology_manual" if top == "ontology" else "excluded"
            yield Step(action, satellite, rel, rel, hashing.digest(prefix + rel))
        else:
            collected.append(rel)
    sessions, others = layout.by_session(collected)
    for session, names in sessions.items():
        if held := home.unchanged(prefix, session, names):
            yield from [Step("skip_identical", satellite, rel, rel, digest) for rel, digest in held]
            continue
        digests = {name: hashing.digest(f"{prefix}{session}/{name}") for name in names}
        folder = _place(session, digests, source, home)
        for name, digest in digests.items():
            yield step("copy" if folder == session else "conflict", f"{session}/{name}", f"{folder}/{name}", digest)
    for rel in others:
        yield step("quarantine", rel, f"imports/{source}/{rel}", hashing.digest(prefix + rel))


def _place(session: str, digests: Mapping[str, str], source: str, home: _Holdings) -> str:
    """The folder for a whole session: among the home's own, or else under conflicts/."""
    if home.accepts(session, digests):
        return session
    if home.has_session(settled := layout.settled_place(session, digests)):
        return settled
    if home.accepts(first := f"conflicts/{source}/{session}", digests):
        return first
    return f"conflicts/{source}/versions/{layout.version_name(session, digests)}/{session}"

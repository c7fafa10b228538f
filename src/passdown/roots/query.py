"""Putting one request to every root. Each answers for itself, and one that cannot is reported as such."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from passdown.errors import Error
from passdown.record import Json
from passdown.roots import ontology, packet, schema
from passdown.roots.errors import MissingPath, MissingScript, QueryFailed, RootMissing, SyncFailed
from passdown.roots.layout import RECEIPTS
from passdown.roots.ontology import Ontology
from passdown.roots.paths import AnyPath, absolute, guarded
from passdown.roots.registry import Registry
from passdown.roots.schema import Delta, Request

_POLICY = "Each root answers for itself. Scores are not comparable across roots, and nothing is merged."
_Result = TypeVar("_Result")


class Answer(NamedTuple):
    root: Path
    queried_at: str
    packet: Json


@dataclass(frozen=True)
class Answers:
    results: list[Answer] = field(default_factory=list)
    errors: dict[Path, Error] = field(default_factory=dict)
    skipped: list[Path] = field(default_factory=list)  # They have no ontology store.

    def add(self, root: Path, found: Json) -> None:
        self.results.append(Answer(root, datetime.now(UTC).isoformat(), found))

    def to_json(self) -> Json:
        return {
            "status": "partial_failure" if self.errors else "complete",
            "results": [result._asdict() | {"root": str(result.root)} for result in self.results],
            "errors": [
                {
                    "root": str(root),
                    "code": error.code if isinstance(error, RootMissing) else QueryFailed.code,
                    "detail": error.message if isinstance(error, RootMissing | QueryFailed) else str(error),
                }
                for root, error in self.errors.items()
            ],
            "skipped": [{"root": str(root), "reason": "ontology_not_initialized"} for root in self.skipped],
            "policy": _POLICY,
        }


def ask(registry: Registry, request_path: AnyPath, timeout: float, script: AnyPath | None = None) -> Answers:
    """Each root has `timeout` seconds. Stores are read here, unless a script is given to run on them."""
    path = guarded(request_path)
    if not path.is_file():
        raise MissingPath(f"{path} is not a file; give the request as a JSON file")
    if script is not None and not absolute(script).is_file():
        raise MissingScript(f"{absolute(script)} is not a file; leave out --memory-script to do without it")
    roots, missing = registry.split()
    answers = Answers(errors=missing)
    try:
        request = schema.read_request(path)
    except Error as error:
        answers.errors.update(dict.fromkeys(roots, error))
        return answers
    if script is None:
        _ask_stores(roots, request, timeout, answers)
        return answers
    for root in roots:
        if not (root / "ontology").exists():
            answers.skipped.append(root)
        elif found := _attempt(root, partial(_run, absolute(script), root, path, request, timeout), answers):
            answers.add(root, found)
    return answers


class _Records(NamedTuple):
    store: Ontology | None
    deltas: list[Delta]  # Only a root that has been a home can have sessions that its store lacks.


def _ask_stores(roots: list[Path], request: Request, timeout: float, answers: Answers) -> None:
    """A home also answers for the sessions it has collected, unless the root they came from does."""
    read = {root: _attempt(root, partial(_within, timeout, partial(_read, root)), answers) for root in roots}
    stores = [records.store for records in read.values() if records and records.store]
    for root, records in read.items():
        if records is None:
            continue
        known = _with_collected(records, stores)
        found = _attempt(root, partial(_within, timeout, partial(packet.answer, known, request)), answers)
        if found and (records.store or found["assertions"]):
            answers.add(root, found)
        elif found:
            answers.skipped.append(root)


def _read(root: Path) -> _Records:
    store = ontology.read_store(root) if ontology.has_store(root) else None
    deltas = ontology.read_deltas(root)[0] if (root / RECEIPTS).is_dir() else {}
    return _Records(store, list(deltas.values()))


def _with_collected(records: _Records, stores: Iterable[Ontology]) -> Ontology:
    own = records.store or Ontology()
    stored = {(one.assertion_id, one.observed_at) for store in stores for one in store.assertions.values()}
    unanswered = [
        delta
        for delta in records.deltas
        if any(
            one.retention == "long_term" and (one.assertion_id, one.observed_at) not in stored
            for one in delta.assertions
        )
    ]
    if not unanswered:
        return own
    # Entities come from every delta: a session may name one that an earlier session introduced or restricted.
    return Ontology(own.plus(records.deltas).entities, own.plus(unanswered).assertions)


def _attempt(root: Path, work: Callable[[], _Result], answers: Answers) -> _Result | None:
    try:
        return work()
    except Error as error:
        answers.errors[root] = error
    except OSError as error:
        answers.errors[root] = SyncFailed.of(error)
    return None


def _within(timeout: float, work: Callable[[], _Result]) -> _Result:
    """A read that hangs cannot be interrupted, so it is left behind in a thread that delays no exit."""
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as fault:  # Raised again in the caller's thread.
            outcome.set_exception(fault)

    threading.Thread(target=run, daemon=True).start()
    try:
        return outcome.result(timeout)
    except TimeoutError:
        raise _timed_out(timeout) from None


def _run(script: Path, root: Path, request_path: Path, request: Request, timeout: float) -> Json:
    guarded(root / "ontology")
    try:
        done = subprocess.run(
            [sys.executable, script, "query", "--project-root", root.parent.parent, "--request", request_path],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise _timed_out(timeout) from None
    if done.returncode:
        raise QueryFailed(done.stderr.strip() or f"the script exited with {done.returncode}; run it by hand")
    try:
        found: Json = json.loads(done.stdout)
        lists = [found[key] for key in ("entities", "assertions", "conflicts")]
        listed = all(isinstance(one, list) and all(isinstance(item, dict) for item in one) for one in lists)
        if listed and found["schema_version"] == 1 and found["status"] in ("matched", "no_match"):
            return found if request.include_restricted else packet.without_restricted(found)
    except (ValueError, RecursionError, TypeError, KeyError, AttributeError):
        pass
    raise QueryFailed("the script printed no valid packet; leave out --memory-script to do without it")


def _timed_out(timeout: float) -> QueryFailed:
    return QueryFailed(f"timed out after {timeout:g} s; try again, or raise --timeout")

"""What `passdown roots --compat` prints: the xb-sync script's line prefixes and JSON shapes."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from passdown.cli import shell
from passdown.cli.roots_plan import print_plan
from passdown.errors import Error
from passdown.roots.errors import MissingPath, MissingScript, NoHome, NotARoot, SyncFailed

if TYPE_CHECKING:
    from passdown.roots.discovery import Scan, Summary
    from passdown.roots.registry import Registry
    from passdown.roots.sync import Sync


def error_line(error: Error) -> str:
    bare = isinstance(error, SyncFailed | MissingPath | MissingScript | NoHome)
    return str(error) if bare or (isinstance(error, NotARoot) and not error.registered) else f"E_SYNC: {error}"


def discovered(scan: "Scan", registry: Path | None, new: int, applied: bool) -> None:
    for path in scan.skipped:
        shell.say(f"EXCLUDED_SCAN: {path}")
    shell.say(f"# discover report (scan_root={scan.start})")
    shell.say(f"memory roots found: {len(scan.roots)}")
    _list(scan.roots, "sessions", "context_files", "ontology_store", "progress")
    if registry is None:
        shell.say("registry: not requested")
        return
    if not applied:
        shell.say("dry-run registry: nothing was written; add --apply to write it")
    shell.say(f"registry: {registry} (newly registered: {new})")


def status(registry: "Registry", summaries: "list[Summary]") -> None:
    shell.say(f"# status report (registry={registry.path})")
    shell.say(f"canonical: {registry.canonical or '(not set)'}")
    _list(summaries, "sessions", "context_files", "loose_files", "ontology_store")


def synced(run: "Sync") -> None:
    print_plan(run, {})
    if run.receipt is None:
        shell.say("dry-run only. Nothing was written; add --apply to collect.")
    else:
        shell.say(f"COLLECTED copied_files={len(run.created)} receipt={run.receipt}")
        shell.say(f"CANONICAL_REGISTERED: {run.home}")


def sync_failed(run: "Sync") -> None:
    print_plan(run, {})
    outcome = {
        "status": "partial_failure",
        "created_files": [str(path) for path in run.created],
        "next": "No session is half copied. Mend the cause and run the same command again.",
    }
    shell.say(json.dumps(outcome))


def _list(summaries: "list[Summary]", *fields: str) -> None:
    for summary in summaries:
        shell.say(f"- {summary.root} | " + " ".join(f"{name}={getattr(summary, name)}" for name in fields))

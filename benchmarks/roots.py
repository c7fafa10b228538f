"""A dry-run sync over unchanged sessions, against the time to hash their files once.

    python benchmarks/roots.py [--sessions 2000] [--kilobytes 1 20]

Every contender is a whole process, start-up included, and they take turns. The figure is the median, over the rounds,
of the ratio of their CPU times.
"""

import argparse
import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HASH = """
import hashlib, os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        with open(os.path.join(folder, name), "rb") as file:
            hashlib.sha256(file.read()).hexdigest()
"""
SHARES = {"transcript.md": 0.7, "ontology.json": 0.2, "session.md": 0.05, "classification.md": 0.05}


def build(folder: Path, sessions: int, kilobytes: int) -> tuple[Path, Path]:
    """A satellite, and a registry whose home already holds all its sessions."""
    home, satellite = (folder / name / "memory" / "xbskill" for name in ("home", "satellite"))
    generator = random.Random(0)
    for number in range(sessions):
        session = satellite / "sessions" / f"2026-01-01-0900-talk-{number}"
        session.mkdir(parents=True)
        for name, share in SHARES.items():
            (session / name).write_bytes(generator.randbytes(int(kilobytes * 1024 * share)))
    shutil.copytree(satellite, home)
    registry = folder / "memory-homes.json"
    roots = [{"path": str(root)} for root in (home, satellite)]
    registry.write_text(json.dumps({"version": 1, "canonical": str(home), "roots": roots}))
    return satellite, registry


def cpu_seconds(arguments: list[str], folder: Path) -> float:
    """Bytecode is cached, as it is for an installed package."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL, env=environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(folder: Path, sessions: int, kilobytes: int, rounds: int) -> None:
    satellite, registry = build(folder, sessions, kilobytes)
    sync = ["-m", "passdown", "roots", "sync", "--registry", str(registry)]
    contenders = {
        "hash once": ["-c", HASH, str(satellite)],
        "roots sync": sync,
        "roots sync --json": [*sync, "--json"],
    }
    runs = [{name: cpu_seconds(one, folder) for name, one in contenders.items()} for _ in range(rounds + 1)]
    print(f"{sessions:,} four-file sessions of {kilobytes} KB")
    for name in contenders:
        seconds = statistics.median(run[name] for run in runs[1:])
        ratio = statistics.median(run[name] / run["hash once"] for run in runs[1:])
        print(f"  {name:<18} {seconds:.3f} s  {ratio:.2f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sessions", type=int, default=2_000)
    parser.add_argument("--kilobytes", type=int, nargs="+", default=[1, 20], help="the size of a session")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    for kilobytes in options.kilobytes:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder).resolve(), options.sessions, kilobytes, options.rounds)


if __name__ == "__main__":
    main()

"""How the cost of an append grows with the log, and what an unchanged workspace adds to a search.

Run `python benchmarks/logs.py`. Figures are ratios of median CPU times, taken in turns in one run.
It exits 1 if an append to 10,000 entries costs more than 12 times one to 1,000.
"""

import datetime
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import passdown
import passdown.logs

SIZES = (1_000, 10_000)
ROUNDS = 15
LIMIT = 12
FIRST_DAY = datetime.date(2020, 1, 1)


def write_log(path: Path, entries: int) -> None:
    path.parent.mkdir(parents=True)
    blocks = (
        f"### [chat] {FIRST_DAY + datetime.timedelta(n // 5)} — 排期信号 {n}\n- type: risk\n"
        f"- content: the lead says that step {n} will slip\n- evidence: https://example.com/{n}\n"
        for n in range(entries)
    )
    path.write_text("\n".join(blocks), "utf-8")


def medians(*tasks: Callable[[int], object]) -> list[float]:
    """The median CPU milliseconds of each task."""
    samples: list[list[float]] = [[] for _ in tasks]
    for turn in range(ROUNDS):
        for task, taken in zip(tasks, samples, strict=True):
            start = time.process_time()
            task(turn)
            taken.append((time.process_time() - start) * 1000)
    return [statistics.median(taken) for taken in samples]


def append_costs(root: Path, home: Path) -> list[float]:
    for size in SIZES:
        write_log(root / f"people/{size}/log.md", size)
    passdown.logs.init(root, home=home)
    with passdown.logs.open(root, home=home) as workspace:

        def appender(size: int) -> Callable[[int], object]:
            middle = FIRST_DAY + datetime.timedelta(size // 10)
            return lambda n: workspace.append(f"people/{size}", source="user", date=middle, title=f"late {n}")

        return medians(*map(appender, SIZES))


def search_costs(root: Path, home: Path) -> list[float]:
    """The same project's search with 50 logs to watch, and with the workspace's rules set aside."""
    for person in range(50):
        write_log(root / f"people/{person}/log.md", 20)
    passdown.logs.init(root, home=home)
    time.sleep(2)  # Until then the files are too fresh to be judged by their times.
    with passdown.open(home, project=root) as memories:
        memories.search("slip")
        watched = medians(lambda _: memories.search("slip"))
        (root / "passdown.toml").write_text("")
        return watched + medians(lambda _: memories.search("slip"))


def main() -> int:
    os.environ["PASSDOWN_EMBEDDER"] = "none"
    with tempfile.TemporaryDirectory() as scratch:
        small, large = append_costs(Path(scratch, "long"), Path(scratch, "one"))
        watched, plain = search_costs(Path(scratch, "wide"), Path(scratch, "two"))
    print(f"append: {small:.0f} ms at 1,000 entries, {large:.0f} ms at 10,000: {large / small:.1f}x")
    print(f"search: {plain:.1f} ms alone, {watched:.1f} ms with 50 unchanged logs: {watched / plain:.1f}x")
    return int(large / small > LIMIT)


if __name__ == "__main__":
    sys.exit(main())

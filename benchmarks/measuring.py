"""Clocks and gauges. Those that read a process's memory and processor time need Linux."""

import os
import random
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from time import perf_counter, sleep
from typing import NamedTuple

_PAUSE = 0.03  # Seconds between calls, in which the last contender's threads stop spinning.
_WARM_UP = 2  # rounds


class Figure(NamedTuple):
    """One measure, for each contender. Ratios are to the first."""

    name: str
    unit: str
    values: dict[str, float]


def milliseconds(call: Callable[..., object], *arguments: object) -> float:
    began = perf_counter()
    call(*arguments)
    return 1_000 * (perf_counter() - began)


def race(name: str, calls: Mapping[str, Callable[[str], object]], inputs: Sequence[str]) -> Figure:
    """Median times. Each input goes to all contenders in a random order, so that noise falls on them alike."""
    times: dict[str, list[float]] = {contender: [] for contender in calls}
    chance = random.Random(0)
    for given in inputs:
        for contender in chance.sample(list(calls), len(calls)):
            sleep(_PAUSE)
            times[contender].append(milliseconds(calls[contender], given))
    return Figure(name, "ms", {contender: median(each[_WARM_UP:]) for contender, each in times.items()})


def megabytes(pid: int, *, peak: bool = False) -> float:
    """Resident memory, with shared pages counted in full."""
    field = "VmHWM" if peak else "VmRSS"
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1_024 / 1e6


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

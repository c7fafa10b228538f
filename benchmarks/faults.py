"""Strikes passdown with every fault at full size, and counts the acknowledged writes that are lost.

Run `python benchmarks/faults.py [KILLS]` on Linux. The faults are those of tests/promises/test_faults.py.
It exits 1 if any of them loses a write or breaks another promise.
"""

import os
import sys
from pathlib import Path

import pytest

FAULTS = Path(__file__).parent.parent / "tests" / "promises" / "test_faults.py"
KILLS = "200"


class Table:
    """A pytest plug-in that prints the counts of each fault."""

    def __init__(self) -> None:
        self.rows: list[tuple[object, ...]] = [("Fault", "Acknowledged", "Refused", "Lost", "Outcome")]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and (counts := dict(report.user_properties).get("counts")):
            fault = report.nodeid.partition("::test_")[2].replace("_", " ")
            self.rows.append((fault, *counts, report.outcome))

    def pytest_unconfigure(self) -> None:
        for row in self.rows:
            print("{:<48}{:>14}{:>9}{:>6}  {}".format(*row))


if __name__ == "__main__":
    os.environ["FAULT_KILLS"] = sys.argv[1] if sys.argv[1:] else KILLS
    sys.exit(pytest.main(["-q", str(FAULTS)], [Table()]))

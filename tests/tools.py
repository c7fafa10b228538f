"""Programs that tests need besides Python's. The test command installs them under .tools/."""

import os
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parent.parent
TOOLS = REPOSITORY / ".tools"
BENCHMARKS = Path(os.environ.get("BENCHMARK_DATA", REPOSITORY.parent / "shared" / "benchmarks"))


def missing(what):
    """Skip the test for want of a program. In CI that is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed; run scripts/test.py")


def system_program(*names):
    return next(filter(None, map(shutil.which, names)), None) or missing(names[0])

"""docs/promises.md names only tests that exist, and leaves out no reported failure."""

import re

from tests.tools import REPOSITORY

PAGE = (REPOSITORY / "docs" / "promises.md").read_text("utf-8")
NAMED = set(re.findall(r"`(test_\w+)`", PAGE))


def defined(folder):
    sources = (file.read_text("utf-8") for file in (REPOSITORY / folder).rglob("test_*.py"))
    return {name for source in sources for name in re.findall(r"^def (test_\w+)", source, re.MULTILINE)}


def test_every_test_that_the_page_names_exists():
    assert not NAMED - defined("tests")


def test_each_of_the_forty_rows_has_a_test_and_each_rows_test_is_listed():
    assert re.findall(r"^\| (\d+) \|.*`test_", PAGE, re.MULTILINE) == [str(row) for row in range(1, 41)]
    assert not defined("tests/promises/field") - NAMED

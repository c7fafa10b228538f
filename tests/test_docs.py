"""The manual is true: its generated pages are fresh, its examples run, and its links lead somewhere."""

import re
import shlex

import pytest

from scripts import reference
from tests.tools import REPOSITORY

PAGES = [*REPOSITORY.glob("README*.md"), *sorted((REPOSITORY / "docs").glob("*.md"))]


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / name).read_text("utf-8"), re.DOTALL)


def test_the_generated_pages_are_fresh():
    stale = [path.name for path, content in reference.pages().items() if path.read_text("utf-8") != content]
    assert not stale, "run scripts/reference.py"


def test_the_library_example_runs():
    (example,) = blocks("docs/library.md", "python")
    scope = {}
    exec(example, scope)
    assert scope["fixed"].reason == "moved"


@pytest.mark.parametrize("name", ["README.md", "README.zh-CN.md"])
def test_the_readmes_session_prints_what_it_shows(cli, name):
    (session,) = blocks(name, "console")
    ids = {}  # as the page shows them -> as they are here
    for command, shown in re.findall(r"^\$ passdown (.*)\n((?:[^$].*\n)*)", session, re.MULTILINE):
        printed = cli(*(ids.get(word, word) for word in shlex.split(command))).stdout
        ids |= zip(*(re.findall(r"\bm[0-9a-z]{12}\b", text) for text in (shown, printed)), strict=True)
        shown, printed = (re.sub(r"\bm[0-9a-z]{12}\b|\d{4}-[\d: -]+", "", text).split() for text in (shown, printed))
        assert printed == shown
    assert ids


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_both_readmes_list_every_page():
    for readme in REPOSITORY.glob("README*.md"):
        text = readme.read_text("utf-8")
        assert not [page.name for page in (REPOSITORY / "docs").glob("*.md") if f"docs/{page.name}" not in text]

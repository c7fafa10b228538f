"""What import-linter cannot see: files that import each other, doors that open the store, and second ways."""

import ast
import graphlib
import re
from functools import cache
from pathlib import Path

import grimp
import pytest

import passdown
from passdown.client.hosts import HOSTS

SOURCE = Path(passdown.__file__).parent


def test_no_files_import_each_other():
    graph = grimp.build_graph("passdown", cache_dir=None)
    modules = graph.modules - {"passdown"}  # It names the public classes, and loads them on first use.
    imports = {module: graph.find_modules_directly_imported_by(module) - {"passdown", module} for module in modules}
    assert set(graphlib.TopologicalSorter(imports).static_order()) == modules


def test_no_command_or_route_opens_the_store_or_the_index():
    opening = re.compile(r"session\.(index|read|read_committed|write|space)\b|engine(\(\))?\.store\b")
    files = [*SOURCE.glob("cli/**/*.py"), *SOURCE.glob("service/**/*.py")]
    assert files
    assert [file.name for file in files if opening.search(file.read_text("utf-8"))] == []


def files_with(pattern):
    files = SOURCE.rglob("*.py")
    return {file.relative_to(SOURCE).as_posix() for file in files if re.search(pattern, file.read_text("utf-8"))}


@cache
def words_of_code(file):
    """Its names and short strings. Comments, docstrings and sentences for users may speak of any host."""
    nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
    names = [getattr(node, field, None) for node in nodes for field in ("id", "attr", "name", "module")]
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    strings = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    return "\n".join(each for each in (*names, *strings) if isinstance(each, str) and each.count(" ") < 4)


SPELLINGS = {
    "claude-code": r"claude(?!.?(ai|desktop)|$)",
    "claude-desktop": "claude.?desktop",
    "cursor": r"(?-i:\bcursor\b)",  # Databases and parsers have Cursors too.
}


@pytest.mark.parametrize("host", HOSTS)
def test_a_host_is_named_in_the_code_of_four_files_at_most(host):
    name = re.compile(SPELLINGS.get(host, host), re.IGNORECASE | re.MULTILINE)
    naming = {file.relative_to(SOURCE).as_posix() for file in SOURCE.rglob("*.py") if name.search(words_of_code(file))}
    assert "client/hosts.py" in naming
    assert len(naming) <= 4, naming


@pytest.mark.parametrize(
    ("pattern", "home"),
    [
        pytest.param(r"(?i)u4e00|u9fff|一-[龥鿿]", "text/words.py", id="a Chinese character"),
        pytest.param(r"import charset_normalizer", "text/decoding.py", id="inferring an encoding"),
        pytest.param(r"\bfsync\(|os\.replace\(", "files.py", id="writing a file atomically"),
        pytest.param(r"\b(reader|writer)\.(set_note|notes?)\(", "memory/state.py", id="state beside the records"),
    ],
)
def test_it_is_done_in_one_file(pattern, home):
    assert files_with(pattern) == {home}

"""The answers that the xb-sync script gave for a set of sample roots, which lie beside the checkout."""

import json
import shutil

import pytest

from passdown.roots.ontology import read_store
from tests.roots.building import read, snapshot, source_name
from tests.tools import BENCHMARKS

SAMPLES = BENCHMARKS.parent / "samples" / "roots"
NAMES = ("ferry-app", "teahouse", "旧笔记")
pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample roots are not beside the checkout")


@pytest.fixture
def expected(project, roots):
    shutil.copytree(SAMPLES, project, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for path in (project, *project.rglob("*")):
        path.chmod(0o700)
    roots("discover", "--scan-root", ".", "--registry", "homes.json", "--apply")
    return read(project / "expected.json")


@pytest.fixture
def compat(project, roots):
    """The output, with each root named as the expected answers name it."""

    def run(*arguments):
        output = roots("--compat", *arguments, "--registry", "homes.json").stdout
        for name in NAMES:
            root = project / name / "memory" / "xbskill"
            for path in (str(root), str(root).replace("\\", "\\\\")):
                output = output.replace(path, name)
            output = output.replace(source_name(root), f"<SRC:{name}>")
        return output

    return run


def test_discover_and_status_print_the_same_lines(expected, compat, project):
    assert compat("discover", "--scan-root", ".").splitlines()[:5] == [
        f"# discover report (scan_root={project})",
        "memory roots found: 3",
        *expected["discover"],
    ]
    assert compat("status").splitlines()[1:] == ["canonical: (not set)", *expected["status"]]


def test_the_stores_are_valid_with_the_same_counts(expected, project):
    for name, counts in expected["validate_store"].items():
        store = read_store(project / name / "memory" / "xbskill")
        assert counts == {
            "status": "valid",
            "assertion_count": len(store.assertions),
            "entity_count": len(store.entities),
            "conflict_count": len(store.conflicts()),
        }


@pytest.mark.parametrize("synced", [False, True])
@pytest.mark.parametrize("name", ["q1-menu.json", "q2-deadlines.json", "q3-person.json"])
def test_queries_get_the_same_answers(expected, compat, name, synced):
    if synced:
        compat("sync", "--home", "teahouse/memory/xbskill", "--apply")
    answer = json.loads(compat("query", "--request", f"requests/{name}"))
    results = []
    for result in answer["results"]:
        packet = result["packet"]
        results.append(
            {key: packet[key] for key in ("status", "as_of", "conflicts", "omissions", "refresh_triggers")}
            | {
                "root": result["root"],
                "hits": [[hit["assertion_id"], hit["relevance_score"]] for hit in packet["assertions"]],
                "entity_ids": [entity["entity_id"] for entity in packet["entities"]],
            }
        )
    outline = {key: answer[key] for key in ("status", "errors", "skipped")}
    assert outline | {"exit_code": 0, "results": results} == expected["queries"][name]


def test_two_syncs_plan_and_write_the_same(expected, compat, project):
    home = project / "teahouse" / "memory" / "xbskill"
    for run in ("first_sync", "second_sync"):
        before = snapshot(home)
        output = compat("sync", "--home", home, "--apply")
        document, end = json.JSONDecoder().raw_decode(output)
        collected, registered = output[end:].split("\n")[1:3]
        counts = {name: len(items) for name, items in document["plan"].items()}
        assert list(counts.items()) == list(expected[run]["counts"].items())
        assert document == {"home": "teahouse", "plan": expected[run].get("plan", document["plan"])}
        assert collected.startswith(f"COLLECTED copied_files={expected[run]['copied_files']} receipt=")
        assert registered.startswith("CANONICAL_REGISTERED:")
        new = [name for name, content in snapshot(home).items() if content is not None and name not in before]
        assert len(new) == expected[run]["copied_files"] + 1  # and the receipt


def test_search_finds_the_current_deadline_and_nothing_private(expected, roots):
    found = roots("search", "林岚 茶单 付印 开会 腰伤 请假", "--registry", "homes.json", "--top-k", 99, "--json")
    assert "a:menu:deadline-2" in found.stdout
    assert not any(text in found.stdout for text in ("腰伤", "请假", '"id": "a:menu:deadline-1"'))

"""Finding roots, the list that holds them, and how refusals are reported."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from passdown.cli.main import passdown
from passdown.roots import registry
from tests.roots.building import read, request, session, snapshot, store, write

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")


def test_discover_writes_only_on_apply_and_keeps_foreign_keys(roots, estate):
    write(estate.registry, {"version": 1, "note": "mine", "roots": [{"path": str(estate.home), "colour": "青"}]})
    before = snapshot(estate.folder)
    preview = roots("--compat", "discover", "--scan-root", ".", *estate.option).stdout.splitlines()
    assert preview[-2].startswith("dry-run registry")
    assert preview[-1] == f"registry: {estate.registry} (newly registered: 2)"
    assert snapshot(estate.folder) == before

    assert "Registered 2 new roots" in roots("discover", "--scan-root", ".", *estate.option, "--apply").stdout
    document = read(estate.registry)
    assert [entry["path"] for entry in document["roots"]] == [
        str(estate.home),
        str(estate.satellite),
        str(estate.other),
    ]
    assert (document["note"], set(document["roots"][0])) == ("mine", {"path", "colour", "last_seen"})
    assert document["roots"][1]["role"] == "satellite"
    assert "窑厂" in estate.registry.read_text(encoding="utf-8")


def test_discover_prunes_private_and_deep_folders_and_does_not_descend_into_roots(roots, project):
    for folder in ("a", "a/memory/xbskill/inner", ".Claude/b", "node_modules/c", "d/e"):
        (project / folder / "memory" / "xbskill").mkdir(parents=True)
    scan = roots.json("discover", "--scan-root", ".", "--max-depth", 3)
    assert [found["root"] for found in scan["roots"]] == [str(project / "a/memory/xbskill")]
    skipped = [str(project / name) for name in (".Claude", "d/e/memory/xbskill", "node_modules")]
    assert [one["path"] for one in scan["skipped"]] == skipped
    assert len(roots.json("discover", "--scan-root", "a/memory/xbskill", "--max-depth", 0)["roots"]) == 1


@posix
def test_discover_lists_an_unrelated_link_and_goes_on(roots, estate):
    (estate.folder / "shortcut").symlink_to(estate.folder / "studio")
    (estate.folder / "loop").symlink_to(estate.folder / "loop")
    assert f"Skipped {estate.folder / 'shortcut'}: a link" in roots("discover", "--scan-root", ".").stdout
    lines = roots("--compat", "discover", "--scan-root", ".").stdout.splitlines()
    assert (lines[0], lines[2]) == (f"EXCLUDED_SCAN: {estate.folder / 'shortcut'}", "memory roots found: 3")


def test_a_vanished_root_blocks_nothing_and_can_be_removed(roots, estate):
    session(estate.other, "The kiln is cold.")
    store(estate.home, [], [])
    shutil.rmtree(estate.satellite)
    for command in (("discover", "--scan-root", "."), ("status",), ("sync", "--apply")):
        assert roots(*command, *estate.option).stderr.startswith(f"E_ROOT_MISSING: {estate.satellite}")
    assert (estate.home / "sessions").is_dir()
    answer = roots.json("query", "--request", write(estate.folder / "q.json", request("kiln")), status=1)
    assert ([one["code"] for one in answer["errors"]], len(answer["results"])) == (["E_ROOT_MISSING"], 1)
    as_script = roots("--compat", "status", *estate.option, status=2)
    assert as_script.stderr.startswith("E_SYNC: E_ROOT_MISSING: ")
    assert str(estate.other) in as_script.stdout

    roots("remove", "pottery")
    assert roots.json("status")["missing"] == [str(estate.satellite)]
    roots("remove", estate.satellite, "--apply")
    assert roots.json("status")["missing"] == []
    assert roots("remove", "pottery", "--apply", status=2).stderr.startswith("E_NOT_FOUND")


def test_removing_the_home_leaves_a_valid_registry_and_every_file(roots, estate):
    folder = session(estate.home, "Keep me.")
    roots("remove", "studio", *estate.option, "--apply")
    assert roots.json("status", *estate.option)["canonical"] is None
    assert (folder / "transcript.md").is_file()


def test_simultaneous_edits_of_the_registry_all_take_effect(estate):
    def add(number):
        with registry.editing(estate.registry) as listed:
            listed.register(estate.folder / str(number) / "memory" / "xbskill")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(16)))
    assert len(read(estate.registry)["roots"]) == 3 + 16


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ("discover --scan-root nowhere", "E_PATH: "),
        ("discover --scan-root . --max-depth -1", "E_SYNC: E_DEPTH: "),
        ("discover --scan-root .CODEX/x", "E_SYNC: E_PRIVATE_PATH: "),
        ("status --registry nowhere.json", "E_SYNC: E_REGISTRY_MISSING: "),
        ("status", "Usage: "),
        ("sync --registry homeless.json", "E_NO_HOME: "),
        ("sync --registry homeless.json --home studio", "E_HOME_INVALID: "),
        ("sync --registry homeless.json --home studio/memory/xbskill", "E_SYNC: E_HOME_UNREGISTERED: "),
        ("query --registry homeless.json --request nowhere", "E_PATH: "),
        ("query --registry homeless.json --request homeless.json --memory-script no.py", "E_DEPENDENCY: "),
        ("query --registry homeless.json --request homeless.json --timeout 61", "Usage: "),
    ],
)
def test_refusals_have_the_scripts_codes_and_exit_2(roots, estate, arguments, start):
    write(estate.folder / "homeless.json", {"version": 1, "canonical": None, "roots": []})
    assert roots("--compat", *arguments.split(), status=2).stderr.startswith(start)
    if start != "Usage: ":
        assert roots.json(*arguments.split(), status=2)["error"]["code"] == start.split(": ")[-2]


@pytest.mark.parametrize(
    ("change", "start"),
    [
        (lambda good: b"{", "E_SYNC: /"),
        (lambda good: [good], "E_SYNC: E_REGISTRY_SCHEMA: "),
        (lambda good: good | {"version": 2}, "E_SYNC: E_REGISTRY_SCHEMA: "),
        (lambda good: good | {"roots": good["roots"] * 2}, "E_SYNC: E_REGISTRY_SCHEMA: "),
        (lambda good: good | {"roots": good["roots"][1:]}, "E_SYNC: E_REGISTRY_SCHEMA: "),
        (lambda good: good | {"roots": [{"path": "a/memory/xbskill"}]}, "E_SYNC: E_REGISTRY_SCHEMA: "),
        (lambda good: good | {"roots": [{"path": os.getcwd()}]}, "E_SYNC: E_HOME_INVALID: "),
    ],
)
def test_a_bad_registry_is_refused_and_left_as_it_is(roots, estate, change, start):
    content = write(estate.registry, change(read(estate.registry))).read_bytes()
    refusal = roots("--compat", "discover", "--scan-root", ".", *estate.option, "--apply", status=2)
    assert refusal.stderr.startswith(start.replace("/", str(estate.registry)))
    assert estate.registry.read_bytes() == content


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_registry_saved_on_windows_reads_the_same(roots, estate, encoding):
    clean = roots.json("status", *estate.option)
    write(estate.registry, estate.registry.read_bytes().decode().replace("\n", "\r\n").encode(encoding))
    assert roots.json("status", *estate.option) == clean


@posix
@pytest.mark.parametrize("side", ["home", "satellite"])
@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda root: (root / "imports").symlink_to(root.parent), "E_LINK"),
        (lambda root: write(root / "context/.claude/notes.md", "private"), "E_PRIVATE_PATH"),
        (lambda root: os.mkfifo(root / "pipe"), "E_FILE_TYPE"),
    ],
)
def test_a_root_with_a_link_a_private_folder_or_a_pipe_is_not_synced(roots, estate, side, make, code):
    session(estate.other, "Hello.")
    make(getattr(estate, side))
    assert roots(*estate.apply, status=2).stderr.startswith(code)
    assert not (estate.home / "sessions").exists()


def test_chinese_names_print_under_a_western_code_page(cli, estate):
    assert "窑厂" in cli("roots", "--compat", "status", *estate.option, env={"PYTHONIOENCODING": "cp1252"}).stdout


def test_a_registry_that_discover_wrote_need_not_be_named_again(roots, estate):
    registry = estate.folder / "new.json"
    roots("discover", "--scan-root", estate.folder, "--registry", registry, "--apply")
    assert roots.json("status")["registry"] == str(registry)


def test_an_empty_registry_is_called_empty(roots, estate):
    write(estate.registry, "")
    assert "it is empty" in roots("status", *estate.option, status=2).stderr


def test_a_narrow_terminal_cuts_no_path_and_no_count(estate, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "70")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    passdown.main(["roots", "status", "--registry", str(estate.registry)], standalone_mode=False)
    header, *rows = capsys.readouterr().out.splitlines()[1:]
    assert "Sessions" in header
    assert "".join(row.split()[0] for row in rows) == f"{estate.home}{estate.satellite}{estate.other}"

"""A sync only adds, whole sessions at a time, whatever happens to it."""

import hashlib
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import unicodedata

import pytest

from tests.conftest import PROGRAM
from tests.roots.building import SESSION, killed_at, read, run_after, session, snapshot, source_name, write

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file names and limits")


def targets(report, action):
    return [item["target"] for item in report["plan"][action]]


def receipts(home):
    return [read(path) for path in (home / "imports" / "receipts").glob("*.json")]


def test_a_dry_run_writes_nothing_anywhere(roots, estate, home):
    session(estate.satellite, "New.")
    before = snapshot(estate.folder)
    assert "Add --apply to collect 2 files" in roots("sync", *estate.option).stdout
    assert roots("--compat", "sync", *estate.option).stdout.splitlines()[-1].startswith("dry-run only.")
    assert snapshot(estate.folder) == before
    assert not home.exists()


def test_each_kind_of_file_goes_to_its_place_and_satellites_stay_as_they_were(roots, estate):
    session(estate.satellite, "New.")
    local = [".draft", "conflicts/x", "imports/y", "progress.md"]
    waiting = ["context/progress.md", "ideas.md", "sessions/stray.md"]
    for name in [*local, *waiting, "ontology/entities.json"]:
        write(estate.satellite / name, name)
    before = snapshot(estate.satellite)
    report = roots.json(*estate.apply)
    assert targets(report, "excluded") == local
    assert targets(report, "ontology_manual") == ["ontology/entities.json"]
    assert targets(report, "quarantine") == [f"imports/{source_name(estate.satellite)}/{name}" for name in waiting]
    assert sorted(path.name for path in estate.home.iterdir()) == ["imports", "sessions"]
    for item in report["plan"]["copy"] + report["plan"]["quarantine"]:
        assert (estate.home / item["target"]).read_bytes() == before[item["rel"]]
    assert snapshot(estate.satellite) == before
    assert re.fullmatch(r"[0-9a-f]{32}\.json", os.path.basename(report["receipt"]))
    [receipt] = receipts(estate.home)
    assert (list(receipt), receipt["plan"]) == (["created_at", "home", "plan"], report["plan"])
    assert [entry["role"] for entry in read(estate.registry)["roots"]] == ["canonical", "satellite", "satellite"]


def test_the_first_satellite_wins_a_contested_id_and_later_versions_get_the_scripts_names(roots, estate):
    session(estate.satellite, "First.")
    session(estate.other, "Second.")
    note = write(estate.other / "ideas.md", "one")
    source = f"conflicts/{source_name(estate.other)}"
    names = [f"sessions/{SESSION}/session.md", f"sessions/{SESSION}/transcript.md"]
    assert targets(roots.json(*estate.apply), "conflict") == [f"{source}/{name}" for name in names]
    assert "First." in (estate.home / names[1]).read_text(encoding="utf-8")

    session(estate.other, "Third.")
    write(note, "two")
    digests = {name: hashlib.sha256((estate.other / name).read_bytes()).hexdigest() for name in names}
    group = hashlib.sha256(json.dumps(digests).encode()).hexdigest()
    assert targets(roots.json(*estate.apply), "conflict") == [
        f"{source}/versions/{hashlib.sha256(b'two').hexdigest()}/ideas.md",
        *(f"{source}/versions/{group}/{name}" for name in names),
    ]
    assert roots.json(*estate.apply)["copied_files"] == 0


def test_a_file_or_an_empty_folder_in_the_way_loses_nothing(roots, estate):
    session(estate.satellite, "One.", name="file-here")
    session(estate.satellite, "Two.", name="empty-here")
    write(estate.home / "sessions/file-here", "mine")
    (estate.home / "sessions/empty-here/attachments").mkdir(parents=True)
    plan = roots.json(*estate.apply)["plan"]
    assert (len(plan["copy"]), len(plan["conflict"])) == (2, 2)
    assert (estate.home / "sessions/file-here").read_text() == "mine"
    assert (estate.home / "sessions/empty-here/transcript.md").is_file()


@linux
def test_a_full_disk_leaves_no_partial_session_and_a_rerun_finishes(roots, estate):
    folder = session(estate.satellite, "glaze " * 5_000)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))"
    failed = run_after(limit, "--compat", *estate.apply)
    assert (failed.returncode, failed.stderr[:22]) == (2, "E_SYNC: File too large")
    assert json.loads(failed.stdout.splitlines()[-1])["status"] == "partial_failure"
    assert snapshot(estate.home) == {}
    assert targets(roots.json(*estate.apply), "conflict") == []
    assert snapshot(estate.home / "sessions" / SESSION) == snapshot(folder)


@pytest.mark.slow
def test_a_kill_at_any_step_leaves_whole_sessions_and_every_file_gets_a_receipt(roots, estate):
    folders = [session(estate.satellite, "Hello.", name=name) for name in ("one", "two")]
    write(estate.satellite / "ideas.md", "An idea.")
    arrived = set()
    for step in itertools.count(1):
        shutil.rmtree(estate.home)
        estate.home.mkdir()
        if (status := run_after(killed_at(step), *estate.apply).returncode) == 0:
            break
        assert status == 9
        copies = [folder for folder in folders if (estate.home / "sessions" / folder.name).exists()]
        assert all(snapshot(estate.home / "sessions" / one.name) == snapshot(one) for one in copies)
        arrived.add(len(copies))

        assert targets(roots.json(*estate.apply), "conflict") == []
        assert snapshot(estate.home / "sessions") == snapshot(estate.satellite / "sessions")
        assert sorted(path.name for path in estate.home.iterdir()) == ["imports", "sessions"]
        assert all(path.suffix == ".json" for path in (estate.home / "imports/receipts").iterdir())
        assert sum(len(targets(one, "copy") + targets(one, "quarantine")) for one in receipts(estate.home)) == 5
    assert arrived == {0, 1, 2}


@pytest.mark.parametrize(("side", "code"), [("satellite", "E_SOURCE_CHANGED"), ("home", "E_RACE")])
def test_another_writer_during_a_sync_is_noticed_and_not_overwritten(estate, side, code):
    session(estate.satellite, "Planned.")
    path = getattr(estate, side) / "sessions" / SESSION / "transcript.md"
    meddle = f"""
def watch(event, details):
    if event == "os.mkdir" and "staging" in str(details[0]):
        os.makedirs({str(path.parent)!r}, exist_ok=True)
        with open({str(path)!r}, "w") as file:
            file.write("Meanwhile.")
sys.addaudithook(watch)
"""
    failed = run_after(meddle, *estate.apply)
    assert (failed.returncode, failed.stderr.partition(":")[0]) == (2, code)
    assert path.read_text() == "Meanwhile."
    assert not (estate.home / "sessions" / SESSION / "session.md").exists()


@pytest.mark.slow
def test_simultaneous_syncs_all_succeed_and_copy_each_file_once(estate):
    for number in range(100):
        session(estate.satellite, f"Talk {number}.", name=f"s{number}")
    command = [PROGRAM, "roots", *estate.apply, "--json"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]
    copied = [json.loads(run.communicate()[0]).get("copied_files") for run in runs]
    assert ([run.returncode for run in runs], sorted(copied)) == ([0] * 4, [0, 0, 0, 200])
    assert snapshot(estate.home / "sessions") == snapshot(estate.satellite / "sessions")


@pytest.mark.parametrize(("here", "there"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_two_spellings_of_a_name_are_one_session(roots, estate, here, there):
    for root, form in ((estate.home, here), (estate.satellite, there), (estate.other, there)):
        text = "Differs." if root == estate.other else "Same."
        write(root / unicodedata.normalize(form, "sessions/café/résumé.md"), text)
    plan = roots.json(*estate.apply)["plan"]
    assert [len(plan[name]) for name in ("copy", "skip_identical", "conflict")] == [0, 1, 1]
    [conflict] = roots.json("conflicts")["conflicts"]
    assert "-Same.\n+Differs." in conflict["diff"]
    roots("resolve", conflict["id"], "--keep", "theirs", "--apply")
    assert len(list((estate.home / "sessions").iterdir())) == 1
    assert roots.json(*estate.apply)["copied_files"] == 0


@linux
def test_a_name_that_is_not_utf8_is_collected_and_receipted(cli, estate):
    name = os.fsdecode(b"sessions/caf\xe9/notes.md")
    write(estate.satellite / name, "Old disk.")
    assert targets(cli.json("roots", *estate.apply), "copy") == [name]
    assert (estate.home / name).read_text() == "Old disk."
    assert targets(receipts(estate.home)[0], "copy") == [name]


def test_an_empty_sync_of_many_files_leaves_a_small_receipt(roots, estate):
    for root, number in itertools.product((estate.home, estate.satellite), range(150)):
        write(root / f"sessions/s{number}/transcript.md", "Same.")
    report = roots.json(*estate.apply)
    assert len(report["plan"]["skip_identical"]) == 150
    assert os.path.getsize(report["receipt"]) < 1_000
    assert receipts(estate.home)[0]["unlisted"] == {"skip_identical": 150}


def test_an_edit_that_keeps_the_size_and_the_time_is_still_seen(roots, estate):
    path = write(estate.satellite / "sessions/s/transcript.md", "x" * 100_000 + "Tuesday")
    roots(*estate.apply)
    before = path.stat()
    os.utime(write(path, "x" * 100_000 + "Sundays"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert len(roots.json("sync")["plan"]["conflict"]) == 1


@pytest.mark.parametrize("size", [0, 5, 64 * 1024])
@pytest.mark.parametrize("side", ["home", "satellite"])
@pytest.mark.parametrize("name", ["transcript.md", "extra.md"])
def test_one_more_byte_or_file_on_either_side_is_seen(roots, estate, size, side, name):
    for root in (estate.home, estate.satellite):
        write(root / "sessions/s/transcript.md", "x" * size)
    (item,) = roots.json("sync", *estate.option)["plan"]["skip_identical"]
    assert item["sha256"] == hashlib.sha256(b"x" * size).hexdigest()
    write(getattr(estate, side) / "sessions/s" / name, "x" * (size + 1))
    plan = roots.json("sync", *estate.option)["plan"]
    assert (plan["skip_identical"], bool(plan["conflict"])) == ([], True)


@linux
def test_the_plan_is_indented_json_that_no_name_can_break_or_obey(roots, estate):
    names = ['sessions/窑/"a\\b".md', "sessions/窑/\x1b[2J\u202e\x9b.md"]
    write(estate.other / names[0], "One.")
    printed = roots("sync", *estate.option, "--json").stdout
    assert printed == json.dumps(json.loads(printed), indent=2, ensure_ascii=False) + "\n"
    write(estate.other / names[1], "Two.")
    printed = roots("sync", *estate.option, "--json").stdout
    assert targets(json.loads(printed), "copy") == sorted(names)
    assert printed.replace("\n", "").isprintable()

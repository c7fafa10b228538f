"""The store's key can move and change, and a kill at any step loses nothing."""

import os
import subprocess
import sys

import pytest

import passdown
from tests.tools import REPOSITORY

# Runs the command, and dies just before its Nth step that changes a file.
KILLED = """
import os, sys
steps = int(sys.argv.pop(1))
def count(event, arguments):
    global steps
    if event in ("os.rename", "os.remove") and os.path.exists(arguments[0]):
        steps -= 1
        if steps < 0:
            os._exit(9)
sys.addaudithook(count)
from passdown.__main__ import main
main()
"""


@pytest.fixture
def keychain(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "tests.store.file_keyring.FolderKeyring")
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY))
    monkeypatch.setenv("KEYRING_FOLDER", str(tmp_path))
    return tmp_path


def test_the_key_moves_to_the_keychain_and_back(cli, home, keychain):
    cli("add", "The demo is on 30 October.")
    key = (home / "store.key").read_text()
    assert key.strip() not in cli("store-key").stdout

    assert cli.json("store-key", "move", "keychain")["place"] == "keychain"
    cli("stop")
    assert not [file for file in home.iterdir() if key.strip().encode() in file.read_bytes()]
    cli("store-key", "rotate")
    assert len(cli.json("list")) == 1
    (entry,) = keychain.iterdir()
    rotated = entry.read_text()

    assert cli.json("store-key", "move", "file")["place"] == "file"
    assert key.strip() != rotated == (home / "store.key").read_text().strip()
    assert not list(keychain.iterdir())


@pytest.mark.parametrize("backend", ["fail", "null"])
def test_a_keychain_that_keeps_nothing_leaves_the_key_in_its_file(cli, home, memories, backend):
    key = (home / "store.key").read_text()
    variables = {"PYTHON_KEYRING_BACKEND": f"keyring.backends.{backend}.Keyring"}
    assert "keychain" in cli("store-key", "move", "keychain", env=variables, status=1).stderr
    assert (home / "store.key").read_text() == key


def test_rotation_waits_for_nobody_who_has_the_store_open(cli, memories):
    memories.add("The demo is on 30 October.")
    assert "another program" in cli("store-key", "rotate", status=1).stderr
    assert memories.add("The gate is green.").created


def test_a_rotation_killed_at_any_step_loses_nothing(home, refused):
    with passdown.open(home) as memories:
        memory = memories.add("The demo is on 30 October.").memory
    first_key, statuses = (home / "store.key").read_text(), []
    while 0 not in statuses:
        command = [sys.executable, "-c", KILLED, str(len(statuses)), "store-key", "rotate"]
        statuses.append(subprocess.run(command, env=os.environ, capture_output=True).returncode)
        assert statuses[-1] in (0, 9)
        with passdown.open(home) as memories:
            assert memories.list() == [memory]
        assert not list(home.glob("draft*"))
    assert len(statuses) > 3
    (home / "store.key").write_text(first_key)
    with refused("E_KEY"):
        passdown.open(home)

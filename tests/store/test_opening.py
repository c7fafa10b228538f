"""A store that cannot be opened says why, and is left exactly as it was."""

import stat
import sys

import pytest

import passdown
from passdown.store.sqlite_file import connect


@pytest.fixture
def filled(home):
    with passdown.open(home) as memories:
        memories.add("The code word is otter-ledger-58")
    return home


def contents(home):
    files = [home / "store.db", *home.glob("*.key")]
    return {file.name: file.read_bytes() for file in files}


def test_no_file_holds_plain_text(memories, home):
    memories.add("The code word is otter-ledger-58")
    assert (home / "store.db-wal").stat().st_size
    assert not [file.name for file in home.iterdir() if b"otter" in file.read_bytes()]


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes")
def test_profile_files_are_private(cli, home):
    home.mkdir(mode=0o755)
    cli("add", "The demo is on 30 October.")
    assert len(list(home.iterdir())) > 3
    assert not [path.name for path in (home, *home.iterdir()) if stat.S_IMODE(path.stat().st_mode) & 0o077]


@pytest.mark.parametrize("key", [None, "", "not hex", "ab" * 32])
def test_a_missing_or_wrong_key_changes_nothing(filled, refused, cli, key):
    right = (filled / "store.key").read_text()
    (filled / "store.key").unlink()
    if key is not None:
        (filled / "store.key").write_text(key)
    before = contents(filled)

    with refused("E_KEY"):
        passdown.open(filled)
    assert cli("list", status=1).stderr.startswith("E_KEY: ")

    assert contents(filled) == before
    (filled / "store.key").write_text(right)
    assert len(cli.json("list")) == 1


def test_a_newer_format_is_refused_unchanged(filled, refused):
    database = connect(filled / "store.db", bytes.fromhex((filled / "store.key").read_text()))
    database.pragma("user_version", 99)
    database.close()
    before = contents(filled)
    with refused("E_FORMAT") as caught:
        passdown.open(filled)
    assert "upgrade" in caught.value.message
    assert contents(filled) == before


def test_an_emptied_file_is_damage_and_not_a_new_store(filled, refused):
    (filled / "store.db").write_bytes(b"")
    with refused("E_DAMAGED"):
        passdown.open(filled)
    assert (filled / "store.db").read_bytes() == b""

"""A backup is consistent and self-contained, and a restore overwrites nothing."""

import threading

import pytest

import passdown
from passdown.store import migrations

PASSPHRASE = {"PASSDOWN_PASSPHRASE": "correct 马 battery"}


@pytest.fixture
def backup(memories, cli, tmp_path):
    first = memories.add("The code word is otter-ledger-58").memory
    memories.update(first.id, "The code word is heron-ledger-59", reason="leaked")
    cli("backup", tmp_path / "backup", env=PASSPHRASE)
    return tmp_path / "backup"


def test_a_backup_restores_whole_with_the_passphrase_alone(backup, memories, cli, tmp_path):
    assert b"ledger" not in backup.read_bytes()
    cli("restore", backup, "--home", tmp_path / "new", env=PASSPHRASE)
    with passdown.open(tmp_path / "new") as restored:
        assert restored.list(all=True) == memories.list(all=True)
        assert restored.search("code word")[0].memory.reason == "leaked"


def test_a_backup_is_consistent_while_an_agent_corrects(memories, cli, tmp_path):
    versions, done = [memories.add("The count is 0").memory], threading.Event()

    def correct():
        while not done.wait(0.005):
            versions.append(memories.update(versions[-1].id, f"The count is {len(versions)}"))

    writer = threading.Thread(target=correct)
    writer.start()
    try:
        cli("backup", tmp_path / "backup", env=PASSPHRASE)
    finally:
        done.set()
        writer.join()

    cli("restore", tmp_path / "backup", "--home", tmp_path / "new", env=PASSPHRASE)
    cli("check", "--home", tmp_path / "new")
    with passdown.open(tmp_path / "new") as restored:
        history = restored.history(versions[0].id)
        assert [each.id for each in history] == [each.id for each in versions[: len(history)]]
        assert restored.list() == history[-1:] != history


def test_restore_and_backup_overwrite_nothing_else(backup, memories, cli, home):
    memories.add("This came later.")
    memories.close()
    assert "already holds memories" in cli("restore", backup, env=PASSPHRASE, status=1).stderr
    assert "not a passdown backup" in cli("backup", home / "store.key", env=PASSPHRASE, status=1).stderr
    assert len(cli.json("list")) == 2


def test_restore_fills_a_profile_that_was_only_started(backup, cli, tmp_path):
    elsewhere = PASSPHRASE | {"PASSDOWN_HOME": tmp_path / "new"}
    cli("status", env=elsewhere)
    cli("restore", backup, env=elsewhere)
    assert len(cli.json("list", env=elsewhere)) == 1
    cli("stop", env=elsewhere)


def test_a_wrong_passphrase_and_a_damaged_file_are_told_apart(backup, cli, tmp_path):
    def restoring(variables):
        return cli("restore", backup, "--home", tmp_path / "new", env=variables, status=1).stderr

    assert "PASSDOWN_PASSPHRASE" in restoring({})
    assert restoring({"PASSDOWN_PASSPHRASE": "another"}).startswith("E_KEY")
    backup.write_bytes(backup.read_bytes()[:-100])
    assert restoring(PASSPHRASE).startswith("E_DAMAGED")
    assert not (tmp_path / "new").exists()


def test_the_store_is_copied_before_a_migration_and_an_erasure_removes_the_copy(memories, home, monkeypatch):
    memory = memories.add("The demo is on 30 October.").memory
    current = len(migrations.MIGRATIONS)
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, "CREATE TABLE later (id)"])

    with passdown.open(home) as migrated:
        assert migrated.list() == [memory]
        assert [file.name for file in home.glob("format-*")] == [f"format-{current}.db"]
        migrated.delete(memory.id)

    assert not list(home.glob("format-*"))


def test_a_migration_that_fails_leaves_the_old_format_whole(home, monkeypatch):
    with passdown.open(home) as memories:
        memory = memories.add("The demo is on 30 October.").memory
    with monkeypatch.context() as patched:
        patched.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, "DELETE FROM records; not sql"])
        with pytest.raises(Exception, match="syntax"):
            passdown.open(home)
    with passdown.open(home) as memories:
        assert memories.list() == [memory]

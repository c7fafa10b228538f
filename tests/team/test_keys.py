"""`passdown api-key`."""

import contextlib

import pytest
import time_machine

from passdown.errors import Invalid, Unauthorized
from passdown.memory.access import Caller
from passdown.memory.team.keys import ApiKeys
from passdown.profile import Profile
from passdown.store.sqlite import open_store
from tests.team.servers import Client


@pytest.fixture
def store(home):
    with contextlib.closing(open_store(Profile(home))) as opened:
        yield opened


def test_a_key_is_shown_once_works_at_once_and_ends_at_once(cli, server, namespace, monkeypatch):
    monkeypatch.setenv("PASSDOWN_STORE_KEY", "5a" * 32)
    where = ["--database", server.database] if server.database else ["--home", server.home]
    made = cli.json("api-key", "create", "--namespace", namespace, "--user", "安娜", "--expires", "30d", *where)
    client = Client(server, made["key"])
    assert client.add("Lunch is at noon.")["author"] == "安娜"
    assert client.send("POST", "/v1/memories", {"text": f"Use {made['key']}"}).code == "E_SECRET"
    cli("api-key", "revoke", made["id"], *where)
    assert client.send("GET", "/v1/memories").status == 401
    (listed,) = cli.json("api-key", "list", "--namespace", namespace, *where)
    assert (listed["id"], listed["role"], listed["status"]) == (made["id"], "write", "revoked")
    assert made["key"][-20:] not in str(listed)


def test_flags_choose_the_role_and_mistakes_are_named(cli):
    create = ["api-key", "create", "--namespace", "acme", "--user", "ana"]
    assert cli(*create, "--read-only").stdout.startswith("pdk_")
    cli(*create, "--admin")
    assert "not both" in cli(*create, "--admin", "--read-only", status=2).stderr
    assert [line.split()[3] for line in cli("api-key", "list").stdout.splitlines()[1:]] == ["read", "admin"]
    assert "E_NOT_FOUND" in cli("api-key", "revoke", "0" * 12, status=1).stderr
    assert "opens nothing" in cli(*create, "--expires", "2020-01-01").stderr


def test_the_store_holds_no_secret(store):
    made, secret = ApiKeys(store).create("acme", "ana")
    with store.read(f"keys:{made.id[:2]}") as reader:
        (note,) = reader.notes("api-key").values()
    assert secret.rpartition("_")[2] not in str(note)


def test_a_key_lapses_at_its_time(store):
    with time_machine.travel(1_800_000_000, tick=False) as clock:
        _, secret = ApiKeys(store).create("acme", "ana", "read", "2h")
        clock.shift(7_199)
        caller = ApiKeys(store).verify(secret).grant(Caller(source="console"))
        assert (caller.namespace, caller.author, caller.role, caller.folder) == ("acme", "ana", "read", None)
        clock.shift(1)
        with pytest.raises(Unauthorized):
            ApiKeys(store).verify(secret)


@pytest.mark.parametrize(
    ("namespace", "user"), [("", "ana"), (" ", "ana"), ("keys:00", "ana"), ("acme", ""), ("acme", "a]\nb")]
)
def test_no_key_reaches_the_personal_profile_or_the_keys_or_has_no_author(store, namespace, user):
    with pytest.raises(Invalid):
        ApiKeys(store).create(namespace, user)
    assert ApiKeys(store).listing() == []

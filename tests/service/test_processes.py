"""One service per profile, which any client can start and none can lose a write to."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from passdown.client.connection import Connection
from passdown.client.local import LocalService
from passdown.profile import Profile
from passdown.store.sqlite import open_store
from tests.clients import Conversation, Mcp, eventually

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def services(home):
    """The ids of this profile's service processes."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if f"passdown.service\0{home}\0".encode() in (process / "cmdline").read_bytes():
                found.append(int(process.name))
        except OSError:
            continue
    return found


@linux
@pytest.mark.slow
@pytest.mark.model
def test_eight_agents_writing_at_once_lose_nothing_and_load_one_model(home, cli):
    everyone = threading.Barrier(8)

    def write(number):
        with Mcp(f"agent-{number}") as agent:
            ids = [agent.call("memory_add", text=f"note p{number}-{i}")["added"][0]["memory_id"] for i in range(25)]
            everyone.wait(120)
            assert "onnxruntime" not in Path(f"/proc/{agent.process.pid}/maps").read_text()
            return ids

    with ThreadPoolExecutor(8) as pool:
        acknowledged = {each for ids in pool.map(write, range(8)) for each in ids}

    assert len(acknowledged) == 200
    assert {each["id"] for each in cli.json("list", "--all")} == acknowledged
    assert not cli("search", "note").stderr
    eventually(lambda: services(home) == [cli.json("status")["pid"]])


@pytest.mark.slow
def test_killing_the_service_mid_write_loses_nothing_and_connections_carry_on(home, cli):
    acknowledged, done = [], threading.Event()

    def write(number):
        with Mcp() as agent:
            while not done.is_set():
                (added,) = agent.call("memory_add", text=f"note {number} {os.urandom(4).hex()}")["added"]
                assert added["created"]
                acknowledged.append(added["memory_id"])

    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(write, number) for number in range(3)]
        try:
            for kills_left in (3, 2, 1, 0):
                target = len(acknowledged) + 15
                eventually(lambda target=target: len(acknowledged) > target or any(w.done() for w in writers))
                if kills_left:
                    os.kill(cli.json("status")["pid"], getattr(signal, "SIGKILL", signal.SIGTERM))
        finally:
            done.set()
        for writer in writers:
            writer.result()

    assert sorted(each["id"] for each in cli.json("list", "--all")) == sorted(acknowledged)


def test_the_library_and_the_service_see_each_others_writes(memories, cli):
    first = cli.json("add", "The demo is on 30 October.")["memory"]["id"]
    assert memories.search("demo")[0].memory.id == first
    second = memories.update(first, "The demo is on 31 October.").id
    assert [each["id"] for each in cli.json("search", "demo")] == [second]
    cli("delete", second)
    assert not memories.search("demo")


@linux
def test_the_service_exits_when_idle_and_an_open_agent_starts_another(home):
    with Mcp(env={"PASSDOWN_IDLE_SECONDS": "1"}) as agent:
        agent.call("memory_add", text="The demo is on 30 October.")
        eventually(lambda: not services(home))
        assert agent.call("memory_search", query="demo")["results"]


@linux
def test_stop_ends_the_service(home, cli):
    cli("status")
    assert cli.json("stop") == {"stopped": True}
    eventually(lambda: not services(home))
    assert cli.json("stop") == {"stopped": False}


@pytest.mark.parametrize(("version", "is_replaced"), [("0.0.1", True), ("99.0.0", False)])
def test_the_service_yields_only_to_a_newer_client(home, cli, version, is_replaced):
    before = cli.json("status")["pid"]
    address = home / "service.json"
    address.write_text(json.dumps(json.loads(address.read_text()) | {"version": version}))
    assert (cli.json("status")["pid"] != before) == is_replaced


def test_a_service_of_the_first_release_is_replaced(home, cli):
    before = cli.json("status")["pid"]
    address = json.loads((home / "service.json").read_text())
    del address["home"]
    (home / "service.json").write_text(json.dumps(address))
    assert cli.json("status")["pid"] != before


def test_a_profile_with_a_long_path_still_gets_a_socket(tmp_path, cli):
    home = tmp_path / ("王 Xiao Ming " * 12).strip()
    cli("add", "The demo is on 30 October.", "--home", home)
    assert len(cli.json("--home", home, "list")) == 1
    assert cli.json("stop", "--home", home)["stopped"]


def test_the_socket_answers_nobody_without_the_token(home, cli):
    cli("status")
    service = LocalService(Profile(home))
    for changed, status in [({"Authorization": ""}, 401), ({"Origin": "https://example.com"}, 403), ({}, 200)]:
        wire = service.connect(time.monotonic() + 30)
        assert wire.request("GET", "/v1/memories", service.headers | changed, b"", time.monotonic() + 30)[0] == status
        wire.close()


@linux
def test_a_host_gets_the_tools_while_the_service_cannot_answer_yet(cli):
    with Mcp() as first:
        tools = first.request("tools/list")["result"]
    pid = cli.json("status")["pid"]
    os.kill(pid, signal.SIGSTOP)
    with Mcp() as second:
        assert second.request("tools/list")["result"] == tools
        assert "T (stopped)" in Path(f"/proc/{pid}/status").read_text()
        os.kill(pid, signal.SIGCONT)
        assert second.call("memory_add", text="The demo is on 30 October.")["added"][0]["source"] == "claude-code"


def test_a_commands_variables_restart_no_service_and_a_changed_config_does(home, cli, monkeypatch):
    monkeypatch.delenv("PASSDOWN_RERANKER")
    first = cli.json("status")
    assert first["differing_settings"] == {}
    cli("search", "demo", env={"PASSDOWN_RERANKER": "none"})
    second = cli.json("status", env={"PASSDOWN_RERANKER": "none"})
    assert second["pid"] == first["pid"]
    assert second["differing_settings"] == {"reranker": {"service": "default", "caller": "none"}}
    (home / "config.toml").write_text('reranker = "none"')
    third = cli.json("status")
    assert (third["pid"] != first["pid"], third["differing_settings"]) == (True, {})


@linux
@pytest.mark.slow
def test_a_request_to_remember_lands_once_after_a_freeze(cli, memories):
    os.kill(pid := cli.json("status")["pid"], signal.SIGSTOP)
    try:
        assert "E_UNAVAILABLE" in Conversation("c1").prompt("Remember that the ferry leaves at 07:40.")
    finally:
        os.kill(pid, signal.SIGCONT)
    eventually(lambda: memories.list(all=True))
    assert len(memories.search("ferry")) == 1


@pytest.mark.slow
def test_a_long_request_starts_no_second_service_beside_a_busy_one(home, cli, monkeypatch):
    cli("add", "The ferry leaves at 07:40.")
    launches = []
    monkeypatch.setattr(LocalService, "_launch", lambda service, *_: launches.append(service))
    with closing(open_store(Profile(home))) as store, Connection(Profile(home), None, "test") as connection:
        with ThreadPoolExecutor() as pool, store.write(""):
            adding = pool.submit(connection.call, "POST", "/v1/memories", {"text": "The bus leaves at 09:10."})
            time.sleep(4)
            assert not adding.done()
        assert adding.result()["created"]
    assert launches == []


FAILING_SERVICE = """
import asyncio, signal, sys, time
from passdown.profile import Profile
from passdown.service import app, daemon

daemon._PING_SECONDS = 1
create_server = app.create_server


def fail(server):
    if sys.argv[1] == "deaf":
        server.servers[0].close()
    else:
        time.sleep(3600)


def failing_on_signal(*arguments, **options):
    server = create_server(*arguments, **options)
    signal.signal(signal.SIGUSR1, lambda *_: asyncio.get_running_loop().call_soon_threadsafe(fail, server))
    return server


app.create_server = failing_on_signal
daemon.main(Profile())
"""


@linux
@pytest.mark.slow
@pytest.mark.parametrize("failure", ["deaf", "deadlocked"])
def test_a_service_that_lives_without_answering_is_replaced(cli, failure):
    with subprocess.Popen([sys.executable, "-c", FAILING_SERVICE, failure], stderr=subprocess.PIPE) as service:
        try:
            service.stderr.readline()
            assert cli.json("status")["pid"] == service.pid
            service.send_signal(signal.SIGUSR1)
            service.wait(60)
        finally:
            service.kill()
    assert cli.json("status")["pid"] != service.pid


@linux
def test_the_service_is_a_program_of_its_own_and_no_child_of_its_client(cli):
    with Mcp() as agent:
        status = Path(f"/proc/{cli.json('status')['pid']}/stat").read_text().split()
        assert int(status[3]) != agent.process.pid
        assert not int(status[8]) & 0x40  # The kernel's mark of a fork without an exec.

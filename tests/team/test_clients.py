"""The library, the commands, hooks and `passdown mcp`, pointed at a team server."""

import signal
import subprocess
import sys
import threading

import pytest

import passdown
from passdown.client.team import TeamServer
from passdown.errors import BadConfig
from tests.clients import Conversation, Mcp, Refused
from tests.postgres import free_port

FACT = "Deploys happen on Tuesdays."


def clone(folder, remote):
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run(["git", "-C", folder, "remote", "add", "origin", remote], check=True)
    return folder


def test_the_library_has_the_same_verbs(server, namespace):
    with passdown.connect(server.url, api_key=server.client(namespace).key, namespace=namespace) as memories:
        first = memories.add(FACT).memory
        fixed = memories.update(first.id, "Deploys happen on Fridays.", reason="moved")
        assert [hit.memory for hit in memories.search("deploys")] == memories.list() == [fixed]
        assert [each.id for each in memories.history(fixed.id)] == [first.id, fixed.id]
        assert memories.context().hot_memories == [memories.get(fixed.id)]
        assert memories.forget(confirm=memories.forget("deploys").confirm).erased == [first.id, fixed.id]
        with pytest.raises(passdown.Error, match="E_NOT_FOUND"):
            memories.delete(fixed.id)


@pytest.fixture
def interruptible():
    """A shell's background job starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
@pytest.mark.usefixtures("interruptible")
def test_an_interrupted_call_leaves_no_reply_for_the_next(embedded_server, namespace):
    with passdown.connect(embedded_server.url, api_key=embedded_server.client(namespace).key) as memories:
        first = memories.add(FACT).memory
        with embedded_server.store.write(namespace):  # The server waits for it.
            threading.Timer(0.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
            with pytest.raises(KeyboardInterrupt):
                memories.update(first.id, "Deploys happen on Fridays.")
        assert memories.get(first.id).text == FACT


def test_two_clones_are_one_project_for_commands_tools_and_hooks(cli, home, server, namespace, tmp_path):
    ana, bo = server.client(namespace, "ana").env, server.client(namespace, "bo").env
    hers = clone(tmp_path / "ana/atlas", "git@example.com:acme/atlas.git")
    his = clone(tmp_path / "bo/checkout", "https://example.com/acme/atlas")
    namesake = clone(tmp_path / "bo/atlas", "https://example.com/rival/atlas")
    added = cli.json("add", FACT, "--scope", "project", cwd=hers, env=ana)["memory"]
    with Mcp("codex-mcp-client", cwd=his, env=bo) as agent:
        agent.call("memory_update", memory_id=added["id"], text="Deploys happen on Fridays.")
    block = Conversation("c1", cwd=hers, env=ana).start()
    assert "bo via codex" in block
    assert "Fridays" in block
    assert cli.json("list", cwd=namesake, env=bo) == []
    assert server.url in cli("status", env=bo).stdout
    assert not (home / "store.db").exists()


def test_a_read_only_agent_is_told_why_it_cannot_write(embedded_server, namespace):
    with Mcp(env=embedded_server.client(namespace, role="read").env) as agent:
        assert agent.call("memory_search", query="deploys")["results"] == []
        with pytest.raises(Refused, match=r"E_FORBIDDEN.*read-only"):
            agent.call("memory_add", text=FACT)


@pytest.mark.parametrize("trouble", ["expired", "down"])
def test_work_goes_on_and_the_user_is_told_what_to_renew(cli, embedded_server, namespace, trouble):
    env, setting = embedded_server.client(namespace, expires="2020-01-01").env, "PASSDOWN_API_KEY"
    if trouble == "down":
        env, setting = env | {"PASSDOWN_URL": f"http://127.0.0.1:{free_port()}"}, "PASSDOWN_URL"
    assert setting in cli("search", "deploys", env=env, status=1).stderr
    assert setting in Conversation("c1", env=env).start()
    with Mcp(env=env) as agent, pytest.raises(Refused, match=setting):
        agent.call("memory_search", query="deploys")


def test_a_host_that_starts_with_an_expired_key_still_gets_the_tools(home, embedded_server, namespace):
    home.mkdir()
    with Mcp(env=embedded_server.client(namespace).env) as agent:
        greeting, tools = agent.greeting, agent.request("tools/list")
    with Mcp(env=embedded_server.client(namespace, expires="2020-01-01").env) as agent:
        assert (agent.greeting, agent.request("tools/list")) == (greeting, tools)
        with pytest.raises(Refused, match="PASSDOWN_API_KEY"):
            agent.call("memory_search", query="deploys")
    with Mcp() as local:
        assert "log_read" in str(local.request("tools/list"))
    assert "log_read" not in str(tools)


def test_a_profile_moves_to_a_server_by_export_and_import(cli, home, server, namespace, tmp_path):
    ana, bo = server.client(namespace, "ana").env, server.client(namespace, "bo").env
    hers, his = (clone(tmp_path / name, "https://example.com/acme/atlas") for name in ("hers", "his"))
    with passdown.open(home, project=hers) as memories:
        fixed = memories.update(memories.add(FACT, scope="project").memory.id, "Deploys happen on Fridays.")
        memories.add("I like short answers.", scope="user")
    cli("export", tmp_path / "all.jsonl")
    assert cli.json("import", tmp_path / "all.jsonl", "--apply", env=ana)["added"] == 3
    assert len(cli.json("list", cwd=hers, env=ana)) == 2
    assert [(row["id"], row["author"]) for row in cli.json("list", cwd=his, env=bo)] == [(fixed.id, "ana")]
    assert len(cli.json("history", fixed.id, cwd=his, env=bo)) == 2


def test_the_personal_profile_beside_the_server_is_out_of_every_keys_reach(embedded_server, namespace):
    with passdown.open(embedded_server.home) as personal:
        own = personal.add("My quillon is blue.", scope="user").memory
    admin = embedded_server.client(namespace, role="admin")
    assert admin.send("GET", f"/v1/memories/{own.id}", X_Passdown_Namespace="%20").status == 404
    assert "quillon" not in admin.export()


@pytest.mark.parametrize(
    "url", ["memory.example.com", "ftp://x", "http://x:port", "https://ana:secret@x", "http://a b"]
)
def test_a_malformed_url_is_named(url):
    with pytest.raises(BadConfig, match="must look like"):
        TeamServer(url, "key", "", None)


@pytest.mark.parametrize("tail", ["", "/", "/mcp", "/v1/", "/ui/"])
def test_any_of_the_servers_addresses_will_do(embedded_server, namespace, tail):
    with passdown.connect(embedded_server.url + tail, api_key=embedded_server.client(namespace).key) as memories:
        assert memories.list() == []

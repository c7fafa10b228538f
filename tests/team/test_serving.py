"""The server as its operator sees it: limits, TLS, logs, metrics, starting and stopping."""

import contextlib
import http.client
import json
import socket
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families

import passdown
from passdown import limits
from passdown.service.team.rate import RateLimit
from tests.clients import Conversation
from tests.team.servers import Client, Server, new_namespace


def samples(client):
    families = text_string_to_metric_families(client.send("GET", "/metrics").text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_health_and_the_schema_need_no_key(server):
    anyone = Client(server, None)
    assert anyone.ok("GET", "/healthz") == {"status": "ok"}
    assert anyone.ok("GET", "/openapi.json")["security"] == [{"apiKey": []}]
    assert server.url.startswith("http://127.0.0.1:")


@pytest.mark.parametrize("path", ["/v1/import", "/mcp"])
def test_a_body_past_the_limit_gets_413(embedded_server, namespace, path):
    reply = embedded_server.client(namespace).send("POST", path, b" " * (limits.BODY + 1))
    assert (reply.status, reply.code) == (413, "E_LIMIT")


def test_a_key_past_its_rate_gets_429_and_others_go_on(tmp_path):
    with Server(tmp_path, "--rate-limit", 2) as server:
        hasty, other = server.client("acme"), server.client("acme")
        replies = [hasty.send("GET", "/v1/projects") for _ in range(3)]
        assert [reply.status for reply in replies] == [200, 200, 429]
        assert replies[2].code == "E_RATE"
        assert 1 <= int(replies[2].headers["Retry-After"]) <= 30
        assert other.send("GET", "/v1/projects").status == 200


def test_a_client_waits_out_a_429_and_a_hook_does_not(tmp_path, cli):
    (rows := tmp_path / "rows.jsonl").write_text('{"text": "Lunch is at noon."}\n')
    with Server(tmp_path, "--rate-limit", 20) as server:
        ana = server.client("acme")

        def use_up_the_rate():
            while ana.send("GET", "/v1/projects").status != 429:
                pass

        use_up_the_rate()
        assert cli.json("import", rows, "--apply", env=ana.env)["added"] == 1
        use_up_the_rate()
        assert "Lunch is at noon." in cli("export", env=ana.env).stdout
    with Server(tmp_path, "--rate-limit", 1) as server:
        ana = server.client("acme")
        use_up_the_rate()
        assert "E_RATE" in Conversation("c1", env=ana.env).prompt("When is lunch?")


@pytest.mark.slow
def test_a_namespace_whose_requests_are_stuck_holds_up_no_other(postgres_server, namespace):
    ana, stranger = postgres_server.client(namespace), postgres_server.client(new_namespace())
    ana.add("Lunch is at noon.")
    headers = {"Authorization": f"Bearer {ana.key}", "Content-Type": "application/json"}
    with contextlib.ExitStack() as stack:
        links = [http.client.HTTPConnection("127.0.0.1", postgres_server.port, timeout=60) for _ in range(50)]
        with postgres_server.store.write(namespace):
            for number, link in enumerate(links):
                stack.callback(link.close)
                link.request("POST", "/v1/memories", json.dumps({"text": f"Shelf {number}"}), headers)
            for number in range(20):
                stranger.add(f"Shelf {number}")
            assert stranger.ok("GET", "/healthz")
        assert [link.getresponse().status for link in links] == [200] * 50


def test_a_refusal_is_as_the_schema_says_and_names_a_missing_content_type(embedded_server, namespace):
    ana = embedded_server.client(namespace)
    reply = ana.send("POST", "/v1/search", {"query": "lunch"}, Content_Type="application/x-www-form-urlencoded")
    assert (reply.status, reply.code) == (400, "E_INVALID")
    assert "Content-Type: application/json" in reply.text
    described = ana.ok("GET", "/openapi.json")["paths"]["/v1/search"]["post"]
    assert (described["operationId"], set(described["responses"])) == ("search", {"200", "4XX", "5XX"})


def test_waiting_as_long_as_told_is_enough(monkeypatch):
    now = 1_000.0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    limit = RateLimit(7)
    assert [limit.take("key") for _ in range(9)] == [0] * 7 + [9, 9]
    now += 9
    assert [limit.take("key") for _ in range(2)] == [0, 9]
    now += 3_600
    assert [limit.take("key") for _ in range(8)] == [0] * 7 + [9]


def test_the_log_names_who_and_where_but_holds_no_text_or_key(server, namespace):
    ana = server.client(namespace)
    ana.add("The quillon ships on Friday.")
    ana.search("quillon")
    ana.tool("memory_add", text="The quillon is blue.")
    for path in ("/v1/memories/quillon", "/quillon", "/v1/memories?limit=quillon"):
        ana.send("GET", path)
    for body in (b"quillon", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": ["quillon"]}}):
        ana.send("POST", "/mcp", body)
    ana.send("GET", "/healthz")
    lines = [line for line in server.logged("request") if line.get("namespace") == namespace]
    assert [(line["user"], line["route"], line["status"]) for line in lines[:4]] == [
        ("ana", "/v1/memories", 200),
        ("ana", "/v1/search", 200),
        ("ana", "/mcp", 200),
        ("ana", "/v1/memories/{memory_id}", 404),
    ]
    assert "quillon" not in server.log.read_text()
    assert ana.key[-20:] not in server.log.read_text()


def test_metrics_and_status_show_a_team_only_its_own(server, namespace):
    ana, stranger = server.client(namespace), server.client(new_namespace())
    ana.search("anything")
    status = ana.ok("GET", "/v1/status")
    stranger.add("Lunch is at noon.")
    assert samples(ana) == {
        ("passdown_requests_total", "/v1/search", "200"): 1,
        ("passdown_requests_total", "/v1/status", "200"): 1,
    }
    assert ana.ok("GET", "/v1/status") == status
    assert (status["pid"], status["store_bytes"]) == (None, None)
    whole = samples(server.client("operator", "prometheus", "read"))
    assert whole["passdown_requests_total", "/v1/memories", "200"] >= 1
    assert 0 < whole["passdown_index_bytes",] <= whole["passdown_index_budget_bytes",]
    assert namespace not in str(whole)


def test_the_log_says_when_the_judge_is_wanted_and_not_prepared(tmp_path):
    wanted = {"PASSDOWN_EMBEDDER": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    for name, warnings in (("default", 1), ("none", 0)):
        with Server(tmp_path / name, env=wanted | {"PASSDOWN_JUDGE": name}) as server:
            server.client("acme").ok("GET", "/v1/status")
            assert ["passdown tidy" in each["advice"] for each in server.logged("no_judge")] == [True] * warnings


def test_a_model_that_fails_names_its_folder_in_the_log_alone(tmp_path):
    (folder := tmp_path / "quillon-model").mkdir()
    with Server(tmp_path, env={"PASSDOWN_EMBEDDER": str(folder)}) as server:
        ana = server.client("acme")
        found = ana.ok("POST", "/v1/search", {"query": "x"}, X_Passdown_Wait="model")
        assert "keywords only" in found["degraded"]
        assert "quillon" not in json.dumps([found, ana.ok("GET", "/v1/status")])
        assert "quillon-model" in server.logged("degraded")[0]["reason"]


def test_a_request_under_way_is_answered_before_the_server_ends(tmp_path):
    with Server(tmp_path) as server, socket.create_connection(("127.0.0.1", server.port), 60) as link:
        body, key = b'{"text": "Lunch is at noon."}', server.client("acme").key
        head = f"POST /v1/memories HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
        head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nExpect: 100-continue\r\n\r\n"
        link.sendall(head.encode())
        assert b"100 Continue" in link.recv(100)
        server.process.terminate()
        while is_listening(server.port):
            time.sleep(0.05)
        link.sendall(body)
        (response := http.client.HTTPResponse(link)).begin()
        assert json.load(response)["created"]
        assert server.process.wait(30) == 0
        assert server.logged("stopped")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_tls_serves_a_client_that_trusts_the_certificate_and_no_other(tmp_path, certificate, monkeypatch):
    chain, private = certificate
    with (
        Server(tmp_path, "--tls-cert", chain, "--tls-key", private) as server,
        passdown.connect(f"https://localhost:{server.port}", api_key=server.client("acme").key) as memories,
    ):
        with pytest.raises(passdown.Error, match=r"certificate.*SSL_CERT_FILE"):
            memories.list()
        monkeypatch.setenv("SSL_CERT_FILE", str(chain))
        assert memories.add("Lunch is at noon.").created


def test_what_cannot_be_served_is_refused_with_its_cause(cli, embedded_server, certificate):
    chain, _ = certificate
    for options, cause in (
        (["--port", embedded_server.port], "cannot listen"),
        (["--port", 0, "--tls-cert", chain], "PEM certificate"),
        (["--port", 0, "--allowed-host", "*"], "not a host name"),
    ):
        assert cause in cli("serve", *options, status=1).stderr

"""Two servers on one PostgreSQL: they agree at once, and outlive each other and the database."""

import contextlib
import http.client
import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.postgres import Postgres
from tests.team.servers import Server

pytestmark = pytest.mark.slow

CLIENTS = 32


@contextlib.contextmanager
def two_servers(folder, url):
    """Both start at once on an empty database, each with a home of its own."""
    starting = [Server(folder / name, "--rate-limit", 10**6, database=url) for name in ("one", "two")]
    with starting[0] as one, starting[1] as two:
        yield one, two


def records(client):
    return [row for row in map(json.loads, client.export().splitlines()) if "text" in row]


def test_changes_hold_at_once_on_both_and_racing_corrections_fork_no_chain(tmp_path, database):
    with two_servers(tmp_path, database) as servers:
        ana = servers[0].client("acme", role="admin")
        elsewhere = ana.via(servers[1])
        fact = ana.add("The demo is on Monday.")["id"]
        assert elsewhere.search("demo") == ["The demo is on Monday."]
        ana.ok("PATCH", f"/v1/memories/{fact}", {"text": "The demo is on Friday."})
        assert elsewhere.search("demo") == ["The demo is on Friday."]
        ana.ok("DELETE", f"/v1/memories/{fact}")
        assert elsewhere.search("demo", as_of="2100-01-01") == []

        heads = [ana.add(f"The {topic} is not settled.")["id"] for topic in ("venue", "budget")]
        clients = [servers[n % 2].client("acme", f"user{n}") for n in range(CLIENTS)]
        together, rounds = threading.Barrier(CLIENTS), 4

        def correct(n, turn):
            together.wait(60)
            body = {"text": f"Topic {n // 16} is decided as option {turn * 100 + n}."}
            return clients[n].send("PATCH", f"/v1/memories/{heads[n // 16]}", body)

        with ThreadPoolExecutor(CLIENTS) as pool:
            for turn in range(rounds):
                replies = list(pool.map(correct, range(CLIENTS), [turn] * CLIENTS))
                assert Counter(reply.status for reply in replies) == {200: 2, 409: CLIENTS - 2}
                heads = [reply.json["id"] for reply in replies if reply.status == 200]
        for client in (ana, elsewhere):
            assert {row["id"] for row in client.ok("GET", "/v1/memories")} == set(heads)
        replaced = [row["supersedes"] for row in records(ana) if row["supersedes"]]
        assert len(set(replaced)) == len(replaced) == 2 * rounds


def test_killing_a_server_and_crashing_postgres_loses_no_acknowledged_write(tmp_path):
    with Postgres() as cluster, two_servers(tmp_path, cluster.create_database()) as servers:
        teams = [servers[0].client(f"team{n}") for n in range(4)]
        acknowledged, refusals, done = [], [], threading.Event()

        def write(n):
            """Each write goes under one request id to either server in turn, until one acknowledges it."""
            count = 0
            for attempt in range(2_000):
                body = {"text": f"Writer {n} has reached step {count}.", "request_id": f"{n}/{count}"}
                with contextlib.suppress(OSError, http.client.HTTPException):
                    reply = teams[n % 4].via(servers[(n + attempt) % 2]).send("POST", "/v1/memories", body)
                    if reply.status != 200:
                        refusals.append(reply)
                        continue
                    acknowledged.append(reply.json["memory"]["id"])
                    count += 1
                    if done.is_set():
                        return
                time.sleep(0.02)

        def wait_until(condition):
            deadline = time.monotonic() + 90
            while not condition():
                assert time.monotonic() < deadline
                time.sleep(0.02)

        def wait_for_writes():
            goal = len(acknowledged) + 2 * CLIENTS
            wait_until(lambda: len(acknowledged) >= goal)

        with ThreadPoolExecutor(CLIENTS) as pool:
            writers = [pool.submit(write, n) for n in range(CLIENTS)]
            try:
                wait_for_writes()
                servers[0].process.kill()
                wait_for_writes()
                cluster.crash()
                health = teams[0].via(servers[1]).send("GET", "/healthz")
                cluster.start()
                wait_for_writes()
            finally:
                done.set()
        for writer in writers:
            writer.result()
        assert (health.status, health.code) == (503, "E_STORAGE")
        assert {reply.code for reply in refusals} == {"E_STORAGE"}
        assert not any(str(cluster.port) in reply.text for reply in refusals)
        held = [row["id"] for team in teams for row in records(team.via(servers[1]))]
        assert sorted(held) == sorted(acknowledged)

"""A team server under load, on loopback, with a PostgreSQL of its own and the default model. Linux only.

Run `python -m benchmarks.team [--namespaces N] [--embedder none]`. It takes some minutes and 3 GB of disk.
One namespace of 1,000 generated memories is imported and embedded through a server. The others are copies
of it, each sealed under its own key, so all vectors are real ones but only 1,000 differ.

With `--database URL` it loads an empty database of yours, such as a Citus coordinator's, and leaves its tables there.
That database's processor time is not measured, and no limit is set on its speed.

It exits 1 if a warm search on PostgreSQL takes more than 1.5 times the embedded store's, or if the
server's resident memory grows by more than its budget.
"""

import argparse
import contextlib
import math
import os
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
from prometheus_client.parser import text_string_to_metric_families

import passdown
from passdown.models.loading import download
from passdown.store.postgres_sealing import Seal
from tests.postgres import STORE_KEY, Postgres, query
from tests.team.servers import Client, Server

MEMORIES = 1_000
CLIENTS = 8
BUDGET_MB = 256
WARM_NAMESPACES = 100
LIMIT = 1.5

PEOPLE = ["Ana", "Bo", "Chen", "Dara", "Emeka", "Farah", "Goran", "Hana", "Ivo", "Jun"]
SYSTEMS = ["billing", "search", "checkout", "mobile", "reporting", "login", "storage", "email", "maps", "payroll"]
CLAIMS = [
    "{who} reviews every change to the {system} service before release {n}.",
    "The {system} database is backed up at {n} past midnight, and {who} checks the log.",
    "{who} wants the {system} tests to finish within {n} seconds.",
    "{system} 模块的第 {n} 次评审由 {who} 主持，结论写在项目文档里。",
    "Ask {who} before raising the {system} timeout above {n} milliseconds.",
]
QUESTIONS = ["who reviews the {system} service?", "when is {system} backed up?", "{who} 主持哪次评审？"]


def sentence(patterns: list[str], chance: random.Random) -> str:
    blanks = {"who": chance.choice(PEOPLE), "system": chance.choice(SYSTEMS), "n": chance.randrange(10**5)}
    return chance.choice(patterns).format(**blanks)


def first_namespace(server: Server) -> Client:
    client, chance = server.client("team-0"), random.Random(0)
    rows = [{"text": sentence(CLAIMS, chance)} for _ in range(MEMORIES)]
    for start in range(0, MEMORIES, 100):
        client.ok("POST", "/v1/import", {"rows": rows[start : start + 100], "apply": True})
    return client


# Table -> its sealed columns, each with the place that it is bound to.
SEALED = {
    "spaces": {},
    "records": {8: lambda row: f"{row[1]}:facets", 9: lambda row: f"{row[1]}:memory"},
    "parts": {3: lambda row: f"{row[1]}/{row[2]}"},
    "notes": {3: lambda row: f"{row[1]}:{row[2].hex()}"},
}


def copy_namespace(url: str, names: list[str]) -> None:
    """With COPY, since importing a million records would take most of the run."""
    key = bytes.fromhex(STORE_KEY)
    original = Seal(key, "team-0")
    with psycopg.connect(url) as database:
        for table, sealed in SEALED.items():
            held = database.execute(f"SELECT * FROM passdown.{table} WHERE namespace = 'team-0'")
            rows = [
                (row, {at: (place(row), original.open(place(row), row[at])) for at, place in sealed.items()})
                for row in map(list, held)
            ]
            with database.cursor().copy(f"COPY passdown.{table} FROM STDIN (FORMAT binary)") as copy:
                copy.set_types([column.type_code for column in held.description])
                for name in names:
                    seal = Seal(key, name)
                    for row, plain in rows:
                        row[0] = name
                        for at, value in plain.items():
                            row[at] = seal.close(*value)
                        copy.write_row(row)
    query(url, "VACUUM ANALYZE")  # now, and not in the middle of a measurement


def timed(client: Client, chance: random.Random, *, writes: float = 0.0) -> float:
    """The milliseconds of one request on a new connection, as a hook or a command makes it."""
    began = time.perf_counter()
    with passdown.connect(client.server.url, api_key=client.key, project=client.project) as memories:
        if chance.random() < writes:
            memories.add(sentence(CLAIMS, chance), scope="project")
        elif len(memories.search(sentence(QUESTIONS, chance))) != 10:
            sys.exit("A search found too little.")
    return (time.perf_counter() - began) * 1e3


def readings(operator: Client) -> dict[str, float]:
    families = text_string_to_metric_families(operator.send("GET", "/metrics").text)
    return {sample.name: sample.value for family in families for sample in family.samples}


def cpu_seconds(cluster: Postgres | None) -> float:
    """Of PostgreSQL's processes, living and ended, if they are ours."""
    if not cluster:
        return math.nan
    pid, ticks = cluster.process.pid, 0
    for each in [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]:
        with contextlib.suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def load(title: str, targets: list[Client], operator: Client, cluster: Postgres | None, writes: float) -> float:
    """Send one request to each target, print the figures, and return the server's peak resident bytes."""
    seen, database_cpu, began = [readings(operator)], cpu_seconds(cluster), time.perf_counter()

    def request(at: int) -> float:
        if at % 25 == 0:
            seen.append(readings(operator))
        return timed(targets[at], random.Random(f"{title}{at}"), writes=writes)

    with ThreadPoolExecutor(CLIENTS) as pool:
        taken = list(pool.map(request, range(len(targets))))
    rate, cuts = len(taken) / (time.perf_counter() - began), statistics.quantiles(taken, n=100)
    seen.append(last := readings(operator))
    server_cpu = last["process_cpu_seconds_total"] - seen[0]["process_cpu_seconds_total"]
    each = [seconds / len(taken) * 1e3 for seconds in (server_cpu, cpu_seconds(cluster) - database_cpu)]
    resident, indexes = (
        max(reading[name] for reading in seen) for name in ("process_resident_memory_bytes", "passdown_index_bytes")
    )
    print(
        f"{title}: {rate:.0f} requests/s, p50 {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms; CPU a request: server "
        f"{each[0]:.1f} ms, PostgreSQL {each[1]:.1f} ms; {last['passdown_open_namespaces']:.0f} namespaces open, "
        f"indexes {indexes / 1e6:.0f} MB, resident {resident / 1e6:.0f} MB",
        flush=True,
    )
    return resident


def compare(embedded: Client, postgres: Client, cluster: Postgres | None, count: int) -> float:
    """The ratio of median times, taken in turns with the same queries. CPU times suffer less from a busy machine."""
    operators = [client.server.client("operator") for client in (embedded, postgres)]

    def spent() -> list[float]:
        own = [readings(operator)["process_cpu_seconds_total"] for operator in operators]
        return [own[0], own[1] + cpu_seconds(cluster)]

    before = spent()
    rounds = [[timed(client, random.Random(turn)) for client in (embedded, postgres)] for turn in range(count)]
    cpu = [(end - start) / count * 1e3 for start, end in zip(before, spent(), strict=True)]
    median = list(map(statistics.median, zip(*rounds, strict=True)))
    for name, (base, other) in (("median time", median), ("CPU time", cpu)):
        print(f"Warm search, {name}: embedded {base:.1f} ms, PostgreSQL {other:.1f} ms, ratio {other / base:.2f}")
    return median[1] / median[0]


def main(namespaces: int, requests: int, embedder: str, database: str | None) -> int:
    if database and query(database, "SELECT oid FROM pg_namespace WHERE nspname = 'passdown'"):
        sys.exit("That database has the schema `passdown` already; give an empty one.")
    download(embedder, progress=True)
    options, env = ("--index-memory", BUDGET_MB, "--rate-limit", 10**6), {"PASSDOWN_EMBEDDER": embedder}
    names, chance = [f"team-{n}" for n in range(1, namespaces)], random.Random(0)
    own = contextlib.nullcontext() if database else Postgres(max_wal_size="4GB")
    with tempfile.TemporaryDirectory() as scratch, own as cluster:
        url = database or cluster.create_database()
        with Server(Path(scratch, "filling"), database=url, env=env) as filling:
            first = first_namespace(filling)
        copy_namespace(url, names)
        with Server(Path(scratch, "postgres"), *options, database=url, env=env) as server:
            first = first.via(server)
            first.ok("POST", "/v1/search", {"query": "billing"}, X_Passdown_Wait="model")
            clients, operator = [first, *map(server.client, names)], server.client("operator")
            print(f"{namespaces:,} namespaces of {MEMORIES:,} memories: {server.store.size() / 1e6:,.0f} MB on disk")
            with Server(Path(scratch, "embedded"), *options, env=env) as embedded:
                ratio = compare(first_namespace(embedded), first, cluster, requests // 3)
            base = load("One namespace, searches", [first] * (requests // 4), operator, cluster, 0)
            everywhere = chance.sample(clients, len(clients))
            peak = load("Every namespace once, cold searches", everywhere, operator, cluster, 0)
            warm = chance.choices(everywhere[-WARM_NAMESPACES:], k=requests)
            peak = max(peak, load("Warm namespaces, one add in ten", warm, operator, cluster, 0.1))
    growth = (peak - base) / 1e6
    print(f"Resident memory grew by {growth:.0f} MB, {growth / BUDGET_MB:.2f} of the budget")
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[1]:.1f}")
    return int((ratio > LIMIT and not database) or growth > BUDGET_MB)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--namespaces", type=int, default=1_000)
    parser.add_argument("--requests", type=int, default=1_000, help="in each load")
    parser.add_argument("--embedder", default="default")
    parser.add_argument("--database", metavar="URL")
    sys.exit(main(**vars(parser.parse_args())))

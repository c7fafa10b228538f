"""A real PostgreSQL of the tests' own, on a loopback port. Import `postgres` and `database` to use them.

    from tests.postgres import database, postgres  # noqa: F401

SCRATCH_DATABASE=postgresql://... runs the tests that use `database` on another server, such as a Citus
coordinator. They drop the schema `passdown` there, with all that it holds.
"""

import functools
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import pytest

from scripts.postgres import programs
from tests.tools import missing

STORE_KEY = "5a" * 32


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    """One cluster in a temporary folder. PostgreSQL refuses to run as root, so under root it runs as nobody."""

    def __init__(self, **settings):
        self._programs = programs() or missing("PostgreSQL")
        self.folder = Path(tempfile.mkdtemp(prefix="passdown-postgres-"))
        self.data, self.log, self.port = self.folder / "data", self.folder / "log", free_port()
        self._settings = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", **settings}
        self._password = secrets.token_hex(12)
        self._as = {"cwd": self.folder, "env": {"LC_ALL": "C"}}
        (self.folder / "password").write_text(self._password)
        if os.name == "posix" and os.geteuid() == 0:
            self._as |= {"user": "nobody", "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "nobody")
        options = ["-U", "postgres", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-sync"]
        subprocess.run(
            [self._programs / "initdb", "-D", self.data, *options], check=True, stdout=subprocess.DEVNULL, **self._as
        )
        self.start()

    def url(self, name="postgres", user="postgres"):
        return f"postgresql://{user}:{self._password}@127.0.0.1:{self.port}/{name}"

    def start(self):
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [self._programs / "postgres", "-D", self.data, f"--port={self.port}", *settings],
                stdout=log,
                stderr=log,
                **self._as,
            )
        deadline = time.monotonic() + 120
        while True:
            try:
                return psycopg.connect(self.url()).close()
            except psycopg.OperationalError:
                assert self.process.poll() is None, self.log.read_text()
                assert time.monotonic() < deadline, self.log.read_text()
                time.sleep(0.05)

    def crash(self):
        """Stop without writing anything out. The next start has to recover from the write-ahead log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(60)

    def create_database(self):
        """The URL of a new, empty database, for an owner who is no superuser."""
        name = f"test_{secrets.token_hex(4)}"
        query(self.url(), f"CREATE ROLE {name} LOGIN PASSWORD '{self._password}'")
        query(self.url(), f"CREATE DATABASE {name} OWNER {name}")
        return self.url(name, name)

    @functools.cached_property
    def scratch(self):
        """One database for test after test, since emptying it is much quicker than making another."""
        return self.create_database()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)


def query(url, sql, *values):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql, values or None)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as cluster:
        yield cluster


@pytest.fixture
def database(request, home, monkeypatch):
    """The URL of an empty database. PASSDOWN_STORE_KEY is set."""
    monkeypatch.setenv("PASSDOWN_STORE_KEY", STORE_KEY)
    url = os.environ.get("SCRATCH_DATABASE") or request.getfixturevalue("postgres").scratch
    query(url, "DROP SCHEMA IF EXISTS passdown CASCADE")
    return url

"""Most tests share two servers, one on each store, and each takes a namespace of its own."""

import pytest

from tests.postgres import database, postgres  # noqa: F401
from tests.team.servers import Server, new_namespace


@pytest.fixture(scope="session")
def embedded_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), "--allowed-host", "memory.example.com") as started:
        yield started


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory, postgres):  # noqa: F811
    with Server(
        tmp_path_factory.mktemp("server"), "--rate-limit", 10**6, database=postgres.create_database()
    ) as started:
        yield started


@pytest.fixture(params=["embedded", pytest.param("postgres", marks=pytest.mark.slow)])
def server(request):
    return request.getfixturevalue(f"{request.param}_server")


@pytest.fixture
def namespace():
    return new_namespace()

"""The store that a team server and its keys use."""

import os
from importlib.util import find_spec

from passdown.errors import BadConfig, BadKey
from passdown.profile import Profile
from passdown.store.base import Store
from passdown.store.keys import parse_key
from passdown.store.sqlite import open_store


def open_team_store(profile: Profile, database: str | None) -> Store:
    """The PostgreSQL database at this URL, or without one the profile's own store."""
    if not database:
        return open_store(profile)
    if not database.startswith(("postgresql://", "postgres://")):
        raise BadConfig("the database must be a URL such as postgresql://user@host/name; mend --database")
    if not (find_spec("psycopg") and find_spec("psycopg_pool")):
        raise BadConfig("the PostgreSQL driver is not installed; install passdown with its `postgres` extra")
    if not (digits := os.environ.get("PASSDOWN_STORE_KEY")):
        raise BadKey(
            "PASSDOWN_STORE_KEY is not set; set it to this database's key, or for a new database make one "
            "with `openssl rand -hex 32` and keep it safe, since nothing can be read without it"
        )
    from passdown.store.postgres import PostgresStore

    return PostgresStore(database, parse_key(digits, "PASSDOWN_STORE_KEY"))

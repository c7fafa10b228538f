"""The PostgreSQL schema. Its format version is the number of migrations applied.

A released migration is never edited. Citus distributes every table but `format` by namespace, so each
unique key includes that column, and there are no triggers, sequences or foreign keys.
"""

import hmac
from typing import Any

from psycopg import Connection

from passdown.errors import BadKey, NewerFormat
from passdown.store.postgres_sealing import key_check

MIGRATIONS = [
    """
    -- A writer locks its namespace's row here first.
    CREATE TABLE passdown.spaces (namespace text COLLATE "C" PRIMARY KEY, sequence bigint NOT NULL);

    -- Columns of type bytea are sealed, except the key of a note.
    CREATE TABLE passdown.records (
        namespace text COLLATE "C" NOT NULL, number bigint NOT NULL, changed bigint NOT NULL,
        id text COLLATE "C" NOT NULL, superseded_by text COLLATE "C",
        fingerprint text COLLATE "C" NOT NULL, origin text COLLATE "C" NOT NULL,
        lapses double precision NOT NULL, facets bytea NOT NULL, memory bytea NOT NULL,
        PRIMARY KEY (namespace, number)
    );
    -- The namespace comes second, so that no plan takes one of these for a way to scan a namespace.
    CREATE UNIQUE INDEX records_id ON passdown.records (id, namespace);
    CREATE INDEX records_fingerprint ON passdown.records (fingerprint, namespace);
    CREATE INDEX records_origin ON passdown.records (origin, namespace);
    CREATE INDEX records_superseded_by ON passdown.records (superseded_by, namespace)
        WHERE superseded_by IS NOT NULL;
    CREATE INDEX records_changed ON passdown.records (namespace, changed) WHERE changed > 0;
    CREATE INDEX records_lapses ON passdown.records (lapses) WHERE lapses < 'infinity';

    -- Terms and vectors, named by their recipe.
    CREATE TABLE passdown.parts (
        namespace text COLLATE "C" NOT NULL, number bigint NOT NULL, name text COLLATE "C" NOT NULL,
        data bytea NOT NULL,
        PRIMARY KEY (namespace, number, name)
    );

    CREATE TABLE passdown.tombstones (
        namespace text COLLATE "C" NOT NULL, id text COLLATE "C" NOT NULL, origin text COLLATE "C" NOT NULL,
        number bigint NOT NULL, changed bigint NOT NULL,
        PRIMARY KEY (namespace, id)
    );
    CREATE INDEX tombstones_origin ON passdown.tombstones (origin, namespace);
    CREATE INDEX tombstones_changed ON passdown.tombstones (namespace, changed) WHERE changed > 0;

    CREATE TABLE passdown.notes (
        namespace text COLLATE "C" NOT NULL, topic text COLLATE "C" NOT NULL, key bytea NOT NULL,
        value bytea NOT NULL, expires double precision NOT NULL,
        PRIMARY KEY (namespace, topic, key)
    );
    CREATE INDEX notes_expires ON passdown.notes (expires) WHERE expires < 'infinity';
    """
]
TABLES = ("spaces", "records", "parts", "tombstones", "notes")

_LOCK = int.from_bytes(b"passdown")


def prepare(database: Connection[Any], key: bytes) -> None:
    """Check the key and apply what is missing, in one transaction. Servers that start at once take turns."""
    with database.transaction():
        database.execute("SET LOCAL lock_timeout = 0")
        database.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        if not _value(database, "SELECT count(*) FROM pg_namespace WHERE nspname = 'passdown'"):
            database.execute("CREATE SCHEMA passdown")
        if not _value(database, "SELECT to_regclass('passdown.format')"):
            database.execute("CREATE TABLE passdown.format (version integer NOT NULL, key_check bytea NOT NULL)")
            database.execute("INSERT INTO passdown.format VALUES (0, %s)", [key_check(key)])
        found, known = _value(database, "SELECT version FROM passdown.format"), len(MIGRATIONS)
        if found > known:
            raise NewerFormat(
                f"the database has format {found} and this passdown reads up to {known}; upgrade passdown"
            )
        if not hmac.compare_digest(_value(database, "SELECT key_check FROM passdown.format"), key_check(key)):
            raise BadKey("PASSDOWN_STORE_KEY is not the key that this database was made with; set the right one")
        for version, script in enumerate(MIGRATIONS[found:], found + 1):
            database.execute(script)
            database.execute("UPDATE passdown.format SET version = %s", [version])
        if has_citus(database):
            _distribute(database)


def has_citus(database: Connection[Any]) -> bool:
    return bool(_value(database, "SELECT count(*) FROM pg_extension WHERE extname = 'citus'"))


def _distribute(database: Connection[Any]) -> None:
    """All of a namespace lands on one worker, so no transaction spans two."""
    for table in (f"passdown.{name}" for name in TABLES):
        if not _value(database, "SELECT count(*) FROM pg_dist_partition WHERE logicalrelid = %s::regclass", table):
            beside = "none" if table == "passdown.spaces" else "passdown.spaces"
            database.execute("SELECT create_distributed_table(%s, 'namespace', colocate_with => %s)", [table, beside])


def _value(database: Connection[Any], sql: str, *values: object) -> Any:
    return database.execute(sql, values or None).fetchall()[0][0]

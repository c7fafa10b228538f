"""The embedded store's schema. Its format version is the number of migrations applied.

A released migration is never edited. docs/store.md describes the tables.
"""

import apsw

MIGRATIONS = [
    """
    CREATE TABLE spaces (namespace TEXT PRIMARY KEY, sequence INTEGER NOT NULL) WITHOUT ROWID;

    CREATE TABLE records (
        namespace TEXT NOT NULL, number INTEGER NOT NULL, changed INTEGER NOT NULL,
        id TEXT NOT NULL, superseded_by TEXT, fingerprint TEXT NOT NULL, origin TEXT NOT NULL,
        kind TEXT NOT NULL, status TEXT NOT NULL, scope TEXT NOT NULL, owner TEXT NOT NULL,
        category TEXT NOT NULL, source TEXT NOT NULL, standing INTEGER NOT NULL, sensitive INTEGER NOT NULL,
        observed REAL, recorded REAL NOT NULL, superseded REAL NOT NULL, expires REAL NOT NULL,
        fields TEXT NOT NULL,
        PRIMARY KEY (namespace, number)
    ) WITHOUT ROWID;
    CREATE UNIQUE INDEX records_id ON records (namespace, id);
    CREATE INDEX records_changed ON records (namespace, changed);
    CREATE INDEX records_fingerprint ON records (namespace, fingerprint);
    CREATE INDEX records_origin ON records (namespace, origin);
    CREATE INDEX records_expires ON records (expires) WHERE expires < 1e999;
    CREATE INDEX records_superseded_by ON records (namespace, superseded_by) WHERE superseded_by IS NOT NULL;

    -- Words, terms and vectors. Rows are appended and zeroed in place, never resized or deleted: SQLite
    -- leaves stale copies behind when rows move between pages, even with secure_delete.
    CREATE TABLE blobs (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE parts (
        namespace TEXT NOT NULL, number INTEGER NOT NULL, name TEXT NOT NULL, blob INTEGER NOT NULL,
        PRIMARY KEY (namespace, number, name)
    ) WITHOUT ROWID;

    CREATE TABLE tombstones (
        namespace TEXT NOT NULL, id TEXT NOT NULL, origin TEXT NOT NULL,
        number INTEGER NOT NULL, changed INTEGER NOT NULL,
        PRIMARY KEY (namespace, id)
    ) WITHOUT ROWID;
    CREATE INDEX tombstones_origin ON tombstones (namespace, origin);
    CREATE INDEX tombstones_changed ON tombstones (namespace, changed);

    CREATE TABLE notes (
        namespace TEXT NOT NULL, topic TEXT NOT NULL, key TEXT NOT NULL,
        value TEXT NOT NULL, expires REAL NOT NULL,
        PRIMARY KEY (namespace, topic, key)
    ) WITHOUT ROWID;
    CREATE INDEX notes_expires ON notes (expires);

    -- Holds a row from the commit of an erasure until the write-ahead log has been emptied.
    CREATE TABLE unscrubbed (id INTEGER PRIMARY KEY AUTOINCREMENT);
    """
]


def version(database: apsw.Connection) -> int:
    return int(database.pragma("user_version"))


def migrate(database: apsw.Connection) -> None:
    """Apply what is missing in one transaction, so that a crash leaves the old format whole."""
    with database:
        for script in MIGRATIONS[version(database) :]:
            database.execute(script)
        database.pragma("user_version", len(MIGRATIONS))

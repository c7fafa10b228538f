"""The embedded store: one encrypted SQLite file in WAL mode, its connections and its transactions."""

import contextlib
import queue
import threading
from collections.abc import Iterator
from pathlib import Path

import apsw
from filelock import FileLock

from passdown.errors import Damaged, Storage
from passdown.profile import Profile
from passdown.store import keys, migrations, sqlite_file
from passdown.store.sqlite_file import connect, explained
from passdown.store.sqlite_tables import Transaction


def open_store(profile: Profile) -> "SqliteStore":
    """The profile's store, made on first use. A key is only ever made together with a new store."""
    with explained(profile.store), contextlib.ExitStack() as on_failure:
        claim = sqlite_file.claim(profile, exclusive=False)
        on_failure.callback(claim.close)
        if not profile.store.exists():
            _create(profile)
        sqlite_file.remove(sqlite_file.draft_of(profile))  # Left by a kill, and out of erasure's reach.
        store = SqliteStore(profile.store, sqlite_file.current_key(profile), claim)
        on_failure.pop_all()
        return store


def _create(profile: Profile) -> None:
    """The file appears whole or not at all, so an empty one is always damage."""
    with FileLock(profile.home / "create.lock", mode=0o600):
        if profile.store.exists():
            return
        if not profile.key.exists():
            keys.save(profile.key, keys.new_key())
        with sqlite_file.drafted(sqlite_file.draft_of(profile), keys.load(profile.key)) as database:
            migrations.migrate(database)
        sqlite_file.install_draft(profile)


class SqliteStore:
    """Writers of one process queue for one connection, because SQLite's own lock is unfair."""

    def __init__(self, path: Path, key: bytes, claim: apsw.Connection) -> None:
        if path.stat().st_size == 0:
            raise Damaged(f"the store {path} is an empty file; restore a backup into a new profile")
        self._path, self._key, self._claim = path, key, claim
        self._readers: queue.SimpleQueue[apsw.Connection] = queue.SimpleQueue()
        self._turn = threading.Lock()
        self._writer = connect(path, key)
        try:
            self._prepare()
        except BaseException:
            self._writer.close()
            raise

    def _prepare(self) -> None:
        database = self._writer
        database.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)  # A refusal must change no file.
        found = sqlite_file.require_known_format(database)
        database.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0)
        database.pragma("secure_delete", 1)
        database.transaction_mode = "IMMEDIATE"
        if found < len(migrations.MIGRATIONS):
            self._migrate()
        with contextlib.suppress(apsw.BusyError, apsw.ReadOnlyError):
            self._scrub()

    def _migrate(self) -> None:
        """A copy in the old format is kept until the next erasure. No write can come between the two."""
        with self._writer, self._reader() as unchanged:
            if (found := migrations.version(self._writer)) < len(migrations.MIGRATIONS):
                sqlite_file.copy(unchanged, self._path.with_name(f"format-{found}.db"), self._key)
                migrations.migrate(self._writer)

    @contextlib.contextmanager
    def read(self, namespace: str) -> Iterator[Transaction]:
        with explained(self._path), self._reader() as database, database:
            yield Transaction(database, namespace)

    glance = read

    @contextlib.contextmanager
    def _reader(self) -> Iterator[apsw.Connection]:
        try:
            database = self._readers.get_nowait()
        except queue.Empty:
            database = connect(self._path, self._key)
        try:
            yield database
        finally:
            self._readers.put(database)

    @contextlib.contextmanager
    def write(self, namespace: str, *, durable: bool = True) -> Iterator[Transaction]:
        with self._turn, explained(self._path):
            database = self._writer
            transaction = Transaction(database, namespace)
            database.pragma("synchronous", "full" if durable else "normal")
            database.execute("BEGIN IMMEDIATE")
            try:
                sqlite_file.require_known_format(database)  # A newer process may have migrated it.
                yield transaction
                database.execute("COMMIT")
            finally:
                if database.in_transaction:
                    database.execute("ROLLBACK")
            if transaction.has_erased:
                try:
                    self._scrub()
                except apsw.BusyError:
                    raise Storage(
                        "the memories are erased, but another process is reading the store, so its write-ahead "
                        "log still holds an encrypted copy; end that process and run `passdown stop`"
                    ) from None

    def _scrub(self) -> None:
        """Remove what still holds erased text: the write-ahead log's frames, and copies made for migrations."""
        if last := self._writer.execute("SELECT max(id) FROM unscrubbed").get:
            for older in sqlite_file.migration_copies(self._path):
                sqlite_file.remove(older)
            sqlite_file.empty_log(self._writer)
            self._writer.execute("DELETE FROM unscrubbed WHERE id <= ?", (last,))

    def namespaces(self) -> list[str]:
        with explained(self._path), self._reader() as database:
            return [str(name) for (name,) in database.execute("SELECT namespace FROM spaces")]

    def lapsed(self, now: float) -> dict[str, list[int]]:
        records = """SELECT namespace, number FROM records
                     WHERE expires < 1e999 AND expires <= ?
                     AND (kind = 'excerpt' OR status = 'candidate' OR (kind = 'fact' AND status = 'current'))"""
        with explained(self._path), self._reader() as database:
            notes = database.execute("SELECT DISTINCT namespace FROM notes WHERE expires <= ?", (now,))
            due: dict[str, list[int]] = {str(namespace): [] for (namespace,) in notes}
            for namespace, number in database.execute(records, (now,)):
                due.setdefault(str(namespace), []).append(number)
        return due

    def page_faults(self) -> list[str]:
        """What SQLite finds wrong. Reading a page also checks its authentication tag."""
        with explained(self._path), contextlib.closing(connect(self._path, self._key)) as database:
            return sqlite_file.page_faults(database)

    def size(self) -> int:
        return sum(file.stat().st_size for file in self._path.parent.glob(f"{self._path.name}*"))

    def close(self) -> None:
        with self._turn:
            while not self._readers.empty():
                self._readers.get().close()
            self._writer.close()
            self._claim.close()

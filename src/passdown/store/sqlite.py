"""The embedded store: one encrypted SQLite file in WAL mode, its connections and its transactions."""

import contextlib
import os
import threading
import time
import weakref
from collections.abc import Iterator
from pathlib import Path

import apsw
from filelock import FileLock

from passdown.errors import Damaged, Error, Storage
from passdown.profile import Profile
from passdown.store import keys, migrations, reclaiming, sqlite_file
from passdown.store.sqlite_file import connect, explained
from passdown.store.sqlite_tables import Transaction

_TICK = 1.0  # seconds between looks at the file and its log
_SCRUB_WAIT_MS = 3_000  # how long an erasure waits for other processes' reads
_RECLAIM_RETRY = 3_600.0  # seconds after a failure, such as a full disk
_CACHE_KB = 8_192  # for each connection. A page that is not there must be read and decrypted.


def open_store(profile: Profile) -> "SqliteStore":
    """The profile's store, made on first use. A key is only ever made together with a new store."""
    with explained(profile.store), contextlib.ExitStack() as on_failure:
        claim = sqlite_file.share(profile)
        on_failure.callback(claim.close)
        if not profile.store.exists():
            _create(profile)
        if not profile.is_read_only:
            sqlite_file.remove(sqlite_file.draft_of(profile))  # Left by a kill, and out of erasure's reach.
            sqlite_file.note_file_in_use(profile)
        store = SqliteStore(profile.store, sqlite_file.current_key(profile), claim, profile.key)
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
    """Writers of one process take turns, because SQLite's own lock is unfair.

    Reads and writes take the connection that was used last. Another's commit makes a connection drop its
    cache and decrypt every page again, and its own does not.
    """

    def __init__(self, path: Path, key: bytes, claim: apsw.Connection, key_file: Path | None = None) -> None:
        if path.stat().st_size == 0:
            raise Damaged(f"the store {path} is an empty file; restore a backup into a new profile")
        self._path, self._key, self._claim = path, key, claim
        self._key_file = key_file and keys.KeyFile(key_file, key)
        self._is_read_only = not os.access(path.parent, os.W_OK)
        self._identity = self._file_identity()
        self._idle: list[apsw.Connection] = []
        self._read_from: weakref.WeakSet[apsw.Connection] = weakref.WeakSet()
        self._turn = threading.Lock()
        self._closed = threading.Event()
        self._last_log: object = None
        self._owes_scrub = False
        self._next_reclaim = 0.0  # on the monotonic clock
        try:
            with self._connection() as database:
                self._prepare(database)
        except BaseException:
            self._disconnect()
            raise
        threading.Thread(target=_watch, args=[weakref.ref(self), self._closed], daemon=True).start()

    def _file_identity(self) -> tuple[int, ...] | None:
        """A read-only store is read without locks, so any change makes it another file."""
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino, status.st_mtime_ns if self._is_read_only else 0

    def is_lost(self) -> bool:
        return self._file_identity() != self._identity

    def _require_file(self) -> None:
        if self.is_lost():
            raise Storage(
                f"{self._path} was removed, moved or replaced while it was open; open the profile again, "
                "or restart `passdown serve`"
            )

    def verify(self) -> None:
        self._require_file()
        if self._key_file:
            self._key_file.verify()

    def _prepare(self, database: apsw.Connection) -> None:
        database.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)  # A refusal must change no file.
        found = sqlite_file.require_known_format(database)
        database.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0)
        if found < len(migrations.MIGRATIONS):
            self._migrate()
        if not self._is_read_only:
            with contextlib.suppress(apsw.ReadOnlyError), sqlite_file.waiting(database, 0):
                self._scrub(database)

    def _migrate(self) -> None:
        """A copy in the old format is kept until the next erasure. No write can come between the two."""
        with contextlib.closing(connect(self._path, self._key)) as database, self._connection() as unchanged:
            database.transaction_mode = "IMMEDIATE"
            with database:
                if (found := migrations.version(database)) < len(migrations.MIGRATIONS):
                    sqlite_file.copy(unchanged, self._path.with_name(f"format-{found}.db"), self._key)
                    migrations.migrate(database)

    @contextlib.contextmanager
    def _connection(self) -> Iterator[apsw.Connection]:
        self._require_file()
        if self._closed.is_set():
            raise Storage("the store has been closed; try again")
        try:
            database = self._idle.pop()
        except IndexError:
            database = connect(self._path, self._key)
        try:
            yield database
        finally:
            self._idle.append(database)
            if self._closed.is_set():
                self._disconnect()

    @contextlib.contextmanager
    def read(self, namespace: str) -> Iterator[Transaction]:
        with explained(self._path), self._connection() as database, database:
            if database not in self._read_from:  # Setting this reads the schema, which connecting must not.
                database.pragma("cache_size", -_CACHE_KB)
                self._read_from.add(database)
            yield Transaction(database, namespace)

    read_committed = read

    @contextlib.contextmanager
    def write(self, namespace: str, *, durable: bool = True) -> Iterator[Transaction]:
        if self._is_read_only:
            raise sqlite_file.read_only(self._path.parent)
        with self._turn, explained(self._path), self._connection() as database:
            transaction = Transaction(database, namespace)
            database.pragma("synchronous", "full" if durable else "normal")
            database.execute("BEGIN IMMEDIATE")
            try:
                sqlite_file.require_known_format(database)  # A newer process may have migrated it.
                changes = database.total_changes()
                yield transaction
                if durable and database.total_changes() != changes and not transaction.has_erased:
                    self.verify()
                if transaction.zeroed:
                    reclaiming.count_zeroed(database, transaction.zeroed)
                database.execute("COMMIT")
            finally:
                if database.in_transaction:
                    database.execute("ROLLBACK")
            self._require_file()  # It may have gone while this write waited.
            if transaction.has_erased:
                with sqlite_file.waiting(database, _SCRUB_WAIT_MS):
                    self._scrub(database)
                    self._reclaim(database)

    def _scrub(self, database: apsw.Connection) -> None:
        """Remove what still holds erased text: old pages, the log's frames, and copies made for migrations.

        A process that is stopped in the middle of a read keeps them in place. Then it is tried again each tick.
        """
        self._owes_scrub = True
        with contextlib.suppress(apsw.BusyError):
            if last := database.execute("SELECT max(id) FROM unscrubbed").get:
                for older in sqlite_file.migration_copies(self._path):
                    sqlite_file.remove(older)
                sqlite_file.empty_log(database)
                database.execute("DELETE FROM unscrubbed WHERE id <= ?", (last,))
            self._owes_scrub = False

    def _reclaim(self, database: apsw.Connection) -> None:
        """Nobody asked for this, so its failure is nobody's error."""
        if self._owes_scrub or time.monotonic() < self._next_reclaim:
            return
        with contextlib.suppress(apsw.Error):
            try:
                if not reclaiming.is_due(database):
                    return
                reclaiming.reclaim(database)
            except (apsw.FullError, apsw.IOError, apsw.CorruptError):
                self._next_reclaim = time.monotonic() + _RECLAIM_RETRY
            sqlite_file.empty_log(database)

    def tick(self) -> None:
        """Let go of a lost file. Once writes pause, move the log into the file, so that it is whole by itself."""
        if self.is_lost():
            self.close()
            return
        log, last_log = sqlite_file.log_state(self._path), self._last_log
        self._last_log = log
        if self._is_read_only or not (self._owes_scrub or (log and log == last_log)):
            return
        with self._turn, self._connection() as database, sqlite_file.waiting(database, 0):
            sqlite_file.require_known_format(database)
            self._scrub(database)
            self._reclaim(database)
            sqlite_file.empty_log(database)

    def namespaces(self) -> list[str]:
        with explained(self._path), self._connection() as database:
            return [str(name) for (name,) in database.execute("SELECT namespace FROM spaces")]

    def lapsed(self, now: float) -> dict[str, list[int]]:
        records = """SELECT namespace, number FROM records
                     WHERE expires < 1e999 AND expires <= ?
                     AND (kind = 'excerpt' OR status = 'candidate' OR (kind = 'fact' AND status = 'current'))"""
        with explained(self._path), self._connection() as database:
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
            self._closed.set()
            if self.is_lost():  # SQLite would leave its log beside whatever file has the name now.
                with contextlib.suppress(IndexError, apsw.Error), contextlib.closing(self._idle.pop()) as last:
                    sqlite_file.empty_log(last)
            self._disconnect()
            self._claim.close()

    def _disconnect(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._idle.pop().close()


def _watch(reference: "weakref.ref[SqliteStore]", closed: threading.Event) -> None:
    """It holds the store only during a tick, so that one which was never closed can still be collected."""
    while not closed.wait(_TICK) and (store := reference()):
        with contextlib.suppress(apsw.Error, Error, OSError):  # The next tick tries again, and requests report it.
            store.tick()
        del store

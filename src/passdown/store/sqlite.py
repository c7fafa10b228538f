"""The embedded store: one encrypted SQLite file in WAL mode, its connections and its transactions."""

import contextlib
import queue
import threading
from collections.abc import Iterator
from pathlib import Path

import apsw
from filelock import FileLock

from passdown.errors import BadKey, Damaged, NewerFormat, Storage
from passdown.profile import Profile, open_private, sync_folder
from passdown.store import keys, migrations
from passdown.store.sqlite_tables import Transaction

_PATIENCE_MS = 30_000  # How long a writer waits for another process.


def open_store(profile: Profile) -> "SqliteStore":
    """The profile's store, made on first use. A key is only ever made together with a new store."""
    profile.create()
    with _explained(profile.store):
        if not profile.store.exists():
            with FileLock(profile.home / "store.lock", mode=0o600):
                if not profile.store.exists():
                    create(profile.store, keys.ensure_key(profile))
        return SqliteStore(profile.store, keys.load_key(profile))


def create(path: Path, key: bytes) -> None:
    """The file appears whole or not at all, so an empty one is always damage."""
    draft = path.with_name(f"{path.name}.new")
    for leftover in (*path.parent.glob(f"{draft.name}*"), *path.parent.glob(f"{path.name}-*")):
        leftover.unlink()
    open(draft, "xb", opener=open_private).close()
    with contextlib.closing(connect(draft, key)) as database:
        migrations.migrate(database)
        database.pragma("journal_mode", "wal")
    draft.replace(path)
    sync_folder(path.parent)


def connect(path: Path, key: bytes) -> apsw.Connection:
    database = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)
    database.set_busy_timeout(_PATIENCE_MS)
    database.pragma("cipher", "chacha20")
    database.pragma("key", f"x'{key.hex()}'")
    database.pragma("temp_store", "memory")  # Temporary files are not encrypted.
    return database


class SqliteStore:
    """Writers of one process queue for one connection, because SQLite's own lock is unfair."""

    def __init__(self, path: Path, key: bytes) -> None:
        if path.stat().st_size == 0:
            raise Damaged(f"the store {path} is an empty file; restore a backup into a new profile")
        self._path, self._key = path, key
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
        found, known = migrations.version(database), len(migrations.MIGRATIONS)
        if found > known:
            raise NewerFormat(
                f"the store {self._path} has format {found} and this passdown reads up to {known}; upgrade passdown"
            )
        database.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0)
        database.pragma("secure_delete", 1)
        database.pragma("fullfsync", 1)  # On macOS a plain fsync stops at the drive's cache.
        database.transaction_mode = "IMMEDIATE"
        if found < known:
            migrations.migrate(database)
        with contextlib.suppress(apsw.BusyError, apsw.ReadOnlyError):
            self._scrub()

    @contextlib.contextmanager
    def read(self, namespace: str) -> Iterator[Transaction]:
        with _explained(self._path), self._reader() as database, database:
            yield Transaction(database, namespace)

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
        with self._turn, _explained(self._path):
            database = self._writer
            transaction = Transaction(database, namespace)
            database.pragma("synchronous", "full" if durable else "normal")
            database.execute("BEGIN IMMEDIATE")
            try:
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
        """Empty the write-ahead log, whose older frames still hold what was erased."""
        if last := self._writer.execute("SELECT max(id) FROM unscrubbed").get:
            self._writer.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
            self._writer.execute("DELETE FROM unscrubbed WHERE id <= ?", (last,))

    def namespaces(self) -> list[str]:
        with _explained(self._path), self._reader() as database:
            return [str(name) for (name,) in database.execute("SELECT namespace FROM spaces")]

    def lapsed(self, now: float) -> dict[str, list[int]]:
        records = """SELECT namespace, number FROM records
                     WHERE expires < 1e999 AND expires <= ?
                     AND (kind = 'excerpt' OR status = 'candidate' OR (kind = 'fact' AND status = 'current'))"""
        with _explained(self._path), self._reader() as database:
            notes = database.execute("SELECT DISTINCT namespace FROM notes WHERE expires <= ?", (now,))
            due: dict[str, list[int]] = {str(namespace): [] for (namespace,) in notes}
            for namespace, number in database.execute(records, (now,)):
                due.setdefault(str(namespace), []).append(number)
        return due

    def size(self) -> int:
        return sum(file.stat().st_size for file in self._path.parent.glob(f"{self._path.name}*"))

    def close(self) -> None:
        with self._turn:
            while not self._readers.empty():
                self._readers.get().close()
            self._writer.close()


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except apsw.NotADBError:
        raise BadKey(
            f"the key does not open {path}: it is the wrong key, or the file's first page is damaged; "
            "put the right key back, or restore a backup into a new profile"
        ) from None
    except apsw.CorruptError:
        raise Damaged(f"the store {path} is damaged; run `passdown repair`") from None
    except apsw.FullError:
        raise Storage(
            f"the disk that holds {path} is full, and nothing was stored; free some space"
        ) from None
    except apsw.BusyError:
        raise Storage(f"another process keeps {path} locked; end it, or try again") from None
    except (apsw.ReadOnlyError, apsw.CantOpenError, apsw.IOError) as error:
        raise Storage(f"{path} cannot be used ({error}); check its folder's permissions and space") from None

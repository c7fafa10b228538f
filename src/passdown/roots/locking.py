"""One writer at a time in a folder. The kernel holds the lock, so it ends with the process."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits for its turn. Locks the folder itself where the system can, which leaves no file behind."""
    with contextlib.ExitStack() as stack:
        if not _lock_folder(folder, stack):
            from filelock import FileLock

            stack.enter_context(FileLock(folder / ".passdown.lock"))
        yield


def _lock_folder(folder: Path, stack: contextlib.ExitStack) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    stack.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError:  # A network file system locks only files.
        return False
    return True

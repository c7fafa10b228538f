"""Hashing and comparing files. A root holds thousands of small ones, so these avoid `open`'s buffers."""

import hashlib
import os

from passdown.roots.paths import AnyPath

_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_CHUNK = 64 * 1024


def digest(path: AnyPath) -> str:
    descriptor = os.open(path, _FLAGS)
    try:
        running = hashlib.sha256()
        while chunk := os.read(descriptor, _CHUNK):
            running.update(chunk)
        return running.hexdigest()
    finally:
        os.close(descriptor)


def digest_if_same(path: AnyPath, other: AnyPath) -> str | None:
    """The hash that two files share, at the cost of hashing one. None if they seem to differ."""
    first = os.open(path, _FLAGS)
    try:
        second = os.open(other, _FLAGS)
        try:
            running = hashlib.sha256()
            while (chunk := os.read(first, _CHUNK)) == os.read(second, _CHUNK):
                running.update(chunk)
                if len(chunk) < _CHUNK:  # Both regular files gave less than was asked for, so both have ended.
                    return running.hexdigest()
            return None
        finally:
            os.close(second)
    finally:
        os.close(first)

"""Encryption by the application. PostgreSQL, its write-ahead log and its backups see only the result."""

import hmac
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from passdown.errors import Damaged

_NONCE = 12  # bytes


def key_check(key: bytes) -> bytes:
    """What a database keeps in order to tell its key from any other."""
    return hmac.digest(key, b"key check", "sha256")


class Seal:
    """AES-256-GCM under a key derived for one namespace, which keeps random nonces far from colliding.

    A value is bound to its place, so one that is copied to another row or namespace does not open.
    """

    def __init__(self, key: bytes, namespace: str) -> None:
        self._cipher = AESGCM(hmac.digest(key, f"namespace/{namespace}".encode(), "sha256"))

    def close(self, place: str, data: bytes) -> bytes:
        nonce = os.urandom(_NONCE)
        return nonce + self._cipher.encrypt(nonce, data, place.encode())

    def open(self, place: str, sealed: bytes) -> bytes:
        try:
            return self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], place.encode())
        except (InvalidTag, ValueError):
            raise Damaged("a row in the database fails its check; restore the database from a backup") from None

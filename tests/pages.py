"""Decrypts every page of a store and of its write-ahead log, with no help from SQLite.

It follows the ChaCha20 page layout that docs/store.md describes, so free pages and old frames are read too.
"""

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

PAGE, RESERVED = 4096, 32
WAL_HEADER, FRAME_HEADER = 32, 24


def _chacha20(key, nonce, counter, data):
    start = (counter % 2**32).to_bytes(4, "little")
    return Cipher(algorithms.ChaCha20(key, start + nonce), None).decryptor().update(data)


def _page(key, number, page):
    nonce = page[-RESERVED:-16]
    counter = int.from_bytes(nonce[12:], "little") ^ number
    page_key = _chacha20(key, nonce[:12], counter, bytes(64))[32:]
    return _chacha20(page_key, nonce[:12], counter + 1, page[24 if number == 1 else 0 : -RESERVED])


def decrypted(home):
    """The plain bytes of all pages, one after another."""
    key = bytes.fromhex((home / "store.key").read_text().strip())
    file, log = (home / "store.db").read_bytes(), home / "store.db-wal"
    pages = [(at // PAGE + 1, file[at : at + PAGE]) for at in range(0, len(file), PAGE)]
    frames = log.read_bytes() if log.exists() else b""
    for at in range(WAL_HEADER, len(frames) - PAGE, FRAME_HEADER + PAGE):
        number = int.from_bytes(frames[at : at + 4], "big")
        pages.append((number, frames[at + FRAME_HEADER : at + FRAME_HEADER + PAGE]))
    return b"".join(_page(key, number, page) for number, page in pages)

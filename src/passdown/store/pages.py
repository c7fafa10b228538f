"""Rows read straight from the file's pages, for a store that SQLite can no longer walk.

One bad page near the root of a table hides all the sound pages below it. Here each page stands alone.
The layout is SQLite's file format, under the ChaCha20 cipher of SQLite3 Multiple Ciphers.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from cryptography.hazmat.primitives.poly1305 import Poly1305

Value = int | float | str | bytes | None

_SIZE = 4_096
_USABLE = _SIZE - 32  # A nonce and a tag end each page.
_INDEX_BRANCH, _INDEX_LEAF, _TABLE_LEAF = 2, 10, 13
_INTEGER_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}


class Pages:
    def __init__(self, path: Path, key: bytes) -> None:
        self._key = key
        self._file = memoryview(path.read_bytes())
        self.count = len(self._file) // _SIZE
        self._logged: dict[int, bytes] = {}
        if (log := Path(f"{path}-wal")).exists():
            self._apply_log(log.read_bytes())

    def _apply_log(self, log: bytes) -> None:
        """Committed frames of the write-ahead log stand in for the file's pages."""
        salt, pending = log[16:24], {}
        for at in range(32, len(log) - _SIZE - 23, 24 + _SIZE):
            number, size_after_commit = struct.unpack_from(">II", log, at)
            if log[at + 8 : at + 16] != salt:
                break
            pending[number] = log[at + 24 : at + 24 + _SIZE]
            if size_after_commit:
                self._logged |= pending
                self.count, pending = size_after_commit, {}

    def read(self, number: int) -> bytes | None:
        """A page's plain bytes, or None if its tag shows damage or another key."""
        page = self._logged.get(number) or bytes(self._file[(number - 1) * _SIZE : number * _SIZE])
        if len(page) < _SIZE:
            return None
        nonce, counter = page[_USABLE:-20], int.from_bytes(page[-20:-16], "little") ^ number
        one_time = _chacha20(self._key, nonce, counter, bytes(64))
        try:
            Poly1305.verify_tag(one_time[:32], page[:-16], page[-16:])
        except InvalidSignature:
            return None
        return _chacha20(one_time[32:], nonce, counter + 1, page[:_USABLE])

    def rows(self) -> Iterator[tuple[int | None, list[Value]]]:
        """Every readable row of every table and index, with its rowid if it has one. Page 1 is the schema."""
        for number in range(2, self.count + 1):
            page = self.read(number)
            if not page or page[0] not in (_INDEX_BRANCH, _INDEX_LEAF, _TABLE_LEAF):
                continue
            is_branch = page[0] == _INDEX_BRANCH
            for at in struct.unpack_from(f">{int.from_bytes(page[3:5])}H", page, 12 if is_branch else 8):
                length, at = _varint(page, at + 4 * is_branch)
                rowid, at = _varint(page, at) if page[0] == _TABLE_LEAF else (None, at)
                if (payload := self._payload(page, at, length)) is not None:
                    yield rowid, _values(payload)

    def _payload(self, page: bytes, at: int, length: int) -> bytes | None:
        most = _USABLE - 35 if page[0] == _TABLE_LEAF else (_USABLE - 12) * 64 // 255 - 23
        if length <= most:
            return page[at : at + length]
        least = (_USABLE - 12) * 32 // 255 - 23
        here = least + (length - least) % (_USABLE - 4)
        end = at + (here if here <= most else least)
        payload, following = bytearray(page[at:end]), page[end : end + 4]
        while len(payload) < length:
            if not (overflow := self.read(int.from_bytes(following))):
                return None
            payload += overflow[4:]
            following = overflow[:4]
        return bytes(payload[:length])


def _chacha20(key: bytes, nonce: bytes, counter: int, data: bytes) -> bytes:
    start = (counter % 2**32).to_bytes(4, "little")
    return Cipher(algorithms.ChaCha20(key, start + nonce), None).decryptor().update(data)


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    while data[at] & 0x80:
        value, at = value << 7 | data[at] & 0x7F, at + 1
    return value << 7 | data[at], at + 1


def _values(record: bytes) -> list[Value]:
    header_end, at = _varint(record, 0)
    values: list[Value] = []
    start = header_end
    while at < header_end:
        serial, at = _varint(record, at)
        size = (serial - 12) // 2 if serial >= 12 else 8 if serial == 7 else _INTEGER_SIZES.get(serial, 0)
        data, start = record[start : start + size], start + size
        if serial >= 12:
            values.append(data.decode() if serial % 2 else data)
        elif serial == 7:
            values.append(struct.unpack(">d", data)[0])
        else:
            values.append(int.from_bytes(data, signed=True) if size else {8: 0, 9: 1}.get(serial))
    return values

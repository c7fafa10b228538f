"""A record as two JSON documents: the user's words, which erasure must reach, and everything else."""

import json

from pydantic_core import from_json

from passdown.record import Memory, from_store

WORDS = ("text", "evidence", "reason", "speaker", "conversation", "when", "paths")


def dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def split(memory: Memory) -> tuple[str, bytes]:
    """The fields and the words of a record. Each has the id, so that a repair can pair them."""
    fields = {name: value for name, value in memory.to_json().items() if value}
    words = {"id": memory.id} | {name: fields.pop(name) for name in WORDS if name in fields}
    return dump(fields), dump(words).encode()


def join(fields: str, words: bytes) -> Memory:
    """Every search reads a dozen records, and this parser is the quicker. It must not keep their words."""
    return from_store(from_json(fields, cache_strings="keys") | from_json(words, cache_strings="keys"))

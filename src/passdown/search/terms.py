"""Text as keywords: stems for spaced scripts, and characters with their pairs for Chinese and its like."""

import functools
import operator
import re
import string
import struct
import zlib
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from hashlib import blake2b
from itertools import filterfalse
from typing import NamedTuple

from passdown.models.embedder import passage
from passdown.record import Memory
from passdown.text import dates, stems
from passdown.text.words import LETTER, as_written, has_humps, humps, normalise, tokens

RECIPE = "terms/3"  # Changes whenever `analyse` would give other bytes.
EVIDENCE = 1_000  # characters of a lesson's evidence that are searched

_STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can
    could did do does doing don't during each for from had has have having he her here hers him his how i
    i'd i'll i'm i've if in into is it it's its just me more most my no nor not of on or other our ours she
    should so some such than that the their theirs them then there these they this those to too until us
    very was we were what what's when where which while who whom whose why will with would you your yours
    """.split()  # noqa: SIM905
)
_CHINESE_STOP_WORDS = re.compile(
    "为什么|什么|怎么|怎样|如何|哪个|哪些|哪里|哪儿|多少|是否|可以|应该|这个|那个|一个|一下|我们|你们|他们|时候"
)
_CHINESE_STOP_CHARACTERS = frozenset("我你他她它的了吗呢吧啊是在有和与就都也还要该么哪这那个把被给对从几")
_OPENER = re.compile(r"^\s*(?:The|My|A|An|Our)\s")
_TELLING = re.compile(r"(?<![\w'’])(?!I\b)(?:[A-Z][a-z]*|not?)(?![\w'’#+.])", re.ASCII)
_LONGEST_MENTION = 11  # days: a third of a month
_HEADER = struct.Struct("<IIIQ??")  # A checksum, and then the first fields of an Analysis.
_ACCENTED = re.compile("[À-ÖØ-öø-ɏ]")
_SENTENCE = 4  # words, among which an English one has a stop word
_MOST_HUMPS = 8  # parts of a camel-case name that one word of a topic may span


class Analysis(NamedTuple):
    """A record's words as the index takes them. Terms, speakers and conversations are hashes; 0 is none."""

    length: int
    speaker: int
    conversation: int
    asks: bool
    names_date: bool
    terms: bytes  # four bytes each
    counts: bytes  # one byte each; 0 for a day that the text mentions


def words(text: str) -> list[str]:
    """Normalised stems, and the characters and pairs of unspaced scripts, in order. Camel-case parts come last."""
    return _terms(tokens(text) + _humps(text))


def keywords(query: str) -> list[str]:
    """The distinct words of a query without its stop words, unless it has no others."""
    found = tokens(_CHINESE_STOP_WORDS.sub(" ", query)) + _humps(query)
    content = _terms([token for token in found if token[1] not in _STOP_WORDS])
    return list(dict.fromkeys(filterfalse(_CHINESE_STOP_CHARACTERS.issuperset, content)) or dict.fromkeys(words(query)))


def _terms(found: list[tuple[str, str]]) -> list[str]:
    stemmed = stems.of([word for _, word in found if word])
    if len(stemmed) == len(found):
        return stemmed
    rest = iter(stemmed)
    return [term for run, _ in found for term in (_grams(run) if run else (next(rest),))]


def _humps(text: str) -> list[tuple[str, str]]:
    parts = (part for word in as_written(text) for part in humps(word)) if has_humps(text) else ()
    return [("", normalise(part)) for part in parts if len(part) > 1]


def covers(topic: str) -> Callable[[str], bool]:
    """A test of whether a text holds all the topic's content words. A topic with none must appear as it is."""
    found = tokens(topic)
    runs = [_run_pattern(run) for run, _ in found if run]
    wanted = {word.lower() for word in as_written(topic) if normalise(word) not in _STOP_WORDS}
    if runs or wanted:  # A capital or a negation makes a stop word matter: "Plan A", "Will Smith", "no sugar".
        telling = {word.lower() for word in _TELLING.findall(_OPENER.sub("", topic))}
        wanted |= telling & _STOP_WORDS
    if not runs and not wanted:
        phrase = r"\s+".join(map(re.escape, normalise(topic).split()))
        literal = re.compile(rf"(?<!{LETTER}){phrase}(?!{LETTER})" if found else phrase)
        return lambda text: bool(phrase and literal.search(normalise(text)))

    @functools.lru_cache(100_000)
    def named_by(word: str, languages: tuple[str, ...]) -> frozenset[str]:
        pieces = _pieces(word)
        return frozenset(base for base in wanted if any(stems.is_form_of(each, base, languages) for each in pieces))

    def holds(text: str) -> bool:
        plain = normalise(text)
        if not all(run.search(plain) for run in runs):
            return False
        written = as_written(text) if wanted else []
        languages = _other_languages(written)
        return wanted <= {base for word in set(written) for base in named_by(word, languages)}

    return holds


def _pieces(word: str) -> set[str]:
    """A word, each run of its camel-case parts, and the sides of an apostrophe, as in "d'Anne" and "Ankara'da"."""
    parts = humps(word)
    spans = ((start, start + length) for start in range(len(parts)) for length in range(1, _MOST_HUMPS + 1))
    sides = [] if word.endswith("n't") else word.split("'")
    inner = {*sides, *("".join(parts[start:end]) for start, end in spans)}
    inner |= {piece.rstrip(string.digits) for piece in inner if piece[:3].isalpha()}  # "python3"
    return {word.lower(), *(piece.lower() for piece in inner if len(piece) > 1)}


def _other_languages(written: list[str]) -> tuple[str, ...]:
    """What a text may be in, beside English. Their stemmers would find "Mark" in an English "market"."""
    lower = [word.lower() for word in written]
    stop_words = sum(word in _STOP_WORDS for word in lower)
    if _ACCENTED.search("".join(lower)) and stop_words * _SENTENCE <= len(lower):
        return stems.ACCENTED
    return stems.UNACCENTED if len(lower) >= _SENTENCE and not stop_words else ()


def _run_pattern(run: str) -> re.Pattern[str]:
    """A run as it stands, but for a leading "my" or "about", and with or without 的 between its characters."""
    bare = re.sub("(?<=.)的(?=.)", "", re.sub("^(?:关于)?(?:我的)?(?=.)", "", run))
    return re.compile("的?".join(bare))


def code(term: str) -> int:
    return zlib.crc32(term.encode())


def days(period: dates.Period) -> list[int]:
    """The terms under which records that mention one of these days are filed."""
    return [code(f"@{day}") for day in range(period.first.toordinal(), period.last.toordinal() + 1)]


def searched(memory: Memory) -> str:
    """What keywords find a record by: its passage, why it last changed, and a lesson's evidence."""
    evidence = (memory.evidence or "")[:EVIDENCE] if memory.kind == "lesson" else None
    return "\n".join(filter(None, (passage(memory), memory.reason, evidence)))


def analyse(memory: Memory) -> bytes:
    """All that the index needs from a record's words, in a form that loads without analysing them again."""
    found = words(searched(memory))
    counts = Counter(map(code, found))
    text, written = (normalise(memory.text), datetime.fromisoformat(memory.observed_at or memory.recorded_at).date())
    mentions = [period.nearest(written) for period in dates.read(text, written)]
    counts.update({day: 0 for period in mentions if period.days <= _LONGEST_MENTION for day in days(period)})
    name = words((memory.speaker or "").lower())
    # A speaker goes by one term that a query naming them would hold: a first name, or a name's last pair.
    speaker = code(name[-1] if len(name[0]) == 1 else name[0]) if name else 0
    conversation = 0
    if memory.conversation:
        place = f"{memory.scope}\n{memory.author}\n{memory.conversation}".encode(errors="replace")
        conversation = int.from_bytes(blake2b(place, digest_size=8).digest())
    body = (
        _HEADER.pack(0, len(found), speaker, conversation, "?" in text, bool(mentions))[4:]
        + struct.pack(f"<{len(counts)}I", *counts)
        + bytes(min(count, 255) for count in counts.values())
    )
    return zlib.crc32(body).to_bytes(4, "little") + body


def checksum(data: bytes | None) -> int:
    return int.from_bytes(data[:4], "little") if data else 0


def is_sound(data: bytes) -> bool:
    return len(data) >= _HEADER.size and zlib.crc32(data[4:]) == checksum(data)


def load(data: bytes | None) -> Analysis:
    """The inverse of `analyse`. Damaged data gives a record with no words."""
    if not data or not is_sound(data):
        return Analysis(0, 0, 0, False, False, b"", b"")
    _, length, speaker, conversation, asks, names_date = _HEADER.unpack_from(data)
    split = _HEADER.size + (len(data) - _HEADER.size) // 5 * 4
    return Analysis(length, speaker, conversation, asks, names_date, data[_HEADER.size : split], data[split:])


def _grams(run: str) -> list[str]:
    """The first character, and then each further one with the pair that it ends."""
    grams = [run[0]] * (2 * len(run) - 1)
    grams[1::2], grams[2::2] = run[1:], map(operator.add, run, run[1:])
    return grams

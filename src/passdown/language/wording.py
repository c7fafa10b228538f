"""How the words of two facts differ: the few cases that are plain, and the features that fitted weights read."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

from passdown.language import values
from passdown.search import terms
from passdown.text.words import UNSPACED, has_chinese

Features = dict[str, float]

LENGTH = 400  # Characters of a fact that are compared.

_CHARACTER_PAIR = re.compile(f"[{UNSPACED}]{{2}}")
_SELF = re.compile(
    r"\b(?:(?:the )?user(?:'s)?|my|i)\b|(?:用户|我(?!们))的?", re.IGNORECASE
)  # An agent writes "the user".
_IDLE_WORDS = frozenset({"a", "an", "the", "alway"})  # stems
_TO_BE = re.compile(r"\b(?:am|are)\b|'(?:m|re)\b")
_VALUE = "#"


class Wording:
    """A fact as a sequence of `words`: stems, single characters of unspaced scripts, and values.

    Its `frame` is that sequence with one mark for each run of values. Negations are counted, and left out of both.
    """

    def __init__(self, text: str) -> None:
        self.is_whole = len(text) <= LENGTH
        self._text = text = unicodedata.normalize("NFKC", text[:LENGTH]).replace("’", "'")
        self.is_chinese = has_chinese(text)
        text, self.negations = values.NEGATION.subn(" ", values.spelled_out(text))
        text = _TO_BE.sub(" is", _SELF.sub(" i ", text))
        parts = values.VALUE.split(text)
        self.values = parts[1::2]
        self.keywords = set(terms.keywords(" ".join(parts[::2])))
        self.words = [
            word
            for at, part in enumerate(parts)
            for word in ([part] if at % 2 else terms.words(part))
            if word not in _IDLE_WORDS and (word.isascii() or not _CHARACTER_PAIR.fullmatch(word))
        ]
        self.frame: list[str] = []
        self.runs: list[list[str]] = []
        for is_value, run in groupby(self.words, set(self.values).__contains__):
            if is_value:
                self.frame.append(_VALUE)
                self.runs.append(sorted(run))
            else:
                self.frame += run

    @cached_property
    def labels(self) -> list[str]:
        return values.labels(self._text)


def are_comparable(old: Wording, new: Wording) -> bool:
    """No likeness outweighs a number that names another thing, or a part of the text left unread."""
    only_in_subject = "is" in old.frame and _VALUE not in old.frame[old.frame.index("is") :]  # "Rack b2 is full"
    if only_in_subject and old.frame == new.frame and old.runs != new.runs:
        return False
    return old.is_whole and new.is_whole and not (old.labels and new.labels and old.labels != new.labels)


def plainly_differ(old: Wording, new: Wording) -> bool:
    """The same words, but for a negation or for the last value. An earlier number may say which thing is meant."""
    if old.frame != new.frame or not old.keywords:
        return False
    if old.runs == new.runs:
        return old.negations + new.negations == 1
    follows_a_subject = _VALUE in old.frame[2:] or old.frame[0] == "use"  # "Server 2 is…", but "Use 2 spaces"
    return follows_a_subject and old.runs[:-1] == new.runs[:-1] and not (old.negations or new.negations)


def could_agree(old: Wording, new: Wording) -> bool:
    """Whether one has all the words of the other, in order, with the same values and negations."""
    shorter, longer = sorted((old.words, new.words), key=len)
    rest = iter(longer)
    return (old.values, old.negations) == (new.values, new.negations) and all(word in rest for word in shorter)


def features(new: Wording, olds: Sequence[Wording]) -> list[Features]:
    """Of the new fact beside each of its neighbours. A word that many of them hold tells little."""
    counts = Counter(word for old in olds for word in old.keywords)
    rarities = [sum(_size(word) / counts[word] for word in old.keywords & new.keywords) for old in olds]
    return [
        _pair(old, new) | {"rare_words": math.log1p(rarity), "behind_in_words": math.log1p(max(rarities) - rarity)}
        for old, rarity in zip(olds, rarities, strict=True)
    ]


def _pair(old: Wording, new: Wording) -> Features:
    shared, in_old, in_new = (
        sum(map(_size, words)) for words in (old.keywords & new.keywords, old.keywords, new.keywords)
    )
    overlap = 2 * shared / (in_old + in_new + 0.1)
    opening = _in_common(old.frame, new.frame)
    ending = _in_common(old.frame[opening:][::-1], new.frame[opening:][::-1])
    dropped, added = (each.frame[opening : len(each.frame) - ending] for each in (old, new))
    frame = 2 * (opening + ending) / (len(old.frame) + len(new.frame) + 0.1)
    swapped = bool(dropped and added) and frame >= 0.5
    differences = {
        "other_values": bool(set(old.values) - set(new.values) and set(new.values) - set(old.values)),
        "same_values": bool(old.values) and old.values == new.values,
        "one_has_values": bool(old.values) != bool(new.values),
        "negated": bool(old.negations) != bool(new.negations),
        "nothing_dropped": old.keywords <= new.keywords,
        "nothing_added": new.keywords <= old.keywords,
        "same_opening": opening > 0,
        "same_ending": ending > 0,
        "reordered": old.words != new.words and sorted(old.words) == sorted(new.words),
        "could_agree": could_agree(old, new),
    }
    found: Features = {
        "overlap": overlap,
        "any_overlap": shared > 0,
        "old_covered": shared / (in_old + 0.1),
        "new_covered": shared / (in_new + 0.1),
        "frame": frame,
        "swapped_at_end": swapped and not ending,
        "swapped_at_start": swapped and not opening,
        "swapped_within": swapped and bool(opening and ending),
        "other_language": old.is_chinese != new.is_chinese,
        "plainly_differ": plainly_differ(old, new),
        **differences,
        **{f"{name}*overlap": value * overlap for name, value in differences.items()},
    }
    # Which words tell of a change, and which take one value only, is learned. A long fact has no more say.
    before, after = set(old.frame), set(new.frame)
    for fate, words in {"added": after - before, "dropped": before - after, "kept": before & after}.items():
        found |= dict.fromkeys([f"{fate}:{word}" for word in words], min(1, 8 / (len(words) or 1)))
    return found


def _in_common(one: list[str], other: list[str]) -> int:
    """How many words both begin with."""
    return next(
        (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), min(len(one), len(other))
    )


def _size(keyword: str) -> float:
    """In words. An unspaced script gives about three keywords for each."""
    return 1 if len(keyword) > 2 or keyword.isascii() else 0.35

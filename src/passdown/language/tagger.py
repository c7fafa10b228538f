"""A small network that tags a message: what it is for, which of its words state a fact, and what sort of fact.

It has two sets of weights. One reads the default encoder's inner layers. The other reads only the words, and
serves while that encoder is loading, absent or replaced by another. `training/fit_tagger.py` makes both.
"""

import re
import zlib
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from passdown.language import heads
from passdown.language.heads import Array, Weights, linear, load
from passdown.models.embedder import Embedder, Tokens
from passdown.record import CATEGORIES
from passdown.text.words import UNSPACED, normalise

Span = tuple[int, int]  # where some characters start and end

# What a message is for. `quoted` is someone else's words, and `pasted` is material such as a log or an email.
Purpose = Literal["none", "asked", "lasting", "passing", "quoted", "pasted"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)
OUTSIDE, BEGINS, INSIDE = range(3)  # How a piece of text stands to a fact.
TRAITS = ("user", "rule", "private", "asked", "now", *CATEGORIES)
BUCKETS = 16_384  # Hashed features of a piece share this many rows of a table.
DILATIONS = (1, 2, 4)

_MEANING, _WORDS = 0.83, 0.33  # the votes of the two networks, whose mistakes differ

_WIDE = "，。；：！？、（）「」『』“”《》【】…—"
_PIECE = re.compile(rf"\n|[{UNSPACED}{_WIDE}]|[^\s{UNSPACED}{_WIDE}]+")


class Tagged(NamedTuple):
    """A text's pieces, and the logits for it. `purposes` follows PURPOSES, and `tags` has a row for each piece."""

    pieces: list[Span]
    purposes: Array
    tags: Array
    hidden: Array
    weights: Weights

    def traits(self, first: int, end: int) -> dict[str, float]:
        """The logit of each of TRAITS for the fact that these pieces state."""
        pooled = np.concatenate([_pool(self.hidden[first:end]), self.hidden.mean(axis=0)])
        return dict(zip(TRAITS, linear(self.weights, "traits", pooled).tolist(), strict=True))


def pieces(text: str) -> list[Span]:
    """Words, the punctuation that ends them, line breaks, and each character of a script without spaces."""
    found = []
    for match in _PIECE.finditer(text):
        start, end = match.span()
        cut = start + len(match[0].rstrip(",.;:!?"))
        found += [(start, cut), (cut, end)] if start < cut < end else [(start, end)]
    return found


def features(text: str, spans: list[Span]) -> NDArray[np.intp]:
    """For each piece, the rows of the table for its shape, itself, its two ends and its pairing with the last."""
    rows, previous = [], "^"
    for start, end in spans:
        raw = text[start : min(end, start + 40)]
        word = re.sub(r"\d", "0", normalise(raw))
        shape = f"{raw[0].isupper()}{raw[0].isdigit()}{raw.isascii()}{raw.isalpha()}{text[start - 1 : start].isspace()}"
        names = (shape if raw[0].isalnum() else shape + raw[0], f"={word}", f"<{word[:4]}", f">{word[-3:]}")
        rows.append([zlib.crc32(name.encode(errors="replace")) % BUCKETS for name in (*names, f"{previous} {word}")])
        previous = word
    return np.array(rows, np.intp)


def states(tokens: Tokens, spans: list[Span]) -> Array:
    """For each piece, the mean state of the encoder's tokens that overlap it."""
    starts, ends = np.array(spans).T
    overlap = (tokens.offsets[:, 0] < ends[:, None]) & (tokens.offsets[:, 1] > starts[:, None])
    shares = overlap.astype(np.float32) / np.maximum(overlap.sum(axis=1, keepdims=True), 1).astype(np.float32)
    return np.asarray(shares @ tokens.states, np.float32)


def tag(text: str, embedder: Embedder | None, *, with_words: bool = False) -> Tagged:
    """Tag a text of a few hundred characters, which is not blank.

    The encoder's network does it, or else the one that reads words. `with_words` gives that one a vote in any case.
    """
    spans = pieces(text)
    tokens = heads.tokens(embedder, text)
    by_meaning = tokens and _run(load("tagger-encoder"), states(tokens, spans), spans)
    if by_meaning and not with_words:
        return by_meaning
    by_words = _run(load("tagger-words"), load("tagger-words")["table"][features(text, spans)].sum(axis=1), spans)
    if not by_meaning:
        return by_words
    return by_meaning._replace(
        purposes=_MEANING * by_meaning.purposes + _WORDS * by_words.purposes,
        tags=_MEANING * by_meaning.tags + _WORDS * by_words.tags,
    )


def _run(weights: Weights, inputs: Array, spans: list[Span]) -> Tagged:
    hidden = np.maximum(linear(weights, "input", inputs), 0)
    for layer, dilation in enumerate(DILATIONS):
        around = np.zeros((len(hidden), 3, hidden.shape[1]), np.float32)
        around[dilation:, 0], around[:, 1], around[:-dilation, 2] = hidden[:-dilation], hidden, hidden[dilation:]
        hidden = hidden + np.maximum(linear(weights, f"around.{layer}", around.reshape(len(hidden), -1)), 0)
    # The strongest signs before and after each piece: a request may come on either side of its fact.
    before, after = np.maximum.accumulate(hidden), np.maximum.accumulate(hidden[::-1])[::-1]
    hidden = hidden + np.maximum(linear(weights, "whole", np.concatenate([hidden, before, after], axis=1)), 0)
    return Tagged(spans, linear(weights, "purposes", _pool(hidden)), linear(weights, "tags", hidden), hidden, weights)


def _pool(hidden: Array) -> Array:
    return np.concatenate([hidden.mean(axis=0), hidden.max(axis=0)])

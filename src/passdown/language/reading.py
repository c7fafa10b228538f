"""Reading a user's message: what it asks to have remembered, what else in it lasts, and of what sort."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from passdown.language import spans, tagger
from passdown.language.heads import is_fitted_to, softmax
from passdown.language.injected import without_injected
from passdown.language.passages import Passage, passages
from passdown.language.requests import is_only_a_request, plain_requests
from passdown.language.tagger import BEGINS, INSIDE, OUTSIDE, PURPOSES, Span, Tagged
from passdown.models.embedder import Embedder
from passdown.record import CATEGORIES, Category
from passdown.text.credentials import holds_credential, holds_identity_number

WINDOW = 600  # characters that the tagger reads at a time
_MOST_APART = 4  # sentences that are read one by one when no fact stands out among them. More are a paste.

# Probabilities. Without the encoder the tagger is less sure, so it must be surer to store a fact at once.
_ASKED, _ASKED_BY_WORDS, _LASTING, _LASTING_BY_WORDS, _PASSING = 0.3, 0.85, 0.25, 0.45, 0.93
_PLAINLY_OUTSIDE = 0.75  # The later clauses of a plain request are kept, unless they are this surely no part of it.
# Log-odds.
_PLAIN_REQUEST, _PLAIN_REQUEST_BY_WORDS = 6.0, 12.0
_NOT_PASTED = 2.0  # A paste is mostly known by where it stands, so a line that only sounds like one is given the doubt.
_AFTER_PLAIN_REQUEST = 2.0  # for each piece up to the end of its clause being part of the fact
_PAST_PLAIN_REQUEST = 1.2  # for each piece of a later sentence being no part of it
_FOR_KEEPING = 1.7  # each piece, where no plain request shows the way. A fact cut short may lose its meaning.
_PERSONAL, _PRIVATE = 1.0, 1.6

# Past one of these, unmarked text may be a piped file or a paste, and a request in it someone else's.
_DEEP_LINES, _DEEP_CHARACTERS, _DEEP_IN_ONE_LINE = 4, 400, 1_200

_NOTHING_GIVEN = "what to remember is not in this message"

_BULLET = r" *+(?:[-*•·+] +|\(?\d{1,2}(?:[.)] +|[、)）]|\.(?=[^\x00-\x7f])) *|[一二三四五六七八九十]、)"
_LIST = re.compile(
    rf"^(?!{_BULLET})(?P<heading>.+)\n\n?(?P<items>(?:{_BULLET}\S.*(?:\n {{2,}}\S.*)*(?:\n\n?|\Z))+)", re.M
)
_QUOTATION = re.compile(r'(?<!\w)"[^"\n]++"|“[^“”]++”|「[^「」]++」')
_ITEM = re.compile(rf"^{_BULLET.removeprefix(' *+')}", re.M)


@dataclass(frozen=True)
class Traits:
    """`personal` means that it is about the person, and so holds in every project. In doubt it is not."""

    category: Category | None
    standing: bool
    personal: bool
    private: bool = False  # A diagnosis, a medicine, money or identity.


@dataclass(frozen=True)
class Statement:
    text: str  # The user's wording, without a request's words, fillers or the task around it.
    evidence: str  # The user's own sentence, or its own part of one: never the rest of the message.
    asked: bool = False  # The user asks to have it remembered.
    lasting: bool = False  # It will still matter in another conversation. Always true if asked.
    quoted: bool = False  # It is, or may be, someone else's words: a candidate at most.
    passing: bool = False  # It is plainly a task, a question or about this moment. False in doubt.
    traits: Traits | None = None  # As its message showed them, if it did.

    @property
    def private(self) -> bool:
        return bool(self.traits and self.traits.private)


class Reading(NamedTuple):
    statements: list[Statement]
    ignored: list[tuple[str, str]]  # Each part that states nothing, with the reason.


def read(message: str, embedder: Embedder | None, *, thorough: bool = False) -> Reading:
    """The statements of a message in order, and what was left out. The time taken is linear in its length.

    A prompt waits for its reading. `thorough` is for a message that an agent has judged worth keeping: the
    encoder reads more of it, and every sentence is accounted for.
    """
    own_words = without_injected(message)
    reader = _Reader(embedder, thorough, passes=20 if thorough else 2)
    if own_words != message:
        reader.ignored.append(("<passdown-memory>", "passdown's own block"))
    for passage in passages(own_words):
        reader.take(passage)
    reader.close()
    return Reading(reader.statements, reader.ignored)


def classify(text: str, embedder: Embedder | None) -> Traits:
    """The traits of a statement that is to be kept as it is."""
    if not (text := text.strip()[:WINDOW]):
        return Traits(None, False, False)
    tagged = tagger.tag(text, embedder)
    return _traits(tagged.traits(0, len(tagged.pieces)), text)


def without_private(text: str, embedder: Embedder | None = None) -> str:
    """The text with "[private]" for each sentence that gives a private detail. The encoder reads the first few."""
    kept, position = [], 0
    for count, (start, end) in enumerate(spans.sentences(text)):
        if _is_private(text[start:end], embedder if count < 3 else None):
            kept += [text[position:start], "[private]"]
            position = end
    return "".join([*kept, text[position:]])


def _is_private(sentence: str, embedder: Embedder | None) -> bool:
    """The encoder reads the first clauses apart too, since a task beside a private detail can drown it."""
    clauses = [sentence[start:end] for start, end in islice(spans.clauses(sentence), 3 if embedder else 0)]
    return holds_identity_number(sentence) or any(classify(each, embedder).private for each in {sentence, *clauses})


def windows(text: str) -> Iterator[str]:
    """The text in parts that the tagger can read, cut between sentences where that can be done."""
    first = last = 0
    for start, end in spans.sentences(text):
        if end - first > WINDOW and last > first:
            yield text[first:last]
            first = start
        last = end
    if last > first:
        yield text[first:last]


def _traits(logits: dict[str, float], text: str) -> Traits:
    is_personal, is_rule = logits["user"] > _PERSONAL, logits["rule"] > 0
    category = "preference" if is_rule else max(CATEGORIES, key=logits.__getitem__)
    is_private = logits["private"] > _PRIVATE or holds_identity_number(text)
    return Traits(category if is_personal else None, is_rule, is_personal, is_private)


class _Window:
    """Some of the user's prose, as the tagger and the plain words of request see it."""

    def __init__(self, text: str, embedder: Embedder | None) -> None:
        self.text, self.requests = text, plain_requests(text[:WINDOW])
        self.tagged: Tagged = tagger.tag(text[:WINDOW], embedder, with_words=True)
        is_fitted = is_fitted_to(embedder)
        plain = (_PLAIN_REQUEST if is_fitted else _PLAIN_REQUEST_BY_WORDS) * bool(self.requests)
        bonus = np.array([{"asked": plain, "pasted": -_NOT_PASTED}.get(name, 0) for name in PURPOSES], np.float32)
        odds = dict(zip(PURPOSES, softmax(self.tagged.purposes + bonus).tolist(), strict=True))
        self.asked = odds["asked"] > (_ASKED if is_fitted else _ASKED_BY_WORDS)
        self.lasting = self.asked or odds["asked"] + odds["lasting"] > (_LASTING if is_fitted else _LASTING_BY_WORDS)
        self.quoted = not self.asked and odds["quoted"] + odds["pasted"] > 0.5
        self.passing = odds["none"] + odds["passing"] > _PASSING

    def runs(self) -> list[tuple[int, int]]:
        """The pieces that state each fact. If the whole says that there is one, the likeliest is found."""
        tags, starts = self.tagged.tags.copy(), np.array(self.tagged.pieces)[:, 0]
        is_unsure = softmax(tags)[:, OUTSIDE] < _PLAINLY_OUTSIDE
        tags[:, OUTSIDE] -= 0 if self.requests else _FOR_KEEPING
        for start, content in self.requests:
            reach = min([spans.clause_end(self.text, content), *(at for at, _ in self.requests if at > start)])
            tags[(starts >= start) & (starts < content), OUTSIDE] += 4 * _PLAIN_REQUEST
            if not self.text[:reach].endswith((":", "：")):  # A heading only announces what is to come.
                tags[(starts >= content) & (starts < reach), BEGINS : INSIDE + 1] += _AFTER_PLAIN_REQUEST
                tags[starts.searchsorted(content) :][:1, BEGINS] += _AFTER_PLAIN_REQUEST
                stop = next((end for _, end in spans.sentences(self.text) if end > content), content)
                tags[starts >= stop, OUTSIDE] += _PAST_PLAIN_REQUEST * (start == self.requests[-1][0])
                later = np.flatnonzero((starts >= reach) & (starts < stop))
                tags[later[np.logical_and.accumulate(is_unsure[later])], INSIDE] += _AFTER_PLAIN_REQUEST
        for _ in range(3 if self.lasting else 1):
            if found := spans.facts(self.text, self.tagged.pieces, tags):
                return [
                    part for run in found for part in spans.parts(self.text, self.tagged.pieces, run, self.tagged.tags)
                ]
            tags[:, OUTSIDE] -= 1
        return []

    def place(self, first: int, end: int) -> Span:
        """The characters of some pieces, with the full stop that ends them. Past the window, the rest goes along."""
        start, stop = self.tagged.pieces[first][0], self.tagged.pieces[end - 1][1]
        if end == len(self.tagged.pieces):
            return start, len(self.text)
        return start, stop + (self.text[stop] in ".。")

    def statements(self) -> Iterator[tuple[Span, Statement]]:
        runs, sentences, taken_up_to = self.runs(), list(spans.sentences(self.text)), 0
        quotations = list(_QUOTATION.finditer(self.text))
        for first, end in runs:
            start, stop = self.place(first, end)
            if not re.search(r"\w", text := self.text[start:stop].strip(" \n,;，；、：")):
                continue
            logits = self.tagged.traits(first, end)
            traits = _traits(logits, text)
            follows_request = any(0 <= start - content <= 1 for _, content in self.requests)
            is_before_request = bool(self.requests) and stop <= self.requests[0][0]
            doubt = 2 if traits.private or is_before_request else -1.5
            is_meant = len(runs) == 1 or follows_request or logits["asked"] > doubt
            asked = self.asked and is_meant
            quotation = next((each for each in quotations if each.start() <= start < each.end() >= stop - 1), None)
            is_dictated = quotation is not None and any(content == quotation.start() for _, content in self.requests)
            text = quotation[0][1:-1] if quotation and is_dictated else text
            text = text.rstrip("?？") if asked and not self.requests else text  # It is the favour that is in question.
            quoted = self.quoted or (quotation is not None and not is_dictated)
            lasting = asked or (self.lasting and logits["now"] < 0)
            opening, closing = next(each for each in sentences if each[1] > start)
            evidence = self.text[opening if opening >= taken_up_to else start : stop].strip(" \n,，")
            if len(runs) == 1 and holds_credential(self.text[opening:closing]):
                evidence = self.text[opening : max(stop, closing)]  # The label of a secret may lie outside the fact.
            passing, taken_up_to = not lasting and (self.passing or logits["now"] > 2), stop
            yield (start, stop), Statement(text, evidence, asked, lasting, quoted, passing, traits)


@dataclass
class _Reader:
    """Walks through a message, keeping count of the unmarked text that it has passed."""

    embedder: Embedder | None
    thorough: bool
    passes: int  # of the encoder, that are left
    statements: list[Statement] = field(default_factory=list)
    ignored: list[tuple[str, str]] = field(default_factory=list)
    _passed: str = ""
    _is_deep: bool = False
    _heading: str | None = None  # of a request that has announced what comes next

    def take(self, passage: Passage) -> None:
        heading, self._heading = self._heading, None
        if passage.origin == "user":
            self._prose(passage.text)
        elif heading is not None and passage.origin != "host":
            text = f"{heading}\n{passage.text}".strip()
            self._add(Statement(text, text, asked=True, lasting=True, quoted=passage.origin == "quoted"))
        elif passage.origin == "quoted":
            self._add(Statement(passage.text, passage.text, quoted=True, traits=classify(passage.text, None)))
        else:
            self.ignored.append((passage.text, "code" if passage.origin == "code" else "added by the host"))
        if passage.origin != "user":
            self._is_deep |= not passage.is_enclosed

    def close(self) -> None:
        if self._heading is not None:
            self.ignored.append((self._heading, _NOTHING_GIVEN))

    def _window(self, text: str) -> _Window:
        self.passes -= 1
        return _Window(text, self.embedder if self.passes >= 0 else None)

    def _add(self, statement: Statement) -> None:
        self.statements.append(replace(statement, quoted=True, lasting=statement.asked) if self._is_deep else statement)

    def _pass(self, text: str) -> None:
        """Go past words that hold no fact. More text after a colon and a line break is what they introduced."""
        self._passed = (self._passed + text)[: 2 * _DEEP_IN_ONE_LINE]
        lines = len(re.findall(r"\S.*\n", self._passed))
        is_long = len(self._passed) > (_DEEP_CHARACTERS if lines else _DEEP_IN_ONE_LINE)
        introduces = any(not plain_requests(line) for line in re.findall(r"(?m)^.*[:：] *\n", text))
        self._is_deep |= is_long or lines >= _DEEP_LINES or introduces

    def _prose(self, text: str) -> None:
        position = 0
        for found in _LIST.finditer(text):
            heading = self._window(found[0][:WINDOW].strip())
            if heading.lasting and heading.runs() and (plain_requests(found["heading"]) or _heads(found["heading"])):
                self._sentences(text[position : found.start()])
                self._list(heading, found["heading"], found["items"].strip("\n"))
                position = found.end()
        self._sentences(text[position:])

    def _list(self, window: _Window, heading: str, items: str) -> None:
        """A fact for each item, under what the heading says of them. Numbered steps under a subject stay whole."""
        places = [window.place(*run) for run in window.runs()]
        inside = [(start, min(stop, len(heading))) for start, stop in places if start < len(heading)]
        subject = heading[inside[0][0] : inside[-1][1]].strip(" :：,，.。") if inside else ""
        colon = ": " if subject.isascii() else "："
        texts = [f"{subject}{colon}{item.strip()}" if subject else item.strip() for item in _ITEM.split(items) if item]
        if subject and items[0].isdigit():
            texts = [f"{subject}{colon.strip()}\n{items}"]
        for text in filter(None, texts):
            traits = None if window.asked else classify(text, None)
            self._add(Statement(text, text, asked=window.asked, lasting=True, traits=traits))

    def _sentences(self, text: str) -> None:
        position = 0
        for part in windows(text):
            self._pass(text[position : (start := text.index(part, position))])
            position = start + len(part)
            if self._is_deep and not (self.thorough or plain_requests(part) or self.passes > 0):
                continue
            window = self._window(part)
            if window.asked and part.endswith((":", "：")) and position == len(text.rstrip()):
                self._heading = " ".join(each.text for _, each in window.statements())
            elif is_only_a_request(part):
                self.ignored.append((part, _NOTHING_GIVEN))
            else:
                self._state(window)

    def _state(self, window: _Window) -> None:
        position = 0
        for (start, stop), statement in window.statements():
            self._leave(window.text, position, start)
            self._add(statement)
            position = stop
        if position:
            self._leave(window.text, position, len(window.text))
        elif window.asked:
            self.ignored.append((window.text, _NOTHING_GIVEN))
        elif self.thorough and not window.quoted and 1 < len([*spans.sentences(window.text)]) <= _MOST_APART:
            self._leave(window.text, 0, len(window.text))
        else:
            traits = _traits(window.tagged.traits(0, len(window.tagged.pieces)), window.text)
            self._add(Statement(window.text, window.text, quoted=window.quoted, passing=window.passing, traits=traits))
            self._pass(window.text)

    def _leave(self, text: str, start: int, stop: int) -> None:
        """Go past the words between two facts. A thorough reading takes each whole sentence there on its own."""
        whole = [text[a:b] for a, b in spans.sentences(text) if start <= a and b <= stop] if self.thorough else []
        for sentence in whole:
            self._state(self._window(sentence))
        if not whole:
            self._pass(text[start:stop])


def _heads(line: str) -> bool:
    """Whether a line above a list is its heading, and not a sentence of its own."""
    return not line.rstrip().endswith(tuple(".!?。！？"))

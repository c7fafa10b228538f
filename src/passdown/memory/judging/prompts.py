"""The signals on which facts are chosen for a prompt."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from passdown.memory.judging.gauge import Gauge
from passdown.memory.judging.neighbour import Neighbour, is_embedded
from passdown.memory.judging.tokens import Token, is_chinese, tokens, widened
from passdown.memory.judging.weights import Signals
from passdown.search.vectors import Vector

_FACT_LENGTH = 300  # Characters of a fact that are read here. The index has read them all.
_END = 150
_CROWD, _ALIKE = 10, 5
_CUES = {
    "personal": r"\b(?:my|our|we|us|i(?!'m (?:five|\d)))\b|\bfor me\b|(?<!给)我|咱",
    "pointing": r"\b(?:this|these|here|again|still|just|new)\b|这[个些次段]|那[个边]|又|还是|新",
    "definite": r"\bthe\b|把|一下",
    "timely": r"\b(?:today|tonight|tomorrow|yesterday|next|last|when(?! was| did))\b"
    r"|[今明昨][天晚年]|[上下这本]个?(?:周|月|季度)|几点|哪天|时候",
    "textbook": r"\bwhat(?:'s| is| are) an?\b|\bdifference between\b|\b(?:explain|stand for|synonym|plural)\b"
    r"|\bwhat does .{1,30} mean\b|\bwhat(?:'s| is) \d|\b(?:history|origin|capital) of\b|\bwho (?:invented|created|discovered|wrote|made)\b|\bhow do(?:es)? .{1,30} work\b"
    r"|\bwhy (?:is|are|do|does) (?!my|our|we|i\b|this|it\b)|\bwhat year\b|\bhow do you say\b"
    r"|什么是|[啥么]意思|区别|不同|原理|解释|讲讲|讲一下|为什么(?!不|没)|等于|哪一?年|起源|由来|发明|怎么来的|历史",
    "pastime": r"\b(?:joke|poem|haiku|limerick|riddle|fun fact)\b|笑话|[首句]诗|一首|谜语",
    "pleasantry": r"^\W*(?:hi|hello|hey|thanks?|great|cool|perfect|yes|no|ok|okay|good|sounds)\b.{0,16}$"
    r"|^(?:你好|谢|好的|好吧|嗯|行|可以|收到|早|晚安|哈哈|继续).{0,6}$",
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in _CUES.items()}


def gist(prompt: str) -> str:
    """The prompt, or the two ends of a long one: people put their request before or after what they paste."""
    prompt = prompt.strip()
    if len(prompt) <= 2 * _END:
        return prompt
    return f"{prompt[:_END]}\n{prompt[-_END:]}"


class Prompt:
    """A prompt, read once. Without a vector its signals are those of its words alone."""

    def __init__(self, text: str, vector: Vector | None = None, gauge: Gauge | None = None) -> None:
        self._text, self._vector, self._gauge = text, vector, gauge
        self._content = _content(text)
        self._topics = _topics(self._content)

    def probe(self) -> tuple[str, Vector | None]:
        """The keywords and the vector with which to look for facts."""
        if self._gauge and self._vector is not None:
            return widened(self._text), self._gauge.pointed(self._vector, chinese=is_chinese(self._text))
        return widened(self._text), None

    def fits(self, neighbours: Sequence[Neighbour]) -> list[Signals]:
        """For each fact, the signs that it is the one that the prompt needs."""
        parts = zip(self._shared_words(neighbours), self._shared_meaning(neighbours), strict=True)
        return [words | meaning for words, meaning in parts]

    def need(self, fits: Sequence[Signals], scores: Sequence[float]) -> Signals:
        """The signs that the prompt needs any fact, given how well each fits it."""
        lowered = self._text.lower().replace("’", "'")
        best = fits[int(np.argmax(scores))]
        signals = {name: float(bool(pattern.search(lowered))) for name, pattern in _PATTERNS.items()}
        few = max(
            1 - len(fits) / _CROWD, 0
        )  # Where facts are few, a task seldom has one, and shows it if it does.
        signals |= {
            "best": max(scores),
            "few": few,
            "best_of_few": few * max(scores),
            "covered": best["covered"],
            "rare_words": best["rare_words"],
            "brief": 1 / (1 + len(self._content)),
            "everyday": min(sum(bool(each.topics) for each in self._content), 3),
        }
        if self._gauge and self._vector is not None:
            signals |= {"closeness": best.get("closeness", 0), "errand": self._gauge.errand(self._vector)}
        return signals

    def _shared_words(self, neighbours: Sequence[Neighbour]) -> Iterator[dict[str, float]]:
        """A word or a topic counts for less the more of the facts have it."""
        contents = [_content(each.memory.text[:_FACT_LENGTH]) for each in neighbours]
        shared = [content & self._content for content in contents]
        topics = [
            {topic: share * self._topics[topic] for topic, share in each.items() if topic in self._topics}
            for each in map(_topics, contents)
        ]
        holders = Counter(each for held in (*shared, *topics) for each in held)
        for neighbour, words, shares in zip(neighbours, shared, topics, strict=True):
            yield {
                "covered": sum(map(_weight, words)) / (sum(map(_weight, self._content)) + 0.5),
                "rare_words": sum(_weight(each) / math.sqrt(holders[each]) for each in words),
                "topics": sum(shares.values()),
                "rare_topics": sum(share / math.sqrt(holders[topic]) for topic, share in shares.items()),
                "lexical": neighbour.match.lexical,
            }

    def _shared_meaning(self, neighbours: Sequence[Neighbour]) -> list[dict[str, float]]:
        meanings: list[dict[str, float]] = [{} for _ in neighbours]
        held = {at: each.vector for at, each in enumerate(neighbours) if is_embedded(each.vector)}
        if not (held and self._gauge and self._vector is not None):
            return meanings
        vectors = np.array(list(held.values()))
        closeness = self._gauge.closeness(vectors, self._vector)
        bland_prompt = float(self._gauge.blandness(self._vector))
        bland_facts = self._gauge.blandness(vectors)
        # Among many facts some come close by chance, and more so where many are alike.
        crowd = float(np.sort(np.append(closeness, [bland_prompt] * _CROWD))[-_CROWD:].mean())
        mutual = np.hstack([self._gauge.closeness(vectors, vectors.T), np.tile(bland_facts, (_ALIKE, 1)).T])
        alike = np.sort(mutual)[:, -_ALIKE - 1 : -1].mean(axis=1)
        for at, *own in zip(held, closeness.tolist(), bland_facts.tolist(), alike.tolist(), strict=True):
            meanings[at] = dict(zip(("closeness", "bland_fact", "alike"), own, strict=True))
            meanings[at] |= {"bland_prompt": bland_prompt, "crowd": crowd}
        return meanings


def _weight(token: Token) -> float:
    """A lone character that the glossary lacks is only a part of a word."""
    return 1 if len(token.key) > 1 else 0.4


def _content(text: str) -> set[Token]:
    """The distinct tokens that carry subject matter."""
    return {each for each in tokens(text) if each.key}


def _topics(content: set[Token]) -> dict[str, float]:
    """How much of a text is on each topic, as a vector shorter than 1."""
    counts = Counter(topic for each in content for topic in each.topics)
    length = math.sqrt(1 + sum(count**2 for count in counts.values()))
    return {topic: count / length for topic, count in counts.items()}

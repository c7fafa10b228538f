"""One user message, as its independent statements."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from passdown.memory.intake.injected import without_injected
from passdown.memory.intake.traits import classify

if TYPE_CHECKING:
    from passdown.search.embedder import Embedder


@dataclass(frozen=True)
class Statement:
    text: str
    evidence: str
    asked: bool
    lasting: bool
    quoted: bool
    private: bool


@dataclass(frozen=True)
class Reading:
    statements: list[Statement]
    ignored: list[tuple[str, str]]


def read(message: str, embedder: "Embedder | None") -> Reading:
    reading = Reading([], [])
    for sentence in filter(None, re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n", without_injected(message))):
        request = re.match(r"(?i)(please )?remember( that|:)\s*|请?(记住|记一下)[，：]?", sentence)
        text = sentence[request.end() :] if request else sentence
        if re.fullmatch(r"(?i)(hi|hello|thanks|ok|好的|谢谢|你好)?\W*", text):
            reading.ignored.append((sentence, "small talk"))
        elif not request and text.endswith(("?", "？")):
            reading.ignored.append((sentence, "a question"))
        else:
            traits = classify(text, None)
            lasting = bool(request) or traits.personal or traits.standing
            reading.statements.append(Statement(text, sentence, bool(request), lasting, False, False))
    return reading

"""One question to a reader, and the JSON object in its answer."""

import json
import re
from typing import NamedTuple

from passdown.models.errors import BadAnswer
from passdown.record import Json

_THOUGHTS = re.compile(r"\A.*</think>", re.DOTALL)
_OPENING = re.compile(r'\{\s*"')


class Question(NamedTuple):
    """`data` holds all the stored text, and `schema` describes the answer."""

    instructions: str
    data: Json
    schema: Json

    @property
    def text(self) -> str:
        return json.dumps(self.data, ensure_ascii=False)


def parse(answer: str) -> Json:
    """Words or a code fence around the JSON are ignored."""
    opening = _OPENING.search(answer := _THOUGHTS.sub("", answer))
    try:
        return dict(json.JSONDecoder().raw_decode(answer, opening.start() if opening else len(answer))[0])
    except (ValueError, RecursionError):
        raise nonsense() from None


def nonsense() -> BadAnswer:
    return BadAnswer("the reader's answer was not the JSON that was asked for; if that lasts, choose a better model")

"""English and Chinese. The English text is the key to each language's catalogue."""

import re
import tomllib
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from importlib.resources import files

from passdown import times
from passdown.errors import Error

TAGS = {"en": "en", "zh": "zh-Hans"}  # by the name of the catalogue


class Language:
    """A catalogue has the pages' `words`, the core's `messages`, and a line for each error's code in `codes`."""

    def __init__(self, code: str, catalogue: Mapping[str, Mapping[str, str]]) -> None:
        self.code, self.tag = code, TAGS[code]
        self._words, self._codes = catalogue.get("words", {}), catalogue.get("codes", {})
        self._messages = [(_pattern(english), own) for english, own in catalogue.get("messages", {}).items()]

    def say(self, english: str, **values: object) -> str:
        """One of the pages' own phrases. `one|many` is chosen by the value `n`."""
        one, _, many = self._words.get(english, english).partition("|")
        return (many if many and values["n"] != 1 else one).format(**values)

    def retell(self, message: str) -> str:
        """A sentence from the core, which writes English. One that the catalogue lacks stays as it is."""
        for pattern, own in self._messages:
            if found := pattern.fullmatch(message):
                return own.format(*map(self.retell, found.groups()))
        return message

    def explain(self, error: Error) -> str:
        retold = self.retell(error.message)
        if retold != error.message:
            return retold
        sentence = re.sub(r"^[a-z]+ ", lambda word: word[0].capitalize(), retold) + "."
        return f"{self._codes[error.code]}{sentence}" if error.code in self._codes else sentence

    def day(self, iso: str) -> str:
        day = datetime.fromisoformat(iso[:10])
        return self.say("{day.day} {day:%b} {day.year}", day=day)

    def ago(self, iso: str) -> str:
        minutes = int((times.now() - times.seconds(iso)) // 60)
        if not -1 <= minutes < 7 * 24 * 60:
            return self.day(iso)
        if minutes >= 24 * 60:
            return self.say("{n} day ago|{n} days ago", n=minutes // (24 * 60))
        if minutes >= 60:
            return self.say("{n} hour ago|{n} hours ago", n=minutes // 60)
        return self.say("{n} min ago", n=minutes) if minutes > 0 else self.say("just now")


def chosen(preference: str | None, accepted: str) -> Language:
    """The visitor's own choice, else the first language of Accept-Language that the console speaks."""
    offered = (each.strip()[:2].lower() for each in accepted.split(","))
    return _load(next((code for code in (preference, *offered) if code in TAGS), "en"))


@cache
def _load(code: str) -> Language:
    return Language(code, tomllib.loads((files(__package__) / f"{code}.toml").read_text("utf-8")))


def _pattern(english: str) -> re.Pattern[str]:
    """In a message, `{}` stands for any text."""
    return re.compile("(.+?)".join(map(re.escape, english.split("{}"))))

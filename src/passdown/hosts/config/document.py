"""A configuration file in memory, whatever its syntax."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from passdown.errors import BadConfig
from passdown.record import Json

# The way to a value: names of members, and positions in lists.
Keys = tuple[str | int, ...]


class Document(ABC):
    """The text of one file and the data that it means. Each edit is parsed again, so the two agree."""

    syntax: str

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.newline = "\r\n" if "\r\n" in text else "\n"
        self._load(text)

    @abstractmethod
    def _parse(self) -> Json:
        """The data of `self.text`. Raises ValueError."""

    @abstractmethod
    def _written(self, keys: Keys, value: object) -> str:
        """The text with this value replaced or added. A new position in a list is its end."""

    @abstractmethod
    def _without(self, keys: Keys) -> str:
        """The text without this value, which exists."""

    @abstractmethod
    def _has_comment(self, keys: Keys) -> bool:
        """Whether deleting this empty table or list would take a comment with it."""

    def _load(self, text: str) -> None:
        self.text = text
        try:
            self.data = self._parse()
        except (ValueError, RecursionError) as error:
            cause = "nested too deeply" if isinstance(error, RecursionError) else error
            raise BadConfig(f"{self.path} is not valid {self.syntax} ({cause}); mend it first") from None

    def get(self, *keys: str | int) -> Any:
        """The value, or None if it or anything on the way to it is absent or of another shape."""
        value: Any = self.data
        for key in keys:
            if isinstance(key, int):
                value = value[key] if isinstance(value, list) and key < len(value) else None
            else:
                value = value.get(key) if isinstance(value, dict) else None
        return value

    def items(self, *keys: str | int) -> list[Any]:
        value = self.get(*keys)
        return value if isinstance(value, list) else []

    def put(self, keys: Keys, value: object) -> None:
        """Set a value. A table is merged into one that is there, so that members added by hand stay."""
        present = self.get(*keys)
        if isinstance(present, dict) and isinstance(value, dict):
            for name, member in value.items():
                self.put((*keys, name), member)
        elif present != value:
            self._require_shape(keys)
            self._load(self._written(keys, value))

    def delete(self, keys: Keys) -> None:
        """Remove a value, and then each table or list around it that this leaves empty."""
        if self.get(*keys) is None:
            return
        self._load(self._without(keys))
        for length in range(len(keys) - 1, 0, -1):
            if self.get(*keys[:length]) in ({}, []) and not self._has_comment(keys[:length]):
                self._load(self._without(keys[:length]))

    def _require_shape(self, keys: Keys) -> None:
        for length, key in enumerate(keys):
            kind, name = (list, "a list") if isinstance(key, int) else (dict, "a table of settings")
            if not isinstance(self.get(*keys[:length]), kind | None):
                raise BadConfig(f"in {self.path}, {dotted(keys[:length])} is not {name}; mend it first")


def dotted(keys: Keys) -> str:
    return ".".join(key for key in keys if isinstance(key, str))


def nested(keys: Keys, value: object) -> Any:
    """`value` inside new tables and lists, such that `keys` lead to it."""
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value

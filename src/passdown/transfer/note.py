"""A Markdown file: its front matter, its statements, and the rows that they become."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent

from passdown import limits
from passdown.errors import Invalid
from passdown.record import Json
from passdown.text import markdown, timestamps
from passdown.transfer import earlier, outline
from passdown.transfer.findings import Notice, Row, excerpts, origin, place
from passdown.transfer.json_values import member
from passdown.transfer.outline import Statement
from passdown.transfer.text_file import TextFile

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:#.*\n|\n)*[\w\"'][^\n:]*:.*\n(?:.*\n){0,200}?)---[ \t]*(?:\n|\Z)")
# Cursor writes `globs: *.ts` bare, which YAML takes for an alias.
_BARE_GLOBS = re.compile(r"(?m)^(globs:|applyTo:|paths:| *-) +([*{][^\n']*)$")
_DAY = re.compile(r"\d{4}-\d\d-\d\d(?!\d)")


class Note:
    """`front` holds the front matter, every value as text. `notices` say what was wrong with it.

    `worded_earlier` gives the text that release 0.1.0 stored for a part of a file of this format.
    """

    def __init__(self, file: TextFile, worded_earlier: Callable[[str], str] = str) -> None:
        self.file, self.worded_earlier = file, worded_earlier
        self.front: Json = {}
        self.notices: list[Notice] = []
        self._in_comment = False
        end = 0
        while found := _FRONT_MATTER.match(file.head, end):  # Sync tools stack a second on the first.
            self.front |= self._parse(_BARE_GLOBS.sub(r"\1 '\2'", found[1]))
            end = found.end()
        self._front_lines = len(file.head[:end].rstrip("\n").split("\n")) if end else 0

    def get(self, *keys: str) -> str:
        """The first of these keys that has a value, at the top or under `metadata`."""
        found = (value for key in keys for value in (self.front.get(key), member(self.front, "metadata", key)))
        return next((value.strip() for value in found if isinstance(value, str) and value.strip()), "")

    def fields(self) -> Json:
        """What every record of this note shares: its own date, and whether it is marked private."""
        named = _DAY.match(self.file.path.name)
        try:
            day = timestamps.read(self.get("date", "created", "modified") or (named and named[0]), "the note's date")
        except Invalid as error:
            self.notices.append(Notice(f"imported without a date: {error.message}"))
            day = None
        private = any(self.get(key).lower() in ("true", "yes") for key in ("sensitive", "private"))
        return {"observed_at": day, "sensitive": private}

    @cached_property
    def lines(self) -> list[tuple[int, str]]:
        limits.within(self.file.size, limits.DOCUMENT, "the Markdown file", "bytes")
        return list(self._lines())

    @cached_property
    def blocks(self) -> Sequence[markdown.Block]:
        return markdown.parse(self.lines)

    def statements(self) -> Iterator[Statement]:
        yield from outline.statements(self.blocks)
        self._require_whole()

    def pieces(self, topic: str) -> Iterator[Statement]:
        yield from outline.pieces(self.blocks, self.lines, topic)
        self._require_whole()

    def _require_whole(self) -> None:
        if self._in_comment:
            raise Invalid("a comment is never closed, and hides the rest of the file; end it with -->")

    def fact(self, statement: Statement, text: str | None = None, /, **fields: object) -> Row:
        """`text` is the statement as a format words it, if not with its headings."""
        text = statement.text if text is None else text.strip()
        own = {"text": text, "origin": origin("fact", text), "evidence": self._evidence(statement)}
        return Row(statement.first, fields | own | {"outline": self._outline(statement, fields)})

    def candidate(self, statement: Statement, text: str | None = None, /, **fields: object) -> Row:
        return self.fact(statement, text, status="candidate", **fields)

    def excerpts(self, statement: Statement, may_be_a_rule: bool = False, /, **fields: object) -> Iterator[Row]:
        """The note's title groups them with their neighbours. The core makes a fact of one that is a rule."""
        title = self.get("title") or (statement.headings[0] if statement.headings else self.file.path.stem)
        position = self._outline(statement, fields) | {"may_be_a_rule": may_be_a_rule}
        own = {"evidence": self._evidence(statement), "conversation": title[:200], "outline": position}
        return excerpts(statement.first, statement.text, fields.get("observed_at"), **fields | own)

    def _evidence(self, statement: Statement) -> str:
        heading = f" ({statement.headings[-1][:200]})" if statement.headings else ""
        return place(self.file, statement.first, statement.last) + heading

    def _outline(self, statement: Statement, fields: Json) -> Json:
        """As `memory.exchange.items.Outline` describes it."""

        def origins(first: int, last: int) -> list[str]:
            texts = (self.worded_earlier(part.text) for part in self._parts.between(first, last))
            return [each for text in texts for each in earlier.origins(text, fields.get("observed_at"))]

        return {
            "heading": statement.headings[-1][:200] if statement.headings else "",
            "leads": statement.context,
            "words": statement.words,
            "earlier": origins(statement.first, statement.last),
            "borrowed": [each for lead in statement.leads for each in origins(lead.first, lead.last)],
        }

    @cached_property
    def _parts(self) -> earlier.Parts:
        return earlier.Parts(self.lines)

    def _lines(self) -> Iterator[tuple[int, str]]:
        """The body, with comments that stand on lines of their own left blank."""
        for number, line in islice(enumerate(self.file.lines(), 1), self._front_lines, None):
            if self._in_comment or line.lstrip().startswith("<!--"):
                _, closed, line = line.partition("-->")
                self._in_comment = not closed
            yield number, line.rstrip()

    def _parse(self, source: str) -> Json:
        try:
            if _is_plain(source) and isinstance(front := YAML(typ="base", pure=True).load(source), dict):
                return front
        except (YAMLError, TypeError):
            pass
        self.notices.append(
            Notice(
                "its front matter is not valid YAML, uses aliases or is nested deeper than the limit of "
                f"{limits.NESTING} levels; only its key: value lines were read"
            )
        )
        return {key: value.strip("\"' ") for key, value in re.findall(r"(?m)^ *(\w+): +(.+)", source)}


def without_front_matter(text: str) -> str:
    return text[found.end() :] if (found := _FRONT_MATTER.match(text)) else text


def _is_plain(source: str) -> bool:
    depth = 0
    for event in YAML(typ="base", pure=True).parse(source):
        depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
        if depth > limits.NESTING or isinstance(event, AliasEvent):
            return False
    return True

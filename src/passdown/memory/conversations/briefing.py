"""A conversation as the next agent gets it: the task, what was asked since, the files touched and the last answer.

It fits in one tool result. Every text is masked as a captured turn is, and a superseded value in it is marked.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath

from passdown.language import reading
from passdown.language.replaced import Correction, corrections_in
from passdown.memory.erasure import source_turns
from passdown.memory.recall import retrieval
from passdown.memory.records import chains
from passdown.memory.session import Session, Step
from passdown.record import Json, Memory, is_current
from passdown.text.credentials import MASK, distinctive, mask

# In bytes of UTF-8, which measure English and Chinese about alike.
_TASK, _REQUEST, _REQUESTS, _ANSWER, _FILES = 1_400, 700, 2_800, 2_000, 600
_ASSENT = 9  # "ok do it", "接着做". Anything longer may be a limit, such as "keep the API".
_GREETING, _QUICK_QUESTION = 15, 40

_OPENING = 3  # requests, among which the task is
_LATEST = 2  # requests that are given before any rule
_CONSIDERED = 300  # requests
_CORRECTIONS = 200  # the latest superseded facts, which turns are checked against


def masked(session: Session, text: str) -> str:
    """Without credentials or private details."""
    return reading.without_private(mask(text), session.embedder()).strip()


def task_of(requests: Sequence[str]) -> str:
    """A conversation may open with a greeting or a quick question."""
    opening = requests[:_OPENING]
    tasks = (text for text in opening if _size(text) > (_QUICK_QUESTION if text.endswith(("?", "？")) else _GREETING))
    return next(tasks, max(opening, key=_size, default=""))


class Briefing:
    """For one request, since it loads the facts that turns are checked against."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._credentials: set[str] = set()

    def of(self, steps: Sequence[Step], top: str | None) -> Json:
        """Files are named from `top`."""
        requests, answers = self.said(steps, "user"), self.said(steps, "assistant")
        self._credentials = {value for text in [*requests[-_CONSIDERED:], *answers[-1:]] for value in distinctive(text)}
        files = _files([step.text for step in steps if step.kind == "edit"], top)
        return {
            "task": self.quote(task_of(requests), _TASK),
            "last_requests": self._chosen(requests),
            "files": files,
            "last_answer": self.quote(answers[-1], _ANSWER) if answers else None,
        }

    def said(self, steps: Iterable[Step], speaker: str) -> list[str]:
        """A turn that states a sensitive fact is left out."""
        texts = (step.text for step in steps if step.kind == speaker)
        return [text for text in texts if not any(source_turns.repeats(text, fact) for fact in self._sensitive)]

    def quote(self, text: str, longest: int) -> str:
        """A credential that was labelled in one turn may stand bare in another."""
        text = masked(self._session, text)
        for value in sorted(self._credentials, key=len, reverse=True):
            text = text.replace(value, MASK)
        return self.marked(_shortened(text, longest))

    def marked(self, text: str) -> str:
        marks = [
            f' [superseded: "{value}" no longer holds; the current fact is {new.id}, "{new.text[:200]}"]'
            for value, new in corrections_in(text, self.corrections)
        ]
        return text + "".join(marks[:3])

    def _chosen(self, requests: list[str]) -> list[str]:
        """In their order. If not all fit, the latest come first, then rules, then the shortest.

        The task comes last, since it is given anyway.
        """
        distinct = list(dict.fromkeys(reversed(requests)))[:_CONSIDERED]
        telling = [text for text in distinct if _size(text.rstrip(".!。！")) > _ASSENT or _says_something(text)]
        task = task_of(requests)
        earlier = sorted(telling[_LATEST:], key=lambda text: (text == task, not _has_rule(text), _size(text)))
        quoted, room = {}, _REQUESTS
        for text in telling[:_LATEST] + earlier:
            if room >= min(_size(text), _REQUEST):
                quoted[text] = self.quote(text, _REQUEST)
                room -= _size(quoted[text]) + 4  # and its punctuation in JSON
        return [quoted[text] for text in reversed(telling) if text in quoted]

    @cached_property
    def _sensitive(self) -> list[Memory]:
        return retrieval.sensitive_facts(self._session)

    @cached_property
    def corrections(self) -> list[Correction]:
        session = self._session
        with session.index() as index:
            numbers = index.select(session.where(kinds=["fact"], statuses=["superseded"]), _CORRECTIONS)
        with session.read() as reader:
            rows = reader.rows(numbers)
            heads = chains.heads(reader, rows)
        pairs = [(row.memory, heads[row.memory.id].memory) for row in rows]
        return [
            Correction(old, replace(new, text="(sensitive)") if new.sensitive else new)
            for old, new in pairs
            if is_current(new) and session.sees(new) and old.text != new.text
        ]


def _says_something(text: str) -> bool:
    return any(each.lasting for each in reading.read(text, None).statements)


def _has_rule(text: str) -> bool:
    return reading.classify(text, None).standing


def _files(edited: list[str], top: str | None) -> list[str]:
    """The latest first."""
    paths = map(PurePath, reversed(edited))
    names = dict.fromkeys((path.relative_to(top) if top and path.is_relative_to(top) else path) for path in paths)
    listed: list[str] = []
    room = _FILES
    for name in names:
        if (room := room - _size(name.as_posix()) - 3) < 0:
            return [*listed, f"(and {len(names) - len(listed)} more)"]
        listed.append(mask(name.as_posix()))
    return listed


def _shortened(text: str, longest: int) -> str:
    """The middle goes, since what matters stands before or after a paste."""
    if len(encoded := text.encode()) <= longest:
        return text
    return " […] ".join(half.decode(errors="ignore") for half in (encoded[: longest // 2], encoded[-longest // 2 :]))


def _size(text: str) -> int:
    return len(text.encode())

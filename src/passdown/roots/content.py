"""Everything that a root says, for searching or importing. Session-only content never leaves this module."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from passdown import times
from passdown.errors import Error, Invalid
from passdown.roots import markdown, ontology
from passdown.roots.documents import read_text
from passdown.roots.errors import MissingPath, SyncFailed
from passdown.roots.ontology import Ontology
from passdown.roots.paths import AnyPath, files_in, folders_in, guarded
from passdown.roots.privacy import Privacy
from passdown.roots.schema import Assertion, Delta, EpistemicStatus, Lifecycle
from passdown.roots.sentences import sentence

_SESSION_TIME = re.compile(r"(\d{4}-\d\d-\d\d)-(\d\d)(\d\d)(?!\d)")
_SESSION_HEADING = re.compile(r"会话增量\s+(\S+)")


@dataclass(frozen=True, kw_only=True)
class Claim:
    """An assertion as a sentence. `lifecycle` is "superseded" whenever another one supersedes it."""

    id: str
    text: str
    origin: str  # the file, relative to the root, then "#" and the id
    session: str | None
    observed_at: str
    restricted: bool
    epistemic_status: EpistemicStatus
    lifecycle: Lifecycle
    supersedes: tuple[str, ...]
    conflicts_with: tuple[str, ...]
    valid_from: str | None
    valid_until: str | None
    excerpt: str | None  # the words that it rests on
    aliases: tuple[str, ...]  # other names for whom and what it is about


@dataclass(frozen=True, kw_only=True)
class Passage:
    """A turn of a session, a section of a session's summary, or a section of a context note."""

    kind: Literal["turn", "summary", "note"]
    text: str
    origin: str  # the file, relative to the root, then ":" and the line
    session: str | None
    observed_at: str | None  # when the session began, if its name tells
    restricted: bool
    speaker: markdown.Speaker | None = None
    title: str = ""  # what a note is about


@dataclass(frozen=True)
class Content:
    """`problems` says what could not be read, and is therefore missing."""

    claims: list[Claim] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    problems: list[Error] = field(default_factory=list)


def read_root(path: AnyPath) -> Content:
    """A `memory/xbskill` folder's assertions, oldest first, and its turns, summaries and context notes.

    Sessions collected from other roots count, although the store lacks their assertions. Text is flagged
    as restricted, or left out as session-only, if such a record cites it or it repeats that record's words.
    So is the reply to a cited turn, and the summary of its session, since either may say it another way.
    """
    root = guarded(path)
    if not root.is_dir():
        raise MissingPath(f"{root} is not a folder; give a project's memory/xbskill folder")
    content = Content()
    stored = Ontology()
    with _noting(content):
        if ontology.has_store(root):
            stored = ontology.read_records(root)
            ontology.verify(root, stored)
    deltas, unreadable = ontology.read_deltas(root)
    content.problems.extend(unreadable.values())
    known = stored.plus(deltas.values())
    privacy = Privacy.of(known, deltas)
    content.claims.extend(_claims(known, deltas, privacy))
    for folder in folders_in(root / "sessions"):
        if folder.name not in unreadable:  # Without its delta, nobody can tell which turns are private.
            for reader in (_turns, _summary):
                with _noting(content):
                    content.passages.extend(reader(folder, privacy))
    with _noting(content):
        for name in files_in(guarded(root / "context")):
            with _noting(content):
                content.passages.extend(_notes(root, f"context/{name}", privacy))
    return content


@contextlib.contextmanager
def _noting(content: Content) -> Iterator[None]:
    try:
        yield
    except Error as error:
        content.problems.append(error)
    except OSError as error:
        content.problems.append(SyncFailed.of(error))


def _claims(known: Ontology, deltas: Mapping[str, Delta], privacy: Privacy) -> Iterator[Claim]:
    files = {
        one.assertion_id: f"sessions/{folder}/ontology.json"
        for folder, delta in reversed(list(deltas.items()))
        for one in delta.assertions
    }
    for assertion in sorted(known.assertions.values(), key=lambda one: times.seconds(one.observed_at)):
        if assertion.retention == "long_term":
            yield _claim(assertion, files.get(assertion.assertion_id, "ontology/assertions.json"), known, privacy)


def _claim(assertion: Assertion, file: str, known: Ontology, privacy: Privacy) -> Claim:
    text, refs = sentence(assertion, known), assertion.source_refs
    restricted = known.is_restricted(assertion) or privacy.restricted.names_in(text)
    hidden = [privacy.session_only] if restricted else list(privacy)
    quotable = (ref for ref in refs if not any(marked.shows_in(ref.excerpt, ref.session_id) for marked in hidden))
    entities = filter(None, map(known.entities.get, sorted(assertion.involved)))
    return Claim(
        id=assertion.assertion_id,
        text=text,
        origin=f"{file}#{assertion.assertion_id}",
        session=refs[0].session_id if refs else None,
        observed_at=assertion.observed_at,
        restricted=restricted,
        epistemic_status=assertion.epistemic_status,
        lifecycle="superseded" if assertion.assertion_id in known.superseded else assertion.lifecycle,
        supersedes=tuple(assertion.supersedes),
        conflicts_with=tuple(
            other.assertion_id
            for other in known.rivals.get(assertion.assertion_id, ())
            if not known.is_restricted(other)
        ),
        valid_from=assertion.valid_from,
        valid_until=assertion.valid_until,
        excerpt=next((ref.excerpt for ref in quotable), None),
        aliases=tuple(alias for entity in entities for alias in entity.aliases),
    )


def _turns(folder: Path, privacy: Privacy) -> Iterator[Passage]:
    path, session = folder / "transcript.md", folder.name
    if not path.exists():
        return
    transcript = read_text(path, SyncFailed)
    if not transcript.strip():
        raise SyncFailed(f"{path} is empty, as a failed save leaves it; restore or remove it")
    turns = markdown.turns(transcript)
    if not turns and any(section.heading != section.title for section in markdown.sections(transcript)):
        raise SyncFailed(f"{path} has no turn headings; give each message one like `## 第 1 轮 · 用户`")

    began = _began(session)
    for turn in turns:
        if not privacy.session_only.covers(session, turn):
            yield Passage(
                kind="turn",
                text=turn.text,
                origin=f"sessions/{session}/transcript.md:{turn.line}",
                session=session,
                observed_at=began,
                restricted=privacy.restricted.covers(session, turn),
                speaker=turn.speaker,
            )


def _summary(folder: Path, privacy: Privacy) -> Iterator[Passage]:
    path, session = folder / "session.md", folder.name
    if path.exists() and not privacy.session_only.touches(session):
        for section in markdown.sections(read_text(path, SyncFailed)):
            yield Passage(
                kind="summary",
                text=section.text,
                origin=f"sessions/{session}/session.md:{section.line}",
                session=session,
                observed_at=_began(session),
                restricted=privacy.restricted.touches(session) or privacy.restricted.names_in(section.text),
            )


def _notes(root: Path, file: str, privacy: Privacy) -> Iterator[Passage]:
    if not file.lower().endswith(".md"):
        return
    for section in markdown.sections(read_text(root / file, SyncFailed)):
        session = found[1] if (found := _SESSION_HEADING.fullmatch(section.heading)) else None
        headings = dict.fromkeys(filter(None, (section.title, "" if session else section.heading)))
        whole = "\n".join([*headings, section.text])
        if not privacy.session_only.shows_in(whole):
            yield Passage(
                kind="note",
                text=section.text,
                origin=f"{file}:{section.line}",
                session=session,
                observed_at=_began(session) if session else None,
                restricted=privacy.restricted.shows_in(whole),
                title=" / ".join(headings),
            )


def _began(session: str) -> str | None:
    """A session's name starts with the local time at which it began."""
    with contextlib.suppress(Invalid):
        if found := _SESSION_TIME.match(session):
            return times.parse(f"{found[1]}T{found[2]}:{found[3]}", "the session's name")
    return None

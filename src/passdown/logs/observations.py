"""What search and forget ask of the logs. Neither call changes a file, takes the lock or raises for one."""

from collections.abc import Callable, Iterator

from passdown.errors import Error
from passdown.logs import rules, trust
from passdown.logs.folder import Folder, subject
from passdown.logs.ledger import Ledger
from passdown.logs.parsing import parse
from passdown.logs.text import Text, bare_lines
from passdown.memory.session import Session


def refresh(session: Session) -> list[str]:
    """Index what has changed in the caller's workspace, if it is trusted. Returns what could not be."""
    try:
        folder = _trusted_folder(session)
        return catch_up(Ledger(session, folder)) if folder else []
    except Error as error:
        return [f"the logs were not indexed: {error.message}"]


def catch_up(ledger: Ledger) -> list[str]:
    warnings = []
    for path, stamp in ledger.stale().items():
        try:
            ledger.catch_up(path, stamp)
        except Error as error:
            warnings.append(f"a log was not indexed: {error.message}")
    return warnings


def mentions(session: Session, covers: Callable[[str], bool]) -> list[str]:
    """The places in the logs, as `path L3-L7`, that hold a topic."""
    try:
        folder = _trusted_folder(session)
    except Error as error:
        return [f"logs that could not be searched ({error.message})"]
    if folder is None:
        return []
    places: list[str] = []
    for path in folder.logs():
        try:
            places += _places(folder.read(path), covers)
        except Error:
            places.append(f"{path}, which could not be read")
    return places


def _places(text: Text, covers: Callable[[str], bool]) -> Iterator[str]:
    blocks = parse(text.content).blocks
    spans = [(each.start + 1, each.end) for each in blocks if covers(f"{subject(text.name)}\n{each.text}")]
    in_blocks = {index for block in blocks for index in range(block.start, block.end)}
    for index, line in enumerate(bare_lines(text.content)):  # Frontmatter, titles and comments.
        if index not in in_blocks and covers(line):
            spans.append((index + 1, index + 1))
    for first, last in sorted(spans):
        yield f"{text.name} L{first}" + f"-L{last}" * (last > first)


def _trusted_folder(session: Session) -> Folder | None:
    root = rules.find_root(session.folder) if session.folder else None
    found = rules.read(root) if root and trust.find(session, root) else None
    return Folder(root, found) if root and found else None

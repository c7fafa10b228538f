"""Git's merge driver: entries that two branches added all stay, in date order."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from passdown.errors import BadConfig
from passdown.logs import git, ordering, rules
from passdown.logs.blocks import Block
from passdown.logs.parsing import parse
from passdown.logs.text import Text, decode, split_lines


def merge_files(base: Path, ours: Path, theirs: Path, path: str) -> bool:
    """Merge into `ours`. False if conflict markers were left. `path` is where the log belongs."""
    legacy, newest_first = None, False
    with suppress(BadConfig):  # The rules may be in the middle of a merge themselves.
        if (root := rules.find_root(Path(path).parent)) and (found := rules.read(root)):
            legacy, newest_first = found.encoding, found.newest_first
    old, mine, other = (decode(file.read_bytes(), path, legacy) for file in (base, ours, theirs))
    merged, clean = _merge(old, mine, other, newest_first)
    ours.write_bytes(mine.encode(merged))
    return clean


def _merge(base: Text, ours: Text, theirs: Text, newest_first: bool) -> tuple[str, bool]:
    for side in (theirs, ours):
        newest_first = ordering.runs_newest_first(parse(side.content).dates, newest_first)
    old = {entry.digest for entry in parse(base.content).entries}
    our_entries, our_rest = _take_new(ours, old)
    their_entries, their_rest = _take_new(theirs, old)
    known = {entry.digest: entry for entry in our_entries}
    arrivals = [entry for entry in their_entries if entry.digest not in known]
    arrivals += [note for entry in their_entries if (note := _notes_lacking(entry, known.get(entry.digest)))]
    if _filled(their_rest) == _filled(base.content):
        content, clean = ours.content, True
    else:  # More than entries changed, and that part is for git.
        only_added = all(_holds(_filled(rest), _filled(base.content)) for rest in (our_rest, their_rest))
        sides = (_tidy(each, ours.newline) for each in (our_rest, base.content, their_rest))
        content, clean = git.merge_text(*sides, union=only_added)
        arrivals = our_entries + arrivals
    return ordering.insert(replace(ours, content=content), parse(content), arrivals, newest_first), clean


def _take_new(text: Text, old: set[str]) -> tuple[list[Block], str]:
    """The entries that are new on this side, each with the notes under it, and the text without them."""
    lines, log = split_lines(text.content), parse(text.content)
    new = []
    for entry, end in zip(log.entries, log.section_ends, strict=True):
        if entry.digest not in old:
            section = "".join(lines[entry.start : end]).rstrip()
            new.append(replace(entry, lines=[line.rstrip("\r\n") for line in split_lines(section)]))
            lines[entry.start : end] = [""] * (end - entry.start)
    return new, "".join(lines)


def _notes_lacking(theirs: Block, ours: Block | None) -> Block | None:
    """Where both sides added one entry, the notes that only they wrote under it."""
    held = {note.digest for note in parse(ours.text).notes} if ours else None
    notes = [] if held is None else [note for note in parse(theirs.text).notes if note.digest not in held]
    return replace(theirs, lines="\n\n".join(note.text for note in notes).split("\n")) if notes else None


def _filled(content: str) -> list[str]:
    return [line.rstrip() for line in split_lines(content) if line.strip()]


def _holds(lines: list[str], earlier: list[str]) -> bool:
    remaining = iter(lines)
    return all(line in remaining for line in earlier)


def _tidy(content: str, newline: str) -> str:
    """With one kind of line end and one at the end, so that neither counts as a change."""
    return "".join(line.rstrip("\r\n") + newline for line in split_lines(content.rstrip()))

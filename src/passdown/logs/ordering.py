"""Where entries go (R4), and putting them there without touching an existing byte (R1)."""

import datetime
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from passdown.logs.blocks import Block
from passdown.logs.parsing import Log
from passdown.logs.text import Text, split_lines


def runs_newest_first(dates: Sequence[datetime.date], otherwise: bool) -> bool:
    """The way that most steps between these dates go."""
    balance = sum((before > after) - (before < after) for before, after in pairwise(dates))
    return balance > 0 if balance else otherwise


def out_of_order(log: Log, backwards: bool) -> list[tuple[Block, Block]]:
    """The neighbours whose dates run against the rest of the file."""
    pairs = pairwise(log.entries)
    return [(above, below) for above, below in pairs if _rank(below, backwards) < _rank(above, backwards)]


def insert(text: Text, log: Log, blocks: Iterable[Block], newest_first: bool) -> str:
    """The content with each entry at its date, after others of that day, and with notes at the end.

    `newest_first` decides only where the file itself does not show which way it runs.
    """
    lines, newline = split_lines(text.content), text.newline
    backwards = runs_newest_first(log.dates, newest_first)
    arrivals: dict[int, list[str]] = defaultdict(list)
    for block in sorted(blocks, key=lambda block: _rank(block, backwards)):
        place = _place(log, block, backwards) if block.date and log.entries else len(lines)
        arrivals[place].append(newline.join(block.lines) + newline)
    for place in sorted(arrivals, reverse=True):
        above = lines[place - 1] if place else newline
        ending = "" if above.endswith(("\n", "\r")) else newline
        # After a lone CR, an LF would read as the rest of the same line end.
        blank = ("\r" if above.endswith("\r") else newline) if above.strip() else ""
        lines.insert(place, ending + blank + newline.join(arrivals[place]) + newline * (place < len(lines)))
    return "".join(lines)


def line_for(log: Log, block: Block, backwards: bool) -> int:
    """The line of the entry that this one would follow, or else of the first."""
    earlier = bisect_right(log.entries, _rank(block, backwards), key=lambda entry: _rank(entry, backwards))
    return log.entries[max(earlier - 1, 0)].start + 1 if log.entries else 1


def _rank(block: Block, backwards: bool) -> float:
    if block.date is None:
        return float("inf")
    return -block.date.toordinal() if backwards else block.date.toordinal()


def _place(log: Log, block: Block, backwards: bool) -> int:
    rank = _rank(block, backwards)
    for index in reversed(range(len(log.entries))):
        if _rank(log.entries[index], backwards) <= rank:
            return log.section_ends[index]
    return log.entries[0].start

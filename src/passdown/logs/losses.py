"""Tells a block that was rewritten from one that was removed."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from passdown.logs.blocks import Block

_ALIKE = 0.6
_TRIED = 20  # Candidates for each lost block, so that replacing a whole log costs linear time.
_COMPARED = 500  # Characters of each.


class Loss(NamedTuple):
    block: Block
    rewrite: Block | None  # What now stands in its stead.

    @property
    def is_real(self) -> bool:
        """A note is its writer's to reword, and a remark under an entry takes nothing from it."""
        return not self.rewrite or (self.block.date is not None and not self.rewrite.stands_for(self.block))


def explain(lost: Iterable[Block], arrived: Iterable[Block]) -> list[Loss]:
    """Pair each lost block with a new one that has the same tag, or most of the tag and like words."""
    waiting: dict[object, list[Block]] = defaultdict(list)
    for block in arrived:
        for key in _keys(block):
            waiting[key].append(block)
    losses = []
    for block in lost:
        candidates = [each for key in _keys(block) for each in waiting[key][:_TRIED]]
        rewrite = max(candidates, key=lambda each: _likeness(block, each), default=None)
        if rewrite and _likeness(block, rewrite) > _ALIKE:
            for key in _keys(rewrite):
                waiting[key].remove(rewrite)
        else:
            rewrite = None
        losses.append(Loss(block, rewrite))
    return losses


def _keys(block: Block) -> list[object]:
    if block.date is None:
        return ["note"]
    return [(block.source, block.date), (block.date, block.title), (block.source, block.title)]


def _likeness(old: Block, new: Block) -> float:
    same_tag = old.date is not None and (old.source, old.date, old.title) == (new.source, new.date, new.title)
    extended = old.date is None and old.words in new.words
    ratio = SequenceMatcher(None, old.words[:_COMPARED], new.words[:_COMPARED]).ratio()
    return ratio + (same_tag or extended)

"""Cutting Markdown into statements that stand alone: each keeps the headings, lead-in and parent that govern it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from passdown.client.hosts import HOSTS
from passdown.text.markdown import Block
from passdown.text.words import has_chinese

WHOLE = 1_000  # characters; an item with its children, or a row of steps, is not cut unless it is longer
_NOTE = 4_000  # characters; a note on one topic is not cut unless it is longer
_LEAD_IN = 400  # characters; a longer one is not repeated for each item, and stays whole with its list
# Headings that name the file or its day, and say nothing about what is under them.
_CONTAINER = re.compile(
    r"\S+\.mdc?|\.cursorrules|\d{4}-\d\d-\d\d|promoted.*\d{4}-\d\d-\d\d\)?"
    r"|(?:long-term )?memor(?:y|ies)|notes|记忆|笔记"
    + "".join(f"|{host.memory_heading}" for host in HOSTS.values() if host.memory_heading),
    re.IGNORECASE,
)
_BOLD_LINE = re.compile(r"(\*\*|__)(?:(?!\1)[^\n.。!！])+\1[:：]?")
_TITLE = re.compile(r"[A-Z][\w/-]*(?: (?:[A-Z][\w/-]*|and|of|for|&)){0,5}")
_BELOW_HEADINGS = 7  # the level of a bold line that serves as a heading
_TAG = re.compile(r"</?[\w-]+>")
_TASK = re.compile(r"\[[ xX-]\]\s")

Kind = Literal["item", "prose", "task", "quote", "code"]


@dataclass(frozen=True, slots=True)
class Statement:
    """`words` are its own. `headings` and then `leads` govern it, from outer to inner."""

    kind: Kind
    words: str
    first: int
    last: int
    headings: tuple[str, ...] = ()
    leads: tuple[Block, ...] = ()

    @property
    def context(self) -> list[str]:
        headings = [_bare(heading) for heading in self.headings if not _CONTAINER.fullmatch(heading)]
        return list(dict.fromkeys(filter(None, [*headings, *(_bare(lead.text) for lead in self.leads)])))

    @property
    def text(self) -> str:
        """As in "Deploys > Staging: Port 5433". Under a lead-in that is a sentence, it stays an item of a list."""
        if not (context := self.context):
            return self.words
        opening = " > ".join(context)
        is_block = self.kind == "code" or self.words.startswith(("#", "1. ", "1) ", "1、"))
        if self.leads and _ends_a_sentence(opening):
            return f"{opening}\n{'' if is_block else '- '}{self.words}"
        if is_block:
            return f"{opening}:\n{self.words}"
        return opening + ("：" if has_chinese(opening[-1]) else ": ") + self.words


def statements(blocks: Sequence[Block]) -> Iterator[Statement]:
    """A paragraph that ends in a colon, with only subsections after it, governs those."""
    blocks = [block for block, after in pairwise([*blocks, None]) if block and not _is_a_lone_tag(block, after)]
    headings: dict[int, str] = {}
    leads: dict[int, Block] = {}  # by the level of the section in which they stand
    body: list[Block] = []

    def section() -> Iterator[Statement]:
        return _body(body, Statement("prose", "", 0, 0, tuple(headings.values()), tuple(leads.values())))

    for block, level in zip(blocks, _levels(blocks), strict=True):
        if not level:
            body.append(block)
            continue
        depth = max(headings, default=0)
        introduces = body and level > depth and _may_lead(body[-1]) and _ends_in_a_colon(body[-1].text)
        lead = {depth: body.pop()} if introduces else {}
        yield from section()
        headings = {outer: text for outer, text in headings.items() if outer < level} | {level: block.text}
        leads = {outer: held for outer, held in leads.items() if outer < level} | lead
        body = []
    yield from section()


def _is_a_lone_tag(block: Block, after: Block | None) -> bool:
    """Such as `</rules>`. One that opens a list, as `<never>` may, is its lead-in."""
    opens_a_list = after is not None and after.kind in ("list", "steps") and not block.text.startswith("</")
    return bool(_TAG.fullmatch(block.text)) and not opens_a_list


def pieces(blocks: Sequence[Block], lines: Sequence[tuple[int, str]], topic: str) -> Iterator[Statement]:
    """A note on one topic: whole, or if it is long in runs of sections, each under the topic and its headings."""

    def source(run: Sequence[Block]) -> str:
        start, end = (number - lines[0][0] for number in (run[0].first, run[-1].last + 1))
        return "\n".join(line for _, line in lines[start:end]).strip()

    def cut(run: Sequence[Block], headings: tuple[str, ...]) -> Iterator[Statement]:
        level = min((block.level for block in run[1:] if block.level), default=0)
        if len(source(run)) <= _NOTE or not level:
            is_one_item = len(run) == len(run[0].children) == 1
            words = run[0].children[0].text if is_one_item else source(run)
            yield Statement("prose", words, run[0].first, run[-1].last, headings)
            return
        headings = headings or ((topic,) if topic else ())
        if 0 < run[0].level < level:
            run, headings = run[1:], (*headings, run[0].text)
        start = 0
        ends = [at for at, block in enumerate(run) if at and block.level == level]
        for end, next_end in pairwise([*ends, len(run)]):
            if len(source(run[start:next_end])) > _NOTE:
                yield from cut(run[start:end], headings)
                start = end
        yield from cut(run[start:], headings)

    return cut(blocks, ()) if any(not block.level for block in blocks) else iter(())


def _levels(blocks: Sequence[Block]) -> list[int]:
    """Of each heading, and 0 for the rest. A bold line serves as one, and in a file with none so does a title."""
    has_headings = any(block.level for block in blocks)

    def is_label(block: Block) -> bool:
        is_title = not has_headings and _TITLE.fullmatch(block.text)
        return _may_lead(block) and bool(is_title or _BOLD_LINE.fullmatch(block.text))

    governs = [is_label(one) and not (after.level or is_label(after)) for one, after in pairwise(blocks)]
    return [_BELOW_HEADINGS if label else block.level for block, label in zip(blocks, [*governs, False], strict=False)]


def _body(blocks: Sequence[Block], place: Statement) -> Iterator[Statement]:
    """A paragraph introduces the list, code or table after it, and with a colon the next paragraph too."""
    held: Block | None = None
    of_the_list = place
    for block in blocks:
        is_list = block.kind in ("list", "steps")
        if held and is_list and _may_lead(held):
            if _ends_a_sentence(held.text):
                yield _statement(held, place)
            of_the_list = replace(place, leads=(*place.leads, held))
        elif held and _continues(held, block):
            gap = "\n" * min(2, block.first - held.last)
            held = replace(block, text=held.text + gap + block.text, first=held.first, children=(held,))
            continue
        elif held:
            yield _statement(held, place)
        if is_list:
            yield from _list(block, of_the_list)
        elif block.kind == "paragraph":  # An example between two halves of a list does not end its lead-in.
            of_the_list = place
        held = None if is_list else block
    if held:
        yield _statement(held, place)


def _may_lead(block: Block) -> bool:
    return block.kind == "paragraph" and len(block.text) <= _LEAD_IN


def _continues(held: Block, block: Block) -> bool:
    if held.kind != "paragraph":
        return False
    if block.kind in ("list", "steps") and len(block.text) > _NOTE:
        return False
    return block.kind not in ("paragraph", "quote") or _ends_in_a_colon(held.text)


def _list(block: Block, place: Statement) -> Iterator[Statement]:
    if block.kind == "steps" and block.children[1:] and place.context and len(block.text) <= WHOLE:
        yield replace(place, kind="item", words=block.text, first=block.first, last=block.last)
        return
    here = place
    for item in block.children:
        opens = bool(item.children) and _may_lead(item.children[0])
        if opens and _ends_in_a_colon(item.text) and "\n" not in item.text and item is not block.children[-1]:
            here = replace(place, leads=(*place.leads, item))  # Its children were typed without their indent.
        elif opens and len(item.text) > WHOLE and [child.kind for child in item.children] == ["paragraph", "list"]:
            parent, children = item.children
            yield from _list(children, replace(here, leads=(*here.leads, parent)))
        else:
            yield _statement(item, here)


def _statement(block: Block, place: Statement) -> Statement:
    kinds: dict[str, Kind] = {"item": "item", "quote": "quote", "code": "code", "table": "code"}
    is_introduced = block.kind != "item" and bool(block.children)
    kind = "prose" if is_introduced else "task" if _TASK.match(block.text) else kinds.get(block.kind, "prose")
    return replace(place, kind=kind, words=block.text.strip(), first=block.first, last=block.last)


def _bare(label: str) -> str:
    """Without the bold marks around it, or the colon after it."""
    label = label.strip().rstrip(":：")
    if _BOLD_LINE.fullmatch(label):
        label = label[2:-2]
    return label.rstrip(":： ")


def _ends_in_a_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def _ends_a_sentence(text: str) -> bool:
    return text.rstrip("*_ ").endswith((".", "!", "?", "。", "！", "？"))

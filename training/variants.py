"""More messages, made from the written ones: the same facts bare, wrapped in requests, joined, listed and quoted.

Each choice depends on a message's text alone, or on its nearest predecessors, so most encodings are reused.
"""

import random
import re
import string
import zlib
from collections import defaultdict, deque
from collections.abc import Iterator

import opencc

from passdown.text.words import has_chinese
from training.cases import Fact, Message

Part = str | tuple[str, frozenset[str]]  # words around a fact, or a fact and its tags

# Each table holds the English forms, then the Chinese.
_OPENERS = (
    ("Remember that ", "remember ", "Remember: ", "Please remember that ", "Keep in mind that ", "note that "),
    ("记住", "记住：", "请记住，", "记一下，", "帮我记住 ", "别忘了"),
)
_WRAPPERS = (
    ("{}, remember that", "{}. Remember that.", "Can you remember that {}?", 'Remember: "{}"', "{} - save that"),
    ("{}，记住", "{}。记一下。", "能帮我记住{}吗？", "记住：“{}”", "{}，记下来"),
)
_CONJUNCTIONS = (
    (" and ", " and ", " and ", " and ", ", and ", ". Also, ", "; ", " and remember that "),
    ("，", "；", "，还有", "。另外"),
)
_TO_A_TASK = ((", and now ", ". Now ", ", then ", ". Anyway, "), ("，然后", "。现在", "，接下来", "，顺便"))
_HEADINGS = (
    ("Remember these:", "remember these facts:", "Remember the following:", "Keep these in mind:"),
    ("记住以下几点：", "记一下这些：", "记住这几条：", "请记住下面的内容："),
)
_BULLETS = ("\n- ", "\n* ", "\n{}. ", "\n{}、", " {}) ")
_NAMES = (("Ada", "Ravi", "Tom", "Mel", "Kofi", "Lena"), ("小王", "老李", "阿杰", "张姐", "陈总", "小雨"))
_OWN_SUBJECT = re.compile(r"(?i)(?:I|my|we|our|the)\b|我|这个")
_ABOUT_THINGS = (
    *("{} {}", "{} {} {}", "{}", "The {} is {}", "The {} {} is {}.", "{} is {}", "{} uses {}", "{}: {}", "note {} {}"),
    *("marker {}", "fact {} about {}", "The code word is {}", "{} {} {} {}", "{} 是 {}", "代号是 {}", "{}-{}"),
)
_ABOUT_ONESELF = ("I use {}", "My {} is called {}", "I like {}.", "I live in {}", "My favourite {} is {}", "我喜欢 {}")
_NOT_WHOLE = {"now", "unmarked", "heading"}


def varied(messages: list[Message], *, wrapped: float) -> Iterator[Message]:
    """`wrapped` is the share of facts that are also put behind plain words of request."""
    traditional = opencc.OpenCC("s2t")
    last_of_voice: dict[str, Message] = {}
    recent: dict[tuple[str, bool], deque[Part]] = defaultdict(lambda: deque(maxlen=2))
    for message in messages:
        yield message
        chance = random.Random(zlib.crc32(message.text.encode()))
        is_chinese = has_chinese(message.text)
        if (
            is_chinese
            and chance.random() < 0.15
            and len(text := traditional.convert(message.text)) == len(message.text)
        ):
            yield message._replace(text=text)
        facts = [(message.text[each.start : each.end], each.tags) for each in message.facts]
        facts = [each for each in facts if not each[1] & _NOT_WHOLE]
        for fact in facts:
            yield from _alone(message, fact, chance, wrapped)
        yield from _as_a_whole(message, facts)
        if message.purpose in ("none", "lasting", "asked") and all("unmarked" not in f.tags for f in message.facts):
            other = last_of_voice.get(f"{message.voice} {chance.choice(('none', 'none', 'lasting', 'asked'))}")
            if other and chance.random() < 0.2 and not {message.purpose, other.purpose} <= {"asked"}:
                yield _joined(*chance.sample([message, other], 2), chance.choice((" ", " ", "\n")))
            last_of_voice[f"{message.voice} {message.purpose}"] = message
        earlier, task = recent[message.voice, is_chinese], last_of_voice.get(f"{message.voice} none")
        for fact in facts:
            if "\n" not in fact[0] and not fact[0].endswith((".", "。")):
                yield from _in_company(message, fact, [*earlier], task)
                earlier.append(fact)
    yield from _unknown_words(messages, 900)


def _unknown_words(messages: list[Message], count: int) -> Iterator[Message]:
    """Names, ids and stray words say nothing of who a fact is about, and are no private detail."""
    chance = random.Random(0)
    plain = (each.text for each in messages if each.purpose == "none")
    known = sorted({word for text in plain for word in re.findall(r"\b[a-z]{4,9}\b", text)} - {"mine", "myself"})
    makers = (
        lambda: "".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))),
        lambda: "".join(chance.choice("bdfklmnprstvz") + chance.choice("aeiou") for _ in range(3)).title(),
        lambda: chance.randbytes(chance.choice((2, 4, 8))).hex(),
        lambda: f"{chance.choice(('', 'p', 'n-', 'item '))}{chance.randint(0, 9999)}",
        lambda: chance.choice(known),
        lambda: chance.choice(known),
    )
    for _ in range(count):
        is_personal = chance.random() < 0.15
        frame = chance.choice(_ABOUT_ONESELF if is_personal else _ABOUT_THINGS)
        text = frame.format(*(chance.choice(makers[:2] if is_personal else makers)() for _ in range(4)))
        tags = frozenset({"user" if is_personal else "project"})
        if chance.random() < 0.25:
            yield _message("unknown words", "asked", chance.choice(_OPENERS[has_chinese(text)]), (text, tags))
        else:
            yield _message("unknown words", "", (text, tags | {"bare"}))


def _alone(
    message: Message, fact: tuple[str, frozenset[str]], chance: random.Random, wrapped: float
) -> Iterator[Message]:
    (words, tags), is_chinese = fact, has_chinese(message.text)
    is_plain_rule = "rule" not in tags or "asked" not in tags
    if words != message.text and chance.random() < (0.7 if is_plain_rule or "private" in tags else 0.4):
        bare = words[0].upper() + words[1:] + chance.choice(("", "。" if is_chinese else "."))
        yield _message(message.voice, "", (bare, tags | {"bare"}))
    if chance.random() < wrapped:
        yield _message(message.voice, "asked", chance.choice(_OPENERS[is_chinese]), fact)


def _as_a_whole(message: Message, facts: list[tuple[str, frozenset[str]]]) -> Iterator[Message]:
    """A text that is kept or passed on whole is private if any part of it is."""
    private = {"private"} & {tag for _, tags in facts for tag in tags}
    if facts and facts[0][0] != message.text and (private or random.Random(message.text).random() < 0.2):
        yield _message(message.voice, "", (message.text, frozenset({"bare", "whole", *private})))


def _in_company(message: Message, fact: Part, earlier: list[Part], task: Message | None) -> Iterator[Message]:
    """At most one message in which the fact stands beside other facts, a task, or other speakers."""
    voice, is_chinese, chance = message.voice, has_chinese(message.text), random.Random(fact[0])
    opener, draw = chance.choice(_OPENERS[is_chinese]), chance.random()
    if draw < 0.06:
        before, after = chance.choice(_WRAPPERS[is_chinese]).split("{}")
        yield _message(voice, "asked", before, fact, after)
    elif draw < 0.12 and task and len(task.text) < 60 and has_chinese(task.text) == is_chinese:
        link = chance.choice(_TO_A_TASK[is_chinese])
        yield _message(voice, "asked", opener, fact, link + task.text[0].lower() + task.text[1:])
    elif 0.12 <= draw < 0.15 and earlier:
        bullet = chance.choice(_BULLETS)
        items = [part for at, each in enumerate([*earlier, fact], 1) for part in (bullet.format(at), each)]
        yield _message(voice, "asked", chance.choice(_HEADINGS[is_chinese]), *items)
    elif 0.15 <= draw < 0.17 and earlier:
        first, second = (name + ("：" if is_chinese else ": ") for name in chance.sample(_NAMES[is_chinese], 2))
        yield _message(voice, "quoted", f"{first}{earlier[-1][0]}\n{second}{chance.choice(('', opener))}{fact[0]}")
    elif draw > 0.55 and earlier and _OWN_SUBJECT.match(fact[0]) and len(fact[0] + earlier[-1][0]) < 90:
        parts = earlier[-1], chance.choice(_CONJUNCTIONS[is_chinese]), fact
        is_asked = draw > 0.62 or "remember" in parts[1] or any("asked" in each[1] for each in (fact, earlier[-1]))
        yield _message(voice, "asked", opener, *parts) if is_asked else _message(voice, "lasting", *parts)


def _message(voice: str, purpose: str, *parts: Part) -> Message:
    text, facts = "", []
    for part in parts:
        if isinstance(part, tuple):
            part, tags = part
            facts.append(Fact(len(text), len(text) + len(part), tags | {"asked"} if purpose == "asked" else tags))
        text += part
    return Message(voice, purpose, text, facts)


def _joined(first: Message, second: Message, gap: str) -> Message:
    head = first.text + ("" if first.text[-1] in ".?!。？！" else "。" if has_chinese(first.text) else ".") + gap
    moved = [fact._replace(start=fact.start + len(head), end=fact.end + len(head)) for fact in second.facts]
    purpose = min(first.purpose, second.purpose, key=("asked", "lasting", "none").index)
    return Message(first.voice, purpose, head + second.text, first.facts + moved)

"""The two languages, and the marking of changed words."""

import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, strategies

import passdown
from passdown.service.console import language, marking

CONSOLE = Path(language.__file__).parent
CHINESE = tomllib.loads((CONSOLE / "zh.toml").read_text("utf-8"))


def test_the_chinese_catalogue_has_exactly_the_pages_phrases():
    sources = "".join(path.read_text("utf-8") for kind in ("py", "html") for path in CONSOLE.rglob(f"*.{kind}"))
    assert {found[2] for found in re.finditer(r"""\b(?:_|say)\((["'])(.+?)\1""", sources)} == set(CHINESE["words"])
    for english, chinese in CHINESE["words"].items():
        assert set(re.findall(r"\{(\w+)", english)) == set(re.findall(r"\{(\w+)", chinese)), english


@pytest.mark.parametrize("code", language.TAGS)
def test_every_retold_message_is_still_one_that_passdown_writes(code):
    """The longest fixed part of each must stand in the source, so that rewording it there is noticed here."""
    source = "".join(path.read_text("utf-8") for path in Path(passdown.__file__).parent.rglob("*.py"))
    joined = re.sub(r'"\s+f?"', "", source)
    messages = tomllib.loads((CONSOLE / f"{code}.toml").read_text("utf-8"))["messages"]
    parts = {message: max(re.split(r"\{\}|[:;] ", message), key=len) for message in messages}
    assert [message for message, part in parts.items() if part not in joined] == []


def test_a_refusal_without_a_chinese_sentence_keeps_its_cause():
    told = language.chosen(None, "fr, zh-TW;q=0.8").explain(passdown.errors.Storage("the disk is full; free some"))
    assert told == "读写失败，请检查磁盘空间和权限。The disk is full; free some."


@pytest.mark.parametrize(
    ("old", "new", "marked"),
    [
        ("Meet in the small room.", "Meet in a big room.", ["the small", "a big"]),
        ("周会在周三下午。", "周会在周四下午。", ["三", "四"]),
        ("word " * 9_000 + "old end", "word " * 9_000 + "new end", ["old", "new"]),
    ],
    ids=["english", "chinese", "long"],
)
def test_only_the_changed_words_are_marked(old, new, marked):
    assert [piece.text for piece in marking.changes(old, new) if piece.tag] == marked


@given(*[strategies.text("ab 周三\n.<")] * 2, strategies.sampled_from(["", "pad " * 600]))
def test_marking_loses_no_character(old, new, padding):
    pieces = marking.changes(old := padding + old, new := padding + new)
    assert ["".join(text for text, tag in pieces if tag != other) for other in ("ins", "del")] == [old, new]


def test_a_match_deep_in_a_long_text_is_brought_into_view():
    pieces = marking.matches("start " * 500 + "Art class. " + "x" * 900, "art (", 100)
    assert [piece.text for piece in pieces if piece.tag] == ["Art"]
    assert len("".join(piece.text for piece in pieces)) == 102

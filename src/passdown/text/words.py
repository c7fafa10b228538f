"""What a word is, and what a Chinese character is. Stored keywords depend on both: see `search.terms.RECIPE`."""

import re
import unicodedata

import regex

# Ranges, to go inside a character class.
HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
_SOUTHEAST_ASIAN = "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"  # Thai, Lao, Burmese and Khmer
UNSPACED = f"{_SOUTHEAST_ASIAN}\u3041-\u30fa\u30fc\uac00-\ud7a3{HAN}"  # With kana and Hangul: no spaces mark words.

LETTER = rf"[^\W_{UNSPACED}]"
# As in Unicode's word rules (UAX 29), a vowel sign or any other mark belongs to the letter before it.
_SPACED = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]*"
_WORD = r"{0}(?:(?:'|(?<=\d)\.(?=\d)){0})*(?:(?:\+\+|#)(?!{0}))?"  # don't, v2.1, c++, c#
_EMOJI = r"[\u2600-\u27bf\U0001f300-\U0001faff]"
_TOKEN = regex.compile(f"([{UNSPACED}]+)|({_WORD.format(_SPACED)}|{_EMOJI})", regex.VERSION1)
_ASCII_TOKEN = re.compile(f"()({_WORD.format('[a-z0-9]+')})")  # It finds the same, several times as fast.
_INVISIBLE = re.compile("[\u00ad\u0640\u200d\u2060\ufe00-\ufe0f]")  # Hyphenation, joining and style end no word.
# Marks that writers may leave out: accents, and the vowel points of Arabic and Hebrew. The breve of й is neither.
_OPTIONAL_MARKS = regex.compile(r"(?!(?<=\p{Cyrillic})\u0306)[\u0300-\u036f]|(?<=[\p{Arabic}\p{Hebrew}])\p{Mn}+")
_HUMP = regex.compile(r"(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_INNER_CAPITAL = regex.compile(r"\p{Lu}(?<=[\p{L}\p{N}].)")
_CHINESE = re.compile(f"[{HAN}]")


def normalise(text: str) -> str:
    """Lower case, without accents, and with full-width letters and digits as ordinary ones."""
    if text.isascii():
        return text.lower()
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", _INVISIBLE.sub("", text)))
    return unicodedata.normalize("NFC", bare).casefold().replace("’", "'")


def tokens(text: str) -> list[tuple[str, str]]:
    """Pairs of which one half is empty: a run of an unspaced script, or a word."""
    return (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(normalise(text))


def as_written(text: str) -> list[str]:
    """The words of the spaced scripts, with their capitals and accents."""
    return [word for _, word in _TOKEN.findall(_composed(text)) if word]


def _composed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).replace("’", "'")


def has_humps(text: str) -> bool:
    """False if no word of the text can be in camel case, which is true of most."""
    return _INNER_CAPITAL.search(_composed(text)) is not None


def humps(word: str) -> list[str]:
    """The parts of a name in camel case, such as `renewLeaseTimer` or `HTTPClient`. None for any other word."""
    parts = [] if word[1:].islower() else _HUMP.split(word)
    return parts if len(parts) > 1 else []


def has_chinese(text: str) -> bool:
    return _CHINESE.search(text) is not None

"""How text is compared: as keywords, and across Unicode's forms."""

import re
import unicodedata
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

# The Latin letters whose accent Unicode does not set apart.
_PLAIN = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
# What writers may leave out of a word: accents, Arabic and Hebrew vowel points, and invisible characters.
# The vowel signs of other scripts are part of its spelling, and Persian's half space divides words.
_OPTIONAL = r"""[\u0300-\u036f\u0640] | [\p{Mn}&&[\p{scx=Arabic}\p{scx=Hebrew}]]
    | [\p{Default_Ignorable_Code_Point}--[\u200b\u200c]] | (?<!\p{scx=Arabic})\u200c"""
# In scripts that are written without spaces, each letter with its marks counts as a word.
_UNSPACED = r"[[\p{L}\p{Nl}]&&[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Line_Break=Complex_Context}]]"
_LETTER = rf"[[\p{{L}}\p{{Nl}}\p{{No}}]--{_UNSPACED}--\p{{Hangul}}]"
_WORD = rf"{_UNSPACED}\p{{M}}* | \p{{Hangul}}+ | \d+ | {_LETTER}[{_LETTER}\p{{M}}]*"
_ASCII_WORD = re.compile(r"[a-z]+|\d+")


def words(text: str) -> list[str]:
    """The words of a text, without case or accents: "Łódź_2018b" gives lodz, 2018 and b."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    bare = _compiled(_OPTIONAL).sub("", unicodedata.normalize("NFKD", text)).casefold().translate(_PLAIN)
    return _compiled(_WORD).findall(unicodedata.normalize("NFC", bare))


def forms(text: str) -> tuple[str, str]:
    """Both Unicode forms: keyboards type "é" as one character, and macOS often stores it as two."""
    return unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)


@cache
def _compiled(pattern: str) -> "regex.Pattern[str]":
    import regex  # `re` knows no Unicode properties. Imported late, as ASCII text does not need it

    return regex.compile(pattern, regex.VERBOSE | regex.VERSION1)

"""How text is compared: as keywords, as tags, and as numbers."""

import re
import unicodedata

# The Latin letters whose accent Unicode does not set apart.
_PLAIN = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_ACCENTS = re.compile("[\u0300-\u036f]")
# Thai, Lao, kana and Chinese characters, which are written without spaces. Each counts as a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|\d+|[^\W\d_{_UNSPACED}]+")
# A leading zero marks a code, and 1,234 could be either of two numbers. A float holds 15 digits exactly.
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d{0,14})(\.\d+|,\d\d?)?", re.ASCII)


def words(text: str) -> list[str]:
    """Without case or accents: "Łódź_2018b" gives lodz, 2018 and b."""
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold().translate(_PLAIN)
        text = unicodedata.normalize("NFC", bare)
    return _WORD.findall(text.lower())


def forms(text: str) -> tuple[str, str]:
    """Keyboards type "é" as one character, and macOS often stores it as two."""
    return unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)


def number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text.strip()) else None

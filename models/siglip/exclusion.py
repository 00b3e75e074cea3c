"""Parting a sentence into what is wanted and what is not. The text model itself cannot read a negation."""

import re

# Each costs two runs of the text model. Later ones are dropped.
MOST_EXCLUSIONS = 8

# These words, or punctuation, end what "not" or "without" applies to.
_ENDS = "but|not|without|with|in|on|at|near|by|under|during|that|which|who|while"
_WORD = r"[^\s,;.!?()\"-][^\s,;.!?()\"]*"
_PIECE = re.compile(
    rf"""
    (?<!\S)-"(?P<quoted>[^"]+)"
    | "[^"]*"
    | (?<!\S)-(?P<word>[^\W\d_][^\s,;]*)
    | (?<![^\s,;(]) (?:(?:that|which|who|but|and)\s)? (?:(?:is|are)\s)? (?:not|without|with\sno)\s
      (?P<clause>"[^"]+" | {_WORD} (?:\s(?!(?:{_ENDS})(?!\S)){_WORD})*)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CONJUNCTION = re.compile(r"\s(?:and|or|nor)(?:\s|$)", re.IGNORECASE)


def split_exclusions(sentence: str) -> tuple[str, list[str]]:
    """The wanted words, and each phrase after `-`, "not", "without" or "with no". Quoted words stay as they are."""
    unwanted: list[str] = []

    def take(piece: re.Match[str]) -> str:
        if not piece.lastgroup:
            return piece[0]
        phrase = piece[piece.lastgroup]
        unwanted.extend([phrase.strip('"')] if '"' in piece[0] else filter(None, _CONJUNCTION.split(phrase)))
        return ""

    rest = _PIECE.sub(take, " ".join(sentence.split()))
    if not unwanted:
        return sentence, []
    return " ".join(rest.split()).strip(" ,;.!?()"), unwanted[:MOST_EXCLUSIONS]

"""The keyword filter, `q`: words, "quoted phrases", prefix* and -excluded."""

import re

from indexer.catalogue import spelling
from indexer.filters.conditions import AllOf, AnyOf, Condition, Lookup, Not
from indexer.filters.picture_words import Term

# Further terms are not looked for in pictures, as SQLite limits the size of a condition.
MOST_TERMS = 64

_TERM = re.compile(r'(?P<minus>(?<!\S)-)?(?:"(?P<phrase>[^"]*)"|(?P<word>[^\s"*]+))(?P<star>\*?)')


def parse_terms(typed: str) -> tuple[list[Term], list[Term]]:
    """The wanted terms, and the excluded ones."""
    wanted: list[Term] = []
    excluded: list[Term] = []
    for term in _TERM.finditer(typed):
        if words := spelling.words(term["phrase"] or term["word"] or ""):
            (excluded if term["minus"] else wanted).append(Term(tuple(words), bool(term["star"])))
    return wanted, excluded


def has_keywords(typed: str) -> Condition:
    """Files that have every wanted term and no excluded one. A text without words matches nothing."""
    wanted, excluded = parse_terms(typed)
    parts = [*_conditions(wanted, " AND "), *map(Not, _conditions(excluded, " OR "))]
    return AllOf(tuple(parts)) if parts else AnyOf(())


def _conditions(terms: list[Term], joint: str) -> list[Condition]:
    """For each term, that it is said of the file or written in its picture."""
    conditions: list[Condition] = [
        AnyOf((_matches(_phrase(it)), it.condition())) for it in terms[:MOST_TERMS]
    ]
    if rest := terms[MOST_TERMS:]:
        conditions.append(_matches(joint.join(map(_phrase, rest))))
    return conditions


def _matches(query: str) -> Condition:
    return Lookup("keywords", "keywords MATCH ?", (query,))


def _phrase(term: Term) -> str:
    """An FTS5 phrase. Only words reach it, so nothing that is typed can be one of its operators.

    A Korean word always matches as a prefix, since particles are joined to it: 서울에서 is "in 서울".
    """
    is_prefix = ["가" <= word[-1] <= "힣" for word in term.words]
    is_prefix[-1] |= term.is_prefix
    return " + ".join(f'"{word}"' + "*" * star for word, star in zip(term.words, is_prefix, strict=True))

"""The keyword filter, `q`: words, "quoted phrases", prefix* and -excluded."""

import re

from indexer.catalogue import spelling
from indexer.filters.conditions import AllOf, AnyOf, Condition, Lookup, Not

_TERM = re.compile(r'(?P<minus>(?<!\S)-)?(?:"(?P<phrase>[^"]*)"|(?P<word>[^\s"*]+))(?P<star>\*?)')


def has_keywords(typed: str) -> Condition:
    """Files that have every wanted term and no excluded one. A text without words matches nothing."""
    wanted: list[str] = []
    excluded: list[str] = []
    for term in _TERM.finditer(typed):
        if words := spelling.words(term["phrase"] or term["word"] or ""):
            (excluded if term["minus"] else wanted).append(_phrase(words, bool(term["star"])))
    parts = [_matches(" AND ".join(wanted))] if wanted else []
    if excluded:
        parts.append(Not(_matches(" OR ".join(excluded))))
    return AllOf(tuple(parts)) if parts else AnyOf(())


def _matches(query: str) -> Condition:
    return Lookup("keywords", "keywords MATCH ?", (query,))


def _phrase(words: list[str], ends_in_prefix: bool) -> str:
    """An FTS5 phrase. Only words reach it, so nothing that is typed can be one of its operators.

    A Korean word always matches as a prefix, since particles are joined to it: 서울에서 is "in 서울".
    """
    is_prefix = ["가" <= word[-1] <= "힣" for word in words]
    is_prefix[-1] |= ends_in_prefix
    return " + ".join(f'"{word}"' + "*" * star for word, star in zip(words, is_prefix, strict=True))

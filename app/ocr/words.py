"""The lines of text in one frame, with those marked that a search asked for."""

from app.schemas import TextLine, Words
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.records import Record
from indexer.filters.keywords import parse_terms
from indexer.filters.picture_words import searchable
from indexer.passes.ocr import store

# A sentence's shorter words, such as "a" and "for", are neither marked nor looked for.
SHORTEST_WORD = 4


def words_in(catalogue: Catalogue, record: Record, keywords: str = "", sentence: str = "") -> Words:
    """`keywords` and `sentence` are a search's `q` and `text`."""
    terms = parse_terms(keywords)[0]
    terms += [it for it in parse_terms(sentence)[0] if len("".join(it.words).encode()) >= SHORTEST_WORD]
    lines = []
    for text, outline in store.lines(catalogue, record.frame_id):
        indexed = searchable([text])
        corners = [(float(x), float(y)) for x, y in outline]
        lines.append(TextLine(text=text, outline=corners, matches=any(it.is_in(indexed) for it in terms)))
    return Words(lines=lines, matching_frames=store.pages_with(catalogue, record.content, terms))

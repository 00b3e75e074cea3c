"""Weighing the words in pictures in a search by description.

SigLIP sees that a picture is a receipt, but not whose. So a sentence's rare words are looked for in the text
that was read. Pictures that hold them all come first, and documents that lack one are doubted.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from app.ocr.words import SHORTEST_WORD
from app.retrieval.search import Match
from indexer.catalogue import spelling
from indexer.catalogue.catalogue import Catalogue
from indexer.filters.filters import EVERYTHING
from indexer.filters.picture_words import Term
from indexer.indexes.snapshot import Snapshot
from indexer.passes.ocr import store
from models.arrays import Mask

# The best of the frames that are allowed, best first.
Ranker = Callable[[Mask], list[Match]]

# Later words are not looked for. The text model reads no further either.
MOST_WORDS = 32
# An everyday word is rare if so few frames hold it. Each that is tried costs a run of the text model.
MOST_HOLDERS = 20
MOST_TRIED = 2
# A picture fits the rest of the sentence from this score up.
FITS = 0.5
# The least score of a picture that holds every rare word, and the factor for a document that does not.
HOLDER_SCORE = 0.9
DOUBT = 0.5
# A picture with so many lines of text is a document. A photo of a sign has fewer.
DOCUMENT_LINES = 5

_PIECE = re.compile(r'-?"[^"]*"|\S+')
# "A receipt from lidl" names what the paper must say, however it is spelled. "From a shop" does not.
_NAMING_WORDS = ("from", "for")


@dataclass(frozen=True, eq=False)
class _Word:
    """A word of the sentence, or a quoted phrase."""

    typed: str
    is_long: bool
    is_literal: bool
    """A quotation or a code, which no look could stand for."""
    is_name: bool
    holders: set[int]
    """The frames whose text has it."""


def weighed(
    snapshot: Snapshot, sentence: str, ranker_for: Callable[[str], Ranker], is_common: Callable[[str], bool]
) -> Ranker:
    """A ranker by looks and words. `ranker_for` gives a sentence's by looks alone.

    `is_common` tells a word of everyday language from a name.
    """
    catalogue, by_looks = snapshot.catalogue, ranker_for(sentence)
    if not store.has_any(catalogue):
        return by_looks
    words = _parse(catalogue, sentence, is_common)

    def fitting(rare: list[_Word]) -> set[int]:
        """The frames that hold these words, and that look like the rest of the sentence or hold it too.

        So "hot dog" on a receipt does not answer "a dog on a beach", nor a ticket "sunset in Paris".
        """
        frames = set.intersection(*(it.holders for it in rare))
        rest = [it for it in words if it not in rare]
        if not frames or any(it.is_literal for it in rare) or not any(it.is_long for it in rest):
            return frames if any(it.is_name for it in rare) else set()
        present = snapshot.mask(EVERYTHING)
        looks = _matches(ranker_for(" ".join(it.typed for it in rest)), present & _mask(frames, len(present)))
        with_the_rest = frames.intersection(*(it.holders for it in rest if it.is_long))
        return with_the_rest | {it.frame_id for it in looks if it.score >= FITS}

    names = [it for it in words if it.is_name]
    everyday = [it for it in words if not it.is_name and 0 < len(it.holders) <= MOST_HOLDERS]
    # The last words first, since "receipt for coffee" names the kind of paper before what it says.
    for rare in [*([*names, it] for it in everyday[::-1][:MOST_TRIED]), names]:
        if rare and (first := fitting(rare)):
            return partial(_pool, catalogue, by_looks, first, set())
    if names:
        return partial(_pool, catalogue, by_looks, set(), set.intersection(*(it.holders for it in names)))
    return by_looks


def _parse(catalogue: Catalogue, sentence: str, is_common: Callable[[str], bool]) -> list[_Word]:
    pieces = _PIECE.findall(sentence)[:MOST_WORDS]
    words = []
    for before, typed in zip(["", *pieces], pieces, strict=False):
        bare, term = typed.strip(".,;:!?()"), Term(tuple(spelling.words(typed)))
        is_wanted = bool(term.words) and not typed.startswith("-")
        is_long = is_wanted and len(bare.encode()) >= SHORTEST_WORD
        is_literal = (is_wanted and bare.startswith('"')) or (is_long and any(map(str.isdigit, bare)))
        # Capitals tell nothing at a sentence's start, or in one that has them all through.
        is_capitalised = bool(before) and bare[:1].isupper() and any(map(str.islower, pieces))
        is_name = is_literal or (is_wanted and is_capitalised and len(bare) > 1)
        is_name |= is_long and (before.lower() in _NAMING_WORDS or not is_common(bare))
        holders = set(store.frames_with(catalogue, term)) if is_name or is_long else set()
        words.append(_Word(typed, is_long, is_literal, is_name, holders))
    return words


def _pool(
    catalogue: Catalogue, by_looks: Ranker, first: set[int], possible: set[int], allowed: Mask
) -> list[Match]:
    """The `first` frames while any is allowed, and then the others. `possible` ones have the words, not the looks."""
    if matches := _matches(by_looks, allowed & _mask(first, len(allowed))):
        matches = [replace(it, score=HOLDER_SCORE + (1 - HOLDER_SCORE) * it.score) for it in matches]
    else:
        has_words = _mask(possible, len(allowed))
        lacking = _matches(by_looks, allowed & ~has_words)
        documents = store.with_lines(catalogue, (it.frame_id for it in lacking), DOCUMENT_LINES)
        matches = [replace(it, score=max(it.score, DOUBT)) for it in _matches(by_looks, allowed & has_words)]
        matches += [replace(it, score=DOUBT * it.score) if it.frame_id in documents else it for it in lacking]
        matches.sort(key=lambda it: -it.score)
    return matches


def _matches(ranker: Ranker, allowed: Mask) -> list[Match]:
    return ranker(allowed) if allowed.any() else []


def _mask(frame_ids: set[int], size: int) -> Mask:
    mask = np.zeros(size, bool)
    mask[[it for it in frame_ids if it < size]] = True
    return mask

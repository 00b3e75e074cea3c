from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.indexes import mapped_file
from indexer.indexes.inverted_file import InvertedFile
from indexer.indexes.postings import Postings
from indexer.indexes.segment import MOST_FRAMES
from indexer.indexes.word_lists import ShortLists
from models.words.match_kernel import CODE_BITS, CROWD, KEPT_RESIDUALS, CodedWords, similarity

WORDS = 12
seeds, sizes, forms = st.integers(0, 10**6), st.integers(1, 20), st.booleans()
# The bits that a short code has: the third and sixth of each WSA value, and the first 48 signs but nine.
ARRANGEMENT = [128 + 8 * value + step for value in range(4) for step in (2, 5)]
SIGNS = [bit for bit in range(48) if bit != 40 and bit + 128 not in ARRANGEMENT]


def picture(chance, least_words=0):
    """Its codes are sparse, so that many pairs lie within the radius."""
    words = np.sort(chance.permutation(WORDS)[: chance.integers(least_words, WORDS)])
    codes = np.packbits(chance.random((len(words), CODE_BITS)) < 0.2, axis=1)
    return CodedWords(words, codes, chance.standard_normal((len(words), KEPT_RESIDUALS)))


def full_distance(differing, _):
    return differing.sum()


def short_distance(differing, residuals):
    weights = np.zeros(CODE_BITS)
    weights[SIGNS] = np.minimum(np.rint(1.3 * abs(residuals) / abs(residuals).mean()), 3)[SIGNS]
    weights[ARRANGEMENT] = 1
    return int(15 + differing @ weights * (145 / weights.sum()))


def kernel(query, weights, other, distance):
    """In a collection that is half a crowd."""
    votes, theirs = [], dict(zip(other.words, other.codes, strict=True))
    for word, code, residuals, weight in zip(query.words, query.codes, query.residuals, weights, strict=True):
        if (
            weight
            and word in theirs
            and (bits := distance(np.unpackbits(code ^ theirs[word]), residuals)) < 54
        ):
            votes.append(weight * similarity(bits))
    return (sum(votes) - np.mean(votes) / 2) / len(theirs) ** 0.5 if votes else 0


def example(seed, size, short):
    """An index built a picture at a time, a question, and the slow answer."""
    chance = np.random.default_rng(seed)
    query, pictures = picture(chance, 1), [picture(chance) for _ in range(size)]
    weights = np.maximum(chance.uniform(-0.2, 1, len(query.words)), 0)
    index = InvertedFile.build(
        (Postings.of([it], row) for row, it in enumerate(pictures)), WORDS, size, short
    )
    distance = short_distance if short else full_distance
    return index, (query, weights), np.array([kernel(query, weights, it, distance) for it in pictures])


def of_every_row(index, question):
    rows, scores = index.scores(*question, CROWD // 2)
    return np.bincount(rows, scores, len(index.words_in))


@given(seeds, sizes, forms)
def test_scores_are_the_match_kernel(seed, size, short):
    index, question, expected = example(seed, size, short)
    assert of_every_row(index, question) == pytest.approx(expected)


@given(seeds, sizes, forms, st.booleans())
def test_scores_are_the_same_once_saved_and_mapped(tmp_path_factory, seed, size, short, is_cold):
    index, question, expected = example(seed, size, short)
    index.save(directory := tmp_path_factory.mktemp("words"))
    with patch.object(mapped_file, "FROM_DISK_S", -1 if is_cold else 1):
        loaded = InvertedFile.load(directory)
        merged = InvertedFile.build(loaded.postings(), WORDS, size, short)
        for each in loaded, merged:
            assert of_every_row(each, question) == pytest.approx(expected)


@given(seeds, sizes)
def test_full_codes_are_shortened_without_their_pictures(seed, size):
    (full, _, _), (_, question, expected) = (example(seed, size, short) for short in (False, True))
    shortened = InvertedFile.build(full.postings(), WORDS, size, short=True)
    assert of_every_row(shortened, question) == pytest.approx(expected)


@pytest.mark.parametrize("short", [False, True])
def test_a_few_votes_among_the_most_pictures_of_a_segment_are_tallied_alike(short):
    index, question, expected = example(0, 20, short)
    rows = np.linspace(0, MOST_FRAMES - 1, 20).astype(int)
    spread = InvertedFile.build((it.renumbered(rows) for it in index.postings()), WORDS, MOST_FRAMES, short)
    assert expected.any() and of_every_row(spread, question)[rows] == pytest.approx(expected)


@pytest.mark.parametrize("lost", [1, 8])
def test_short_lists_that_are_cut_short_are_refused(tmp_path, lost):
    example(0, 20, short=True)[0].save(tmp_path)
    (file := tmp_path / ShortLists.FILE).write_bytes(file.read_bytes()[:-lost])
    with pytest.raises(ValueError):
        InvertedFile.load(tmp_path)


def test_faiss_says_where_in_its_file_each_list_lies(tmp_path):
    example(0, 20, short=False)[0].save(tmp_path)
    lists = InvertedFile.load(tmp_path).lists
    [start] = lists.file.positions_of([lists.index.invlists.get_codes(3)])
    codes = lists.postings(np.array([3])).codes
    assert lists.file.bytes[start : start + codes.size].tobytes() == codes.tobytes()


@given(seeds, sizes, forms)
def test_postings_make_an_index_of_the_pictures_that_are_kept(seed, size, short):
    index, question, expected = example(seed, size, short)
    kept = np.random.default_rng(seed).random(size) < 0.6
    new_rows = np.where(kept, kept.cumsum() - 1, -1)
    smaller = InvertedFile.build(
        (it.renumbered(new_rows) for it in index.postings()), WORDS, kept.sum(), short
    )
    assert of_every_row(smaller, question) == pytest.approx(expected[kept])

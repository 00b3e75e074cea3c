from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.indexes import mapped_file, word_lists
from indexer.indexes.inverted_file import InvertedFile, Postings
from models.words.match_kernel import CODE_BITS, CROWD, CodedWords, similarity

WORDS = 12
seeds, sizes = st.integers(0, 10**6), st.integers(1, 20)


def picture(chance, least_words=0):
    """Its codes are sparse, so that about half of all pairs lie within the radius."""
    words = np.sort(chance.permutation(WORDS)[: chance.integers(least_words, WORDS)])
    return CodedWords(words, np.packbits(chance.random((len(words), CODE_BITS)) < 0.225, axis=1))


def kernel(query, weights, other):
    """In a collection that is half a crowd."""
    votes, theirs = [], dict(zip(other.words, other.codes, strict=True))
    for word, code, weight in zip(query.words, query.codes, weights, strict=True):
        if weight and word in theirs and (bits := np.unpackbits(code ^ theirs[word]).sum()) < 54:
            votes.append(weight * similarity(bits))
    return (sum(votes) - np.mean(votes) / 2) / len(theirs) ** 0.5 if votes else 0


def example(seed, size):
    """An index built a picture at a time, a question, and the slow answer."""
    chance = np.random.default_rng(seed)
    query, pictures = picture(chance, 1), [picture(chance) for _ in range(size)]
    weights = np.maximum(chance.uniform(-0.2, 1, len(query.words)), 0)
    index = InvertedFile.build((Postings.of([it], row) for row, it in enumerate(pictures)), WORDS, size)
    return index, (query, weights), np.array([kernel(query, weights, it) for it in pictures])


def of_every_row(index, question):
    rows, scores = index.scores(*question, CROWD // 2)
    return np.bincount(rows, scores, len(index.words_in))


@given(seeds, sizes)
def test_scores_are_the_match_kernel(seed, size):
    index, question, expected = example(seed, size)
    assert of_every_row(index, question) == pytest.approx(expected)


@given(seeds, sizes, st.booleans(), st.booleans())
def test_scores_are_the_same_once_saved_and_mapped(tmp_path_factory, seed, size, is_large, is_cold):
    index, question, expected = example(seed, size)
    index.save(directory := tmp_path_factory.mktemp("words"))
    with (
        patch.object(word_lists, "LARGEST_FOR_FAISS", 0 if is_large else WORDS),
        patch.object(mapped_file, "FROM_DISK_S", -1 if is_cold else 1),
    ):
        loaded = InvertedFile.load(directory)
        merged = InvertedFile.build(loaded.postings(), WORDS, size)
        for each in loaded, merged:
            assert of_every_row(each, question) == pytest.approx(expected)


def test_a_few_votes_among_many_pictures_are_tallied_alike():
    index, question, expected = example(0, 20)
    spread = InvertedFile.build(
        (it.renumbered(np.arange(20) * 500) for it in index.postings()), WORDS, 10_000
    )
    assert of_every_row(spread, question)[::500] == pytest.approx(expected)


def test_a_large_codebook_is_scanned_without_faiss_unless_its_file_is_amiss(tmp_path, monkeypatch):
    index, question, expected = example(0, 20)
    index.save(tmp_path)
    monkeypatch.setattr(word_lists, "LARGEST_FOR_FAISS", 0)
    with patch("faiss.read_index_binary", None):
        assert of_every_row(InvertedFile.load(tmp_path), question) == pytest.approx(expected)
    (tmp_path / "words.faiss").write_bytes((tmp_path / "words.faiss").read_bytes()[:-8])
    with pytest.raises(RuntimeError):
        InvertedFile.load(tmp_path)


@given(seeds, sizes)
def test_postings_make_an_index_of_the_pictures_that_are_kept(seed, size):
    index, question, expected = example(seed, size)
    kept = np.random.default_rng(seed).random(size) < 0.6
    new_rows = np.where(kept, kept.cumsum() - 1, -1)
    smaller = InvertedFile.build((it.renumbered(new_rows) for it in index.postings()), WORDS, kept.sum())
    assert of_every_row(smaller, question) == pytest.approx(expected[kept])

"""What the compiled loops of `BulkCoder` gain over `code_words`, with the codebooks of large collections."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from benchmarks.sets import engine_for, parser, print_table
from indexer.catalogue import contents
from indexer.indexes.vocabulary import codebook_size
from models.words.bulk_coding import BulkCoder
from models.words.codebook import Codebook
from models.words.match_kernel import code_words

PICTURES = 300


def milliseconds_each(code, pictures, threads):
    code(pictures[0])
    with ThreadPoolExecutor(threads) as pool:
        start = time.perf_counter()
        list(pool.map(code, pictures))
        return f"{1000 * (time.perf_counter() - start) / len(pictures):.2f}"


def rows(pictures):
    descriptors = np.concatenate([points.descriptors for points in pictures[PICTURES:]])
    for images in 30_000, 1_000_000:
        codebook = Codebook.random(descriptors, codebook_size(images))
        coders = partial(code_words, codebook=codebook), BulkCoder(codebook)
        for threads in 1, 2:
            yield (
                len(codebook),
                threads,
                *(milliseconds_each(it, pictures[:PICTURES], threads) for it in coders),
            )


def main():
    catalogue = engine_for(parser(__doc__).parse_args(), "world").collection.catalogue
    pictures = list(contents.keypoints(catalogue, contents.frame_ids(catalogue)).values())
    print_table(["Words", "Threads", "`code_words`, ms a picture", "`BulkCoder`"], rows(pictures))


if __name__ == "__main__":
    main()

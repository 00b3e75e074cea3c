"""The words in pictures: how many are read and how quickly, beside RapidOCR's defaults, and how well they are found.

The settings were chosen on other pictures than those that are measured here.
"""

import csv
import random
import re
import time
from collections import Counter
from statistics import mean

import psutil
from PIL import Image

from app.answers.engine import Engine
from app.retrieval.query import Query
from app.retrieval.search import SearchOptions
from app.upkeep.indexing import IndexRequest, index
from app.upkeep.passes import run_passes
from benchmarks.sets import parser, print_table
from indexer.catalogue.collection import Collection, ModelChoice
from indexer.filters import store as filtered
from indexer.filters.filters import Filters
from indexer.filters.keywords import parse_terms
from indexer.filters.picture_words import searchable
from indexer.passes.ocr.reading import Page, load_reader, read_lines

# The peer's own score for a line that it has most likely read rightly.
SURE = 0.95
SENTENCES_A_RECEIPT = 5
ABSENT = ["receipt from Lidl", "receipt from lidl", "Sainsbury receipt", "invoice 7731905", "flight BA2490"]


def words_of(text):
    """The distinct words of four characters or more."""
    return set(re.findall(r"\w{4,}", text.lower()))


def photos(arguments, name, step=1):
    return sorted((arguments.data / name).rglob("*.jpg"))[::step]


def transcripts(arguments):
    with (arguments.data / "receipts/query/manifest.csv").open(encoding="utf-8", newline="") as file:
        return {row["shows"]: words_of(row["words"]) for row in csv.DictReader(file)}


def ours(path):
    with path.open("rb") as file:
        return [(it.text, 1) for it in read_lines(file, Page(path, "", 0, *Image.open(file).size))]


def load_peer():
    from rapidocr import RapidOCR

    engine = RapidOCR(
        params={"EngineConfig.onnxruntime.intra_op_num_threads": 1, "Global.log_level": "error"}
    )

    def read(path):
        found = engine(path)
        return list(zip(found.txts or (), found.scores or (), strict=True))

    return read


class Reading:
    """What one reader makes of one file, and the processor time that it takes."""

    def __init__(self, read, path):
        start = time.process_time()
        self.lines = read(path)
        self.ms = 1000 * (time.process_time() - start)
        self.words = words_of(" ".join(text for text, _ in self.lines))
        self.sure_words = words_of(" ".join(text for text, score in self.lines if score >= SURE))

    def is_found_by(self, word):
        indexed = searchable([text for text, _ in self.lines])
        return all(term.is_in(indexed) for term in parse_terms(word)[0])


def reading(arguments):
    """Each reader has one thread, and decodes the file itself."""
    readers = load_peer(), ours
    load_reader()

    def both(files):
        return [[Reading(read, path) for read in readers] for path in files]

    files, truth = photos(arguments, "receipts/database", 3), transcripts(arguments)
    sides = list(zip(*both(files), strict=True))
    shares = (
        mean(word in it.words for it, path in zip(side, files, strict=True) for word in truth[path.name])
        for side in sides
    )
    yield f"Words read in {len(files)} receipts, %", *(100.0 * it for it in shares)
    yield "A receipt, ms", *(mean(it.ms for it in side) for side in sides)

    plain = [pair for pair in both(photos(arguments, "holidays/query")) if not pair[0].words]
    sides = list(zip(*plain, strict=True))
    yield (
        "A holiday photo in which the peer reads no word, ms",
        *(mean(it.ms for it in side) for side in sides),
    )
    yield f"Of those {len(plain)}, given any text", *(sum(bool(it.lines) for it in side) for side in sides)

    for name, step in ("logos/database", 4), ("covers/database", 2):
        pairs = both(photos(arguments, name, step))
        yield (
            f"{name}: the peer's words, %",
            "",
            100.0 * mean(w in b.words for a, b in pairs for w in a.words),
        )
        found = mean(b.is_found_by(word) for a, b in pairs for word in a.sure_words)
        yield f"{name}: the peer's sure words that `q` finds, %", "", 100.0 * found


def finding(arguments):
    """Among all the receipts, by words that one of every third receipt alone has."""
    folders = [arguments.data / "receipts" / "database"]
    request = IndexRequest(arguments.collections / "words", folders, model=ModelChoice(text=True, ocr=True))
    index(request)
    run_passes(request)
    engine, truth = Engine(Collection(request.root)), transcripts(arguments)
    counts = Counter(word for words in truth.values() for word in words)
    own = {name: sorted(it for it in truth[name] if counts[it] == 1) for name in sorted(truth)[::3]}

    def by_keyword(word):
        return [it.path for it in filtered.page(engine.collection.catalogue, Filters(keywords=word), 100)]

    def by_sentence(text):
        return engine.search(Query([]), SearchOptions(k=100, text=text)).results

    found = [(name, by_keyword(word)) for name, words in own.items() for word in words]
    yield (
        f"Of {len(found)} words, `q` finds the receipt, %",
        "",
        100.0 * mean(name in it for name, it in found),
    )
    yield "and no other, %", "", 100.0 * mean(it == [name] for name, it in found)
    chance = random.Random(0)
    firsts = [
        by_sentence(f"receipt for {word}")[0].path == name
        for name, words in own.items()
        for word in chance.sample(words, min(len(words), SENTENCES_A_RECEIPT))
    ]
    yield f'Of {len(firsts)}, it is first for "receipt for …", %', "", 100.0 * mean(firsts)
    best = max(it.score for text in ABSENT for it in by_sentence(text) if it.path in truth)
    yield "A receipt's best score for a name that none has", "", f"{best:.2f}"


def memory(arguments):
    """One process, as a worker is: small photos of many sizes, with a receipt or a thin strip after each 250."""
    process, peaks = psutil.Process(), []
    folder, chance = arguments.collections / "small-pictures", random.Random(0)
    folder.mkdir(parents=True, exist_ok=True)
    small = [folder / f"{number}.jpg" for number in range(400)]
    for source, path in zip(photos(arguments, "caltech"), small, strict=False):
        Image.open(source).resize((chance.randint(32, 160), chance.randint(32, 160))).save(path)
    Image.effect_noise((10, 20_000), 60).save(folder / "strip.png")
    large = [folder / "strip.png", *photos(arguments, "receipts/database")]
    for number in range(arguments.pictures):
        ours(small[number % len(small)] if number % 250 else large[number // 250 % len(large)])
        peaks.append(process.memory_info().rss / 1e6)
    for count in arguments.pictures // 5, arguments.pictures:
        yield f"Most memory in {count:,} pictures, MB", "", max(peaks[:count])


if __name__ == "__main__":
    parts = {it.__name__: it for it in (reading, finding, memory)}
    options = parser(__doc__)
    options.add_argument("part", choices=parts)
    options.add_argument("--pictures", type=int, default=5000, help="for `memory`")
    arguments = options.parse_args()
    print_table(["", "RapidOCR", "Lookalike"], parts[arguments.part](arguments))

"""Small things: how often a plain search finds one in a scene, what that does to other queries, and `objects`.

Things are pasted into holiday photos, except in `logos`, whose photos and boxes are real.
"""

import io
import random
import time
from dataclasses import dataclass, replace
from statistics import fmean

from PIL import Image

from app.evaluate.asking import query_files
from app.retrieval.search import SearchOptions
from benchmarks.fitting.held_out import held_out
from benchmarks.sets import engine_for, engine_of, kept_in, parser_with_features, print_table
from tests.samples.scenes import backdrop, overlap, scene

# A box is right from this intersection over union. A pasted photo has a margin round its thing, so it is low.
RIGHT_BOX_FROM = 0.3
# A logo is small if it covers less than this share of its photo.
SMALL_LOGO = 0.15
WHOLE_SETS = ["grocery", "logos", "oxford", "caltech", "holidays", "covers"]


@dataclass(frozen=True)
class Trial:
    """A query's file, the labels of the things in it, and their (x, y, width, height) boxes."""

    content: bytes
    labels: list
    boxes: list

    def read(self, engine):
        return engine.read(io.BytesIO(self.content))


def sampled(folder, count, seed):
    files = query_files(folder)
    return random.Random(seed).sample(files, min(count, len(files)))


def whole_photos(folder, count, seed):
    return [Trial(it.file.read_bytes(), [it.label], []) for it in sampled(folder, count, seed)]


def pasted(data, folder, share, count, seed, things=1, photos=1):
    """Scenes with `things` of a folder each, at a `share` of the width, on a ground of so many `photos`."""
    chance, grounds = random.Random(seed), query_files(data / "holidays" / "database")
    sources = sampled(data / folder, count * things, seed)
    for start in range(0, len(sources) - things + 1, things):
        chosen = sources[start : start + things]
        ground = backdrop([Image.open(it.file) for it in chance.sample(grounds, photos)])
        picture, boxes = scene(ground, [Image.open(it.file) for it in chosen], share, chance)
        picture.save(file := io.BytesIO(), "JPEG", quality=85)
        yield Trial(file.getvalue(), [it.label for it in chosen], boxes)


def real_box(fractions, size):
    left, top, right, bottom = (
        float(it) * side for it, side in zip(fractions.split(), size * 2, strict=True)
    )
    return left, top, right - left, bottom - top


def small_logos(data, count, seed):
    files = query_files(data / "logos" / "database")
    small = [it for it in files if it.label and float(it.metadata["share"]) < SMALL_LOGO]
    for it in random.Random(seed).sample(small, min(count, len(small))):
        yield Trial(
            it.file.read_bytes(), [it.label], [real_box(it.metadata["box"], Image.open(it.file).size)]
        )


def searched(engine, trial):
    """The results of the whole picture alone and of a plain search, each with its processor time."""
    query, began = trial.read(engine), time.process_time()
    engine.search(replace(query, enlarged=None), SearchOptions(k=1))
    first = time.process_time() - began
    # The second search of a query reuses the first one's work, so what a repeat costs is taken off.
    answers = []
    for asked in replace(query, enlarged=None), query:
        began = time.process_time()
        answers.append((engine.search(asked, SearchOptions()).results, time.process_time() - began))
    (whole, repeat), (plain, spent) = answers
    return (whole, first), (plain, first + spent - repeat)


def search_row(engine, trials):
    trials = list(trials)
    whole, plain = zip(*(searched(engine, it) for it in trials), strict=True)

    def both(measure):
        return " → ".join(f"{measure([it for it, _ in answers]):.0f}" for answers in (whole, plain))

    def count(is_so):
        return lambda found: sum(
            is_so(results, it.labels[0]) for results, it in zip(found, trials, strict=True)
        )

    boxes = [
        overlap(results[0].query_region or (0, 0, 0, 0), it.boxes[0]) >= RIGHT_BOX_FROM
        for (results, _), it in zip(plain, trials, strict=True)
        if it.boxes and results[0].label == it.labels[0]
    ]
    right = count(lambda results, label: bool(label) and results[0].label == label)
    return (
        len(trials),
        both(lambda found: 100 * right(found) / len(trials)),
        f"{100 * fmean(boxes):.0f}" if boxes else "",
        both(
            count(
                lambda results, label: any(
                    it.verified and not (label and it.label == label) for it in results
                )
            )
        ),
        both(
            count(lambda results, label: results[0].score > 0.5 and not (label and results[0].label == label))
        ),
        f"{sum(it for _, it in plain) / sum(it for _, it in whole):.1f}",
    )


def search_rows(arguments):
    data, count, seed = arguments.data, arguments.each, arguments.seed
    strangers = whole_photos(data / "world" / "query", count, seed)
    kinds = {
        "caltech at 25%": ("caltech", pasted(data, "caltech/query", 0.25, count, seed)),
        "covers at 12%": ("covers", pasted(data, "covers/database", 0.12, count, seed)),
        "covers at 12%, among nine photos": (
            "covers",
            pasted(data, "covers/database", 0.12, count, seed, 1, 9),
        ),
        "phone photos of covers at 20%": ("covers", pasted(data, "covers/query", 0.2, count, seed)),
        "small logos, among cut-outs": ("logos", small_logos(data, count, seed)),
        "unrelated photos, in caltech": ("caltech", strangers),
    } | {f"{it}, whole": (it, whole_photos(data / it / "query", count, seed)) for it in WHOLE_SETS}
    for kind, (name, trials) in kinds.items():
        if any(word in kind for word in arguments.only):
            with held_out(arguments, name):
                engine = cut_outs(arguments) if "cut-outs" in kind else engine_for(arguments, name)
                yield kind, *search_row(engine, trials)


def cut_outs(arguments):
    """`logos` the other way round: its cut-outs are the collection."""
    root, folder = kept_in(arguments) / "logo-cut-outs", arguments.data / "logos" / "query"
    return engine_of(root, folder, arguments.features, arguments.text)


def listing_rows(arguments):
    for name, folder, share in ("covers", "covers/database", 0.15), ("caltech", "caltech/query", 0.25):
        with held_out(arguments, name):
            engine, found, wrong = engine_for(arguments, name), 0, 0
            trials = list(
                pasted(arguments.data, folder, share, arguments.each // 4, arguments.seed, things=3)
            )
            for trial in trials:
                listed = engine.objects(trial.read(engine), SearchOptions(k=1)).objects
                right = sum(
                    any(
                        it.results[0].label == label and overlap(it.region, box) >= RIGHT_BOX_FROM
                        for it in listed
                    )
                    for label, box in zip(trial.labels, trial.boxes, strict=True)
                )
                found, wrong = found + right, wrong + len(listed) - right
            yield f"three of {name} at {share:.0%}", 3 * len(trials), found, wrong


def result_region_row(arguments):
    """Of the right results of `logos` whose logo is small: how many have a `region`, and it holds the logo's centre."""
    with held_out(arguments, "logos"):
        engine, holds = engine_for(arguments, "logos"), []
        for trial in whole_photos(arguments.data / "logos" / "query", arguments.each, arguments.seed):
            for it in engine.search(trial.read(engine), SearchOptions()).results:
                if it.label == trial.labels[0] and float(it.metadata["share"]) < SMALL_LOGO:
                    x, y, width, height = real_box(it.metadata["box"], (it.width, it.height))
                    centre = x + width / 2, y + height / 2, 1, 1
                    holds.append(it.region and overlap(it.region, centre) > 0)
    return len(holds), len(holds) - holds.count(None), holds.count(True)


def main():
    options = parser_with_features(__doc__)
    options.add_argument("--each", type=int, default=60, help="queries of each kind")
    options.add_argument("--seed", type=int, default=1)
    options.add_argument(
        "--only",
        nargs="+",
        default=[""],
        metavar="WORD",
        help="the rows with these words, `listing` or `regions`",
    )
    arguments = options.parse_args()
    print("Whole picture alone → plain search.\n")
    headings = (
        "First, %",
        "Box right, % of those",
        "A wrong one verified",
        "Wrong first, over 0.5",
        "Cost, times",
    )
    print_table(["Queries", "How many", *headings], search_rows(arguments))
    if {"", "listing"} & set(arguments.only):
        print_table(["Scenes", "Things", "Listed with their boxes", "Other answers"], listing_rows(arguments))
    if {"", "regions"} & set(arguments.only):
        print_table(
            ["Small logos found", "With a region", "That holds the logo"], [result_region_row(arguments)]
        )


if __name__ == "__main__":
    main()

"""The time of every feature, through HTTP and the command line, on copies of collections with labels and places."""

import argparse
import itertools
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.sets import print_table
from tests.running import lookalike, lookalike_json, serving, wait_until

TOKEN = "benchmark-token-0123456789"


def median_ms(call, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - start))
    return round(statistics.median(times))


def over_http(client, photos, video):
    def upload(route, file=None, **options):
        data = (file or next(photos)).read_bytes()
        return client.post(f"/api/{route}", params=options, files={"file": data}).raise_for_status().json()

    def get(route, **options):
        return client.get(f"/api/{route}", params=options).raise_for_status()

    label, place = get("labels").json()["labels"][0]["label"], upload("geocode")["estimate"]
    image, added = get("images").json()["images"][0]["id"], []
    yield "search", lambda: upload("search")
    yield "search a region", lambda: upload("search", region="20,20,200,150")
    yield "search by label", lambda: upload("search", label=label)
    yield "search near a place", lambda: upload("search", near=f"{place['lat']},{place['lon']}", radius_km=50)
    yield "search, grouped by label", lambda: upload("search", group_by="label")
    yield "search with a video", lambda: upload("search", video)
    yield "more like this", lambda: get(f"images/{image}/similar")
    yield "classify", lambda: upload("classify")
    yield "geocode", lambda: upload("geocode")
    yield "geocode a video", lambda: upload("geocode", video)
    yield "analyze", lambda: upload("analyze")
    yield "browse", lambda: get("images")
    yield "thumbnail", lambda: get(f"images/{image}/thumbnail")
    wait_until(lambda: get("duplicates").json()["complete"], 600)
    yield "duplicates, once checked", lambda: get("duplicates")
    yield "add", lambda: added.append(upload("images")["id"])
    yield "delete", lambda: client.delete(f"/api/images/{added.pop()}").raise_for_status()


def reindexing(home, size, photos):
    """In a folder of as many files. They are copies of one, which matters only to the first run."""
    folder, photo = home / "photos", next(photos)
    folder.mkdir()
    for number in range(size):
        shutil.copyfile(photo, folder / f"{number}.jpg")

    def index():
        lookalike("index", folder, "--collection", home / "reindexed")

    index()
    yield "`index`, nothing changed", median_ms(index, 3)
    yield "`index`, one new photo", median_ms(lambda: (shutil.copy(next(photos), folder), index()), 3)


def measure(collection, folder, video):
    photos = itertools.cycle(sorted(folder.rglob("*.jpg")))
    with tempfile.TemporaryDirectory() as home:
        copy = shutil.copytree(
            collection, Path(home, "collection"), ignore=shutil.ignore_patterns("duplicates")
        )

        def command(*words, repeats=3):
            return median_ms(lambda: lookalike(*words, "--collection", copy), repeats)

        yield "`--help`", median_ms(lambda: lookalike("--help"), 3)
        yield "`info`", command("info")
        for question in "search", "classify", "geocode":
            yield f"`{question}`", command(question, next(photos))
        yield "`geocode` of a video", command("geocode", video)
        yield from reindexing(Path(home), lookalike_json("info", "--collection", copy)["images"], photos)
        yield "`duplicates`, the first time", command("duplicates", repeats=1)
        with serving("--collection", copy, "--token", TOKEN) as client:
            client.headers["Authorization"] = f"Bearer {TOKEN}"
            for name, call in over_http(client, photos, video):
                yield name, median_ms(call, 3 if "video" in name else 11)


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument(
        "photos", type=Path, help="a folder of queries, the first of which each collection can place"
    )
    options.add_argument("video", type=Path)
    options.add_argument("collections", type=Path, nargs="+")
    arguments = options.parse_args()
    columns = [dict(measure(it, arguments.photos, arguments.video)) for it in arguments.collections]
    headings = ["Median ms", *(it.name for it in arguments.collections)]
    print_table(headings, ([name, *(f"{column[name]:,}" for column in columns)] for name in columns[0]))


if __name__ == "__main__":
    main()

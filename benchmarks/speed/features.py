"""The time of every feature, through HTTP, the client and the command line.

It works on copies of collections that have labels, places, tags, dates, words and search by description.
"""

import argparse
import itertools
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from app.answers.engine import Engine
from app.audit.proposals import label_proposals, place_proposals
from benchmarks.scale.gauges import timed
from benchmarks.sets import print_table
from indexer.catalogue.collection import Collection
from lookalike_client import Client
from tests.running import lookalike, serving, wait_until

TOKEN = "benchmark-token-0123456789"
BATCH = 16
# Searches that are not timed, while a server that has just started reads its indexes in.
RUNNING_IN = 20
# Proposals are timed between these two images, as all of a large collection's would take an hour.
PROPOSALS_FROM, PROPOSALS_TO = 50, 150


@dataclass(frozen=True)
class Feature:
    name: str
    use: Callable[[], object]
    repeats: int = 1

    def median_ms(self):
        return round(statistics.median(timed(self.use)[0] for _ in range(self.repeats)))


def sentences():
    """Each is new, so that none is answered from memory."""
    return (f"a red bus in street number {number}" for number in itertools.count())


def over_http(http, photos, video):
    def upload(route, file=None, **options):
        data = (file or next(photos)).read_bytes()
        return http.post(f"/api/{route}", params=options, files={"file": data}).raise_for_status().json()

    def get(route, **options):
        return http.get(f"/api/{route}", params=options).raise_for_status()

    wait_until(lambda: get("duplicates").json()["complete"], 600)
    for _ in range(RUNNING_IN):
        upload("search")
    label, tag = get("labels").json()["labels"][0]["label"], get("tags").json()["tags"][0]["tag"]
    place = get("images", has_location=True).json()["images"][0]["location"]
    near, image = f"{place['lat']},{place['lon']}", get("images").json()["images"][0]["id"]
    texts, new, added, trashed = sentences(), itertools.count(10), [], []

    like, other, unlike = (it["id"] for it in get("images", limit=3).json()["images"])
    sku = get("images", tag=tag).json()["images"][0]["metadata"]["sku"]
    with_words = get("images", q="total").json()["images"][0]["id"]

    def explored(route, **options):
        wait_until(lambda: get(route, **options).json()["work"] is None, 600)

    def tag_a_product():
        change = {"tags": [f"new{next(new)}"]}
        http.patch("/api/images", params={"where": f"sku:{sku}"}, json=change).raise_for_status()

    def trash():
        trashed.append(added.pop())
        http.delete(f"/api/images/{trashed[-1]}", params={"trash": True}).raise_for_status()

    def restore():
        added.append(trashed.pop())
        http.post(f"/api/images/{added[-1]}/restore").raise_for_status()

    uses = {
        "search": lambda: upload("search"),
        "search a region": lambda: upload("search", region="20,20,200,150"),
        "search by label": lambda: upload("search", label=label),
        "search by tag and date": lambda: upload("search", tag=tag, taken_after=2000 + next(new) % 20),
        "search with a new `filter`": lambda: upload("search", filter=f'{{"sku": {{"$gt": {next(new)}}}}}'),
        "search near a place": lambda: upload("search", near=near, radius_km=next(new)),
        "search, grouped by label": lambda: upload("search", group_by="label"),
        "more like this": lambda: get(f"images/{image}/similar"),
        "search by text": lambda: get("search", text=next(texts)),
        "search by picture and text": lambda: upload("search", text=next(texts)),
        "search by three examples": lambda: get("search", like=[like, other], unlike=unlike),
        "search by text, with words in pictures": lambda: get(
            "search", text=f"a receipt from shop{next(new) % 50}"
        ),
        "objects": lambda: upload("objects"),
        "classify": lambda: upload("classify"),
        "classify among candidates": lambda: upload("classify", candidate=["a bus", "a church"]),
        "geocode": lambda: upload("geocode"),
        "analyze": lambda: upload("analyze"),
        "embed": lambda: upload("embed"),
        "browse": lambda: get("images"),
        "browse by date": lambda: get("images", sort="-taken_at"),
        "browse by keyword": lambda: get("images", q="jpg"),
        "browse by a word in pictures": lambda: get("images", q=f"shop{next(new) % 50}"),
        "a picture's words": lambda: get(f"images/{with_words}/words"),
        "clusters, once found": lambda: explored("clusters"),
        "layout, once found": lambda: explored("layout"),
        "thumbnail": lambda: get(f"images/{image}/thumbnail"),
        **{it: lambda it=it: get(it) for it in ("timeline", "tags", "labels", "map", "info", "status")},
    }
    yield from (Feature(name, use, 5) for name, use in uses.items())
    yield Feature("search with a video", lambda: upload("search", video), 3)
    uses = {
        "tag a product's pictures": tag_a_product,
        "duplicates, once checked": lambda: get("duplicates"),
        "add": lambda: added.append(upload("images")["id"]),
        "move to the trash": trash,
        "list the trash": lambda: get("trash"),
        "restore": restore,
        "delete": lambda: http.delete(f"/api/images/{added.pop()}").raise_for_status(),
    }
    yield from (Feature(name, use, 5) for name, use in uses.items())


def through_client(client, photos):
    def batch():
        return list(itertools.islice(photos, BATCH))

    texts, added = sentences(), []
    yield Feature("client: `search`", lambda: client.search(next(photos)), 5)
    yield Feature("client: `search` by text", lambda: client.search(text=next(texts)), 5)
    yield Feature("client: 1,000 `images`", lambda: list(itertools.islice(client.images(), 1000)), 3)
    for method in "search_each", "classify_each", "geocode_each", "embed":
        yield Feature(f"client: `{method}` of {BATCH}", lambda it=method: list(getattr(client, it)(batch())))
    yield Feature(f"client: `add_each` of {BATCH}", lambda: added.extend(client.add_each(batch())))
    yield Feature(f"client: `delete` of {BATCH}", lambda: client.delete(*(it.id for it in added)))


def served(collection, photos, video):
    with serving("--collection", collection, "--token", TOKEN) as http:
        http.headers["Authorization"] = f"Bearer {TOKEN}"
        yield from over_http(http, photos, video)
        with Client(str(http.base_url), TOKEN) as client:
            yield from through_client(client, photos)


def on_the_command_line(collection, photos, home):
    def command(name, *words):
        return Feature(name, lambda: lookalike(*words, "--collection", collection))

    (batch := home / "batch").mkdir()
    for photo in itertools.islice(photos, BATCH):
        shutil.copy(photo, batch)
    yield Feature("`--help`", lambda: lookalike("--help"))
    yield from (command(f"`{it}`", it) for it in ("info", "trash", "list"))
    yield command("`list -q`", "list", "-q", "jpg")
    yield from (command(f"`{it}`", it, next(photos)) for it in ("search", "classify", "geocode", "objects"))
    yield command("`search --text`", "search", "--text", next(sentences()))
    yield command(f"`search` of {BATCH} files", "search", batch, "--csv", home / "found.csv")
    yield command("`duplicates`, the first time", "duplicates")
    yield command("`duplicates`, again", "duplicates")
    yield command("`audit`", "audit")
    yield command("`clusters`, the first time", "clusters")
    yield command("`clusters`, again", "clusters")
    (new := home / "new").mkdir()
    shutil.copy(next(photos), new)
    yield command("`index` of one new photo", "index", new)
    yield command("`backup`, the first time", "backup", home / "backup")
    yield command("`backup`, again", "backup", home / "backup")


def proposal_ms(propose, collection):
    """For each image, once the workers are under way."""
    times = {}

    def progress(_, done, __):
        times[done] = time.perf_counter()
        if done == PROPOSALS_TO:
            raise InterruptedError

    with suppress(InterruptedError):
        propose(Engine(Collection(collection)), progress)
    return round(1000 * (times[PROPOSALS_TO] - times[PROPOSALS_FROM]) / (PROPOSALS_TO - PROPOSALS_FROM))


def measure(collection, folder, video):
    photos = itertools.cycle(sorted(folder.rglob("*.jpg")))
    with tempfile.TemporaryDirectory() as home:
        copy = shutil.copytree(
            collection, Path(home, "collection"), ignore=shutil.ignore_patterns("duplicates")
        )
        features = itertools.chain(on_the_command_line(copy, photos, Path(home)), served(copy, photos, video))
        return {
            "`classify --unlabelled`, an image": proposal_ms(label_proposals, copy),
            "`geocode --unlocated`, an image": proposal_ms(place_proposals, copy),
        } | {feature.name: feature.median_ms() for feature in features}


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("photos", type=Path, help="a folder of queries")
    options.add_argument("video", type=Path)
    options.add_argument("collections", type=Path, nargs="+")
    arguments = options.parse_args()
    columns = [measure(it, arguments.photos, arguments.video) for it in arguments.collections]
    headings = ["Median ms", *(it.name for it in arguments.collections)]
    print_table(headings, ([name, *(f"{column[name]:,}" for column in columns)] for name in columns[0]))


if __name__ == "__main__":
    main()

"""How long each kind of question takes: within the engine, and through a real server."""

import io
import time
from statistics import median
from threading import Event

from app.answers.engine import Engine
from app.answers.info import info
from app.retrieval.query import Query
from app.retrieval.search import SearchOptions
from benchmarks.encoded_queries import afresh, encoded
from benchmarks.scale.gauges import forget_cached, own_memory_mb, timed
from benchmarks.scale.queries import captions, in_quarters
from indexer.catalogue import edits
from indexer.catalogue.collection import Collection
from indexer.description import Description
from indexer.filters import map_cells
from indexer.filters.filters import Filters
from indexer.filters.metadata import parse_where
from indexer.indexes.preloading import preload
from indexer.indexes.reader import Reader
from models.location import Location
from tests.running import ask, serving

LONDON = Location(51.51, -0.13)
ROUNDS = 5


def speed(arguments, root):
    """Cold is a command's lot, with nothing in the disk's cache. Warm is after a server's start."""
    quarters = [[file.read_bytes() for file in files] for files in in_quarters(arguments)]
    figures = _cold(root, quarters[0])
    forget_cached(root)
    engine = Engine(Collection(root))
    figures["preloading"] = timed(preload, engine.collection, Event())[0]
    figures |= _searches("warm", engine, quarters[1] + quarters[2] + quarters[3])
    sentences = (SearchOptions(text=it) for it in captions(arguments))
    figures["warm: a sentence, with its encoding"] = median(
        timed(engine.search, Query([]), it)[0] for it in sentences
    )

    rounds, file = [], quarters[1][len(quarters[1]) // 3]
    query = encoded(engine.read, file)
    for _ in range(ROUNDS):
        engine.reader = Reader(engine.collection)
        engine.search(query, SearchOptions())
        rounds.append({name: timed(task)[0] for name, task in _tasks(engine, query, file).items()})
    return figures | {name: median(each[name] for each in rounds) for name in rounds[0]}


def http(arguments, root):
    """Whole requests, each with a photo that the server has not seen. It starts cold, and answers 40 first."""
    running_in, *quarters = in_quarters(arguments)
    forget_cached(root)
    with serving("--collection", root) as client:
        for file in running_in:
            ask(client, "analyze", file)
        figures = {
            route: median(timed(ask, client, route, file)[0] for file in files)
            for route, files in zip(("search", "geocode", "analyze"), quarters, strict=True)
        }
        for route in "map", "labels", "images", "info", "duplicates":
            times = [
                timed(lambda it: client.get(f"/api/{it}").raise_for_status(), route)[0] for _ in range(ROUNDS)
            ]
            figures |= {f"{route}, first": times[0], route: median(times)}
        return figures | {"own memory, MB": own_memory_mb(client.process.pid)}


def _cold(root, files):
    forget_cached(root)
    began = time.perf_counter()
    engine = Engine(Collection(root))
    engine.search(encoded(engine.read, files[0]), SearchOptions())
    start = 1000 * (time.perf_counter() - began)
    return {"cold: start to first answer": start} | _searches("cold", engine, files[1:])


def _searches(state, engine, files):
    """Of photos that the engine has not seen. The stages take turns, so that a busy spell slows both alike."""
    encoding, finding = [], []
    for file in files:
        spent, query = timed(encoded, engine.read, file)
        encoding.append(spent)
        finding.append(timed(engine.search, query, SearchOptions())[0])
    return {
        f"{state}: encoding": median(encoding),
        f"{state}: finding": median(finding),
        f"{state}: finding, slowest": max(finding),
    }


def _tasks(engine, query, file):
    """Each filter is new to the engine, which answers a repeated one as quickly as none."""
    collection, catalogue = engine.collection, engine.collection.catalogue
    content, shelf = engine.encoder.content(io.BytesIO(file)), Filters(metadata=(parse_where("shelf:7"),))

    def searching(**options):
        return lambda: engine.search(afresh(query), SearchOptions(**options))

    def then_searching(edit, *details):
        return lambda: (edit(collection, *details), searching()())

    upload = io.BytesIO(file), "new.jpg", content, Description(external_id="new")
    return {
        "no filter": searching(),
        "label": searching(filters=Filters(labels=("Bedroom",))),
        "path_prefix": searching(filters=Filters(path_prefix="0005/")),
        "where": searching(filters=shelf),
        "near": searching(filters=Filters(near=(LONDON, 2))),
        "group_by label": searching(group_by="label", filters=Filters(labelled=True)),
        "group_by metadata": searching(group_by="shelf", k=50),
        "category": searching(mode="category"),
        "geocoding, first": lambda: engine.geocode(afresh(query)),
        "geocoding": lambda: engine.geocode(afresh(query)),
        "search, class and place": lambda: engine.analyze(afresh(query), SearchOptions()),
        "info": lambda: info(collection),
        "map of the world": lambda: map_cells.cells(catalogue, map_cells.Bounds(-180, -90, 180, 90), 2),
        "adding, then a search": then_searching(edits.add, *upload),
        "deleting, then a search": then_searching(edits.delete, "new"),
    }

"""Video geocoding, as in Table I of the visual dictionaries paper: bags of scenes against the middle frame."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import get_args

import numpy as np

from app.answers.engine import Engine
from app.evaluate.geocode import distance
from app.experiments.figure import Panel
from app.experiments.report import Report, Row, Score
from app.geo.geocode import NO_LOCATIONS, circles_of
from app.geo.locating import LOCATED, Bag, locate, places_of, rank_scenes
from app.retrieval.query import Probe
from app.retrieval.ranking import Ranking
from indexer.errors import CollectionError, Conflict
from indexer.filters import store as filtered
from indexer.indexes.snapshot import Snapshot
from indexer.media import MediaError
from indexer.names import readable
from indexer.progress import Progress
from indexer.sync.sources import SourceFile
from indexer.threads import usable_cores
from models.arrays import Floats, Ints
from models.geo.bag_of_scenes import Assignment, Pooling, guided_dictionary, random_dictionary
from models.sphere import kilometres, to_vectors

RADII_KM = (0.025, 0.1, 0.5, 1, 10, 100, 1000)
BAGS = [Bag(*pair) for pair in itertools.product(get_args(Assignment), get_args(Pooling))]


@dataclass(frozen=True)
class Clip:
    """Its frames, and the (3,) place of the middle one."""

    probes: list[Probe]
    truth: Floats


def evaluate_video(
    engine: Engine, files: Sequence[SourceFile], size: int | None, repeats: int, seed: int, progress: Progress
) -> Report:
    """`size` is that of the random and guided dictionaries: by default, half the geotagged pictures."""
    snapshot = engine.reader.snapshot()
    frame_ids = np.flatnonzero(snapshot.mask(LOCATED))
    scenes = list(
        {
            it.frame_id: it for it in filtered.by_frame_ids(snapshot.catalogue, frame_ids.tolist(), LOCATED)
        }.values()
    )
    if not scenes:
        raise Conflict(NO_LOCATIONS)
    clips, size = list(_clips(engine, files)), min(size or (len(scenes) + 1) // 2, len(scenes))
    if not clips:
        raise CollectionError("QUERY has no video, or stills joined by a `clip` column, with a location.")

    seeds = range(seed, seed + repeats)
    dictionaries = {
        f"all {len(scenes):,}": [frame_ids],
        f"random {size:,}": [frame_ids[random_dictionary(len(scenes), size, each)] for each in seeds],
        f"guided {size:,}": [frame_ids[guided_dictionary(places_of(scenes), size, each)] for each in seeds],
    }
    runs = [(name, chosen) for name, drawn in dictionaries.items() for chosen in drawn]
    errors = defaultdict(list)
    for done, (name, chosen) in enumerate(runs):
        progress("Trying dictionaries", done, len(runs))
        rankings = _rank_clips(snapshot, clips, chosen)
        middles = [[ranked[len(ranked) // 2]] for ranked in rankings]
        errors[name, "middle frame"].append(_errors(snapshot, clips, middles, Bag()))
        for bag in BAGS:
            method = f"{bag.assignment}, {bag.pooling}" + " (default)" * (
                bag == Bag() and chosen is frame_ids
            )
            errors[name, method].append(_errors(snapshot, clips, rankings, bag))
    return _report(errors, len(clips), repeats)


def _clips(engine: Engine, files: Sequence[SourceFile]) -> Iterator[Clip]:
    """A video is a clip, and so are the stills that share a value in the manifest's `clip` column."""
    groups = defaultdict(list)
    for source in files:
        groups[source.metadata.get("clip") or source.file].append(source)
    for group in groups.values():
        queries = []
        for source in group:
            try:
                with source.file.open("rb") as file:
                    queries.append(engine.read(file))
            except MediaError as error:
                raise CollectionError(f"{readable(source.file)}: {error}") from error
        probes = [probe for query in queries for probe in query.probes]
        truth = group[len(group) // 2].location or queries[len(group) // 2].location
        if truth and len(probes) > 1:
            yield Clip(probes, to_vectors(np.array([truth.lat, truth.lon])))


def _rank_clips(snapshot: Snapshot, clips: list[Clip], dictionary: Ints) -> list[list[Ranking]]:
    allowed = np.zeros(snapshot.last_frame_id + 1, bool)
    allowed[dictionary] = True
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(lambda clip: rank_scenes(snapshot, clip.probes, allowed), clips))


def _errors(snapshot: Snapshot, clips: list[Clip], rankings: list[list[Ranking]], bag: Bag) -> Floats:
    """Infinite for a clip that gets no estimate."""
    fixes = (locate(snapshot, ranked, bag) for ranked in rankings)
    answers = (circles_of(snapshot, fix) if fix else [] for fix in fixes)
    pairs = zip(clips, answers, strict=True)
    return np.array([kilometres(found[0].place, clip.truth) if found else np.inf for clip, found in pairs])


def _report(errors: dict[tuple[str, str], list[Floats]], clips: int, repeats: int) -> Report:
    worst = max(run.max(initial=0, where=np.isfinite(run)) for runs in errors.values() for run in runs)
    radii = RADII_KM[: np.searchsorted(RADII_KM, worst) + 1]
    rows: list[Row] = []
    curves: dict[str, dict[str, list[float]]] = defaultdict(dict)
    for (dictionary, method), runs in errors.items():
        shares = [Score.of((run <= km).mean() for run in runs) for km in radii]
        counts = {distance(km): _count(it, clips) for km, it in zip(radii, shares, strict=True)}
        unplaced = _count(Score.of(np.isinf(run).mean() for run in runs), clips)
        rows.append({"Scenes": dictionary, "Bag": method, **counts, "No estimate": unplaced})
        curves[dictionary][method] = [it.mean for it in shares]
    panels = [
        Panel(f"Scenes: {name}", "km", "clips placed within, %", radii, lines, log_x=True)
        for name, lines in curves.items()
    ]
    method = (
        f"Of {clips} clips, those placed within each radius, and those given no estimate. "
        f"Drawn dictionaries: the mean of {repeats} seeds."
    )
    return Report("video", method, rows, panels)


def _count(share: Score, clips: int) -> str:
    mean, deviation = share.mean * clips / 100, share.deviation * clips / 100
    return f"{mean:.1f} ± {deviation:.1f}" if len(share.runs) > 1 else f"{mean:.0f}"

"""One open collection, and the questions that it answers. HTTP, the command line and `evaluate` share it."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from app.answers.compare import compare
from app.answers.derivations import DERIVATIONS, rebuild_after_migration
from app.classification.classify import classify
from app.classification.naming import name
from app.geo.geocode import geocode
from app.geo.world_places import WorldPlaces
from app.objects.enlarging import enlarger
from app.objects.listing import list_objects
from app.objects.search import search_with_parts
from app.parsing import BadOption
from app.retrieval.examples import NO_EXAMPLES, Examples, search_by_examples
from app.retrieval.query import Probe, Query, Unencoded
from app.retrieval.search import SearchOptions
from app.schemas import Analysis, Classification, Comparison, Embedding, Geocode, Objects, Search
from app.siglip.knowledge import TextSwitch
from app.siglip.search import search_by_text
from app.stages import timed
from indexer.catalogue import contents, records
from indexer.catalogue.collection import Collection
from indexer.catalogue.records import Record
from indexer.encoding.encoder import Encoder
from indexer.errors import Conflict, NotFound
from indexer.filters import store as filtered
from indexer.indexes.reader import Reader
from indexer.media import Picture, Region, read_media, read_picture
from indexer.media.decoder import IN_PROCESS, Decoder
from indexer.passes.siglip import store as siglip_store
from indexer.threads import usable_cores

# The frames or pages of a query that are looked at. Each costs as much as a photo.
QUERY_FRAMES = 12
# The model gets half the cores, as keypoints are found meanwhile. Past this many it gains nothing.
MOST_MODEL_THREADS = 4


class Engine:
    """Threads may share one."""

    def __init__(
        self, collection: Collection, scheduler: str | None = None, model_threads: int | None = None
    ) -> None:
        rebuild_after_migration(collection, usable_cores())
        self._searchers = None
        if scheduler:
            from indexer.cluster.segments import DaskSearchers

            self._searchers = DaskSearchers(scheduler)
        self._model_threads = model_threads or min(max(usable_cores() // 2, 1), MOST_MODEL_THREADS)
        self._open(collection)
        self._helpers = ThreadPoolExecutor(usable_cores(), "appearance")
        self.text = TextSwitch(collection.catalogue)
        self._world = WorldPlaces(self.text)

    def successor(self) -> "Engine":
        """For the model that a conversion has put in this one's place. It shares the text model and cluster."""
        engine = copy(self)
        engine._open(Collection(self.collection.root))
        return engine

    def _open(self, collection: Collection) -> None:
        """All that depends on the collection's features."""
        self.collection = collection
        self.reader = Reader(collection, DERIVATIONS, self._searchers)
        self.encoder = Encoder(collection.model, self._model_threads)

    @timed("decode")
    def read(
        self,
        file: BinaryIO,
        region: Region | None = None,
        frames: int = QUERY_FRAMES,
        decoder: Decoder = IN_PROCESS,
    ) -> Query:
        asked_at = time.perf_counter()
        media = decoder(read_media, file, self.encoder.preset.side, region=region, most_frames=frames)
        probes = [self._probe(picture, region) for picture in media.pictures]
        if len(probes) > 1:
            probes = [replace(probe, frame=frame) for frame, probe in enumerate(probes)]
        is_photo = media.kind == "image" and len(probes) == 1
        enlarged = enlarger(file, media.pictures[0], region, decoder) if is_photo else None
        return Query(probes, media.kind == "video", media.location, asked_at=asked_at, enlarged=enlarged)

    @timed("decode")
    def read_part(
        self, record: Record, original: BinaryIO, region: Region | None, decoder: Decoder = IN_PROCESS
    ) -> Query:
        """One of the collection's own images, or a region of it, from its original."""
        picture = decoder(
            read_picture,
            original,
            self.encoder.preset.side,
            page=record.frame,
            time_s=record.time_s,
            region=region,
        )
        probe = self._probe(picture, region)
        return Query(
            [probe], own_id=record.id, enlarged=enlarger(original, picture, region, decoder, record.frame)
        )

    def _probe(self, picture: Picture, region: Region | None) -> Probe:
        return Probe.of_picture(
            picture, region, Unencoded(picture.pixels, self.encoder, self.text.tokens, self._helpers)
        )

    def recall(self, image_id: int, frame: int = 0) -> Query:
        """One of the collection's own images as a query. Its file is not read."""
        catalogue = self.collection.catalogue
        record = records.by_id(catalogue, image_id, frame)
        for _, encoding in contents.encodings(catalogue, np.array([record.frame_id])):
            _, windows = siglip_store.read_windows(catalogue, np.array([record.frame_id]))
            probe = Probe.of_encoding(encoding, record.width, record.height, next(iter(windows), None))
            return Query([probe], own_id=image_id, own_frame_id=record.frame_id)
        raise NotFound(f"Image {image_id} has just been deleted.")

    @timed("search")
    def search(self, query: Query, options: SearchOptions, examples: Examples = NO_EXAMPLES) -> Search:
        """The query may be empty, if `options` has a sentence or `examples` has a liked picture."""
        if options.group_by and not filtered.any_group(self.collection.catalogue, options.group_by):
            raise BadOption(f"`group_by` names {options.group_by!r}, which no image has.")
        if options.text:
            results, coverage = search_by_text(self.reader.snapshot(), query, options, examples, self.text)
        elif examples:
            results = self.reader.answer(
                lambda snapshot: search_by_examples(snapshot, query, options, examples)
            )
            coverage = None
        else:
            if options.mode != "instance":
                query.begin_appearances()
            results = self.reader.answer(lambda snapshot: search_with_parts(snapshot, query, options))
            coverage = None
        return Search(
            results=results,
            coverage=coverage,
            took_ms=round(1000 * (time.perf_counter() - query.asked_at), 1),
        )

    @timed("objects")
    def objects(self, query: Query, options: SearchOptions) -> Objects:
        return self.reader.answer(lambda snapshot: list_objects(snapshot, query, options))

    @timed("classify")
    def classify(self, query: Query, k: int = 5, candidates: Sequence[str] = ()) -> Classification:
        if candidates:
            return name(query, k, candidates, self.text)
        query.begin_appearances()
        return self.reader.answer(lambda snapshot: classify(snapshot, query, k, self.text))

    @timed("geocode")
    def geocode(self, query: Query, rescore: bool = True) -> Geocode:
        query.begin_appearances()
        world = self._world if self.text.knows_the_world else None
        return self.reader.answer(lambda snapshot: geocode(snapshot, query, world, rescore))

    def analyze(self, query: Query, options: SearchOptions, examples: Examples = NO_EXAMPLES) -> Analysis:
        analysis = Analysis(search=self.search(query, options, examples), classify=None, geocode=None)
        with suppress(Conflict):
            analysis.classify = self.classify(query)
        with suppress(Conflict):
            analysis.geocode = self.geocode(query)
        return analysis

    def embed(self, query: Query) -> Embedding:
        snapshot = self.reader.snapshot()
        if not (snapshot.vocabulary or self.encoder.preset.backbone):
            raise Conflict("These features get their axes from the collection's images, and it has none.")
        query.begin_appearances()
        features = np.stack([probe.appearance().features for probe in query.probes])
        return Embedding(embedding=snapshot.embed(features.mean(axis=0)).tolist())

    @timed("compare")
    def compare(self, a: Query, b: Query) -> Comparison:
        return compare(self.reader.snapshot(), a.probes[0], b.probes[0])

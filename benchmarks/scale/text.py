"""Search by description in a large collection, whose text vectors are generated from real ones."""

from statistics import fmean, median

import numpy as np

from app.answers.derivations import refresh
from app.upkeep.indexing import IndexRequest, open_or_create
from benchmarks.scale.distractors import FOLDER, insert, text_vectors_like
from benchmarks.scale.gauges import own_memory_mb, timed
from indexer.annotations import Annotations
from indexer.catalogue import contents
from indexer.catalogue.collection import Collection, ModelChoice
from indexer.catalogue.folders import FolderOptions, remember
from indexer.encoding.encoder import Appearance, Content, Encoding, Frame
from indexer.filters import store as filtered
from indexer.passes import runner
from indexer.passes.siglip import SIGLIP
from indexer.passes.siglip import store as text_vectors
from models.features.keypoints import Keypoints
from tests.running import serving


def scale(engine, root, size, texts):
    """`engine` has the small collection. The two servers take turns."""
    small = engine.collection
    if not Collection.exists(root):
        _fill(open_or_create(IndexRequest(root, model=ModelChoice(text=True))), small.catalogue, size)
    catalogue = Collection(root).catalogue
    frame_ids, vectors = text_vectors.read(catalogue, contents.frame_ids(catalogue))
    knowledge = engine.text.knowledge()
    sentences = knowledge.model.sentences(texts)
    best = frame_ids[np.argsort(-(sentences @ vectors.T))[:, :10]]
    truths = [{it.id for it in filtered.by_frame_ids(catalogue, row)} for row in best.tolist()]

    def find(client, text):
        return client.get("/api/search", params={"text": text}).raise_for_status().json()["results"]

    with serving("--collection", small.root) as few, serving("--collection", root) as many:
        rounds = [[timed(find, client, text) for client in (few, many)] for text in texts]
        yield (
            f"text query at {filtered.count(small.catalogue):,}, median ms",
            median(it[0][0] for it in rounds),
        )
        yield f"at {len(frame_ids):,}", median(it[1][0] for it in rounds)
        found = [{result["id"] for result in it[1][1][:10]} for it in rounds]
        agreement = fmean(len(ours & truth) for ours, truth in zip(found, truths, strict=True))
        yield "% of the exhaustive top ten", 10 * agreement
        yield "the server's own memory, MB", own_memory_mb(many.process.pid)


def _fill(collection, lender, size):
    """Only the text vectors matter, so each image borrows a real one's features, and has no keypoints."""
    catalogue = collection.catalogue
    frame_ids, real = text_vectors.read(lender, contents.frame_ids(lender))
    parents, vectors = text_vectors_like(real, size)
    features = contents.features(lender, frame_ids)[1]
    bare = Keypoints(np.zeros((0, 2)), np.zeros(0), np.zeros(0), np.zeros((0, 32), np.uint8))
    remember(catalogue, FOLDER, FolderOptions())
    with catalogue.writing():
        for number, (parent, vector) in enumerate(zip(parents, vectors, strict=True), 1):
            frame = Frame(Encoding(Appearance(features[parent], None), bare), b"", 224, 224, None)
            insert(
                catalogue, f"{number}.jpg", Content(f"{number:032}", 1, "image", Annotations(), [frame]), {}
            )
            text_vectors.store(catalogue, number, vector)
        runner.record(SIGLIP, catalogue, dict.fromkeys(contents.frame_ids(catalogue).tolist()), size)
    refresh(collection)

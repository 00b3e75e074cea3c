"""Making an overview: cluster a sample and lay it out, then give each other picture to the nearest cluster."""

from dataclasses import replace

import numpy as np

from indexer.catalogue.catalogue import Catalogue
from indexer.explore.overview import Overview
from indexer.explore.vectors import Vectors
from indexer.passes.siglip import model
from indexer.passes.siglip.lists import BuiltInLists
from indexer.progress import Progress, no_progress
from models.arrays import Ints
from models.explore.clusters import Clustering
from models.explore.naming import name_of
from models.explore.neighbours import Neighbours
from models.explore.tsne import NEIGHBOURS, lay_out

# Finding the sample's neighbours takes time with its square. A kind too rare to be in it gets no cluster.
SAMPLE = 20_000
# Frames that are read at once. The papers' features take 86 KB each.
BATCH = 1000
# A cluster is named from this many of its sampled pictures.
NAMED_FROM = 40


def make_overview(
    catalogue: Catalogue, frame_ids: Ints, with_siglip: bool, progress: Progress = no_progress
) -> Overview:
    """For one frame or more, in order of id. The same pictures always give the same overview."""
    made, shuffled = Overview.blank(frame_ids), np.random.default_rng(0).permutation(len(frame_ids))
    sampled, others = np.sort(shuffled[:SAMPLE]), np.sort(shuffled[SAMPLE:])

    progress("Finding clusters")
    vectors = Vectors(catalogue, frame_ids[shuffled], with_siglip)
    sample = np.vstack([vectors.read(frame_ids[rows]) for rows in _batches(sampled)])
    neighbours = Neighbours.of(sample, NEIGHBOURS)
    clustering, clusters = Clustering.fit(sample, neighbours)
    made.clusters[sampled], made.typicality[sampled] = clusters, clustering.typicality(sample, clusters)

    progress("Laying out the pictures")
    made.positions[sampled] = lay_out(sample, neighbours)

    for number, rows in enumerate(_batches(others)):
        progress("Assigning the other pictures", number * BATCH, len(others))
        batch = vectors.read(frame_ids[rows])
        clusters = clustering.assign(batch)
        made.clusters[rows], made.typicality[rows] = clusters, clustering.typicality(batch, clusters)

    names = [""] * len(clustering.cluster_centres)
    if names and with_siglip and model.is_converted():
        progress("Naming the clusters")
        everyday = BuiltInLists(model.TextModel(may_convert=False)).everyday
        in_sample = shuffled[:SAMPLE]
        for cluster in range(len(names)):
            rows = np.sort(in_sample[made.clusters[in_sample] == cluster][:NAMED_FROM])
            names[cluster] = name_of(vectors.siglip(frame_ids[rows]), everyday) or ""
    return replace(made, names=np.array(names, str), with_siglip=with_siglip)


def _batches(rows: Ints) -> list[Ints]:
    return [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]

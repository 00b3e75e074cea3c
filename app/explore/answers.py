"""An overview as answers: its clusters and its layout, for the images that pass the filters now."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.schemas import Clusters, Image, ImageCluster, Layout, LayoutPoint, Updates, Work
from indexer.catalogue import records
from indexer.catalogue.amendments import Amendment, amend_each
from indexer.catalogue.catalogue import PAUSE_S
from indexer.catalogue.collection import Collection
from indexer.errors import NotFound
from indexer.explore import store
from indexer.explore.making import SAMPLE
from indexer.explore.overview import Overview
from indexer.explore.scope import Scope
from models.arrays import Ints

# Images that one transaction changes, while other writers wait.
AMENDED_AT_ONCE = 1000


@dataclass(frozen=True)
class Exploration:
    """The latest `overview` of a `scope`, and any `work` on a newer one."""

    collection: Collection
    scope: Scope
    overview: Overview
    work: Work | None = None

    def clusters(self, limit: int | None = None) -> Clusters:
        """Each with its first `limit` images, or all."""
        found = [self._cluster(name, ids, slice(limit)) for name, ids in self.overview.members(self.scope)]
        left_out = len(self.scope.image_ids) - sum(it.size for it in found)
        return Clusters(clusters=found, left_out=left_out, work=self.work)

    def cluster_of(self, image_id: int, limit: int | None = None, offset: int = 0) -> ImageCluster:
        for name, ids in self.overview.members(self.scope):
            if image_id in ids:
                return self._cluster(name, ids, slice(offset, limit and offset + limit))
        raise NotFound(f"Image {image_id} is in none of the clusters.")

    def amend(self, cluster_id: int, amendment: Callable[[int], Amendment]) -> Updates:
        """Change every image of a cluster. Only its own id will do, so that it is the one that the caller saw."""
        ids = next((ids for _, ids in self.overview.members(self.scope) if ids[0] == cluster_id), None)
        if ids is None:
            raise NotFound(
                f"There is no cluster {cluster_id}. List the clusters again, with the same filters."
            )
        done: list[int] = []
        for start in range(0, len(ids), AMENDED_AT_ONCE):
            batch = [amendment(it) for it in ids[start : start + AMENDED_AT_ONCE].tolist()]
            done += [it.record.id for it in amend_each(self.collection, batch)]
            time.sleep(PAUSE_S)
        return Updates(updated=len(done), ids=done)

    def layout(self) -> Layout:
        image_ids, rows = self.overview.rows(self.scope)
        placed = np.flatnonzero(~np.isnan(self.overview.positions[rows, 0]))
        # Copies share a place. Where there is no room for all, each picture comes before any copy.
        firsts = placed[np.unique(rows[placed], return_index=True)[1]]
        shown = np.append(firsts, np.setdiff1d(placed, firsts))[:SAMPLE]
        ids, positions = image_ids[shown].tolist(), self.overview.positions[rows[shown]].tolist()
        labels = store.labels(self.collection.catalogue, ids)
        cluster_ids = np.zeros(image_ids.max(initial=0) + 1, np.int64)
        for _, members in self.overview.members(self.scope):
            cluster_ids[members] = members[0]
        points = [
            LayoutPoint(id=it, x=round(x, 5), y=round(y, 5), cluster=cluster or None, label=labels.get(it))
            for it, (x, y), cluster in zip(ids, positions, cluster_ids[ids].tolist(), strict=True)
        ]
        return Layout(points=points, total=len(self.scope.image_ids), work=self.work)

    def _cluster(self, name: str | None, ids: Ints, shown: slice) -> ImageCluster:
        images = [Image.of(it) for it in records.by_ids(self.collection.catalogue, ids[shown].tolist())]
        return ImageCluster(id=int(ids[0]), name=name, size=len(ids), images=images)

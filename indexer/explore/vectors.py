"""The vectors by which pictures are clustered and laid out: the embedding and SigLIP's, centred and side by side."""

import numpy as np

from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from indexer.indexes.vocabulary import PROJECTION_SAMPLE
from indexer.passes.siglip import store as siglip_store
from models.arrays import Floats, Ints, unit
from models.matching.centring import centre, siglip_mean
from models.projection import Projection
from models.siglip.windows import WIDTH


class Vectors:
    """Reads frames' vectors from the catalogue. It learns what they have in common from a shuffled `sample`."""

    def __init__(self, catalogue: Catalogue, sample: Ints, with_siglip: bool) -> None:
        self._catalogue, self._with_siglip = catalogue, with_siglip
        sample = np.sort(sample[:PROJECTION_SAMPLE])
        _, features = contents.features(catalogue, sample)
        self._size = catalogue.preset.embedding_size
        self._projection = None if catalogue.preset.backbone else Projection.fit(features, self._size)
        self._centre = centre(self._embed(features).mean(axis=0), len(sample))
        if with_siglip:
            self._siglip_centre = centre(self.siglip(sample).mean(axis=0), len(sample), siglip_mean())

    def read(self, frame_ids: Ints) -> Floats:
        """(N, D) unit vectors, for frames in order of id. One that was deleted meanwhile gets zeros."""
        found, features = contents.features(self._catalogue, frame_ids)
        vectors = np.zeros((len(frame_ids), len(self._centre) + WIDTH * self._with_siglip), np.float32)
        if len(found):
            parts = [unit(self._embed(features) - self._centre)]
            if self._with_siglip:
                siglip = self.siglip(found)
                parts.append(unit(siglip - self._siglip_centre) * siglip.any(axis=1, keepdims=True))
            vectors[np.searchsorted(frame_ids, found)] = unit(np.hstack(parts))
        return vectors

    def siglip(self, frame_ids: Ints) -> Floats:
        """SigLIP's own (N, 768) vectors, for frames in order of id, with zeros where there is none."""
        found, stored = siglip_store.read(self._catalogue, frame_ids)
        vectors = np.zeros((len(frame_ids), WIDTH), np.float32)
        vectors[np.searchsorted(frame_ids, found)] = stored
        return vectors

    def _embed(self, features: Floats) -> Floats:
        return self._projection(features) if self._projection else unit(features[:, : self._size])

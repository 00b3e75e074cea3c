"""The mean of SigLIP's windows over everyday photos, on which the centring of small collections leans."""

import numpy as np

from benchmarks.sets import engine_for, with_text
from indexer.passes.siglip.index import WINDOWS
from models.matching.centring import SIGLIP_MEAN_FILE, siglip_mean
from models.presets.preset import DEFAULT_PRESET

# No search by picture is measured on these.
SETS = "world", "flickr"


def write_siglip_mean(arguments):
    arguments = with_text(arguments.data, arguments.collections, DEFAULT_PRESET.name)
    means = [engine_for(arguments, name).reader.snapshot().piece(WINDOWS).mean for name in SETS]
    np.save(SIGLIP_MEAN_FILE, np.mean(means, axis=0, dtype=np.float32))
    siglip_mean.cache_clear()

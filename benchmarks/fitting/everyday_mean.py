"""Write the mean vector of the everyday list to models/siglip/everyday_mean.txt. Run it when that list changes."""

import numpy as np

from indexer.passes.siglip.lists import BuiltInLists
from indexer.passes.siglip.model import TextModel
from models.siglip.sentence_match import EVERYDAY_MEAN_FILE

if __name__ == "__main__":
    mean = BuiltInLists(TextModel()).everyday.vectors.mean(axis=0)
    np.savetxt(
        EVERYDAY_MEAN_FILE, mean.reshape(-1, 12), "%.4f", header="Made by benchmarks/fitting/everyday_mean.py"
    )

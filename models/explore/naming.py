"""A cluster's name, from the list of everyday things."""

from models.arrays import Floats
from models.classification.zero_shot import Everyday

# The mean cosine that a name needs. With less, more clusters are named after something that only resembles them.
LEAST_COSINE = 0.11


def name_of(pictures: Floats, everyday: Everyday) -> str | None:
    """The name that best fits the (N, 768) SigLIP vectors of a cluster's pictures, if it fits well enough."""
    cosines = everyday.vectors @ pictures.mean(axis=0)
    return everyday.names[cosines.argmax()] if cosines.max() >= LEAST_COSINE else None

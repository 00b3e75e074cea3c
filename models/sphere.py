"""Places as points on the unit sphere, and the distances between them."""

import numpy as np

from models.arrays import Floats
from models.location import EARTH_RADIUS_KM, Location


def to_vectors(degrees: Floats) -> Floats:
    """(..., 2) latitudes and longitudes as (..., 3) unit vectors, which know no pole or date line."""
    lat, lon = np.moveaxis(np.radians(degrees, dtype=np.float64), -1, 0)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def to_location(vector: Floats) -> Location:
    x, y, z = vector
    return Location(float(np.degrees(np.arctan2(z, np.hypot(x, y)))), float(np.degrees(np.arctan2(y, x))))


def kilometres(a: Floats, b: Floats) -> Floats:
    """Great-circle distances between (..., 3) unit vectors, which broadcast."""
    # An axis at a time, since numpy is slow along one that is three long.
    chords = np.sqrt(sum(np.square(a[..., axis] - b[..., axis]) for axis in range(3)))
    distances: Floats = 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chords / 2, 1))
    return distances

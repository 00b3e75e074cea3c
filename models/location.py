"""A place on the Earth. It needs no numeric library, so that quick commands can name one."""

from dataclasses import dataclass

EARTH_RADIUS_KM = 6371.0088


@dataclass(frozen=True)
class Location:
    lat: float
    lon: float

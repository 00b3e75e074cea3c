"""Options that people type the same way over HTTP and on the command line: regions, places and filters."""

import math
from collections.abc import Sequence

from indexer.media import Region
from indexer.store.records import Filters
from models.location import Location


class BadOption(Exception):
    """The message names the option, and the form that it must have."""


def parse_region(text: str | None) -> Region | None:
    return Region(*map(round, parse_numbers("region", text, "x,y,w,h"))) if text else None


def parse_filters(
    labels: Sequence[str], path_prefix: str, where: Sequence[str], near: str | None, radius_km: float | None
) -> Filters:
    if not all(":" in term for term in where):
        raise BadOption("`where` must be key:value.")
    pairs = tuple((key, value) for key, _, value in (term.partition(":") for term in where))
    return Filters(tuple(filter(None, labels)), path_prefix, pairs, _circle(near, radius_km))


def parse_numbers(name: str, text: str, form: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != len(form.split(",")) or not all(map(math.isfinite, numbers)):
        raise BadOption(f"`{name}` must be the numbers {form}.")
    return numbers


def _circle(near: str | None, radius_km: float | None) -> tuple[Location, float] | None:
    if not near and radius_km is None:
        return None
    if not near or radius_km is None:
        raise BadOption("`near` and `radius_km` go together.")
    lat, lon = parse_numbers("near", near, "lat,lon")
    if abs(lat) > 90 or abs(lon) > 180:
        raise BadOption("`near` needs a latitude within ±90 and then a longitude within ±180.")
    return Location(lat, lon), radius_km

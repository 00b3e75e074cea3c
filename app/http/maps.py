"""Routes that fill a map: the collection's images, and the world's towns."""

from dataclasses import astuple
from typing import Annotated

from fastapi import APIRouter, Query

from app.geo.towns import towns_around
from app.http.access import Access
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import Filtering
from app.parsing import Text, parse_bounds
from app.schemas import Cluster, Image, Map, Towns
from indexer.catalogue import records
from indexer.filters import map_cells
from indexer.filters.filters import EVERYTHING

router = APIRouter(route_class=GuardedRoute, tags=["Browsing"])

WORLD = "-180,-90,180,90"
MOST_TOWNS = 500

BoundsText = Annotated[str, Query(description="`west,south,east,north`")]


@router.get("/api/map", **needs(Access.READ))
def map_clusters(
    call: Call,
    parameters: Filtering,
    bbox: BoundsText = WORLD,
    zoom: Annotated[float, Query(ge=0, le=24, description="As web maps count it.")] = 2,
) -> Map:
    """The located images in part of the map, gathered into at most about a thousand clusters."""
    catalogue, filters = call.catalogue, parameters.filters(call.caller)
    with catalogue.reading():
        only = None if filters == EVERYTHING else call.masks.selection(filters).ids
        cells = map_cells.cells(catalogue, parse_bounds("bbox", bbox), round(zoom), only)
        firsts = records.by_ids(catalogue, [cell.image_id for cell in cells])
    return Map(
        clusters=[
            Cluster(lat=it.lat, lon=it.lon, count=it.count, bbox=astuple(it.bounds), image=Image.of(first))
            for it, first in zip(cells, firsts, strict=True)
        ]
    )


@router.get("/api/towns", **needs(Access.READ))
def towns(
    bbox: BoundsText = WORLD,
    name: Annotated[Text, Query(description="How its name begins, whatever the case or accents.")] = "",
    limit: Annotated[int, Query(ge=1, le=MOST_TOWNS)] = 20,
) -> Towns:
    """The largest towns in part of the map. If it holds fewer than `limit`, the nearest to its middle follow."""
    return Towns(towns=towns_around(parse_bounds("bbox", bbox), name, limit))

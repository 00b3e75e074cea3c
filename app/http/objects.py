"""Routes that list the things within a picture."""

from typing import Annotated

from fastapi import APIRouter, Query, UploadFile

from app.http.access import Access
from app.http.guard import Call, GuardedRoute, needs
from app.http.originals import open_original
from app.http.parameters import Filtering, Frame, ImageId, RegionText
from app.http.uploads import size_of
from app.parsing import parse_region
from app.retrieval.search import SearchOptions
from app.schemas import Objects
from indexer.catalogue import records
from indexer.media.decoder import Decoder

router = APIRouter(route_class=GuardedRoute, tags=["Questions"])

ResultsEach = Annotated[int, Query(ge=1, le=100, description="How many results for each thing.")]
LeastScore = Annotated[
    float, Query(ge=0, le=1, description="Leave out the things and results that score less.")
]


@router.post("/api/objects", **needs(Access.SEARCH, upload=True))
async def objects(
    call: Call,
    file: UploadFile,
    parameters: Filtering,
    k: ResultsEach = 5,
    min_score: LeastScore = 0,
    region: RegionText = None,
) -> Objects:
    """Each thing in this photo that the collection knows, with its box and its results, surest first."""
    options = SearchOptions(k, min_score=min_score, filters=parameters.filters(call.caller))

    def answer(decoder: Decoder) -> Objects:
        return call.engine.objects(call.engine.read(file.file, parse_region(region), 1, decoder), options)

    found = await call.run(answer, size_of(file))
    for thing in found.objects:
        call.conceal(thing.results)
    return found


@router.get("/api/images/{image_id}/objects", **needs(Access.READ, 404, 409, queued=True))
async def own_objects(
    call: Call,
    image_id: ImageId,
    parameters: Filtering,
    k: ResultsEach = 5,
    min_score: LeastScore = 0,
    frame: Frame = 0,
) -> Objects:
    """The same for one of the collection's own images, by the others. Its original is read."""
    options = SearchOptions(k, min_score=min_score, filters=parameters.filters(call.caller))

    def answer(decoder: Decoder) -> Objects:
        record = records.by_id(call.catalogue, image_id, frame)
        with open_original(call.collection, record) as original:
            return call.engine.objects(call.engine.read_part(record, original, None, decoder), options)

    return await call.run(answer)

"""Routes that ask about a picture: search, classify, geocode and compare."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, UploadFile
from fastapi import Query as Parameter

from app.answers.engine import QUERY_FRAMES
from app.http.access import Access
from app.http.errors import bad_option
from app.http.guard import Call, GuardedRoute, needs
from app.http.originals import open_original
from app.http.parameters import (
    LARGEST_ID,
    MOST_PUBLIC_CANDIDATES,
    Candidates,
    Frame,
    HowMany,
    ImageId,
    QueryFrame,
    RegionText,
    SearchingByExamples,
    TextField,
)
from app.http.uploads import at_frame, size_of
from app.parsing import parse_region
from app.retrieval.query import Query
from app.schemas import Analysis, Classification, Comparison, Embedding, Geocode, Search
from indexer.catalogue import records
from indexer.media.decoder import Decoder

router = APIRouter(route_class=GuardedRoute, tags=["Questions"])

OwnImage = Annotated[
    int | None, Parameter(ge=0, le=LARGEST_ID, description="An image of the collection, in place of a file.")
]


@router.post("/api/search", **needs(Access.SEARCH, 404, 409, upload=True))
async def search(
    call: Call,
    file: UploadFile,
    parameters: SearchingByExamples,
    region: RegionText = None,
    text: TextField = "",
) -> Search:
    """The images that show the same thing as this one, or look like it, best first. `text` steers it."""
    parameters.text = parameters.text or text
    options = parameters.options(call.caller)
    found = await call.run(
        lambda decoder: call.engine.search(
            _uploaded(call, file, region, decoder), options, parameters.examples(call.engine)
        ),
        size_of(file),
    )
    call.conceal(found.results)
    return found


@router.post("/api/classify", **needs(Access.SEARCH, 409, upload=True))
async def classify(
    call: Call,
    file: UploadFile,
    k: HowMany = 5,
    region: RegionText = None,
    candidate: Candidates = [],  # noqa: B006
) -> Classification:
    """Which of the collection's labels, or of the candidates, fit this picture."""
    if len(candidate) > MOST_PUBLIC_CANDIDATES:
        call.caller.require(Access.READ, f"A request with over {MOST_PUBLIC_CANDIDATES} candidates")
    found = await call.run(
        lambda decoder: call.engine.classify(_uploaded(call, file, region, decoder), k, candidate),
        size_of(file),
    )
    if not _conceal_labels(call, found):
        call.caller.require(Access.READ, "Classifying by labels that are folders' names")
    return found


@router.post("/api/geocode", **needs(Access.READ, 409, upload=True))
async def geocode(call: Call, file: UploadFile, region: RegionText = None) -> Geocode:
    """Where this photo or video was taken, judged by the collection's geotagged images, or by the text model."""
    return await call.run(
        lambda decoder: call.engine.geocode(_uploaded(call, file, region, decoder)), size_of(file)
    )


@router.post("/api/embed", **needs(Access.SEARCH, 409, upload=True))
async def embed(call: Call, file: UploadFile, region: RegionText = None) -> Embedding:
    """The vector that `similar` compares, and that `lookalike export` writes."""
    return await call.run(
        lambda decoder: call.engine.embed(_uploaded(call, file, region, decoder)), size_of(file)
    )


@router.post("/api/analyze", **needs(Access.SEARCH, 404, 409, upload=True))
async def analyze(
    call: Call, file: UploadFile, parameters: SearchingByExamples, region: RegionText = None
) -> Analysis:
    """Search, classify and geocode from one encoding. A part that cannot be answered is null."""
    options = parameters.options(call.caller)
    analysis = await call.run(
        lambda decoder: call.engine.analyze(
            _uploaded(call, file, region, decoder), options, parameters.examples(call.engine)
        ),
        size_of(file),
    )
    return _concealed(call, analysis)


@router.get("/api/images/{image_id}/similar", **needs(Access.SEARCH, 404, 409, queued=True))
async def similar(
    call: Call,
    image_id: ImageId,
    parameters: SearchingByExamples,
    frame: Frame = 0,
    region: RegionText = None,
) -> Search:
    """Search with one of the collection's own images, which is left out of the results."""
    options = parameters.options(call.caller)
    found = await call.run(
        lambda decoder: call.engine.search(
            _recalled(call, image_id, frame, region, decoder), options, parameters.examples(call.engine)
        )
    )
    call.conceal(found.results)
    return found


@router.get("/api/images/{image_id}/analysis", **needs(Access.SEARCH, 404, 409, queued=True))
async def analyze_own(
    call: Call,
    image_id: ImageId,
    parameters: SearchingByExamples,
    frame: Frame = 0,
    region: RegionText = None,
) -> Analysis:
    """Search, classify and geocode one of the collection's own images, by the others."""
    options = parameters.options(call.caller)
    analysis = await call.run(
        lambda decoder: call.engine.analyze(
            _recalled(call, image_id, frame, region, decoder), options, parameters.examples(call.engine)
        )
    )
    return _concealed(call, analysis)


@router.post("/api/compare", **needs(Access.SEARCH, 404, upload=True))
async def compare(
    call: Call,
    a: UploadFile | None = None,
    b: UploadFile | None = None,
    a_id: OwnImage = None,
    a_frame: QueryFrame = None,
    b_id: OwnImage = None,
    b_frame: QueryFrame = None,
    region: RegionText = None,
) -> Comparison:
    """Two pictures' score, matched points and shared outline. `region` applies to `a`."""

    def side(
        name: str,
        file: UploadFile | None,
        own: int | None,
        frame: int | None,
        part: str | None,
        decoder: Decoder,
    ) -> Query:
        if file is not None and own is None:
            query = _uploaded(call, file, part, decoder, 1 if frame is None else QUERY_FRAMES)
            return replace(query, probes=[at_frame(query.probes, frame)])
        if file is None and own is not None:
            return _recalled(call, own, frame or 0, part, decoder)
        raise bad_option(f"Give either a file in the multipart field `{name}`, or `{name}_id`.")

    return await call.run(
        lambda decoder: call.engine.compare(
            side("a", a, a_id, a_frame, region, decoder), side("b", b, b_id, b_frame, None, decoder)
        ),
        size_of(a, b),
    )


def _concealed(call: Call, analysis: Analysis) -> Analysis:
    call.conceal(analysis.search.results)
    if not call.may_read:
        analysis.geocode = None
    if analysis.classify and not _conceal_labels(call, analysis.classify):
        analysis.classify = None
    return analysis


def _conceal_labels(call: Call, found: Classification) -> bool:
    """Drop the private labels. False if the likeliest was one, since the rest would be a wrong answer."""
    private = call.caller.private_labels if found.source == "collection" else ()
    best = found.predictions[:1]
    found.predictions = [it for it in found.predictions if it.label not in private]
    return found.predictions[:1] == best


def _uploaded(
    call: Call, file: UploadFile, region: str | None, decoder: Decoder, frames: int = QUERY_FRAMES
) -> Query:
    return call.engine.read(file.file, parse_region(region), frames, decoder)


def _recalled(call: Call, image_id: int, frame: int, region: str | None, decoder: Decoder) -> Query:
    if not (part := parse_region(region)):
        return call.engine.recall(image_id, frame)
    call.caller.require(Access.READ, "A region of an original")
    record = records.by_id(call.catalogue, image_id, frame)
    with open_original(call.collection, record) as original:
        return call.engine.read_part(record, original, part, decoder)

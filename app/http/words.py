"""The route of the words in a picture."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.http.access import Access
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import Frame, ImageId
from app.ocr.words import words_in
from app.parsing import Text
from app.schemas import Words
from indexer.catalogue import records

router = APIRouter(route_class=GuardedRoute, tags=["Pictures"])


@router.get("/api/images/{image_id}/words", **needs(Access.READ, 404))
def words(
    call: Call,
    image_id: ImageId,
    frame: Frame = 0,
    q: Annotated[Text, Query(description="Keywords, whose lines get `matches`.")] = "",
    text: Annotated[Text, Query(description="A sentence, whose longer words count as keywords.")] = "",
) -> Words:
    """The lines of text that were read in the picture, in the order of reading."""
    return words_in(call.catalogue, records.by_id(call.catalogue, image_id, frame), q, text)

"""Routes of search by description: asking with a sentence alone, and turning it on and off."""

from fastapi import APIRouter

from app.answers.status import text_status
from app.http.access import Access
from app.http.errors import bad_option
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import Searching
from app.retrieval.query import Query
from app.schemas import Search, TextStatus
from indexer.catalogue import text_state

router = APIRouter(route_class=GuardedRoute)


@router.get("/api/search", tags=["Questions"], **needs(Access.SEARCH, 409, queued=True))
async def search_by_text(call: Call, parameters: Searching) -> Search:
    """The images that fit the sentence in `text`, best first."""
    options = parameters.options(call.caller)
    if not options.text:
        raise bad_option("Give a sentence in `text`, or POST a picture in the multipart field `file`.")
    query = Query([])
    found = await call.run(lambda _: call.engine.search(query, options))
    call.conceal(found.results)
    return found


@router.put("/api/text", tags=["Editing"], **needs(Access.WRITE, queued=True))
async def turn_text_on(call: Call) -> TextStatus:
    """Turn search by description on. The download and the pass follow in the background."""
    return await _turn(call, on=True)


@router.delete("/api/text", tags=["Editing"], **needs(Access.WRITE, queued=True))
async def turn_text_off(call: Call) -> TextStatus:
    """Turn it off. The vectors are kept."""
    return await _turn(call, on=False)


async def _turn(call: Call, on: bool) -> TextStatus:
    def turn() -> TextStatus:
        text_state.turn(call.catalogue, on)
        return text_status(call.catalogue)

    return await call.workload.edit(turn)

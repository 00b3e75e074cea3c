"""The route of search by a sentence alone."""

from fastapi import APIRouter

from app.http.access import Access
from app.http.errors import bad_option
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import Searching
from app.retrieval.query import Query
from app.schemas import Search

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

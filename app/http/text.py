"""The route of search without a file: by a sentence, by images of the collection, or by both."""

from fastapi import APIRouter

from app.http.access import Access
from app.http.errors import bad_option
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import SearchingByExamples
from app.retrieval.query import Query
from app.schemas import Search

router = APIRouter(route_class=GuardedRoute)


@router.get("/api/search", tags=["Questions"], **needs(Access.SEARCH, 404, 409, queued=True))
async def search_by_text(call: Call, parameters: SearchingByExamples) -> Search:
    """The images that fit the sentence in `text` and the examples in `like` and `unlike`, best first."""
    options = parameters.options(call.caller)
    if not options.text and not parameters.like:
        raise bad_option(
            "Give a sentence in `text` or an image's id in `like`, or POST a picture in the multipart field `file`."
        )
    query = Query([])
    found = await call.run(lambda _: call.engine.search(query, options, parameters.examples(call.engine)))
    call.conceal(found.results)
    return found

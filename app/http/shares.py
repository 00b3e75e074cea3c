"""Routes that make, list and revoke shares, and the one that tells a holder of theirs."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import Field

from app.http.access import Access
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import LARGEST_ID, FilterParameters, Selected
from app.parsing import Text
from app.schemas import HeldShare, NewShare, Shares
from app.shares import links
from indexer.errors import NotFound
from indexer.shares import store

router = APIRouter(route_class=GuardedRoute, tags=["Shares"])


class ShareParameters(FilterParameters):
    name: Text = Field("", description="The gallery's title, which the holder sees.")
    originals: bool = Field(False, description="Give the files themselves, with any GPS tag in them.")
    expires_at: datetime | None = Field(None, description="ISO 8601, in UTC unless it has an offset.")


@router.post("/api/shares", status_code=201, **needs(Access.WRITE, 404, 408, 409, queued=True))
async def make_share(
    call: Call, parameters: Annotated[ShareParameters, Query()], selected: Selected | None = None
) -> NewShare:
    """A read-only link to the images that pass the filters, now or later. A body narrows it to some `ids`."""
    ids = selected.ids if selected else None
    terms = ids, parameters.name, parameters.originals, parameters.expires_at
    return await call.workload.edit(lambda: links.make(call.catalogue, parameters, *terms))


@router.get("/api/shares", **needs(Access.WRITE))
def shares(call: Call) -> Shares:
    """Those that are open, newest first. Their tokens are not kept."""
    return links.listed(call.catalogue)


@router.delete("/api/shares/{share_id}", status_code=204, **needs(Access.WRITE, 404, 409, queued=True))
async def revoke_share(call: Call, share_id: Annotated[int, Path(ge=0, le=LARGEST_ID)]) -> None:
    await call.workload.edit(lambda: store.revoke(call.catalogue, share_id))


@router.get("/api/share", **needs(Access.SEARCH, 404))
def held_share(call: Call) -> HeldShare:
    """The share whose token was sent, as its holder may know it."""
    if not call.caller.share:
        raise NotFound("The token that was sent is no share's.")
    terms = call.caller.share.terms
    return HeldShare.model_validate(vars(terms) | {"text": call.engine.text.is_on})

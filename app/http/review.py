"""Routes for reviewing what an audit finds and what is proposed. To accept a finding is to correct its image."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.http.access import Access
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import MOST_RESULTS, ImageId, Whole
from app.parsing import Text
from app.schemas import Review
from indexer.audit import rejection_store
from indexer.audit.rejection_store import Topic

router = APIRouter(route_class=GuardedRoute, prefix="/api/review", tags=["Review"])

Claim = Annotated[Text, Query(description="The finding's `claim`.")]
_DECIDING = needs(Access.WRITE, 404, 409, queued=True)


@router.get("/{topic}", **needs(Access.READ))
def findings(
    call: Call,
    topic: Topic,
    limit: Annotated[int, Query(ge=1, le=MOST_RESULTS)] = 50,
    offset: Whole = 0,
    rejected: Annotated[bool, Query(description="List those that were rejected.")] = False,
    afresh: Annotated[bool, Query(description="Look again, if the last look is outdated or failed.")] = False,
) -> Review:
    """What has been found so far. The first call starts the look, which goes on in the background."""
    return call.service.reviews.page(topic, limit, offset, rejected, afresh)


@router.put("/{topic}/rejected/{image_id}", status_code=204, **_DECIDING)
async def reject(call: Call, topic: Topic, image_id: ImageId, claim: Claim = "") -> None:
    """The finding is listed no more, here or on the command line, while the file stays as it is."""
    await call.workload.edit(lambda: rejection_store.add(call.catalogue, topic, image_id, claim))


@router.delete("/{topic}/rejected/{image_id}", status_code=204, **_DECIDING)
async def withdraw_rejection(call: Call, topic: Topic, image_id: ImageId, claim: Claim = "") -> None:
    await call.workload.edit(lambda: rejection_store.withdraw(call.catalogue, topic, image_id, claim))

"""Routes for reviewing duplicates. They record choices, and never move a file."""

from typing import Annotated, Self

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.duplicates.groups import Duplicates, Steering, duplicates
from app.http.access import Access
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import LARGEST_ID, MOST_RESULTS, Whole
from indexer.duplicates import choice_store

# How long one request may spend looking for duplicates.
BUDGET_S = 2.0

router = APIRouter(route_class=GuardedRoute, tags=["Duplicates"])


class Choice(BaseModel):
    """With neither `keep` nor `not_copies`, it withdraws what was chosen for these images."""

    model_config = ConfigDict(extra="forbid")

    images: list[Annotated[int, Field(ge=0, le=LARGEST_ID)]] = Field(
        min_length=1, description="A group's ids."
    )
    keep: int | None = Field(None, description="The only one of them to keep, whatever the others have.")
    not_copies: bool = Field(False, description="Keep them all, and list them no more.")

    @model_validator(mode="after")
    def _is_one_choice(self) -> Self:
        if self.keep is not None and (self.not_copies or self.keep not in self.images):
            raise ValueError("`keep` must be one of `images`, and cannot go with `not_copies`")
        return self


@router.get("/api/duplicates", **needs(Access.READ, queued=True))
async def duplicate_groups(
    call: Call,
    limit: Annotated[int, Query(ge=1, le=MOST_RESULTS)] = 50,
    offset: Whole = 0,
    dismissed: Annotated[bool, Query(description="List those that were said not to be copies.")] = False,
) -> Duplicates:
    """Groups of identical files, copies and edits. Nothing is deleted."""
    steering = Steering(dismissed=dismissed)
    return await call.run(lambda _: duplicates(call.collection, limit, offset, BUDGET_S, steering=steering))


@router.post("/api/duplicates/choices", status_code=204, **needs(Access.WRITE, 404, 408, queued=True))
async def choose_among_duplicates(call: Call, choice: Choice) -> None:
    """Steer `lookalike duplicates --move-to` for one group."""
    if choice.keep is None and not choice.not_copies:
        await call.workload.edit(lambda: choice_store.withdraw(call.catalogue, choice.images))
    else:
        await call.workload.edit(lambda: choice_store.choose(call.catalogue, choice.images, choice.keep))

"""Routes for reviewing duplicates. They record choices, and never move a file."""

from typing import Annotated, Self

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.duplicates.groups import Options, command_line, duplicates
from app.http.access import Access
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import LARGEST_ID, MOST_RESULTS, Whole
from app.schemas import Duplicates
from indexer.duplicates import store

# How long one request may spend looking for duplicates.
BUDGET_S = 2.0

router = APIRouter(route_class=GuardedRoute, tags=["Duplicates"])


class Choice(BaseModel):
    """With none of `keep`, `keep_too` and `not_copies`, it withdraws what was chosen for these images."""

    model_config = ConfigDict(extra="forbid")

    images: list[Annotated[int, Field(ge=0, le=LARGEST_ID)]] = Field(
        min_length=1, description="A group's ids."
    )
    keep: int | None = Field(None, description="The only one of them to keep, whatever the others have.")
    keep_too: int | None = Field(None, description="One of them to keep, though it would be spare.")
    not_copies: bool = Field(False, description="Keep them all, and list them no more.")

    @model_validator(mode="after")
    def _is_one_choice(self) -> Self:
        named = [it for it in (self.keep, self.keep_too) if it is not None]
        if len(named) + self.not_copies > 1:
            raise ValueError("give only one of `keep`, `keep_too` and `not_copies`")
        if not set(named) <= set(self.images):
            raise ValueError("the image to keep must be one of `images`")
        return self


@router.get("/api/duplicates", **needs(Access.READ, queued=True))
async def duplicate_groups(
    call: Call,
    limit: Annotated[int, Query(ge=1, le=MOST_RESULTS)] = 50,
    offset: Whole = 0,
    dismissed: Annotated[bool, Query(description="List those that were said not to be copies.")] = False,
) -> Duplicates:
    """Groups of identical files, copies and edits. Nothing is deleted."""
    options = Options(dismissed=dismissed)
    found = await call.run(lambda _: duplicates(call.collection, limit, offset, BUDGET_S, options=options))
    if call.caller.access == Access.WRITE:
        found.command = command_line(call.collection, "--move-to", "DIR")
    return found


@router.post("/api/duplicates/choices", status_code=204, **needs(Access.WRITE, 404, 408, queued=True))
async def choose_among_duplicates(call: Call, choice: Choice) -> None:
    """Steer `lookalike duplicates --move-to` for one group."""
    if (kept := choice.keep_too) is not None:
        await call.workload.edit(lambda: store.choose(call.catalogue, [kept], None))
    elif choice.keep is None and not choice.not_copies:
        await call.workload.edit(lambda: store.withdraw_choices(call.catalogue, choice.images))
    else:
        await call.workload.edit(lambda: store.choose(call.catalogue, choice.images, choice.keep))

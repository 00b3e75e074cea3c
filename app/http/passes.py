"""Routes that turn each optional pass on and off, such as `PUT /api/text`."""

from typing import Any

from fastapi import APIRouter

from app.answers.status import pass_status
from app.http.access import Access
from app.http.guard import Call, GuardedRoute, needs
from app.schemas import PassStatus
from indexer.passes import runner
from indexer.passes.base import Pass
from indexer.passes.registry import PASSES

router = APIRouter(route_class=GuardedRoute, tags=["Editing"])


def _add_route(pass_: Pass[Any], on: bool) -> None:
    async def switch(call: Call) -> PassStatus:
        def turn() -> PassStatus:
            runner.turn(pass_, call.catalogue, on)
            return pass_status(pass_, call.catalogue)

        return await call.workload.edit(turn)

    state, sequel = (
        ("on", "Its work follows in the background.") if on else ("off", "What it has stored is kept.")
    )
    router.add_api_route(
        f"/api/{pass_.option}",
        switch,
        methods=["PUT" if on else "DELETE"],
        name=f"turn_{pass_.option}_{state}",
        description=f"Turn {pass_.title} {state}. {sequel}",
        **needs(Access.WRITE, queued=True),
    )


for optional in (it for it in PASSES if it.option):
    _add_route(optional, on=True)
    _add_route(optional, on=False)

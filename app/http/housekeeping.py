"""Routes for the page and for the operator."""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from app.answers.status import MOST_FAILED, status
from app.demo import LEADING_SAMPLE, SENTENCES
from app.http import monitoring
from app.http.access import Access
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import Whole
from app.parsing import Text
from app.schemas import Health, PageSetup, Sample, Status, root_path
from indexer.errors import Conflict, Unavailable
from indexer.filters import store as filtered
from indexer.sync.index_status import MOST_FAULTS, IndexStatus

router = APIRouter(route_class=GuardedRoute, tags=["Housekeeping"])


@router.get("/api/page", **needs(Access.NONE))
def page_setup(call: Call) -> PageSetup:
    """What the web page needs to know before it asks for anything private."""
    service = call.service
    names = sorted(file.name for file in service.samples.glob("[!.]*")) if service.samples else []
    names.sort(key=lambda name: name != LEADING_SAMPLE)
    return PageSetup.model_validate(
        {
            "access": call.caller.access.name.lower(),
            "credential": call.caller.credential,
            "trash": call.may_read and not call.caller.is_public,
            "tile_url": service.settings.tile_url,
            "tile_credit": service.settings.tile_credit,
            "samples": [Sample(name=name, url=f"/samples/{quote(name)}") for name in names],
            "sentences": SENTENCES if names else [],
        }
    )


@router.post("/api/session", status_code=204, **needs(Access.SEARCH))
async def open_session(call: Call, request: Request, response: Response) -> None:
    """Exchange a token for a cookie that can only read, since `<img>` and `<video>` send no token."""
    call.caller.require_token()
    gate, over_tls = call.service.gate, request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        gate.cookie_name,
        gate.cookie,
        path=f"{root_path.get()}/api",
        secure=over_tls,
        httponly=True,
        samesite="strict",
    )


@router.delete("/api/session", status_code=204, **needs(Access.NONE))
async def close_session(call: Call, response: Response) -> None:
    response.delete_cookie(
        call.service.gate.cookie_name, path=f"{root_path.get()}/api", httponly=True, samesite="strict"
    )


@router.get("/healthz", **needs(Access.NONE))
async def health() -> Health:
    return Health(status="ok")


@router.get("/readyz", **needs(Access.NONE, 503))
async def readiness(call: Call) -> Health:
    """503 until the served folder has been indexed."""
    if not call.service.scheduler.ready:
        raise Unavailable("The folder is still being indexed: /api/status says more.")
    return Health(status="ok")


@router.get("/api/status", **needs(Access.READ))
def what_is_going_on(
    call: Call,
    limit: Annotated[int, Query(ge=0, le=MOST_FAILED, description="How many of the `failed`.")] = MOST_FAULTS,
) -> Status:
    """Work under way, removals that are held back, and what could not be read."""
    scheduler = call.service.scheduler
    return status(call.collection, scheduler.ready, scheduler.faults, limit)


@router.post("/api/removals", status_code=204, tags=["Editing"], **needs(Access.WRITE, 409))
def confirm_removals(call: Call, folder: Text, images: Whole) -> None:
    """Remove the `images` that are held for a `folder` in /api/status. If more are gone by now, none is removed."""
    if folder not in IndexStatus.read(call.collection.root).held_removals:
        raise Conflict(f"No removals are held for {folder!r}.")
    call.service.scheduler.remove_held(folder, images)


@router.get("/metrics", response_class=PlainTextResponse, **needs(Access.READ))
def metrics(call: Call) -> Response:
    """For Prometheus: requests, the time of each stage, and the process's memory."""
    monitoring.IMAGES.set(filtered.count(call.catalogue))
    monitoring.ADMITTED.set(call.workload.requests)
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


@router.get("/docs", include_in_schema=False, **needs(Access.NONE))
async def docs() -> Response:
    return FileResponse(Path(__file__).with_name("docs.html"))


@router.get("/docs.js", include_in_schema=False, **needs(Access.NONE))
async def docs_script() -> Response:
    return FileResponse(Path(__file__).with_name("docs.js"))

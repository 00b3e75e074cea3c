"""The application: the routes, the page's files, and the headers that every answer carries."""

import mimetypes
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.http import (
    batch_edits,
    batches,
    browsing,
    downloads,
    duplicates,
    editing,
    explore,
    housekeeping,
    maps,
    objects,
    passes,
    pictures,
    questions,
    review,
    share_rules,
    shares,
    text,
    words,
)
from app.http.errors import answer_faults
from app.http.guard import Service
from app.http.monitoring import monitored
from app.http.unknown_parameters import refuse_unknown
from app.schemas import root_path

PAGE = Path(__file__).parents[1] / "page"
# Python would ask the system, and Windows' registry may call a script plain text, which no browser runs.
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def create_app(service: Service) -> ASGIApp:
    app = FastAPI(
        title="Lookalike",
        summary="Visual search for your own images.",
        version=version("lookalike"),
        servers=[{"url": service.settings.root_path}] if service.settings.root_path else None,
        docs_url=None,  # FastAPI's own page loads its scripts from another host
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        form_limits={"max_files": 2, "max_fields": 16, "max_part_size": 500_000},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    answer_faults(app)
    areas = (
        questions,
        text,
        passes,
        batches,
        batch_edits,
        browsing,
        maps,
        explore,
        objects,
        duplicates,
        review,
        pictures,
        downloads,
        shares,
        words,
        editing,
        housekeeping,
    )
    for router in (*(it.router for it in areas), batches.adding):
        app.include_router(router, dependencies=[Depends(refuse_unknown)])
    if service.samples:
        app.frontend("/samples", directory=service.samples, fallback=None)
    for suffix, media_type in _PAGE_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.frontend("/", directory=PAGE, fallback=None)
    _describe_token(app)
    app.openapi()  # every request is checked against it, so the first must not wait for it
    settings, whole = service.settings, _with_safe_headers(app, service.settings.tile_origin)
    if settings.cors_origin:  # without credentials, so that the page's cookie never speaks for another site
        whole = CORSMiddleware(
            whole,
            allow_origins=settings.cors_origin,
            allow_methods=["*"],
            allow_headers=["Authorization", "Content-Type"],
            expose_headers=["Retry-After", "X-Width", "X-Height"],
        )
    return _under(settings.root_path, monitored(whole))


def _under(root: str, app: ASGIApp) -> ASGIApp:
    """Strip the root path from requests, if the proxy has not."""

    async def strip_root(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] == root:  # the page's addresses are relative
            await RedirectResponse(f"{root}/")(scope, receive, send)
            return
        if scope["path"].startswith(f"{root}/"):
            scope["path"] = scope["path"].removeprefix(root)
        root_path.set(root)
        await app(scope, receive, send)

    return strip_root if root else app


def _describe_token(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        schema = generate()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        share_rules.describe(schema)
        return schema

    app.openapi = openapi  # type: ignore[method-assign]


def _with_safe_headers(app: ASGIApp, tile_origin: str) -> ASGIApp:
    policy = (
        f"default-src 'self'; img-src 'self' blob: data: {tile_origin}".strip()
        + "; media-src 'self' blob:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )
    always = {
        b"content-security-policy": policy.encode(),
        b"x-content-type-options": b"nosniff",
        b"referrer-policy": b"strict-origin",  # tile servers insist on a referrer
    }
    for_data, for_page = always | {b"cache-control": b"no-store"}, always | {b"cache-control": b"no-cache"}

    async def add_headers(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                defaults = for_data if scope["path"].startswith("/api/") else for_page
                message["headers"] = list((defaults | dict(message["headers"])).items())
            await send(message)

        await app(scope, receive, send_with_headers)

    return add_headers

"""The application: the routes, the page's files, and the headers that every answer carries."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.http import browsing, duplicates, editing, housekeeping, pictures, questions, text
from app.http.errors import answer_faults
from app.http.guard import Service
from app.http.monitoring import monitored
from app.http.strays import refuse_strays

PAGE = Path(__file__).parents[1] / "page"


def create_app(service: Service) -> ASGIApp:
    app = FastAPI(
        title="Lookalike",
        summary="Visual search for your own images.",
        version=version("lookalike"),
        docs_url=None,  # FastAPI's own page loads its scripts from another host
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        form_limits={"max_files": 2, "max_fields": 16, "max_part_size": 500_000},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    answer_faults(app)
    for routes in (questions, text, browsing, duplicates, pictures, editing, housekeeping):
        app.include_router(routes.router, dependencies=[Depends(refuse_strays)])
    if service.samples:
        app.frontend("/samples", directory=service.samples, fallback=None)
    app.frontend("/", directory=PAGE, fallback=None)
    _describe_token(app)
    app.openapi()  # every request is checked against it, so the first must not wait for it
    return monitored(_with_safe_headers(app, service.settings.tile_origin))


def _describe_token(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        schema = generate()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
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

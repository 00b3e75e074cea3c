"""The access check and limits applied before a route's body is read, and the `Call` that the route gets."""

from collections.abc import Callable, Coroutine, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from app.answers.engine import Engine
from app.answers.live_engine import LiveEngine
from app.audit.review import Reviews
from app.explore.explorer import Explorer
from app.http import share_rules
from app.http.access import Access, Caller, Gate, bearer_token
from app.http.errors import documented
from app.http.private_labels import PrivateLabels, is_folder_name
from app.http.settings import ServerSettings
from app.http.workload import Workload
from app.schemas import Image
from app.upkeep.scheduler import Scheduler
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.filters.masks import Masks
from indexer.media.decoder import Decoder

T = TypeVar("T")

# For any body but an upload.
MOST_JSON_BYTES = 1_000_000


@dataclass(frozen=True)
class Service:
    """What all requests share."""

    live: LiveEngine
    settings: ServerSettings
    gate: Gate
    workload: Workload
    scheduler: Scheduler
    reviews: Reviews
    samples: Path | None
    private_labels: PrivateLabels = field(default_factory=PrivateLabels)
    explorer: Explorer = field(default_factory=Explorer)


@dataclass(frozen=True)
class _Call:
    """One request's view of the service."""

    service: Service
    caller: Caller
    receive: Receive

    @property
    def engine(self) -> Engine:
        return self.service.live.engine

    @property
    def collection(self) -> Collection:
        return self.engine.collection

    @property
    def catalogue(self) -> Catalogue:
        return self.collection.catalogue

    @property
    def masks(self) -> Masks:
        return self.engine.reader.masks

    @property
    def workload(self) -> Workload:
        return self.service.workload

    @property
    def may_read(self) -> bool:
        return self.caller.access >= Access.READ

    async def run(self, work: Callable[[Decoder], T], size: int = 0) -> T:
        """Run `work` on an answering thread. `size` is the total of the request's files, in bytes."""
        return await self.workload.run(
            lambda decoder: self.service.live.across_change_over(partial(work, decoder)), size, self.receive
        )

    def conceal(self, images: Iterable[Image]) -> None:
        if not self.may_read:
            for image in images:
                # It may have been indexed since the request began, so its own path is checked too.
                is_named = not self.caller.sees_folder_labels and is_folder_name(
                    image.label, image.path or ""
                )
                if is_named or image.label in self.caller.private_labels:
                    image.label = None
                if self.caller.share:
                    share_rules.conceal(image, self.caller.share, self.caller.public_keys)
                else:
                    image.conceal(self.caller.public_keys)


async def _this_call(request: Request) -> _Call:
    call: _Call = request.state.call
    return call


Call = Annotated[_Call, Depends(_this_call)]


def needs(
    access: Access,
    *errors: int,
    queued: bool = False,
    upload: bool = False,
    responses: dict[int, Any] | None = None,
) -> dict[str, Any]:
    """A route's terms, as arguments to its decorator: GuardedRoute enforces what OpenAPI then states."""
    terms: dict[str, Any] = {
        "x-access": access.name.lower(),
        "x-queued": queued or upload,
        "x-upload": upload,
    }
    statuses = {*errors, 422}
    if access:
        terms["security"] = [{"token": []}, {}]
        statuses |= {401, 403, 503}
    if queued or upload:
        statuses |= {408, 413, 415} if upload else {413}
    return {"openapi_extra": terms, "responses": documented(statuses) | (responses or {})}


class GuardedRoute(APIRoute):
    """A route that checks tokens and limits first. A dependency would run only after FastAPI had parsed the form."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, terms = super().get_route_handler(), self.openapi_extra or {}
        needed = Access[terms["x-access"].upper()]  # a route that states no terms stops the server's start

        async def guarded(request: Request) -> Response:
            service: Service = request.app.state.service
            caller = service.gate.identify(request)
            bearer = "" if caller.credential == "token" else bearer_token(request)
            if not needed or (token := share_rules.take_token(request, bearer)) is None:
                caller.require(needed)
                return await answer(request, service, caller)
            with share_rules.without_causes():
                share = await run_in_threadpool(
                    lambda: share_rules.admit(service.live.engine.collection.catalogue, token, request)
                )
                return await answer(request, service, service.gate.holder_of(share))

        async def answer(request: Request, service: Service, caller: Caller) -> Response:
            if needed and not caller.sees_folder_labels:
                labels = await run_in_threadpool(
                    lambda: service.private_labels.of(service.live.engine.collection.catalogue)
                )
                caller = replace(caller, private_labels=labels)
            request.state.call = _Call(service, caller, request.receive)
            if not terms["x-queued"]:
                return await handle(request)
            most = service.settings.max_upload_mb * 10**6 if terms["x-upload"] else MOST_JSON_BYTES
            declared = int(request.headers.get("content-length", 0))
            with ExitStack() as admission:
                receive = admission.enter_context(service.workload.admitted(request.receive, declared, most))
                response = await handle(Request(request.scope, receive))
                is_streamed = isinstance(response, StreamingResponse)
                return _StillAdmitted(response, admission.pop_all()) if is_streamed else response

        return guarded


class _StillAdmitted(Response):
    """A streamed response that keeps its request's place in the queue, since it is computed as it is sent."""

    def __init__(self, streamed: Response, admission: ExitStack) -> None:
        self._streamed, self._admission = streamed, admission

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._admission:
            await self._streamed(scope, receive, send)

"""Routes that take many files and answer in JSON Lines: a line a file, in their order, each as soon as it is ready."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, TypeAdapter, ValidationError
from starlette.exceptions import HTTPException

from app.http import editing, questions
from app.http.access import Access
from app.http.descriptions import Correction
from app.http.errors import bad_option, explain
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import Candidates, HowMany, SearchingByExamples
from app.http.uploads import spool_batches_to_disk
from app.parsing import BadOption
from app.schemas import Refusal
from indexer.description import Description
from indexer.errors import Conflict

MOST_FILES = 1000
JSON_LINES = "application/x-ndjson"

Job = Callable[[], Awaitable[BaseModel]]

_batch_router = partial(APIRouter, route_class=GuardedRoute, prefix="/api/batch", tags=["Batches"])
router = _batch_router(form_limits={"max_files": MOST_FILES})
# Text fields are held in memory, so only this route, which needs the token, takes a large one.
adding = _batch_router(form_limits={"max_files": MOST_FILES, "max_fields": 2, "max_part_size": 16_000_000})
log = logging.getLogger("lookalike")
spool_batches_to_disk()


def _streamed(access: Access) -> dict[str, Any]:
    lines = (
        "For each file, its name as `query`, and then what it would get alone or an `error` and its `status`."
    )
    responses = {200: {"description": lines, "content": {JSON_LINES: {}}}}
    return needs(access, 409, upload=True, responses=responses) | {"response_class": StreamingResponse}


@router.post("/search", **_streamed(Access.SEARCH))
async def search_each(
    call: Call, request: Request, file: list[UploadFile], parameters: SearchingByExamples
) -> StreamingResponse:
    parameters.options(call.caller)  # so that a refusal is the request's, not each file's
    return await _answer(
        call, request, file, [partial(questions.search, call, it, parameters) for it in file]
    )


@router.post("/classify", **_streamed(Access.SEARCH))
async def classify_each(
    call: Call,
    request: Request,
    file: list[UploadFile],
    k: HowMany = 5,
    candidate: Candidates = [],  # noqa: B006
) -> StreamingResponse:
    jobs = [partial(questions.classify, call, it, k, candidate=candidate) for it in file]
    return await _answer(call, request, file, jobs)


@router.post("/geocode", **_streamed(Access.READ))
async def geocode_each(call: Call, request: Request, file: list[UploadFile]) -> StreamingResponse:
    return await _answer(call, request, file, [partial(questions.geocode, call, it) for it in file])


@router.post("/embed", **_streamed(Access.SEARCH))
async def embed_each(call: Call, request: Request, file: list[UploadFile]) -> StreamingResponse:
    return await _answer(call, request, file, [partial(questions.embed, call, it) for it in file])


@adding.post("/images", **_streamed(Access.WRITE))
async def add_each(
    call: Call,
    request: Request,
    file: list[UploadFile],
    descriptions: Annotated[
        str, Form(description="A JSON list, with what a PATCH takes for each file.")
    ] = "",
) -> StreamingResponse:
    """A file with an `external_id` replaces the image that has it, so a retry does no harm."""

    async def add(one: UploadFile, description: Description) -> BaseModel:
        image, _ = await editing.keep(call, one, description, replacing=bool(description.external_id))
        return image

    jobs = [partial(add, *pair) for pair in zip(file, _described(descriptions, len(file)), strict=True)]
    return await _answer(call, request, file, jobs, shared_faults=())


def _described(text: str, files: int) -> list[Description]:
    try:
        said = TypeAdapter(list[Correction]).validate_json(text) if text else [Correction()] * files
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{part!r}]" for part in fault["loc"])[:200]
        raise bad_option(f"`descriptions{place}` is not valid: {fault['msg'].rstrip('.')}.") from None
    if len(said) != files:
        raise bad_option(f"`descriptions` has {len(said):,} entries for {files:,} files.")
    keys = [it.external_id for it in said if it.external_id]
    if len(set(keys)) < len(keys):
        raise bad_option("`descriptions` gives two files the same `external_id`.")
    return [it.description for it in said]


async def _answer(
    call: Call,
    request: Request,
    files: Sequence[UploadFile],
    jobs: Sequence[Job],
    shared_faults: tuple[type[Exception], ...] = (Conflict, BadOption, HTTPException),
) -> StreamingResponse:
    """Stream the jobs' results. A `shared_faults` error on the first file would hit all, and refuses the request."""

    async def attempt(job: Job) -> BaseModel | Exception:
        try:
            async with call.workload.batch_places:
                return await job()
        except Exception as error:
            return error

    if isinstance(first := await attempt(jobs[0]), shared_faults):
        raise first

    async def lines() -> AsyncIterator[bytes]:
        waiting = (asyncio.create_task(attempt(job)) for job in jobs[1:])
        begun = deque(islice(waiting, 2 * call.service.settings.threads))
        try:
            yield _line(files[0], first)
            for file in files[1:]:
                outcome = await begun.popleft()
                if await request.is_disconnected():
                    return
                begun.extend(islice(waiting, 1))
                await file.close()
                yield _line(file, outcome)
        finally:
            for task in begun:
                task.cancel()

    return StreamingResponse(lines(), media_type=JSON_LINES, headers={"X-Accel-Buffering": "no"})


def _line(file: UploadFile, outcome: BaseModel | Exception) -> bytes:
    if isinstance(outcome, Exception):
        status, sentence = explain(outcome)
        if status == 500:
            log.error("A file of a batch failed", exc_info=outcome)
        outcome = Refusal(query=file.filename or "", error=sentence, status=status)
    return json.dumps({"query": file.filename or ""} | outcome.model_dump(mode="json")).encode() + b"\n"

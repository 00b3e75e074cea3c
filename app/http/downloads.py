"""Routes that give many images as one ZIP file."""

import io
import os
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, closing
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, Any, BinaryIO

import numpy as np
from fastapi import APIRouter, Form
from fastapi.responses import StreamingResponse
from pydantic import ValidationError
from starlette.concurrency import iterate_in_threadpool, run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from app.http.access import Access
from app.http.errors import bad_option
from app.http.guard import Call, GuardedRoute, needs
from app.http.originals import anonymous_name, open_original
from app.http.parameters import MOST_SELECTED, Filtering, Selected
from app.http.pictures import draw_preview
from app.http.zip_stream import ZipStream
from app.schemas import NOT_INCLUDED
from app.shares.links import grant_of
from indexer.catalogue import records
from indexer.catalogue.folders import subfolder_names
from indexer.catalogue.records import Record
from indexer.errors import CollectionError, NotFound
from indexer.filters.filters import EVERYTHING, Filters
from indexer.maintenance.portable_names import PortableNames, natural_path
from indexer.media import MediaError

# A ZIP file ends with a directory, whose entries wait in memory at about 1.2 KB each.
MOST_IMAGES = 100_000

router = APIRouter(route_class=GuardedRoute, tags=["Pictures"], default_response_class=StreamingResponse)

_ZIP: dict[int, Any] = {
    200: {
        "description": f"The originals. A last file, {NOT_INCLUDED}, names any that were out of reach.",
        "content": {"application/zip": {}},
    }
}
_TERMS = needs(Access.READ, 404, 408, queued=True, responses=_ZIP)


@router.get("/api/download", **_TERMS)
def download(call: Call, parameters: Filtering) -> StreamingResponse:
    """The images that pass the filters, in their folders' layout."""
    return _response(call, parameters.filters(call.caller))


@router.post("/api/download", **_TERMS)
def download_selected(call: Call, parameters: Filtering, selected: Selected) -> StreamingResponse:
    """The same for some `ids`, such as a search's results."""
    return _response(call, replace(parameters.filters(call.caller), ids=tuple(selected.ids)))


@router.post("/api/download/form", **_TERMS)
def download_by_form(
    call: Call, ids: Annotated[str, Form(description="Between commas.")]
) -> StreamingResponse:
    """For the web page: a browser saves an answer as it arrives only if a link or a form asked for it."""
    try:
        selected = Selected.model_validate({"ids": ids.split(",")})
    except ValidationError:
        raise bad_option(f"`ids` must be up to {MOST_SELECTED:,} images' ids, between commas.") from None
    return _response(call, replace(EVERYTHING, ids=tuple(selected.ids)))


def _response(call: Call, filters: Filters) -> StreamingResponse:
    with call.catalogue.reading():
        ids: list[int] = np.sort(call.masks.selection(filters).ids).tolist()
    if not ids:
        raise NotFound("There is no such image, so there is nothing to download.")
    if len(ids) > MOST_IMAGES:
        raise HTTPException(
            413, f"That is {len(ids):,} images, and one download may have {MOST_IMAGES:,}. Add a filter."
        )
    left_out = [f"There is no image {it}." for it in sorted(set(filters.ids or ()).difference(ids))]
    return _ZipResponse(_chunks(call, ids, left_out))


class _ZipResponse(StreamingResponse):
    """If the caller goes, it closes the file that is being sent, and does not leave that to the garbage collector."""

    def __init__(self, chunks: AsyncGenerator[bytes]) -> None:
        headers = {"Content-Disposition": 'attachment; filename="images.zip"', "X-Accel-Buffering": "no"}
        super().__init__(chunks, media_type="application/zip", headers=headers)
        self._chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._chunks):
            await super().__call__(scope, receive, send)


async def _chunks(call: Call, ids: list[int], left_out: list[str]) -> AsyncGenerator[bytes]:
    names, share = PortableNames([NOT_INCLUDED]), call.caller.share
    subfolders = await run_in_threadpool(subfolder_names, call.catalogue)
    with closing(ZipStream()) as archive:
        for image_id in ids:
            if share and not await run_in_threadpool(grant_of, call.catalogue, share.token):
                left_out.append("The link was closed during the download, so the other images are missing.")
                break
            name = None
            try:
                image = await run_in_threadpool(records.by_id, call.catalogue, image_id)
                [name] = names.claim([_shared_name(call, image) or natural_path(image, subfolders)], image.id)
                file = await _open(call, image)
            except (CollectionError, MediaError, OSError) as error:
                cause = error if isinstance(error, NotFound) else f"Image {image_id} cannot be read."
                left_out.append(f"{name}: {cause}" if name else str(cause))
                continue
            # A share's files tell nothing of the originals but their bytes.
            modified_s = time.time() if share else os.fstat(file.fileno()).st_mtime
            with file, closing(archive.add(str(name), file, modified_s)) as chunks:
                async for chunk in iterate_in_threadpool(chunks):
                    yield chunk
        if left_out:
            note = io.BytesIO("".join(f"{line}\n" for line in left_out).encode())
            yield b"".join(archive.add(NOT_INCLUDED, note, time.time()))
        yield await run_in_threadpool(archive.end)


def _shared_name(call: Call, image: Record) -> PurePosixPath | None:
    if not (share := call.caller.share):
        return None
    return PurePosixPath(anonymous_name(image) if share.terms.originals else f"image-{image.id}.jpg")


async def _open(call: Call, image: Record) -> BinaryIO:
    if call.caller.share and not call.caller.share.terms.originals:
        return io.BytesIO(await call.run(partial(draw_preview, call, image)))
    return await run_in_threadpool(open_original, call.collection, image)

"""How an exception becomes a status code and a message."""

import errno
import sqlite3
from collections.abc import Iterable, Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from app.parsing import BadOption
from app.schemas import Problem
from indexer.errors import CollectionError, Conflict, NotFound
from indexer.media import MediaError, NotMedia, TooLarge

RETRY_AFTER_S = 2

_MEANINGS = {
    401: "A token is needed, or the one sent is wrong.",
    403: "The token only reads, or the request came from another site's page.",
    404: "No such image, or its original is out of reach.",
    408: "The upload stalled.",
    409: "The collection as it stands cannot answer or accept this.",
    413: "Past a limit of bytes or pixels.",
    415: "Not an image or video.",
    416: "The range lies outside the file.",
    422: "A damaged file or a bad option.",
    503: "Too busy, or out of disk, memory or Dask workers. Nothing was changed: see Retry-After.",
}
# The first matching class decides.
_STATUSES: dict[type[Exception], int] = {
    NotFound: 404,
    Conflict: 409,
    CollectionError: 503,
    TooLarge: 413,
    NotMedia: 415,
    MediaError: 422,
    BadOption: 422,
}
# In place of the framework's bare phrases.
_SENTENCES = {
    "Not Found": "There is no such route: /docs lists them.",
    "Method Not Allowed": "This route takes another method: /docs lists them.",
}
# In place of pydantic's, by its type of error. The rest are plain enough, or are our own.
_CAUSES = {
    "missing": "it is missing",
    "extra_forbidden": "there is no such field",
    "string_too_long": "it is longer than {max_length:,} characters",
    "string_unicode": "it is not valid Unicode",
    "too_long": "it has more than {max_length:,} items",
    "greater_than_equal": "it must be at least {ge:,}",
    "less_than_equal": "it must be at most {le:,}",
    "literal_error": "it must be {expected}",
    "string_type": "it must be text",
    "list_type": "it must be a list",
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), "it must be a whole number"),
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), "it must be a number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "it must be true or false"),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), "it must be a JSON object"),
}


def documented(statuses: Iterable[int]) -> dict[int, Any]:
    return {status: {"model": Problem, "description": _MEANINGS[status]} for status in sorted(statuses)}


def bad_option(detail: str) -> HTTPException:
    return HTTPException(422, detail)


def answer_faults(app: FastAPI) -> None:
    expected = (*_STATUSES, HTTPException, RequestValidationError, MemoryError, sqlite3.OperationalError)
    for kind in (*expected, Exception):  # only the last is logged too, with its traceback
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    status, detail = explain(error)
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if status == 503:
        headers["Retry-After"] = str(RETRY_AFTER_S)
    return JSONResponse({"detail": detail.encode(errors="backslashreplace").decode()}, status, headers)


def explain(error: Exception) -> tuple[int, str]:
    """The status and the sentence."""
    match error:
        case HTTPException(status_code=400, __cause__=OSError()):
            return 503, "The server has no room to hold the upload: its temporary directory is full."
        case HTTPException(status_code=400):
            return 422, f"The request is malformed ({error.detail.rstrip('.')})."
        case HTTPException():
            return error.status_code, _SENTENCES.get(error.detail, error.detail)
        case RequestValidationError():
            return 422, _sentence(error.errors()[0])
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return 503, "The server's disk, or its temporary directory, is full."
        case MemoryError():
            return 503, "The server has too little memory for this just now."
        case sqlite3.OperationalError():
            return 503, f"The collection's catalogue cannot be read just now ({error})."
    known = ((status, str(error)) for kind, status in _STATUSES.items() if isinstance(error, kind))
    return next(known, (500, "Lookalike failed unexpectedly: the server's log has the cause."))


def _sentence(fault: Mapping[str, Any]) -> str:
    place, *path = fault["loc"]
    name = ".".join(part[:80] for part in path if isinstance(part, str))
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON ({fault['ctx']['error']})."
    if name in ("file", "a", "b"):
        return f"Send the image or video as a file in the multipart field `{name}`."
    if not name and place == "body" and fault["type"] != "value_error":
        return "The body must be a JSON object, sent with Content-Type: application/json."
    return f"{f'`{name}`' if name else 'The request'} is not valid: {_cause(fault)}."


def _cause(fault: Mapping[str, Any]) -> str:
    if plain := _CAUSES.get(fault["type"]):
        return plain.format_map(fault.get("ctx", {}))
    cause: str = fault["msg"].removeprefix("Value error, ").rstrip(".")
    return cause[0].lower() + cause[1:]

"""All that a share's holder may do. A route or parameter that `OPEN` does not name is closed to them.

The guard calls `admit` before any route. An admitted holder is a caller who may only search, whose every filter
lies within the share's.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request

from app.schemas import Image
from app.shares.links import TOKEN_PREFIX, Grant, grant_of
from indexer.catalogue.catalogue import Catalogue
from indexer.errors import CollectionError, Conflict, NotFound, Unavailable
from indexer.filters import store as filtered
from indexer.filters.filters import Filters

# It carries the token where no header can be set, as in `<img src>`.
PARAMETER = "share"

# Left out: `q`, `tag`, `folder` and those of place, with which one could spell out what is concealed.
_FILTERS = {"label", "kind", "where", "filter", "taken_after", "taken_before"}
# Left out: `group_by`, whose refusal says what keys other images have.
_SEARCH = _FILTERS | {"text", "k", "offset", "mode", "min_score", "fold_copies"}
_ORIGINAL = "GET /api/images/{image_id}/file"

# Each route with its query parameters. Before adding one, make sure that it reads images only through
# `parameters.filters(caller)` or by a parameter in `_IMAGE_IDS`, and passes them to `call.conceal`.
OPEN: dict[str, set[str]] = {
    "GET /api/share": set(),
    "GET /api/images": _FILTERS | {"limit", "after", "offset", "sort"},
    "GET /api/images/{image_id}": {"frame"},
    "GET /api/images/{image_id}/thumbnail": {"frame", "v"},
    "GET /api/images/{image_id}/preview": {"frame"},
    _ORIGINAL: set(),
    "GET /api/images/{image_id}/similar": _SEARCH | {"frame"},
    "GET /api/search": _SEARCH | {"like", "unlike"},
    "POST /api/search": _SEARCH | {"like", "unlike", "region"},
    "GET /api/download": _FILTERS,
    "POST /api/download": _FILTERS,
}
_IMAGE_IDS = ("image_id", "like", "unlike")
# The mode `category` ranks by classes, which are learnt from the other images' labels too.
_MODES = {"auto", "instance", "similar"}


def take_token(request: Request, bearer: str) -> str | None:
    """The share's token, if the request has one. The parameter is removed, so that no route need know of it."""
    parameters = QueryParams(request.scope["query_string"])
    if PARAMETER not in parameters:
        return bearer if bearer.startswith(TOKEN_PREFIX) else None
    rest = [it for it in parameters.multi_items() if it[0] != PARAMETER]
    request.scope["query_string"] = urlencode(rest).encode()
    return parameters[PARAMETER]


def admit(catalogue: Catalogue, token: str, request: Request) -> Grant:
    """The token's share, if that allows the request."""
    if not (grant := grant_of(catalogue, token)):
        detail = "This link has expired or was revoked, or a part of it is missing."
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
    route, query = f"{request.method} {request.scope['route'].path_format}", request.query_params
    if route not in OPEN:
        raise HTTPException(403, "A share does not open this route.")
    if route == _ORIGINAL and not grant.terms.originals:
        raise HTTPException(403, "This share gives previews, and no originals.")
    if closed := sorted(query.keys() - OPEN[route]):
        raise HTTPException(403, f"A share does not take the parameter `{closed[0][:80]}` here.")
    if not _MODES.issuperset(query.getlist("mode")):
        raise HTTPException(403, f"A share takes only the modes {', '.join(sorted(_MODES))}.")
    for name, value in dict.fromkeys([*request.path_params.items(), *query.multi_items()]):
        if name in _IMAGE_IDS and not _is_shared(catalogue, grant, value):
            raise NotFound(f"There is no image {value[:80]}.")  # just as for one that does not exist
    return grant


def conceal(image: Image, grant: Grant, public_keys: frozenset[str]) -> None:
    """As for any searcher, but a holder sees the date. Its offset would tell of the place."""
    taken_at = image.taken_at and image.taken_at[: len("2000-01-01T00:00:00")]
    image.conceal(public_keys)
    image.taken_at = taken_at
    image.thumbnail_url += f"&{PARAMETER}={grant.token}"


@contextmanager
def without_causes() -> Iterator[None]:
    """Withhold why the collection itself has failed, since that may name its files."""
    try:
        yield
    except (NotFound, Conflict):
        raise
    except (CollectionError, sqlite3.OperationalError) as error:
        raise Unavailable("The shared images cannot be read just now.") from error


def describe(openapi: dict[str, Any]) -> None:
    """Mark the open routes in the schema."""
    schemes = openapi["components"]["securitySchemes"]
    schemes["share"] = {"type": "apiKey", "in": "query", "name": PARAMETER}
    for method, path in map(str.split, OPEN):
        openapi["paths"][path][method.lower()]["security"] = [{"token": []}, {"share": []}, {}]


def _is_shared(catalogue: Catalogue, grant: Grant, typed_id: str) -> bool:
    """Only plain digits pass, so that the route cannot read another id in them."""
    is_id = typed_id.isascii() and typed_id.isdecimal() and len(typed_id) < 19
    return is_id and filtered.any_match(catalogue, Filters(ids=(int(typed_id),), within=grant.filters))

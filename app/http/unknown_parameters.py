"""Refusing unknown or repeated parameters and form fields, which a route would silently ignore."""

from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Self

from fastapi import Request
from starlette.datastructures import ImmutableMultiDict

from app.http.errors import bad_option

LONGEST_SHOWN_NAME = 80


@dataclass(frozen=True)
class Names:
    """What a route takes, as OpenAPI states it. Each name says whether it may be repeated."""

    query: dict[str, bool]
    form: dict[str, bool]

    @classmethod
    def of(cls, openapi: dict[str, Any], operation: dict[str, Any]) -> Self:
        query = {it["name"]: it["schema"] for it in operation.get("parameters", ()) if it["in"] == "query"}
        fields = {}
        if form := operation.get("requestBody", {}).get("content", {}).get("multipart/form-data"):
            fields = openapi["components"]["schemas"][form["schema"]["$ref"].rpartition("/")[2]]["properties"]
        return cls(
            *({name: it.get("type") == "array" for name, it in each.items()} for each in (query, fields))
        )


async def refuse_unknown(request: Request) -> None:
    """A dependency of every route of the API."""
    openapi, route = request.app.openapi(), request.scope["route"]
    if not route.path_format.startswith("/api/"):  # monitors add parameters of their own
        return
    names = Names.of(openapi, openapi["paths"][route.path_format][request.method.lower()])
    for name in request.query_params:
        if name not in names.query:
            raise bad_option(
                f"There is no parameter `{_shown(name)}` here. {_hint(name, names.query, 'parameter')}"
            )
    _refuse_repeats(request.query_params, names.query)
    if not names.form:
        return
    form = await request.form()  # parsed already
    for name in form:
        if name in names.form:
            continue
        if name in names.query:
            raise bad_option(f"`{name}` is a query parameter: put it in the address, not in the form.")
        # `text` may be sent either way, and whoever misnames a field is looking for the file's.
        fields = [it for it in names.form if it != "text"]
        raise bad_option(f"There is no field `{_shown(name)}` here. {_hint(name, fields, 'multipart field')}")
    _refuse_repeats(form, names.form)


def _refuse_repeats(sent: ImmutableMultiDict[str, Any], may_repeat: dict[str, bool]) -> None:
    for name in sent:
        if not may_repeat[name] and len(set(sent.getlist(name))) > 1:
            raise bad_option(f"`{name}` was sent more than once, and this route takes only one.")


def _hint(name: str, known: Collection[str], noun: str) -> str:
    if near := get_close_matches(_shown(name), known, 1, 0.75):
        return f"Perhaps you meant `{near[0]}`."
    listed = ", ".join(f"`{it}`" for it in known)
    return f"This route takes the {noun}{'s' * (len(known) > 1)} {listed}." if known else "It takes none."


def _shown(name: str) -> str:
    return name[:LONGEST_SHOWN_NAME]

"""The filters of the HTTP API, as flags of any command that takes `filters`."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from app.parsing import FilterOptions


def _flag(kind: Any, text: str, *names: str, metavar: str | None = None) -> Any:
    return Annotated[kind | None, typer.Option(*names, help=text, metavar=metavar)]


# Spelled out, since reading them from FilterOptions would make `--help` wait for pydantic.
FLAGS = {
    "label": _flag(list[str], "Only this label. Repeat it for any of several."),
    "tag": _flag(list[str], "Only this tag, in any case. Repeat it for all of several."),
    "q": _flag(
        str, "Only these words, in the path, label, tags, metadata or place.", "--q", "-q", metavar="WORDS"
    ),
    "taken_after": _flag(str, "Only images taken from then on: 2018, 2018-07-14, ...", metavar="DATE"),
    "taken_before": _flag(str, "Only images taken before then.", metavar="DATE"),
    "kind": _flag(Literal["image", "video"], "Only images, or only videos."),
    "folder": _flag(str, "Only what is in this folder, or in a subfolder of this name.", metavar="DIR"),
    "path_prefix": _flag(str, "Only paths that begin so, within their folder."),
    "where": _flag(list[str], "Only this metadata. Repeat it for all of several.", metavar="KEY:VALUE"),
    "filter": _flag(str, 'Only this metadata: {"price": {"$lt": 20}}.', metavar="JSON"),
    "has_location": _flag(
        bool, "Only images with a location, or only those without.", "--has-location/--no-location"
    ),
    "near": _flag(str, "Only images within --radius-km of here.", metavar="LAT,LON"),
    "radius_km": _flag(float, "Goes with --near."),
    "area": _flag(str, "Only images located within these degrees.", metavar="W,S,E,N"),
}


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """The command's `filters` parameter becomes the flags, and is given what they come to.

    One named `filter_options` is given them as they were typed.
    """
    declared = inspect.signature(command).parameters

    @wraps(command)
    def flagged(**given: Any) -> None:
        options = _checked({name: given.pop(name) for name in FLAGS})
        if "filters" in declared:
            command(filters=options.parsed(), **given)
        else:
            command(filter_options=options, **given)

    keyword = inspect.Parameter.KEYWORD_ONLY
    flags = [inspect.Parameter(name, keyword, default=None, annotation=flag) for name, flag in FLAGS.items()]
    parameters = [
        each
        for own in declared.values()
        for each in (flags if own.name in ("filters", "filter_options") else [own.replace(kind=keyword)])
    ]
    vars(flagged)["__signature__"] = inspect.Signature(parameters)
    flagged.__annotations__ = {it.name: it.annotation for it in parameters}
    return flagged


def _checked(flags: dict[str, Any]) -> "FilterOptions":
    from pydantic import ValidationError

    from app.parsing import BadOption, FilterOptions

    if (folder := flags["folder"]) and (Path(folder).is_absolute() or folder.startswith(".")):
        flags["folder"] = str(Path(folder).resolve())
    try:
        return FilterOptions(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadOption(f"--{str(fault['loc'][0]).replace('_', '-')} is not valid: {fault['msg']}.") from None

"""Options that people type the same way over HTTP and on the command line: regions, places and filters."""

import math
import re
from collections.abc import Callable, Container
from datetime import datetime
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, Field

from indexer.annotations import tidy_tags
from indexer.annotations.dates import parse_taken_at
from indexer.filters.bounds import Bounds
from indexer.filters.filters import Filters
from indexer.filters.metadata import parse_filter, parse_where
from indexer.media import Region
from models.location import Location

T = TypeVar("T")

LONGEST_TEXT = 4096


class BadOption(Exception):
    """An option that is not valid. The message names it, and the form that it must have."""


def without_nul(text: str) -> str:
    """Refuse a NUL, at which SQLite's JSON functions would cut the text short."""
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return text


Text = Annotated[str, Field(max_length=LONGEST_TEXT), AfterValidator(without_nul)]
LongText = Annotated[str, Field(max_length=8 * LONGEST_TEXT)]


def parse_region(text: str | None) -> Region | None:
    return Region(*map(round, parse_numbers("region", text, "x,y,w,h"))) if text else None


class FilterOptions(BaseModel):
    """The filters as they are typed. An image must pass all that are given."""

    label: list[Text] = Field(
        [], max_length=1000, description="Only this label. Repeat it for any of several."
    )
    tag: list[Text] = Field(
        [], max_length=32, description="Only this tag, in any case. Repeat it for all of several."
    )
    q: Text = Field(
        "",
        description="Only these words, in the path, label, tags, metadata, place or picture. `-word` excludes.",
    )
    taken_after: Text = Field(
        "", description="Only images taken from this date or time on, by the camera's clock."
    )
    taken_before: Text = Field("", description="Only images taken before this date or time.")
    kind: Literal["image", "video"] | None = Field(None, description="Only images, or only videos.")
    folder: Text = Field("", description="Only what is in this folder: an absolute path, or a subfolder's.")
    path_prefix: Text = Field("", description="Only paths that begin so, within their folder.")
    where: list[Text] = Field(
        [], max_length=32, description="Only this `key:value` in the metadata. Repeat it for all of several."
    )
    filter: LongText = Field("", description='Only this metadata, as JSON: {"price": {"$lt": 20}}.')
    has_location: bool | None = Field(None, description="Only images with a location, or only those without.")
    near: str | None = Field(None, description="Only images within a radius of this `lat,lon`.")
    radius_km: float | None = Field(None, ge=0, allow_inf_nan=False, description="The radius for `near`.")
    area: Text = Field("", description="Only images located within `west,south,east,north`.")

    def parsed(self, preferred_keys: Container[str] = ()) -> Filters:
        if not all(":" in term for term in self.where):
            raise BadOption("`where` must be key:value.")
        metadata = [parse_where(term, preferred_keys) for term in self.where]
        if self.filter:
            metadata.append(_parsed("filter", parse_filter, self.filter))
        return Filters(
            labels=tuple(it for it in self.label if it),
            tags=tidy_tags(self.tag),
            path_prefix=self.path_prefix,
            folder=self.folder,
            kind=self.kind,
            taken_after=_parsed("taken_after", _camera_time, self.taken_after),
            taken_before=_parsed("taken_before", _camera_time, self.taken_before),
            keywords=self.q.strip(),
            metadata=tuple(metadata),
            near=_circle(self.near, self.radius_km),
            area=parse_bounds("area", self.area) if self.area else None,
            located=self.has_location,
        )


def parse_numbers(name: str, text: str, form: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != len(form.split(",")) or not all(map(math.isfinite, numbers)):
        raise BadOption(f"`{name}` must be the numbers {form}.")
    return numbers


def parse_bounds(name: str, text: str) -> Bounds:
    bounds = Bounds(*parse_numbers(name, text, "west,south,east,north"))
    if bounds.south > bounds.north:
        raise BadOption(f"`{name}` must be west,south,east,north, and this one's south is above its north.")
    return bounds


def _parsed(name: str, parse: Callable[[str], T], text: str) -> T:
    try:
        return parse(text)
    except ValueError as error:
        raise BadOption(f"`{name}` is not valid: {str(error).rstrip('.')}.") from None


def _camera_time(text: str) -> datetime | None:
    """A typed time without its offset. In an address, an unescaped plus before it has become a space."""
    taken_at = parse_taken_at(re.sub(r"(?<=T\d\d:\d\d:\d\d) (?=\d\d:\d\d$)", "+", text))
    return datetime.fromisoformat(taken_at).replace(tzinfo=None) if taken_at else None


def _circle(near: str | None, radius_km: float | None) -> tuple[Location, float] | None:
    if not near and radius_km is None:
        return None
    if not near or radius_km is None:
        raise BadOption("`near` and `radius_km` go together.")
    lat, lon = parse_numbers("near", near, "lat,lon")
    if abs(lat) > 90 or abs(lon) > 180:
        raise BadOption("`near` needs a latitude within ±90 and then a longitude within ±180.")
    return Location(lat, lon), radius_km

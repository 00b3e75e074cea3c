"""The options of a question, as query parameters, and what they mean to the engine."""

from typing import Annotated

from fastapi import Path, Query
from pydantic import AfterValidator, BaseModel, Field

from app.answers.search import SearchOptions
from app.http.access import Access, Caller
from app.http.descriptions import without_nul
from app.http.errors import bad_option
from app.parsing import parse_filters, parse_numbers
from app.schemas import Mode
from indexer.store.map_cells import Bounds
from indexer.store.records import Filters

MOST_RESULTS = 500
MOST_OFFSET = 5000
LONGEST_TEXT = 4096
# What SQLite's integers hold, and JavaScript's.
LARGEST_ID = 2**53 - 1

ImageId = Annotated[int, Path(ge=0, le=LARGEST_ID)]
Whole = Annotated[int, Query(ge=0, le=LARGEST_ID)]
Frame = Annotated[int, Query(ge=0, le=LARGEST_ID, description="A page of a TIFF or a frame of a video.")]
RegionText = Annotated[
    str | None,
    Query(description="`x,y,w,h`: the part to look at, in pixels of the upright original."),
]
_Text = Annotated[str, Field(max_length=LONGEST_TEXT), AfterValidator(without_nul)]


class FilterParameters(BaseModel):
    label: list[_Text] = Field(
        [], max_length=1000, description="Only this label. Repeat it for any of several."
    )
    path_prefix: _Text = Field("", description="Only paths that begin so.")
    where: list[_Text] = Field(
        [], max_length=32, description="`key:value` in the metadata. Repeat it for all of several."
    )
    near: str | None = Field(None, description="`lat,lon`: only images within `radius_km` of here.")
    radius_km: float | None = Field(None, ge=0, allow_inf_nan=False)

    def filters(self, caller: Caller) -> Filters:
        if self.path_prefix or self.where or self.near:
            caller.require(Access.READ, "A filter by path, metadata or place")
        return parse_filters(self.label, self.path_prefix, self.where, self.near, self.radius_km)


class SearchParameters(FilterParameters):
    k: int = Field(20, ge=1, le=MOST_RESULTS, description="How many results.")
    offset: int = Field(0, ge=0, le=MOST_OFFSET, description="How many to skip first.")
    mode: Mode = Field(
        "auto",
        description="`instance`: this very thing. `similar`: look-alikes. `auto`: both. `category`: its class.",
    )
    min_score: float = Field(0, ge=0, le=1)
    group_by: _Text = Field("", description="`label` or a metadata key: only the best of each value.")

    def options(self, caller: Caller) -> SearchOptions:
        if self.group_by not in ("", "label"):
            caller.require(Access.READ, "Grouping by metadata")
        return SearchOptions(
            self.k, self.offset, self.mode, self.min_score, self.group_by or None, self.filters(caller)
        )


Filtering = Annotated[FilterParameters, Query()]
Searching = Annotated[SearchParameters, Query()]


def parse_bounds(text: str) -> Bounds:
    bounds = Bounds(*parse_numbers("bbox", text, "west,south,east,north"))
    if bounds.south > bounds.north:
        raise bad_option("`bbox` must be west,south,east,north, and this one's south is above its north.")
    return bounds

"""The options of a question, as query parameters, and what they mean to the engine."""

import unicodedata
from dataclasses import replace
from typing import Annotated

from fastapi import Form, Path, Query
from pydantic import BaseModel, ConfigDict, Field

from app.answers.engine import Engine
from app.http.access import Access, Caller
from app.parsing import FilterOptions, Text
from app.retrieval.examples import Examples
from app.retrieval.search import SearchOptions
from app.schemas import Mode
from indexer.filters.conditions import AllOf
from indexer.filters.filters import Filters
from indexer.filters.metadata import keys_of
from indexer.filters.selection import Order

MOST_RESULTS = 500
MOST_OFFSET = 5000
# Liked pictures, and as many unliked. Each costs a search, as each of a query video's frames does.
MOST_EXAMPLES = 12
# The images that one download or share may name by their ids.
MOST_SELECTED = 10_000
# What SQLite's integers hold, and JavaScript's.
LARGEST_ID = 2**53 - 1

ImageId = Annotated[int, Path(ge=0, le=LARGEST_ID)]
ExampleId = Annotated[int, Field(ge=0, le=LARGEST_ID)]
Whole = Annotated[int, Query(ge=0, le=LARGEST_ID)]
Frame = Annotated[int, Query(ge=0, le=LARGEST_ID, description="A page of a TIFF or a frame of a video.")]
QueryFrame = Annotated[
    int | None,
    Query(
        ge=0, le=LARGEST_ID, description="A page or a video's frame. Of an upload: a result's `query_frame`."
    ),
]
RegionText = Annotated[
    str | None,
    Query(description="`x,y,w,h`: the part to look at, in pixels of the upright original."),
]
HowMany = Annotated[int, Query(ge=1, le=MOST_RESULTS, description="How many labels.")]
TextField = Annotated[Text, Form(description="The same as the parameter `text`.")]
Candidates = Annotated[
    list[Text], Query(description="A class to choose among, in place of the labels. Repeat it for each.")
]
# Each costs a search's time, so a caller who may only search gets fewer.
MOST_PUBLIC_CANDIDATES = 50
# The filters that tell an anonymous caller nothing that the results do not. Metadata is judged by its keys.
_PUBLIC_FILTERS = {"label", "kind", "where", "filter"}
_DATE_FILTERS = {"taken_after", "taken_before"}
_NO_LABEL = "\x01"


class Selected(BaseModel):
    model_config = ConfigDict(extra="forbid")

    ids: list[ExampleId] = Field(min_length=1, max_length=MOST_SELECTED)


class FilterParameters(FilterOptions):
    def filters(self, caller: Caller) -> Filters:
        public = _PUBLIC_FILTERS | _DATE_FILTERS if caller.share else _PUBLIC_FILTERS
        for name, field in FilterOptions.model_fields.items():
            if name not in public and getattr(self, name) != field.default:
                caller.require(Access.READ, f"A filter by `{name}`")
        filters = self.parsed(caller.public_keys)
        caller.require_keys(keys_of(AllOf(filters.metadata)), "A filter by private metadata")
        # A private label matches nothing, as a refusal would confirm that it exists.
        labels = (
            _NO_LABEL if unicodedata.normalize("NFC", it) in caller.private_labels else it
            for it in filters.labels
        )
        return replace(filters, labels=tuple(labels), within=caller.share.filters if caller.share else None)


class PageParameters(FilterParameters):
    limit: int = Field(100, ge=1, le=MOST_RESULTS)
    after: int = Field(0, ge=0, le=LARGEST_ID, description="The last page's `next_after`.")
    offset: int = Field(0, ge=0, le=LARGEST_ID)
    sort: Order = Field(
        "id", description="`taken_at`: oldest first. `-taken_at`: newest first. Undated images come last."
    )


class SearchParameters(FilterParameters):
    text: Text = Field(
        "", description="A sentence, in any language. With a picture, it steers that: `in red`."
    )
    k: int = Field(20, ge=1, le=MOST_RESULTS, description="How many results.")
    offset: int = Field(0, ge=0, le=MOST_OFFSET, description="How many to skip first.")
    mode: Mode = Field(
        "auto",
        description="`instance`: this very thing. `similar`: look-alikes. `auto`: both. `category`: its class.",
    )
    min_score: float = Field(0, ge=0, le=1)
    group_by: Text = Field("", description="`label` or a metadata key: only the best of each value.")
    fold_copies: bool = Field(False, description="Identical files are one result.")

    def options(self, caller: Caller) -> SearchOptions:
        if self.group_by not in ("", "label"):
            caller.require_keys({self.group_by}, "Grouping by private metadata")
        return SearchOptions(
            self.k,
            self.offset,
            self.mode,
            self.min_score,
            self.group_by or None,
            self.filters(caller),
            self.fold_copies,
            self.text.strip() or None,
            with_words=caller.access >= Access.READ,
        )


class ExampleParameters(SearchParameters):
    like: list[ExampleId] = Field(
        [], max_length=MOST_EXAMPLES, description="The id of an image that is wanted. Repeat it for each."
    )
    unlike: list[ExampleId] = Field(
        [], max_length=MOST_EXAMPLES, description="The id of an image whose kind is not wanted."
    )

    def examples(self, engine: Engine) -> Examples:
        return Examples(
            *([engine.recall(it) for it in dict.fromkeys(ids)] for ids in (self.like, self.unlike))
        )


Filtering = Annotated[FilterParameters, Query()]
Paging = Annotated[PageParameters, Query()]
SearchingByExamples = Annotated[ExampleParameters, Query()]

"""What a caller may say of an image, checked: its label, place, date, tags, key and metadata."""

import json
import re
import unicodedata
from dataclasses import replace
from typing import Annotated, Any, Self

from fastapi import Depends, Form, Path, Query
from fastapi.exceptions import RequestValidationError
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from app import schemas
from app.http.errors import bad_option
from app.parsing import without_nul
from indexer.annotations import MOST_TAGS, split_tags, tidy_tags
from indexer.annotations.dates import parse_taken_at
from indexer.description import FIELDS, MOST_METADATA_BYTES, Description, metadata_bytes
from models.location import Location

LONGEST_NAME = 512


def _one_line(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f]", text):
        raise ValueError("it holds a line break or another control character")
    return text


def _storable(metadata: dict[str, str | None]) -> dict[str, str | None]:
    without_nul("".join([*metadata, *filter(None, metadata.values())]))
    if metadata_bytes(metadata) > MOST_METADATA_BYTES:
        raise ValueError(f"it is larger than the limit of {MOST_METADATA_BYTES:,} bytes")
    return metadata


Name = Annotated[str, Field(max_length=LONGEST_NAME), AfterValidator(_one_line)]
ExternalId = Annotated[
    str, Path(min_length=1, max_length=LONGEST_NAME, description="Your own key."), AfterValidator(_one_line)
]


Metadata = Annotated[dict[str, str | None], AfterValidator(_storable)]
TagList = Annotated[list[Name], Field(max_length=MOST_TAGS)]


class Remarks(BaseModel):
    """The fields that can be set on many images at once."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    label: Name | None = None
    lat: float | None = Field(None, ge=-90, le=90)
    lon: float | None = Field(None, ge=-180, le=180)
    location: schemas.Location | None = Field(None, description="Another way to give `lat` and `lon`.")
    taken_at: Annotated[Name, AfterValidator(parse_taken_at)] | None = Field(
        None, description="ISO 8601, by the camera's own clock, with its offset if known."
    )
    tags: TagList | None = Field(None, description="They replace all of the image's tags.")

    @model_validator(mode="after")
    def _has_one_whole_place(self) -> Self:
        halves = self.model_fields_set & {"lat", "lon"}
        if len(halves) == 1 or (self.lat is None) != (self.lon is None):
            raise ValueError("`lat` and `lon` go together")
        if halves and "location" in self.model_fields_set:
            raise ValueError("give either `location`, or `lat` and `lon`")
        return self

    @property
    def fields(self) -> tuple[str, ...]:
        said = {"location" if name == "lat" else name for name in self.model_fields_set}
        return tuple(name for name in FIELDS if name in said)

    @property
    def description(self) -> Description:
        place = self.location or self
        return Description(
            unicodedata.normalize("NFC", self.label or "").strip() or None,
            None if place.lat is None or place.lon is None else Location(place.lat, place.lon),
            taken_at=self.taken_at,
            tags=tidy_tags(self.tags or ()),
        )


class Correction(Remarks):
    """A field that is left out stays as it is, and null clears it."""

    external_id: Name | None = None
    metadata: Metadata | None = Field(
        None,
        description="It replaces all of the image's metadata. In a merge patch, only these keys; null removes one.",
    )

    @property
    def description(self) -> Description:
        metadata = {key: value for key, value in (self.metadata or {}).items() if value is not None}
        return replace(super().description, external_id=self.external_id or None, metadata=metadata)


class _Parameters(BaseModel):
    label: str = ""
    lat: str = Field("", description="With `lon`, in degrees. Default: the file's own GPS tag.")
    lon: str = ""
    external_id: str = ""
    metadata: str = Field("", description="A JSON object whose values are text or numbers.")
    taken_at: str = Field("", description="ISO 8601. Default: the file's own date.")
    tags: str = Field(
        "", description="A JSON list, or separated by commas. Default: the file's own keywords."
    )


_Field = Annotated[str, Form(description="As the query parameter.")]


async def _upload_description(
    parameters: Annotated[_Parameters, Query()],
    label: _Field = "",
    lat: _Field = "",
    lon: _Field = "",
    key: Annotated[str, Form(alias="external_id", description="As the query parameter.")] = "",
    metadata: _Field = "",
    taken_at: _Field = "",
    tags: _Field = "",
) -> Description:
    form = {"label": label, "lat": lat, "lon": lon, "external_id": key, "metadata": metadata}
    form |= {"taken_at": taken_at, "tags": tags}
    said: dict[str, Any] = {}
    for name, parameter in parameters:
        if parameter and form[name] and parameter != form[name]:
            raise bad_option(f"`{name}` differs between the form and the query string.")
        if value := parameter or form[name]:
            said[name] = value
    try:
        if "metadata" in said:
            said["metadata"] = json.loads(said["metadata"], parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        raise bad_option('`metadata` must be a JSON object, such as {"colour": "red"}.') from None
    try:
        if "tags" in said:
            said["tags"] = (
                json.loads(said["tags"]) if said["tags"].startswith("[") else split_tags(said["tags"])
            )
    except (ValueError, RecursionError):
        raise bad_option(
            '`tags` must be a JSON list, such as ["beach", "Anna"], or words between commas.'
        ) from None
    try:
        return Correction.model_validate(said).description
    except ValidationError as error:
        faults = [fault | {"loc": ("query", *fault["loc"])} for fault in error.errors()]
        raise RequestValidationError(faults) from None


UploadDescription = Annotated[Description, Depends(_upload_description)]

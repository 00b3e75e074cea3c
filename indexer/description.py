"""What people say of an image: its label, place, date, tags, key and metadata."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from indexer.annotations import Annotations
from models.location import Location

FIELDS = ("label", "location", "external_id", "metadata", "taken_at", "tags")
MOST_METADATA_BYTES = 64_000


@dataclass(frozen=True)
class Description:
    label: str | None = None
    location: Location | None = None
    external_id: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    taken_at: str | None = None
    tags: tuple[str, ...] = ()
    numbers: dict[str, float] = field(default_factory=dict)
    """The value of each metadata text that only its manifest's column shows how to read, such as 1,299."""
    is_row: bool = False
    """Whether it is a manifest's row. That is stored only where it could be taken for a folder's name."""

    @classmethod
    def of(cls, said: Annotations) -> Self:
        values = {"caption": said.caption, "camera": said.camera, "rating": said.rating}
        metadata = {key: str(value) for key, value in values.items() if value}
        return cls(location=said.location, metadata=metadata, taken_at=said.taken_at, tags=said.tags)

    def over(self, other: Self) -> Self:
        """This one, with its gaps filled from `other`."""
        gaps: dict[str, Any] = {name: getattr(other, name) for name in FIELDS if not getattr(self, name)}
        return replace(replace(self, **gaps), metadata=other.metadata | self.metadata)

    @cached_property
    def given(self) -> str:
        """`to_json`, worked out once for all the files that share this description."""
        return self.to_json()

    def to_json(self, fields: tuple[str, ...] | None = None) -> str:
        """As the catalogue keeps it: the named fields even if empty, or else those that say something."""
        said: dict[str, Any] = {
            name: getattr(self, name) for name in fields or FIELDS if fields or getattr(self, name)
        }
        if "location" in said:
            place = said.pop("location")
            said |= {"lat": place and place.lat, "lon": place and place.lon}
        if self.numbers:
            said["numbers"] = self.numbers
        if self.is_row and said.keys() <= {"label"}:
            said["is_row"] = True
        return json.dumps(said, separators=(",", ":"))


def metadata_bytes(metadata: Mapping[str, str | None]) -> int:
    return len(json.dumps(metadata, ensure_ascii=False).encode())

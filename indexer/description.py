"""What people say of an image: its label, place, key and metadata."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from models.location import Location

FIELDS = ("label", "location", "external_id", "metadata")


@dataclass(frozen=True)
class Description:
    label: str | None = None
    location: Location | None = None
    external_id: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)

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
        return json.dumps(said, separators=(",", ":"))

"""The weights for each kind of question, from the tuning of the collection's preset."""

from dataclasses import dataclass
from typing import Any, Self

from app.schemas import Mode
from indexer.indexes.snapshot import Snapshot
from models.matching.evidence import Weights


@dataclass(frozen=True)
class Recipe:
    """A question's weights: `with_text` for pairs that have SigLIP's vectors, and `without_text` for the rest.

    Their totals are on one scale, so a picture that the pass has yet to reach is ranked fairly.
    """

    without_text: Weights
    with_text: Weights | None = None

    @classmethod
    def of(cls, section: dict[str, Any]) -> Self:
        return cls(**{name: Weights(**values) for name, values in section.items()})

    def uses(self, evidence: str) -> bool:
        return evidence in self.without_text.weights


def search_recipe(snapshot: Snapshot, mode: Mode = "auto") -> Recipe:
    """The recipe of a mode. `category` has that of `similar`, for where S3R cannot answer."""
    return Recipe.of(snapshot.catalogue.preset.tuning["search"]["similar" if mode == "category" else mode])


def place_recipe(snapshot: Snapshot) -> Recipe:
    """The recipe for geocoding. All streets look alike, so detail counts for more than in a search."""
    return Recipe.of(snapshot.catalogue.preset.tuning["streets"])

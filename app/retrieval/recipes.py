"""The weights for each kind of question, from the tuning of the collection's preset."""

from dataclasses import dataclass
from typing import Any, Self

from app.schemas import Mode
from indexer.indexes.snapshot import Snapshot
from models.matching.evidence import Weights


@dataclass(frozen=True)
class Recipe:
    """`with_text` weighs the pairs that have SigLIP's vectors on both sides, and `without_text` the others.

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
    """`category` has that of `similar`, for where S3R cannot answer."""
    return Recipe.of(snapshot.catalogue.preset.tuning["search"]["similar" if mode == "category" else mode])


def place_recipe(snapshot: Snapshot) -> Recipe:
    """Every street looks like every other, so detail counts for more here than in a search."""
    return Recipe.of(snapshot.catalogue.preset.tuning["streets"])

"""What each kind of question weighs, and how far it looks, with each preset's features."""

from dataclasses import dataclass, replace

from app.retrieval.geometry import TO_VERIFY
from app.schemas import Mode
from indexer.indexes.snapshot import Snapshot
from models.matching.evidence import Weights
from models.presets.preset import Features


@dataclass(frozen=True)
class Recipe:
    weights: Weights
    shortlist: int = 30
    """The best candidates, which are compared patch by patch."""
    to_verify: int = TO_VERIFY
    second_looks: bool = True
    """Whether to look for a faint match or a mirror image, where the first pass leaves doubt."""

    def without(self, *kinds: str) -> "Recipe":
        """With these of its weights at zero."""
        return replace(self, weights=replace(self.weights, **dict.fromkeys(kinds, 0)))


BY_KEYPOINTS = "words", "geometry", "confirmation", "exactness"
BY_PATCHES = "resemblance", "order", "colour", "aligned_colour"
BY_NEIGHBOURS = "expansion", "diffusion", "rivalry"

_NO_PATCHES = Weights(embedding=1, words=0.2, geometry=0.4, confirmation=1.5)
# Each preset's weights put its totals on one scale, so that scores and thresholds mean the same with all.
SEARCH: dict[Features, Recipe] = {
    "hybrid": Recipe(Weights()),
    "large": Recipe(
        Weights(embedding=0.55, words=0.08, resemblance=5, geometry=0.5, expansion=1, diffusion=1.4),
        shortlist=80,
    ),
    "sift": Recipe(_NO_PATCHES),
}
INSTANCE = Recipe(replace(_NO_PATCHES, halfway=0.7), to_verify=4 * TO_VERIFY).without(
    "embedding", *BY_PATCHES, *BY_NEIGHBOURS
)


def _for_places(weights: Weights, shortlist: int = 60) -> Recipe:
    recipe = Recipe(weights, shortlist, to_verify=16, second_looks=False)
    return recipe.without("aligned_colour", "confirmation", "exactness", *BY_NEIGHBOURS)


# Every street looks like every other, so detail counts for more here than in search, and neighbours mislead.
PLACE: dict[Features, Recipe] = {
    "hybrid": _for_places(
        Weights(embedding=0.4, words=0.14, resemblance=14, order=10, colour=0.015, geometry=0.9)
    ),
    "large": _for_places(
        Weights(embedding=0.3, words=0.07, resemblance=16, order=10, colour=0.03, geometry=0.8), shortlist=80
    ),
    "sift": _for_places(Weights(embedding=1, words=0.1, geometry=0.9)),
}


def search_recipe(snapshot: Snapshot, mode: Mode = "auto") -> Recipe:
    """`category` has that of `similar`, for where S3R cannot answer."""
    if mode == "instance":
        return INSTANCE
    recipe = SEARCH[snapshot.catalogue.preset.name]
    return recipe if mode == "auto" else recipe.without(*BY_KEYPOINTS)


def place_recipe(snapshot: Snapshot) -> Recipe:
    return PLACE[snapshot.catalogue.preset.name]

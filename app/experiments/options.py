"""The command-line options that the experiments share."""

import math
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from app.experiments.protocol import CodebookKind, CodingName

_S3R = "S3R"

Folders = Annotated[
    list[Path],
    Argument(exists=True, file_okay=False, help="Pooled. Labels come from sub-folders or from manifest.csv."),
]
Folder = Annotated[Path, Argument(exists=True, file_okay=False)]
TRAINING_HELP = "Training images for each class. Default: 100, or half of the smallest class if that is less."
Training = Annotated[int | None, Option(min=1, help=TRAINING_HELP)]
Repeats = Annotated[int, Option(min=1, help="How many times the random choices are made.")]
Seed = Annotated[int, Option(min=0, max=10**9, help="The same seed makes the same choices.")]
Words = Annotated[int, Option(min=1, help="Visual words in the codebook.")]
CodebookOption = Annotated[CodebookKind, Option("--codebook", help="Cluster centres, or random descriptors.")]
Coding = Annotated[CodingName, Option(help="How a descriptor activates words.")]
Json = Annotated[bool, Option("--json", help="Print JSON, with every run's figure, instead of a table.")]
Out = Annotated[Path | None, Option(file_okay=False, help="A folder for the plots (SVG) and the JSON.")]

Alpha = Annotated[
    float | None,
    Option(min=0, max=1, help="α: semantic similarity's share of the graph.", rich_help_panel=_S3R),
]
Subspaces = Annotated[int | None, Option(min=1, help="M: sub-spaces for each class.", rich_help_panel=_S3R)]
Sigmas = Annotated[
    tuple[float, float] | None,
    Option(help="σ₁ and σ₂, as multiples of a class's mean squared distance.", rich_help_panel=_S3R),
]
C = Annotated[
    float | None,
    Option("--c", min=1, help="C: an exemplar's weight against a negative.", rich_help_panel=_S3R),
]
Normalised = Annotated[
    bool | None, Option("--normalised/--unnormalised", help="Which Laplacian.", rich_help_panel=_S3R)
]


def fixed_settings(
    alpha: Alpha, subspaces: Subspaces, sigma: Sigmas, c: C, normalised: Normalised
) -> dict[str, Any]:
    """Those of S3R's settings that the user gave, by name."""
    given = {"alpha": alpha, "subspaces": subspaces, "c": c, "normalised": normalised}
    if sigma:
        if min(sigma) <= 0:
            raise BadParameter("Both must be above zero.", param_hint="--sigma")
        given["semantic_sigma"], given["visual_sigma"] = sigma
    fixed = {name: value for name, value in given.items() if value is not None}
    for name, value in fixed.items():
        if not math.isfinite(value):
            raise BadParameter(f"{name} must be a finite number.")
    return fixed

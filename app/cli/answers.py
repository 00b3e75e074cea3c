"""How the answers about a picture are shown: as a table, and as rows of CSV."""

from collections.abc import Iterable

from app.cli.bulk import Presentation
from app.cli.terminal import file_of, note, say, say_table
from app.schemas import Classification, Estimate, Geocode, Prediction, Result, Search
from models.geo.location_vote import decimals_for

# A class that is less likely than this is only a guess.
FITS_FROM = 0.3
_WHOSE = {
    "collection": "the collection's labels",
    "candidates": "the candidates",
    "everyday": "the everyday names",
}


def _say_search(found: Search) -> None:
    if found.results:
        _say_results(found.results)
    else:
        note("Nothing was found.")
    if (part := found.coverage) and part.done < part.total:
        note(
            f"Only {part.done:,} of {part.total:,} pictures were searched. `lookalike index` prepares the rest."
        )


def _say_classes(found: Classification) -> None:
    if not found.predictions or found.predictions[0].probability < FITS_FROM:
        say(f"None of {_WHOSE[found.source]} fits. The nearest guesses:")
    say_table(("Probability", "Label"), ((f"{it.probability:.1%}", it.label) for it in found.predictions))


def _say_place(found: Geocode) -> None:
    if found.estimate:
        say_table(
            ("Location", "Within", "Confidence", "Place"),
            (
                (_degrees(it), f"{it.radius_km:g} km", f"{it.confidence:.0%}", it.place)
                for it in (found.estimate, *found.alternatives)
            ),
        )
        if found.estimate.source == "world":
            say("The collection does not know the spot: this is the text model's guess.")
    else:
        say(f"No estimate. {found.reason}")
    if found.provisional:
        say("This answer is provisional: the collection's places are still being calibrated.")
    if tag := found.embedded_location:
        say(f"Its own GPS tag says {tag.lat:.5f},{tag.lon:.5f}.")
    if found.evidence:
        say()
        _say_results(found.evidence)


def _degrees(estimate: Estimate) -> str:
    decimals = decimals_for(estimate.radius_km)
    return f"{estimate.lat:.{decimals}f},{estimate.lon:.{decimals}f}"


def _say_results(results: Iterable[Result]) -> None:
    say_table(
        ("Score", "Verified", "Id", "Label", "At", "File"),
        (
            (
                f"{it.score:.3f}",
                "yes" if it.verified else None,
                it.id,
                it.label,
                _moment(it),
                file_of(it),
            )
            for it in results
        ),
    )


def _moment(result: Result) -> str | None:
    if result.time_s is not None:
        return f"{result.time_s:.1f} s"
    return f"page {result.frame + 1}" if result.frame else None


SEARCH = Presentation(_say_search, list(Result.model_fields), lambda found: found.results)
CLASSES = Presentation(_say_classes, [*Prediction.model_fields, "source"], lambda found: found.predictions)
PLACE = Presentation(
    _say_place, [*Estimate.model_fields, "reason"], lambda found: filter(None, [found.estimate])
)

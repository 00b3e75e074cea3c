"""Labels and places that Lookalike proposed itself. They are marked, so that they never become evidence."""

import json
from collections.abc import Iterable, Iterator
from typing import Literal

from indexer.catalogue.catalogue import Catalogue
from indexer.description import Description
from models.arrays import Ints, integers
from models.location import Location

Gap = Literal["label", "location"]

_COLUMNS: dict[Gap, str] = {"label": "label", "location": "lat"}


def evidence_key(gap: Gap) -> str:
    """The metadata that marks a proposal in a manifest."""
    return f"{gap}_evidence"


def is_proposed(gap: Gap) -> str:
    """SQL for whether a row of `files` has this value from a proposal. That ends when someone changes the value."""
    column = _COLUMNS[gap]
    return f"""iif(json_type(corrected, '$.{column}') IS NULL,
                   json_type(given, '$.metadata.{evidence_key(gap)}') IS NOT NULL,
                   json_extract(corrected, '$.proposed_{column}') IS {column})"""


def ids_without(catalogue: Catalogue, gap: Gap) -> Ints:
    """The images with this gap, but for those whose accepted proposal someone has cleared."""
    column = _COLUMNS[gap]
    sql = f"""SELECT group_concat(id) FROM files WHERE state = 'present' AND {column} IS NULL
              AND json_type(corrected, '$.proposed_{column}') IS NULL"""
    return integers(catalogue.value(sql))


def frame_ids(catalogue: Catalogue, gap: Gap) -> Ints:
    """The frames whose label, or location, comes only from a proposal."""
    sql = f"""SELECT group_concat(id) FROM frames WHERE content IN (
                  SELECT content FROM files WHERE state = 'present' AND {_COLUMNS[gap]} IS NOT NULL
                  GROUP BY content HAVING min({is_proposed(gap)})
              )"""
    return integers(catalogue.value(sql))


def timed_places(catalogue: Catalogue) -> list[tuple[int, str, str | None, float, float]]:
    """The id, time, camera, latitude and longitude of each dated image whose location is no proposal."""
    return catalogue.execute(
        f"""SELECT id, taken_at, json_extract(metadata, '$.camera'), lat, lon FROM files
            WHERE state = 'present' AND taken_at IS NOT NULL AND lat IS NOT NULL
            AND NOT {is_proposed("location")} ORDER BY id"""
    ).fetchall()


def accept(catalogue: Catalogue, gap: Gap, proposals: Iterable[tuple[int, Description]]) -> set[int]:
    """Store proposals as corrections. Returns the ids accepted: those whose gap was still empty."""
    column, accepted = _COLUMNS[gap], set[int]()

    def write(proposal: tuple[int, Description]) -> None:
        image_id, description = proposal
        said = json.loads(description.to_json((gap,)))
        sql = f"""UPDATE files SET corrected = json_patch(corrected, ?)
                  WHERE id = ? AND state = 'present' AND {column} IS NULL"""
        marked = json.dumps(said | {f"proposed_{column}": said[column]})
        if catalogue.execute(sql, [marked, image_id]).rowcount:
            accepted.add(image_id)

    catalogue.write_each(proposals, write)
    return accepted


def as_given(catalogue: Catalogue, folder_id: int) -> Iterator[tuple[int, bytes, Description]]:
    """Each image's id and path, with what its folder and manifest say. Dates and tags are in the metadata."""
    sql = "SELECT id, path, given FROM files WHERE folder = ? AND state IN ('present', 'deleted', 'failed')"
    for image_id, path, text in catalogue.execute(f"{sql} AND path IS NOT NULL ORDER BY path", [folder_id]):
        given = json.loads(text)
        place = Location(given["lat"], given["lon"]) if "lat" in given else None
        said = Description(given.get("label"), place, given.get("external_id"), given.get("metadata", {}))
        yield image_id, path, said

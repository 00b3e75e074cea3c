"""`export --xmp`: a tree of sidecars that can be copied over the photos without losing what theirs hold."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from indexer.annotations import Annotations
from indexer.annotations.xmp import MOST_BYTES
from indexer.annotations.xmp_writer import Sidecar
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.catalogue.folders import subfolder_names
from indexer.catalogue.records import Record
from indexer.errors import CollectionError
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING, Filters
from indexer.maintenance import store
from indexer.maintenance.export import new_file, require_images, require_outside
from indexer.names import readable
from indexer.scanning.attachments import Attachments

_RATINGS = {None, "-1", "0", "1", "2", "3", "4", "5"}


@dataclass
class SidecarExport:
    written: int = 0
    skipped: dict[Path, str] = field(default_factory=dict)
    """Why each of these photos or sidecars was left out."""


@dataclass(frozen=True)
class _Job:
    """One sidecar to write: the `source`, or a blank one, with the image's `corrected` fields set."""

    image: Record
    source: Path | None
    corrected: frozenset[str]
    tags_before: tuple[str, ...]


def export_sidecars(collection: Collection, directory: Path, filters: Filters = EVERYTHING) -> SidecarExport:
    """Write a sidecar for each image that has, or was cleared of, tags, a place, a date or a caption."""
    catalogue, result = collection.catalogue, SidecarExport()
    require_images(catalogue, filters)
    with catalogue.reading():
        jobs = dict(_jobs(catalogue, filters, directory, result.skipped))
    require_outside(catalogue, {directory, *(file.parent for file in jobs)})
    if taken := next((file for file in jobs if os.path.lexists(file)), None):
        raise CollectionError(f"{readable(taken)} exists already. Name an empty place.")
    for file, job in jobs.items():
        try:
            packet = _packet(job)
        except (OSError, ValueError) as error:
            result.skipped[job.source or file] = getattr(error, "strerror", None) or str(error)
            continue
        file.parent.mkdir(parents=True, exist_ok=True)
        with new_file(file) as draft:
            draft.write_bytes(packet)
        result.written += 1
    return result


def _jobs(
    catalogue: Catalogue, filters: Filters, directory: Path, skipped: dict[Path, str]
) -> Iterator[tuple[Path, _Job]]:
    trees = {path: directory / name for path, name in subfolder_names(catalogue).items()}
    attachments = Attachments(catalogue)
    for image in filtered.every_image(catalogue, filters):
        corrected, tags_before = _corrections(catalogue, image)
        if not corrected and _annotations(image) == Annotations():
            continue
        if not image.folder:
            yield directory / "uploads" / f"{image.id}.xmp", _Job(image, None, corrected, tags_before)
        elif not (image.folder / image.path).is_file():
            skipped[image.folder / image.path] = "It is out of reach, so its own sidecar cannot be read."
        else:
            for name, source in _sidecars_of(attachments, image.folder, image.path, bool(corrected)).items():
                target = trees[image.folder] / name.relative_to(image.folder)
                yield target, _Job(image, source, corrected, tags_before)


def _sidecars_of(attachments: Attachments, folder: Path, path: str, edited: bool) -> dict[Path, Path | None]:
    """Each name to write, with the sidecar to start from. One that other photos share is edited under a new name."""
    found = [it for it in attachments.sidecars(folder, path) if it.file.suffix.lower() == ".xmp"]
    if own := [it.file for it in found if not (edited and it.sharers)]:
        return {file: file for file in own}
    name = folder / f"{path}.xmp"
    return {name: name if os.path.lexists(name) else found[0].file if found else None}


def _corrections(catalogue: Catalogue, image: Record) -> tuple[frozenset[str], tuple[str, ...]]:
    """The fields that differ from what the file and its sidecars said when indexed, and the tags they gave."""
    before = json.loads(store.annotated(catalogue, image.id))
    place = (round(before["lat"], 9), round(before["lon"], 9)) if "lat" in before else None
    metadata, tags = before.get("metadata", {}), tuple(before.get("tags", ()))
    rating = image.metadata.get("rating")
    differs = {
        "taken_at": image.taken_at != before.get("taken_at"),
        "location": (image.location and (image.location.lat, image.location.lon)) != place,
        "tags": set(image.tags) != set(tags),
        "caption": image.metadata.get("caption") != metadata.get("caption"),
        "rating": rating != metadata.get("rating") and rating in _RATINGS,
    }
    return frozenset(name for name in differs if differs[name]), tags


def _annotations(image: Record) -> Annotations:
    caption = image.metadata.get("caption")
    return Annotations(image.taken_at, tuple(image.tags), caption, location=image.location)


def _packet(job: _Job) -> bytes:
    image = job.image
    if job.source:
        with job.source.open("rb") as file:
            packet = file.read(MOST_BYTES + 1)
        sidecar = Sidecar(packet)
        if not job.corrected:
            return packet
    else:
        sidecar = Sidecar()
        sidecar.fill(_annotations(image))
    if "taken_at" in job.corrected:
        sidecar.set_date(image.taken_at)
    if "location" in job.corrected:
        sidecar.set_location(image.location)
    if "tags" in job.corrected:
        sidecar.change_tags(job.tags_before, image.tags)
    if "caption" in job.corrected:
        sidecar.set_caption(image.metadata.get("caption"))
    if "rating" in job.corrected:
        sidecar.set_rating(image.metadata.get("rating"))
    return sidecar.to_bytes()

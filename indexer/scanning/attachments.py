"""The sidecars and stacked files that belong to an image, as a scan of just its own directory finds them."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.folders import stacks
from indexer.scanning.listing import Listing
from indexer.scanning.scan import scan
from indexer.scanning.stacks import FOLDERS_BY_FORMAT


@dataclass(frozen=True)
class Attachment:
    """`sharers` are the other images that it belongs to."""

    file: Path
    size: int
    sharers: tuple[Path, ...] = ()


class Attachments:
    """Each directory is listed once, whatever its folder excludes: an excluded file needs its sidecar too."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._verdicts: dict[Path, dict[str, bool]] = {}
        self._listings: dict[Path, Listing] = {}
        self._owners: dict[Path, list[Path]] = defaultdict(list)

    def companions(self, folder: Path, path: str) -> list[Attachment]:
        if not any(self._stacks(folder).values()):
            return []
        top, name = self._listed(folder, path)
        return [Attachment(top / it.path, it.size) for it in self._listings[top].companions.get(name, ())]

    def sidecars(self, folder: Path, path: str) -> list[Attachment]:
        top, name = self._listed(folder, path)
        return [
            Attachment(top / it.path, it.size, tuple(set(self._owners[top / it.path]) - {top / name}))
            for it in self._listings[top].sidecars.get(name, ())
        ]

    def _stacks(self, folder: Path) -> dict[str, bool]:
        if folder not in self._verdicts:
            self._verdicts[folder] = stacks(self._catalogue, folder)
        return self._verdicts[folder]

    def _listed(self, folder: Path, path: str) -> tuple[Path, str]:
        """The directory that holds all of a shot's files, and the image's path within it."""
        top = (folder / path).parent
        if top != folder and top.name.lower() in FOLDERS_BY_FORMAT:
            top = top.parent
        if top not in self._listings:
            others = []
            with suppress(OSError), os.scandir(top) as items:
                others = [
                    Path(it) for it in items if it.is_dir() and it.name.lower() not in FOLDERS_BY_FORMAT
                ]
            listing = self._listings[top] = scan(top, skip=others, verdicts=self._stacks(folder))
            for owner, sidecars in listing.sidecars.items():
                for sidecar in sidecars:
                    self._owners[top / sidecar.path].append(top / owner)
        return top, (folder / path).relative_to(top).as_posix()

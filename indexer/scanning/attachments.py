"""The sidecars and stacked files that belong to an image, as a scan of just its own directory finds them."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.folders import stacks
from indexer.media.formats import HEAD_BYTES, SUFFIXES, is_image, suffix_of
from indexer.scanning.listing import Listing
from indexer.scanning.scan import scan
from indexer.scanning.stacks import FOLDERS_BY_FORMAT
from indexer.scanning.walk import DEFAULT_MANIFESTS

# darktable keeps a second edit of IMG.jpg in IMG_01.jpg.xmp.
_DARKTABLE_VERSION = re.compile(r"(.+)_\d\d(\.\w+)\.xmp")


@dataclass(frozen=True)
class Attachment:
    """A sidecar or stacked file of an image. `sharers` are the other images that it belongs to."""

    file: Path
    size: int
    sharers: tuple[Path, ...] = ()


class Attachments:
    """Finds images' attachments. It ignores --exclude, since an excluded file needs its sidecar too."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._verdicts: dict[Path, dict[str, bool]] = {}
        self._listings: dict[Path, Listing] = {}
        self._by_stem: dict[Path, dict[str, list[Path]]] = {}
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

    def all_sidecars(self, folder: Path, path: str) -> list[Attachment]:
        """Also those of programs that Lookalike does not know: any other file named after one of the shot's."""
        found = {it.file: it for it in self.sidecars(folder, path)}
        shot = {folder / path, *(it.file for it in self.companions(folder, path))}
        for image in shot:
            namesakes = self._namesakes(image.parent).get(_stem(image.name), [])
            images = {it for it in namesakes if _is_picture(it)}
            for file in set(namesakes) - images - found.keys():
                # IMG.jpg.pp3 is about IMG.jpg alone, and IMG.aae about every picture called IMG.
                owners = {it for it in images if f"{it.suffix}.".lower() in file.name.lower()} or images
                if not owners.isdisjoint(shot):
                    found[file] = Attachment(file, 0, tuple(owners - shot))
        return list(found.values())

    def _namesakes(self, directory: Path) -> dict[str, list[Path]]:
        """A directory's files by their stem, without manifests."""
        if directory not in self._by_stem:
            by_stem = self._by_stem[directory] = defaultdict(list)
            with suppress(OSError), os.scandir(directory) as items:
                files = [
                    Path(it) for it in items if it.is_file() and it.name.lower() not in DEFAULT_MANIFESTS
                ]
                for file in files:
                    by_stem[_stem(file.name)].append(file)
                for file in files:
                    if (version := _DARKTABLE_VERSION.fullmatch(file.name)) and len(
                        by_stem[_stem(file.name)]
                    ) == 1:
                        by_stem[_stem(version[1] + version[2])].append(file)
        return self._by_stem[directory]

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


def _is_picture(file: Path) -> bool:
    """A scan also takes a picture by its first bytes, such as exiftool's IMG.jpg_original."""
    if suffix_of(file.name) in SUFFIXES:
        return True
    with suppress(OSError), file.open("rb") as opened:
        return is_image(opened.read(HEAD_BYTES))
    return False


def _stem(name: str) -> str:
    """IMG for IMG.jpg, IMG.aae and IMG.jpg.pp3, in lower case."""
    stem = name.lower().rpartition(".")[0]
    return stem.rpartition(".")[0] if suffix_of(stem) in SUFFIXES else stem

"""Ranking the files of a group, and naming what would be lost with each."""

import re
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from indexer.catalogue.correction_transfer import Facts
from indexer.duplicates.inventory import CAMERA, FROM_THE_CAMERA, OF_A_MASTER, Inventory
from indexer.duplicates.store import IndexedFile
from models.duplicates.likeness import Likeness

# Words and endings that mark a path as a copy's, and folders that cameras write to.
_COPY_WORDS = re.compile(
    r"(?<![a-z])(back[ _-]?ups?|bak|cop(y|ies)|dup(licate|e)?s?|old|te?mp|trash|downloads?|exports?|recovered"
    r"|sent|whatsapp|kopie|copie|copia|cópia|sicherung|sauvegarde)(?![a-z])|копия|副本|コピー"
)
_NUMBERED = re.compile(r"(\(\d{1,2}\)| \d|~\d)$")
_CAMERA_FOLDERS = {"dcim", "camera", "camera roll", "originals", "masters"}


@dataclass(frozen=True)
class Member:
    """A file of a group. `copies` is by content, with this file as the first of each pair."""

    file: IndexedFile
    copies: dict[str, Likeness]
    facts: Facts = field(default_factory=Facts)
    inventory: Inventory = frozenset()
    """Of the file, its sidecars and the files stacked under it."""
    is_linked: bool = False
    """Whether its path leads through a link."""
    is_chosen: bool = False
    is_preferred: bool = False

    def is_copy_of(self, other: "Member") -> bool:
        return self.file.content == other.file.content or other.file.content in self.copies

    @property
    def source_score(self) -> int:
        """The number of copies that seem made from it, less the number that it seems made from."""
        return sum(likeness.earlier for likeness in self.copies.values())

    def rank(self) -> tuple[Any, ...]:
        """The least is the one to keep."""
        pairs, names = self.copies.values(), {item.name for item in self.inventory}
        return (
            self.file.is_in_trash,
            not self.is_chosen,
            not self.is_preferred,
            any(it.unedited < 0 for it in pairs),
            -len(names & FROM_THE_CAMERA),
            any(it.wider < 0 for it in pairs),
            any(it.sharper < 0 for it in pairs),
            -len(names & OF_A_MASTER) * any(it.earlier >= 0 for it in pairs),
            -self.source_score,
            -len(self.inventory),
            self.is_linked,
            -len(self.facts.values.keys() - self.facts.corrected.keys() - {"taken_at"}),
            not self.file.has_sidecar,
            *path_rank(self.file),
        )


def path_rank(file: IndexedFile) -> tuple[Any, ...]:
    """The least is the likeliest to be where its owner looks for it."""
    path = PurePath(str(file.folder or "").lower(), file.path.lower())
    marks = len(_COPY_WORDS.findall(str(path))) + bool(_NUMBERED.search(path.stem))
    is_in_camera_folder = not _CAMERA_FOLDERS.isdisjoint(path.parts)
    length = len(path.parts), len(path.stem)
    return file.folder is None, marks, not is_in_camera_folder, length, file.mtime_ns or 0, file.id


def losses(member: Member, kept: Member) -> list[str]:
    """What a file has that its `kept` copy lacks, in words."""
    likeness = member.copies.get(kept.file.content, Likeness("re-encoded"))
    found = ["more of the scene"] * (likeness.wider > 0)
    if likeness.sharper > 0:
        found.append("more detail")
    elif likeness.larger > 0 and any(it.name == CAMERA for it in member.inventory):
        found.append("more pixels")  # a soft photo can pass for an enlargement
    # Fields that are known only by their technical names, such as "the XMP property Label", come last.
    names = {item.name for item in member.inventory - kept.inventory}
    return found + sorted(names, key=lambda name: (name.startswith("the ") and name not in OF_A_MASTER, name))

"""What would be lost with each file of a group, and so which is the one to keep."""

import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from indexer.duplicates.store import Suspect
from models.duplicates.likeness import Likeness

# Places this close, in degrees, are one: programs round coordinates differently.
SAME_PLACE = 1e-3

_SECOND_HOMES = re.compile(
    r"(?<![a-z])(back[ _-]?ups?|bak|cop(y|ies)|dup(licate|e)?s?|old|te?mp|trash|downloads?|exports?|recovered"
    r"|sent|whatsapp|kopie|copie|copia|cópia|sicherung|sauvegarde)(?![a-z])|копия|副本|コピー"
)
_NUMBERED = re.compile(r"(\(\d{1,2}\)| \d|~\d)$")
_FIRST_HOMES = {"dcim", "camera", "camera roll", "originals", "masters"}


@dataclass(frozen=True)
class Member:
    """A file with all that speaks for it. `copies` is by content, with this file as the first of each pair."""

    file: Suspect
    copies: dict[str, Likeness]
    asset: str | None = None
    companions: frozenset[tuple[str, int]] = frozenset()
    """The suffix and size of each RAW file or clip stacked under it."""
    is_chosen: bool = False
    is_preferred: bool = False

    def is_copy_of(self, other: "Member") -> bool:
        return self.file.content == other.file.content or other.file.content in self.copies

    @property
    def lead(self) -> int:
        """The copies that seem made from it, less those that it seems made from."""
        return sum(likeness.earlier for likeness in self.copies.values())

    def rank(self) -> tuple[Any, ...]:
        """The least is the one to keep."""
        against, facts = self.copies.values(), _facts(self.file.said)
        return (
            not self.is_chosen,
            not self.is_preferred,
            any(it.unedited < 0 for it in against),
            -len(facts.keys() & {"camera data", "a place", "a date"}),
            any(it.wider < 0 for it in against),
            any(it.sharper < 0 for it in against),
            not (self.asset and any(it.earlier >= 0 for it in against)),
            -len(self.companions),
            -self.lead,
            -len(facts),
            not self.file.has_sidecar,
            *home_rank(self.file),
        )


def home_rank(file: Suspect) -> tuple[Any, ...]:
    """The least is the likeliest to be where its owner looks for it."""
    path = PurePath(str(file.folder or "").lower(), file.path.lower())
    marks = len(_SECOND_HOMES.findall(str(path))) + bool(_NUMBERED.search(path.stem))
    is_first_home = not _FIRST_HOMES.isdisjoint(path.parts)
    plainness = len(path.parts), len(path.stem)
    return file.folder is None, marks, not is_first_home, plainness, file.mtime_ns or 0, file.id


def losses(member: Member, kept: Member) -> list[str]:
    """What a file has that its `kept` copy lacks, in words."""
    likeness = member.copies.get(kept.file.content, Likeness("re-encoded"))
    own, theirs = _facts(member.file.said), _facts(kept.file.said)
    found = [name for name, value in own.items() if not _covers(theirs.get(name), value)]
    if likeness.wider > 0:
        found.append("more of the scene")
    if likeness.sharper > 0:
        found.append("more detail")
    elif likeness.larger > 0 and "camera data" in own:  # a soft photo can pass for an enlargement
        found.append("more pixels")
    if member.asset and member.asset != kept.asset:
        found.append(member.asset)
    found += sorted(
        f"a {suffix[1:].upper()} file of the same shot" for suffix, _ in member.companions - kept.companions
    )
    return found


def _facts(said: dict[str, Any]) -> dict[str, Any]:
    metadata = dict(said.get("metadata") or {})
    facts = {
        "camera data": metadata.pop("camera", None),
        "a place": None if said.get("lat") is None else (said["lat"], said["lon"]),
        "a date": (said.get("taken_at") or "")[:19],  # without its offset
        "tags": {tag.casefold() for tag in said.get("tags") or ()},
        "a caption": metadata.pop("caption", None),
        "its own key": said.get("external_id"),
        "metadata": set(metadata.items()),
    }
    return {name: value for name, value in facts.items() if value}


def _covers(kept: Any, value: Any) -> bool:
    if kept and isinstance(value, set):
        return bool(value <= kept)
    if kept and isinstance(value, tuple):
        return all(abs(a - b) < SAME_PLACE for a, b in zip(kept, value, strict=True))
    return bool(kept == value)

"""A conversion to other features, in the catalogue. It loads no numeric library.

All that belongs to a model has a twin whose name begins with `next_`. The twins are filled while the
collection goes on as before, and then take the others' place in one transaction.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import groupby

from indexer.catalogue.catalogue import FIRST_MODEL, Catalogue
from models.presets.preset import Features, Preset

# A frame's position in its file, and its time.
Moment = tuple[int, float | None]

_TWINNED_KEYS = "preset", "model", "published"
# Encodings dropped by one statement. SQLite overwrites each, so more would keep other writers waiting.
_DROPPED_AT_ONCE = 200


@dataclass(frozen=True)
class Stage:
    """How far a conversion has come, in frames."""

    features: Features
    done: int
    total: int

    @property
    def name(self) -> str:
        return f"Converting to {self.features} features"


@dataclass(frozen=True)
class Unconverted:
    """A content's frames, by id."""

    content: str
    size: int
    frames: Mapping[int, Moment]


def stage(catalogue: Catalogue) -> Stage | None:
    """None unless a conversion has begun and is not over. It may have been stopped."""
    noted = catalogue.get("next_stage")
    return noted and Stage(**noted)


def note_stage(catalogue: Catalogue, reached: Stage) -> None:
    catalogue.put("next_stage", asdict(reached))


def begin(catalogue: Catalogue, preset: Preset, model_name: str) -> None:
    """Once the retired encodings have been dropped."""
    with catalogue.writing():
        catalogue.put("next_preset", asdict(preset))
        catalogue.put("next_model", model_name)
        note_stage(catalogue, Stage(preset.name, 0, count_frames(catalogue)))


def count_frames(catalogue: Catalogue) -> int:
    return int(catalogue.value("SELECT count(*) FROM frames"))


def count_converted(catalogue: Catalogue) -> int:
    return int(catalogue.value("SELECT count(*) FROM next_encodings"))


def converted_up_to(catalogue: Catalogue) -> int:
    """The id up to which no frame is left to convert."""
    return int(catalogue.get("next_up_to") or 0)


def note_converted_up_to(catalogue: Catalogue, frame_id: int) -> None:
    with catalogue.writing():
        catalogue.put("next_up_to", frame_id)


def unconverted(catalogue: Catalogue, after: int, most_frames: int) -> list[Unconverted]:
    """In order of frame id."""
    rows = catalogue.execute(
        """SELECT content, size, id, position, time_s FROM frames CROSS JOIN contents ON hash = content
           WHERE id > ? AND id NOT IN (SELECT frame FROM next_encodings) ORDER BY id LIMIT ?""",
        [after, most_frames],
    )
    return [
        Unconverted(content, size, {row[2]: row[3:] for row in frames})
        for (content, size), frames in groupby(rows, lambda row: row[:2])
    ]


def change_over(catalogue: Catalogue) -> None:
    """Within a transaction in which no frame is unconverted."""
    for old, new in ("encodings", "swapped"), ("next_encodings", "encodings"), ("swapped", "next_encodings"):
        catalogue.execute(f"ALTER TABLE {old} RENAME TO {new}")
    for key in _TWINNED_KEYS:
        catalogue.put(key, catalogue.get(f"next_{key}"))
    catalogue.count_edit("frame_edits", "label_edits")  # the new indexes lack the last frames
    _retire(catalogue, was_used=True)


def give_up(catalogue: Catalogue) -> None:
    with catalogue.writing():
        _retire(catalogue, was_used=False)


def has_retired_model(catalogue: Catalogue) -> bool:
    """Whether one that was replaced or given up is still to be dropped."""
    return catalogue.get("retired") is not None


def was_retired_model_used(catalogue: Catalogue) -> bool:
    return bool(catalogue.get("retired"))


def drop_some_retired(catalogue: Catalogue) -> bool:
    """Within a transaction. Returns whether more is left."""
    if not has_retired_model(catalogue):  # another process has finished, and may be converting again
        return False
    some = "DELETE FROM next_encodings WHERE frame IN (SELECT frame FROM next_encodings LIMIT ?)"
    if catalogue.execute(some, [_DROPPED_AT_ONCE]).rowcount:
        return True
    catalogue.execute("DELETE FROM stand_ins WHERE model <> ?", [catalogue.get("model") or FIRST_MODEL])
    catalogue.put("retired", None)
    return False


def free_bytes(catalogue: Catalogue) -> int:
    """Inside the catalogue's file, which never shrinks."""
    return int(catalogue.value("PRAGMA freelist_count") * catalogue.value("PRAGMA page_size"))


def _retire(catalogue: Catalogue, was_used: bool) -> None:
    catalogue.execute("DELETE FROM state WHERE key GLOB 'next_*'")
    catalogue.put("retired", was_used)

"""A conversion to other features, in the catalogue. It loads no numeric library.

Each table and key of a model has a counterpart whose name begins with `next_`. Those are filled while the
collection stays in use, and are swapped in by one transaction.
"""

from dataclasses import asdict

from indexer.catalogue import pass_state
from indexer.catalogue.catalogue import FIRST_MODEL, Catalogue
from models.presets.preset import Features, Preset

# A frame's position in its file, and its time.
Moment = tuple[int, float | None]

PASS_NAME = "conversion"

_SWAPPED_KEYS = "preset", "model", "published"
# Encodings dropped by one statement. SQLite overwrites each, so more would keep other writers waiting.
_DROPPED_AT_ONCE = 200


def target(catalogue: Catalogue) -> Features | None:
    """The features of a conversion that has begun and is not over. It may have been stopped."""
    preset = catalogue.get("next_preset")
    return preset["name"] if preset else None


def begin(catalogue: Catalogue, preset: Preset, model_name: str) -> None:
    """The retired encodings must have been dropped."""
    with catalogue.writing():
        catalogue.put("next_preset", asdict(preset))
        catalogue.put("next_model", model_name)


def converted_up_to(catalogue: Catalogue) -> int:
    """The id of the last frame that the conversion has reached."""
    return pass_state.cursor(catalogue, PASS_NAME)


def converted_among(catalogue: Catalogue, first: int, last: int) -> set[int]:
    """The ids in this range whose frames have their new encodings."""
    sql = "SELECT frame FROM next_encodings WHERE frame BETWEEN ? AND ?"
    return {frame_id for (frame_id,) in catalogue.execute(sql, [first, last])}


def change_over(catalogue: Catalogue) -> None:
    """Put the new model in the old one's place, within a transaction in which every frame is converted."""
    for old, new in ("encodings", "swapped"), ("next_encodings", "encodings"), ("swapped", "next_encodings"):
        catalogue.execute(f"ALTER TABLE {old} RENAME TO {new}")
    for key in _SWAPPED_KEYS:
        catalogue.put(key, catalogue.get(f"next_{key}"))
    catalogue.count_edit("frame_edits", "label_edits")  # the new indexes lack the last frames
    _retire(catalogue, was_used=True)


def give_up(catalogue: Catalogue) -> None:
    with catalogue.writing():
        _retire(catalogue, was_used=False)


def has_retired_model(catalogue: Catalogue) -> bool:
    """Whether a model that was replaced or given up is still to be dropped."""
    return catalogue.get("retired") is not None


def was_retired_model_used(catalogue: Catalogue) -> bool:
    return bool(catalogue.get("retired"))


def drop_some_retired(catalogue: Catalogue) -> bool:
    """Within a transaction: delete some of the retired model's encodings. Returns whether more are left."""
    if not has_retired_model(catalogue):  # another process has finished, and may be converting again
        return False
    some = "DELETE FROM next_encodings WHERE frame IN (SELECT frame FROM next_encodings LIMIT ?)"
    if catalogue.execute(some, [_DROPPED_AT_ONCE]).rowcount:
        return True
    catalogue.execute(
        "DELETE FROM thumbnail_fallbacks WHERE model <> ?", [catalogue.get("model") or FIRST_MODEL]
    )
    catalogue.put("retired", None)
    return False


def free_bytes(catalogue: Catalogue) -> int:
    """The unused room inside the catalogue's file, which never shrinks."""
    return int(catalogue.value("PRAGMA freelist_count") * catalogue.value("PRAGMA page_size"))


def _retire(catalogue: Catalogue, was_used: bool) -> None:
    catalogue.execute("DELETE FROM state WHERE key GLOB 'next_*'")
    pass_state.reset(catalogue, PASS_NAME)
    catalogue.put("retired", was_used)

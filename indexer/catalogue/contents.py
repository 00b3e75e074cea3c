"""Contents in the catalogue: their frames, encodings and thumbnails, to and from bytes."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np

from indexer.catalogue import conversion, thumbnail_fallbacks
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.conversion import Moment
from indexer.catalogue.file_rows import UNUSED_CONTENT
from indexer.catalogue.proposed import is_proposed
from indexer.encoding.encoder import Appearance, Content, Encoding
from models.arrays import Bytes, Floats, Ints, integers
from models.features.keypoints import Keypoints
from models.features.patches import Patches
from models.presets.preset import Preset

_FEATURE = np.dtype("<f2")
# Positions are 65,535ths of the longest side, scales sixteenths of an octave below it, angles 256ths of a turn.
_KEYPOINT = np.dtype([("levels", "u1", 26), ("position", "<u2", 2), ("scale", "u1"), ("angle", "u1")])
_SCALES = 2 ** (-np.arange(256, dtype=np.float32) / 16)
_ANGLE_STEP = np.float32(2 * np.pi / 256)

# A label is sampled from this many of its files. Fewer is quicker, but likelier to show one occasion only.
SAMPLED_FILES = 1000
# SQLite reads one page at a time, so it takes several connections to keep a disk busy.
READ_AHEAD_THREADS = 3
_read_ahead = ThreadPoolExecutor(READ_AHEAD_THREADS, "read-ahead")


def store(
    catalogue: Catalogue, content: Content, text_vectors: Mapping[Moment, Sequence[Any]] | None = None
) -> None:
    """Store a content unless it is there, within a transaction that also gives it a file."""
    if not has(catalogue, content.hash):
        layout, vectors = _patch_layout(catalogue.preset), text_vectors or {}
        frames = (
            (
                at,
                it.width,
                it.height,
                it.time_s,
                *_pack(it.encoding, layout),
                it.thumbnail,
                *vectors.get((at, it.time_s), (None, None)),
            )
            for at, it in enumerate(content.frames)
        )
        _insert(catalogue, (content.hash, content.kind, content.size), frames)


def renew(catalogue: Catalogue, content: Content) -> None:
    """Within a transaction: replace a content's encoding, if any image still has that content."""
    vectors = catalogue.execute(
        "SELECT position, time_s, vector, windows FROM frames JOIN text_vectors ON frame = id WHERE content = ?",
        [content.hash],
    ).fetchall()
    _note_changed(catalogue, content.hash)  # or readers' masks would go on allowing the old frames
    catalogue.execute("DELETE FROM contents WHERE hash = ?", [content.hash])
    store(catalogue, content, {row[:2]: row[2:] for row in vectors})
    release(catalogue, [content.hash])
    _note_changed(catalogue, content.hash)
    catalogue.count_edit("label_edits")  # the classes name their examples by frame


def _note_changed(catalogue: Catalogue, content_hash: str) -> None:
    """Have the triggers list the content's present frames in `changes`."""
    catalogue.execute("UPDATE files SET state = state WHERE content = ?", [content_hash])


def store_converted(upcoming: Catalogue, frame_id: int, encoding: Encoding) -> None:
    """Within a transaction: store a frame's next encoding, unless the frame has been deleted."""
    upcoming.execute(
        "INSERT INTO next_encodings SELECT id, ?, ?, ?, ? FROM frames WHERE id = ?",
        [*_pack(encoding, _patch_layout(upcoming.preset)), frame_id],
    )


def copy(lender: Catalogue, catalogue: Catalogue, content_hash: str) -> None:
    """Within a transaction: take a content from a catalogue with the same model, if that has it."""
    with lender.reading():
        if lender.is_superseded or thumbnail_fallbacks.is_marked(lender, content_hash):
            return
        content = lender.execute("SELECT * FROM contents WHERE hash = ?", [content_hash]).fetchall()
        frames = lender.execute(
            """SELECT position, width, height, time_s, patch_rows, features, patches, keypoints, jpeg, vector, windows
               FROM frames JOIN encodings ON encodings.frame = id JOIN thumbnails ON thumbnails.frame = id
               LEFT JOIN text_vectors ON text_vectors.frame = id WHERE content = ? ORDER BY position""",
            [content_hash],
        ).fetchall()
    if frames and not has(catalogue, content_hash):
        _insert(catalogue, content[0], frames)


def _insert(catalogue: Catalogue, content: Sequence[Any], frames: Iterable[Sequence[Any]]) -> None:
    catalogue.require_current()
    catalogue.execute("INSERT INTO contents VALUES (?, ?, ?)", content)
    for position, width, height, time_s, *encoding, thumbnail, text_vector, windows in frames:
        frame_id = catalogue.execute(
            "INSERT INTO frames VALUES (NULL, ?, ?, ?, ?, ?)", [content[0], position, width, height, time_s]
        ).lastrowid
        catalogue.execute("INSERT INTO encodings VALUES (?, ?, ?, ?, ?)", [frame_id, *encoding])
        catalogue.execute("INSERT INTO thumbnails VALUES (?, ?)", [frame_id, thumbnail])
        if text_vector:
            catalogue.execute("INSERT INTO text_vectors VALUES (?, ?, ?)", [frame_id, text_vector, windows])


def has(catalogue: Catalogue, content_hash: str) -> bool:
    return bool(catalogue.value("SELECT 1 FROM contents WHERE hash = ?", [content_hash]))


def release(catalogue: Catalogue, hashes: Iterable[str | None]) -> None:
    """Within a transaction: drop those of the contents that no image has any longer, even in the trash."""
    catalogue.execute(
        f"""DELETE FROM contents WHERE hash IN (SELECT value FROM json_each(?)) AND {UNUSED_CONTENT}""",
        [json.dumps(list(hashes))],
    )


def release_unused(catalogue: Catalogue) -> None:
    """Drop every content that no image has. The caller holds the index lock."""
    unused = catalogue.execute(f"SELECT hash FROM contents WHERE {UNUSED_CONTENT}")
    catalogue.write_each(unused.fetchall(), lambda hashes: release(catalogue, hashes))


def frame_ids(catalogue: Catalogue, after: int = 0) -> Ints:
    sql = f"SELECT group_concat(id) FROM frames WHERE id > ? AND {_is_encoded(catalogue)}"
    return integers(catalogue.value(sql, [after]))


def changed_frame_ids(catalogue: Catalogue, since: int) -> Ints:
    """The frames whose files have changed since a revision."""
    return integers(catalogue.value("SELECT group_concat(frame) FROM changes WHERE revision > ?", [since]))


def last_frame_id(catalogue: Catalogue) -> int:
    """The highest frame id that the catalogue's model can have."""
    return conversion.converted_up_to(catalogue) if catalogue.is_upcoming else last_given_frame_id(catalogue)


def last_given_frame_id(catalogue: Catalogue) -> int:
    """The highest frame id ever given, though its frame may be gone."""
    return int(catalogue.value("SELECT seq FROM sqlite_sequence WHERE name = 'frames'") or 0)


def labelled_frames(catalogue: Catalogue, most_each: int) -> list[tuple[str, int]]:
    """Labels with frame ids, in order of hash: a shuffle that does not depend on how the collection grew."""
    rows = catalogue.execute(
        f"""SELECT DISTINCT label, frames.id, frames.content FROM files CROSS JOIN frames USING (content)
            WHERE state = 'present' AND label IS NOT NULL AND NOT {is_proposed("label")} AND position < ?
            AND {_is_encoded(catalogue)}
            ORDER BY frames.content, position, label""",
        [most_each],
    )
    return [(label, frame_id) for label, frame_id, _ in rows]


def sample_of_label(catalogue: Catalogue, label: str, count: int) -> Ints:
    """The first frames of up to `count` contents with this label, shuffled by hash, in constant time."""
    sql = f"""SELECT group_concat(id) FROM (
                 SELECT id FROM frames WHERE position = 0 AND content IN (
                     SELECT content FROM files
                     WHERE state = 'present' AND label = ? AND NOT {is_proposed("label")} LIMIT ?
                 ) ORDER BY content LIMIT ?
             )"""
    return integers(catalogue.value(sql, [label, SAMPLED_FILES, count]))


def read_ahead(catalogue: Catalogue, frame_ids: Ints) -> None:
    """Start loading these encodings into the system's cache, on other threads. Errors are left to the real read."""
    sql = "SELECT max(substr(keypoints, -1)) FROM encodings WHERE frame IN (SELECT value FROM json_each(?))"
    for thread in range(READ_AHEAD_THREADS):
        _read_ahead.submit(catalogue.value, sql, [json.dumps(frame_ids[thread::READ_AHEAD_THREADS].tolist())])


def encodings(catalogue: Catalogue, frame_ids: Ints) -> Iterator[tuple[int, Encoding]]:
    """The frames' encodings. Here and below, they come in order of id, without deleted frames."""
    for frame_id, rows, vector, grid, points in _select(
        catalogue, "patch_rows, features, patches, keypoints", frame_ids
    ):
        yield (
            frame_id,
            Encoding(
                Appearance(_features(vector), _patches(rows, grid, _patch_layout(catalogue.preset))),
                _keypoints(points),
            ),
        )


def features(catalogue: Catalogue, frame_ids: Ints) -> tuple[Ints, Floats]:
    """The (N,) frames found and their (N, D) features."""
    rows = _select(catalogue, "features", frame_ids)
    return np.array([row[0] for row in rows], np.int64), np.array(
        [_features(row[1]) for row in rows], np.float32
    )


def patches(catalogue: Catalogue, frame_ids: Ints) -> dict[int, Patches]:
    rows = _select(catalogue, "patch_rows, patches", frame_ids)
    layout = _patch_layout(catalogue.preset)
    return {frame_id: found for frame_id, count, grid in rows if (found := _patches(count, grid, layout))}


def keypoints(catalogue: Catalogue, frame_ids: Ints) -> dict[int, Keypoints]:
    return {frame_id: _keypoints(packed) for frame_id, packed in _select(catalogue, "keypoints", frame_ids)}


def thumbnail(catalogue: Catalogue, frame_id: int) -> bytes | None:
    jpeg: bytes | None = catalogue.value("SELECT jpeg FROM thumbnails WHERE frame = ?", [frame_id])
    return jpeg


def _is_encoded(catalogue: Catalogue) -> str:
    """SQL for whether a frame has this model's encoding. During a conversion the newest do not."""
    return f"frames.id <= {conversion.converted_up_to(catalogue)}" if catalogue.is_upcoming else "true"


def _select(catalogue: Catalogue, columns: str, frame_ids: Ints) -> list[Any]:
    rows = catalogue.execute(
        f"""SELECT frame, {columns} FROM {catalogue.of_model("encodings")}
            WHERE frame IN (SELECT value FROM json_each(?)) ORDER BY frame""",
        [json.dumps(frame_ids.tolist())],
    ).fetchall()
    catalogue.require_current()  # or they are another model's
    return rows


@cache
def _patch_layout(preset: Preset) -> np.dtype:
    return np.dtype([("code", "u1", preset.embedding_size // 8), ("colour", "u1", 3)])


def _pack(encoding: Encoding, patch_layout: np.dtype) -> tuple[int, bytes, bytes, bytes]:
    appearance, points = encoding.appearance, encoding.keypoints
    grid = np.zeros(appearance.patches.codes.shape[:2] if appearance.patches else 0, patch_layout)
    if appearance.patches:
        grid["code"], grid["colour"] = appearance.patches.codes, appearance.patches.colours
    table = np.zeros(len(points), _KEYPOINT)
    table["levels"] = _in_base_three(points.levels)
    table["position"] = np.rint(points.positions.clip(0, 1) * 65535)
    table["scale"] = np.rint(-16 * np.log2(points.scales)).clip(0, 255)
    table["angle"] = np.rint(points.angles / _ANGLE_STEP) % 256
    return len(grid), appearance.features.astype(_FEATURE).tobytes(), grid.tobytes(), table.tobytes()


def _features(packed: bytes) -> Floats:
    return np.frombuffer(packed, _FEATURE).astype(np.float32)


def _patches(rows: int, packed: bytes, patch_layout: np.dtype) -> Patches | None:
    if not rows:
        return None
    grid = np.frombuffer(packed, patch_layout).reshape(rows, -1)
    return Patches(grid["code"], grid["colour"])


def _keypoints(packed: bytes) -> Keypoints:
    table = np.frombuffer(packed, _KEYPOINT)
    positions = table["position"].astype(np.float32) / 65535
    return Keypoints(
        positions, _SCALES[table["scale"]], table["angle"] * _ANGLE_STEP, _codes(table["levels"])
    )


def _in_base_three(levels: Bytes) -> Bytes:
    """(N, 26), from (N, 128) levels of 0, 1 or 2. A byte's five digits are levels that lie 26 apart."""
    return 3 ** np.arange(5, dtype=np.uint8) @ np.pad(levels, [(0, 0), (0, 2)]).reshape(-1, 5, 26)


def _codes(packed: Bytes) -> Bytes:
    rest, digits = packed.copy(), np.empty((len(packed), 5, 26), np.uint8)
    for place in range(5):
        higher = rest // 3  # numpy's `%` and `divmod` are slower
        digits[:, place], rest = rest - 3 * higher, higher
    levels = digits.reshape(-1, 130)[:, :128].copy()
    return np.hstack([np.packbits(levels > level).reshape(-1, 16) for level in (0, 1)])

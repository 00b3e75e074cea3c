"""Whether a collection has search by description, and how far its pass has come. It loads no numeric library.

The pass takes frames in order of id, so one number says which are done.
"""

from indexer.catalogue.catalogue import Catalogue

# The stages after the model has been fetched, as progress names them.
ENCODING = "Preparing search by description"
LISTING = "Learning everyday things and places, once"


def is_on(catalogue: Catalogue) -> bool:
    return bool(catalogue.get("text"))


def turn(catalogue: Catalogue, on: bool) -> None:
    """Turning it off keeps the vectors, so that turning it on again costs nothing."""
    if on != is_on(catalogue):
        with catalogue.writing():
            catalogue.put("text", on)
            catalogue.count_edit("text_edits", "text_stage_edits")


def passed(catalogue: Catalogue) -> int:
    """The id of the last frame that is done."""
    return int(catalogue.get("siglip_passed") or 0)


def last_with_vector(catalogue: Catalogue) -> int:
    """It is ahead of the pass while that adds windows to the vectors of format 2."""
    return int(catalogue.get("text_passed") or 0)


def advance(catalogue: Catalogue, frame_id: int) -> None:
    """Within the transaction that stores the vectors up to this frame."""
    catalogue.put("siglip_passed", frame_id)
    catalogue.put("text_passed", max(frame_id, last_with_vector(catalogue)))
    catalogue.count_edit("text_edits")
    if not waiting(catalogue, frame_id, 1):
        catalogue.count_edit("text_stage_edits")


def is_behind(catalogue: Catalogue) -> bool:
    return is_on(catalogue) and bool(waiting(catalogue, passed(catalogue), 1))


def waiting(catalogue: Catalogue, after: int, limit: int) -> list[tuple[int, bytes | None]]:
    """The next frames' ids, each with its thumbnail unless it was lent a vector."""
    return catalogue.execute(
        """SELECT id, (SELECT jpeg FROM thumbnails
                       WHERE frame = id AND NOT EXISTS (SELECT 1 FROM text_vectors
                                                        WHERE frame = id AND windows IS NOT NULL))
           FROM frames WHERE id > ? ORDER BY id LIMIT ?""",
        [after, limit],
    ).fetchall()


def counts(catalogue: Catalogue, frame_id: int) -> tuple[int, int]:
    """How many frames there are up to this one, and in all."""
    sql = "SELECT (SELECT count(*) FROM frames WHERE id > ?), (SELECT count(*) FROM frames)"
    [(left, total)] = catalogue.execute(sql, [frame_id])
    return total - left, total

"""The deleted images that can be restored, and restoring one."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import BinaryIO

from app.schemas import DeletedImage, Image, Trash
from indexer.catalogue import originals, trash
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.catalogue.trash import KEPT_FOR_S, Trashed
from indexer.encoding.encoder import Content
from indexer.errors import NotFound
from indexer.names import readable


def list_trash(catalogue: Catalogue, limit: int = -1, offset: int = 0) -> Trash:
    with catalogue.reading():
        return Trash(
            images=list(map(_shown, trash.page(catalogue, limit, offset))), total=trash.count(catalogue)
        )


def restore_image(collection: Collection, image_id: int, encode: Callable[[BinaryIO], Content]) -> Image:
    trashed, encoded = trash.find(collection.catalogue, image_id), None
    if trashed.frame_id is None:
        file = originals.path_of(collection, trashed)
        if not file.is_file():
            raise NotFound(f"The file of image {image_id} cannot be read.")
        with file.open("rb") as stream:
            encoded = encode(stream)
    return Image.of(trash.restore(collection, image_id, encoded))


def _shown(it: Trashed) -> DeletedImage:
    deleted_at = datetime.fromtimestamp(it.deleted_at, UTC) if it.deleted_at else None
    return DeletedImage(
        id=it.id,
        external_id=it.external_id,
        folder=readable(it.folder) if it.folder else None,
        path=readable(it.path),
        label=it.label,
        thumbnail_url=f"/api/trash/{it.id}/thumbnail" if it.frame_id else None,
        deleted_at=deleted_at,
        expires_at=deleted_at + timedelta(seconds=KEPT_FOR_S) if deleted_at and not it.folder else None,
    )

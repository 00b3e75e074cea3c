"""Routes that change many images at once, each in one transaction."""

from typing import Annotated, Self

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.http.access import Access
from app.http.descriptions import Metadata, Name, Remarks, TagList
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import LARGEST_ID, Filtering
from app.parsing import BadOption
from app.schemas import Changed, Deletions, Image, Updates
from indexer.catalogue import edits, trash
from indexer.catalogue.amendments import Amendable, Amendment, amend_each
from indexer.catalogue.collection import Collection
from indexer.filters.filters import Filters
from indexer.filters.patching import patch_images, selects_everything

MOST_IMAGES = 1000

router = APIRouter(route_class=GuardedRoute, tags=["Batches"])

Id = Annotated[int, Field(ge=0, le=LARGEST_ID)]
_EDITING = needs(Access.WRITE, 408, 409, queued=True)


class Chosen(BaseModel):
    model_config = ConfigDict(extra="forbid")

    ids: list[Id] = Field([], max_length=MOST_IMAGES)


class Unwanted(Chosen):
    external_ids: list[Name] = Field([], max_length=MOST_IMAGES)
    trash: bool = Field(False, description="As for a single image.")


class Restorations(BaseModel):
    restored: int
    not_restored: list[int] = Field(description="Restoring one of these alone either works or says why not.")


class Edit(Remarks):
    """A field that is left out stays as it is, and null clears it."""

    add_tags: TagList = Field([], description="To those that it has.")
    remove_tags: TagList = Field([], description="In any case.")
    reset: list[Amendable] = Field(
        [], max_length=4, description="These are to be what the file, its folder or its manifest says."
    )

    @model_validator(mode="after")
    def _says_each_thing_once(self) -> Self:
        if len(set(self.touched)) < len(self.touched):
            raise ValueError("it changes one field in two ways")
        return self

    @property
    def touched(self) -> list[str]:
        return [*self.fields, *self.reset, *["tags"] * bool(self.add_tags or self.remove_tags)]

    def amendment(self, image_id: int) -> Amendment:
        return Amendment(image_id, self.description, self.fields, self.reset, self.add_tags, self.remove_tags)


class Change(Edit):
    """An edit of one image."""

    id: Id


class Changes(BaseModel):
    model_config = ConfigDict(extra="forbid")

    changes: list[Change] = Field(max_length=MOST_IMAGES)

    @model_validator(mode="after")
    def _names_each_image_once(self) -> Self:
        if len({it.id for it in self.changes}) < len(self.changes):
            raise ValueError("two of the `changes` have the same `id`")
        return self


class Patch(Remarks):
    """A merge patch. A field that is left out stays as it is, and null clears it."""

    metadata: Metadata | None = Field(None, description="Only these keys change, and null removes one.")

    def apply(self, collection: Collection, filters: Filters) -> Updates:
        if selects_everything(filters):
            raise BadOption("Give at least one filter, such as `where` with sku:MUG-1.")
        fields = tuple(it for it in self.fields if it != "metadata" or self.metadata is None)
        ids = patch_images(collection, filters, self.description, fields, self.metadata or {})
        return Updates(updated=len(ids), ids=ids)


@router.patch("/api/images", **_EDITING)
async def patch_by_filter(call: Call, parameters: Filtering, patch: Patch) -> Updates:
    """Correct every image that passes the filters, such as all the pictures of one product."""
    filters = parameters.filters(call.caller)
    return await call.workload.edit(lambda: patch.apply(call.collection, filters))


@router.post("/api/batch/correct", **_EDITING)
async def correct_each(call: Call, body: Changes) -> Changed:
    """Label, place, date or tag images."""
    amendments = [it.amendment(it.id) for it in body.changes]
    done = await call.workload.edit(lambda: amend_each(call.collection, amendments))
    found = {it.record.id for it in done}
    return Changed(
        images=[Image.of(it.record) for it in done],
        not_found=[it.id for it in body.changes if it.id not in found],
        undo=[{"id": it.record.id, "reset": it.were_unset, **it.replaced} for it in done],
    )


@router.post("/api/batch/delete", **_EDITING)
async def delete_each(call: Call, unwanted: Unwanted) -> Deletions:
    """Delete images, by id or by key."""
    images: list[int | str] = [*dict.fromkeys(unwanted.ids), *dict.fromkeys(unwanted.external_ids)]
    not_found = await call.workload.edit(lambda: edits.delete_each(call.collection, images, unwanted.trash))
    return Deletions(deleted=len(images) - len(not_found), not_found=not_found)


@router.post("/api/batch/restore", **_EDITING)
async def restore_each(call: Call, chosen: Chosen) -> Restorations:
    """Bring images back from the trash."""
    restored = await call.workload.edit(lambda: trash.restore_each(call.collection, chosen.ids))
    return Restorations(restored=len(restored), not_restored=[it for it in chosen.ids if it not in restored])

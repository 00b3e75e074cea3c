"""The pass that gives each frame its SigLIP 2 vectors, from its thumbnail, and the indexes derived from them."""

from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.catalogue.derived import Derivation, Piece, published
from indexer.catalogue.pass_state import PendingFrame
from indexer.encoding.weights import SIGLIP_WEIGHTS
from indexer.passes.base import Pass, PassContext
from indexer.passes.siglip import model

if TYPE_CHECKING:
    from models.arrays import Floats


class SiglipPass(Pass["Floats"]):
    """A frame's result is the (10, 768) vectors of its stored windows, the whole picture first."""

    name, option, title = "siglip", "text", "search by description"
    seconds_a_frame = 0.07  # with VNNI; older processors take up to twice as long

    def compute(
        self, context: PassContext, frames: Sequence[PendingFrame]
    ) -> Generator[Mapping[int, "Floats | None"], None, None]:
        from indexer.passes.siglip.thumbnails import encode_frames

        return encode_frames(context, frames)

    def store(self, catalogue: Catalogue, frame_id: int, result: "Floats") -> None:
        from indexer.passes.siglip.store import store

        store(catalogue, frame_id, result[0], result[1:])

    def indexes(self) -> Sequence[Derivation[Any]]:
        from indexer.passes.siglip.index import TEXT, WINDOWS

        return TEXT, WINDOWS

    def note_change(self, catalogue: Catalogue, is_finished: bool) -> None:
        catalogue.count_edit("text_edits")
        if is_finished:
            catalogue.count_edit("text_stage_edits")

    def searchable_up_to(self, catalogue: Catalogue) -> int:
        if not self.is_on(catalogue):
            return super().searchable_up_to(catalogue)
        return published(catalogue).get("windows", Piece()).notes.get("last_frame_id", 0)

    def is_on_by_default(self, collection: Collection, weights_folder: Path | None) -> bool:
        """Not where the user has chosen to download nothing."""
        has_weights = weights_folder is None or any(SIGLIP_WEIGHTS.candidates_in(weights_folder))
        return has_weights and collection.model.preset.backbone is not None

    def download_bytes(self) -> int:
        return 0 if model.is_converted() else model.DOWNLOAD_BYTES

    def get_model(self, context: PassContext) -> None:
        model.converted_towers(context.weights_folder, context.progress)

    def warm_up_stage(self) -> str | None:
        return None if model.has_lists() else model.LEARNING_LISTS

    def warm_up(self) -> None:
        from indexer.passes.siglip.lists import BuiltInLists

        _ = BuiltInLists(model.TextModel(may_convert=False)).world


SIGLIP = SiglipPass()

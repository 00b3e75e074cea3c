"""The pass that encodes a collection again with other features. Only `index --features` runs it."""

from collections.abc import Generator, Mapping, Sequence
from typing import TYPE_CHECKING

from indexer.catalogue import conversion, thumbnail_fallbacks
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.pass_state import PendingFrame
from indexer.passes.base import Pass, PassContext

if TYPE_CHECKING:
    from indexer.passes.conversion.encoding import ConvertedFrame


class ConversionPass(Pass["ConvertedFrame"]):
    """It runs on the `upcoming` collection, and is on from a conversion's beginning to its change-over."""

    name, title = conversion.PASS_NAME, "the conversion to other features"
    is_automatic = False

    def compute(
        self, context: PassContext, frames: Sequence[PendingFrame]
    ) -> Generator[Mapping[int, "ConvertedFrame | None"], None, None]:
        from indexer.passes.conversion.encoding import convert_frames

        return convert_frames(context, frames)

    def store(self, catalogue: Catalogue, frame_id: int, result: "ConvertedFrame") -> None:
        from indexer.catalogue import contents

        contents.store_converted(catalogue, frame_id, result.encoding)
        if result.is_from_thumbnail:
            thumbnail_fallbacks.mark(catalogue, result.content)

    def stage(self, catalogue: Catalogue) -> str:
        return f"Converting to {conversion.target(catalogue)} features"

    def is_on(self, catalogue: Catalogue) -> bool:
        return conversion.target(catalogue) is not None


CONVERSION = ConversionPass()

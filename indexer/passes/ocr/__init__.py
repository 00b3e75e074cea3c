"""The pass that reads the words in pictures."""

from collections.abc import Generator, Mapping, Sequence

from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.pass_state import PendingFrame
from indexer.passes.base import Pass, PassContext
from indexer.passes.ocr import store
from indexer.passes.ocr.store import StoredLine


class OcrPass(Pass[list[StoredLine]]):
    """It reads originals, so it postpones a frame whose file is offline. Videos are not read."""

    name, title, option = "ocr", "search by the words in pictures", "ocr"
    seconds_a_frame = 0.1

    def compute(
        self, context: PassContext, frames: Sequence[PendingFrame]
    ) -> Generator[Mapping[int, list[StoredLine] | None], None, None]:
        from indexer.passes.ocr.reading import read_frames

        return read_frames(context, frames)

    def store(self, catalogue: Catalogue, frame_id: int, result: list[StoredLine]) -> None:
        store.write(catalogue, frame_id, result)

    def stage(self, catalogue: Catalogue) -> str:
        return "Reading the words in pictures"


OCR = OcrPass()

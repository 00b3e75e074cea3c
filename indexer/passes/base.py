"""What a pass must say about itself. Every `index` imports all passes, so they import numeric libraries late."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from indexer.catalogue import pass_state
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.catalogue.derived import Derivation
from indexer.catalogue.pass_state import PendingFrame
from indexer.progress import Progress, no_progress
from indexer.sync.update import Workforce

Result = TypeVar("Result")


@dataclass(frozen=True)
class PassContext:
    """What a pass runs with. `weights_folder` is the user's --model-folder."""

    collection: Collection
    workforce: Workforce
    weights_folder: Path | None = None
    progress: Progress = no_progress


class Pass(ABC, Generic[Result]):
    """A kind of work that gives each frame a Result. Only `compute` and `store` have no default."""

    name: ClassVar[str]
    """Of its cursor, its lock and its entry in /api/status."""
    title: ClassVar[str]
    """What users gain by it, in lower case: "search by description"."""
    option: ClassVar[str | None] = None
    """What turns it on and off: the field of ModelChoice, the flag and the route. Without one it is always on."""
    is_automatic: ClassVar[bool] = True
    """Whether `index` and a server run it whenever it is on."""
    seconds_a_frame: ClassVar[float] = 0
    """On one core, for estimates."""
    frames_a_round: ClassVar[int] = 20_000
    """Frames given to one call of `compute`. With more, workers start less often, and more files move meanwhile."""

    @abstractmethod
    def compute(
        self, context: PassContext, frames: Sequence[PendingFrame]
    ) -> Generator[Mapping[int, Result | None], None, None]:
        """Batches of results by frame id, in any order, usually through `executor`.

        None marks a frame as done with nothing to store. A frame that is left out, perhaps because its file is
        offline, is postponed: every later run offers it again.
        """

    @abstractmethod
    def store(self, catalogue: Catalogue, frame_id: int, result: Result) -> None:
        """Within a transaction. The frame may have been deleted meanwhile."""

    def indexes(self) -> Sequence[Derivation[Any]]:
        """What is derived from its results. The runner publishes these after each commit."""
        return ()

    def note_change(self, catalogue: Catalogue, is_finished: bool) -> None:
        """Within each transaction that stores results or switches it: count the edits that its indexes watch."""
        return

    def searchable_up_to(self, catalogue: Catalogue) -> int:
        """The id of the last frame whose result answers can use."""
        return pass_state.cursor(catalogue, self.name)

    def stage(self, catalogue: Catalogue) -> str:
        """Its work, as progress names it."""
        return f"Preparing {self.title}"

    def is_on(self, catalogue: Catalogue) -> bool:
        return self.option is None or bool(catalogue.get(self.option))

    def is_on_by_default(self, collection: Collection, weights_folder: Path | None) -> bool:
        """For a new collection whose user did not say."""
        return True

    def download_bytes(self) -> int:
        """What `get_model` has yet to fetch."""
        return 0

    def get_model(self, context: PassContext) -> None:
        """Called before any `compute`. Raises CollectionError if the model cannot be had."""
        return

    def warm_up_stage(self) -> str | None:
        """The name of what `warm_up` has yet to do, if anything."""
        return None

    def warm_up(self) -> None:
        """Slow work that an answer would do on first use. A server does it ahead, and `index` never."""
        return

"""A collection's directory: what lies where in it, and how one comes to be."""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from indexer.catalogue import conversion
from indexer.catalogue.catalogue import FIRST_MODEL, Catalogue
from indexer.durable import entries, new_directory
from indexer.errors import CollectionError
from indexer.locks import FOR_EVER, is_locked, locked
from models.presets.preset import DEFAULT_PRESET, PRESETS, Features, Model, Preset

if TYPE_CHECKING:
    from indexer.encoding.model_files import CodebookKind
    from models.arrays import Bytes
    from models.words.codebook import Codebook

CATALOGUE = "lookalike.sqlite"
# The length of the random part of a converted model's directory name.
_NAME_DIGITS = 12


@dataclass(frozen=True)
class ModelChoice:
    """How pictures are to be encoded. What is None follows the collection, or the default in a new one."""

    features: Features | None = None
    codebook: Path | None = None
    weights_folder: Path | None = None
    text: bool | None = None
    ocr: bool | None = None


class Collection:
    """An open collection. With `upcoming`, it appears as its unfinished conversion will leave it.

    Opening one loads no model and no numeric library.
    """

    def __init__(self, root: Path, upcoming: bool = False) -> None:
        if not self.exists(root):
            raise CollectionError(f"There is no collection in {root}. `lookalike index FOLDER` makes one.")
        self.root = root.resolve()
        self.derived = self.root / "derived"
        self.originals = self.root / "originals"
        self.catalogue = Catalogue(self.root / CATALOGUE, upcoming)
        self.model = Model(self.catalogue.preset, self.root / self.catalogue.model_name)

    @staticmethod
    def exists(root: Path) -> bool:
        return (root / CATALOGUE).exists()

    @classmethod
    def create(cls, root: Path, choice: ModelChoice, sample: "Iterable[Bytes]" = ()) -> Self:
        """Open the collection, making it first if need be. `sample` trains the papers' dense codebook."""
        if not cls.exists(root):
            other_files = {path.name for path in entries(root)} - _CREATION_LEFTOVERS
            if other_files:
                raise CollectionError(f"{root} holds other files. A collection needs a directory of its own.")
            root.mkdir(mode=0o700, parents=True, exist_ok=True)  # photos and their places are private
            with locked(root / ".create.lock"):
                if not cls.exists(root):
                    preset = PRESETS[choice.features] if choice.features else DEFAULT_PRESET
                    shutil.rmtree(root / FIRST_MODEL, ignore_errors=True)  # an interrupted creation's
                    with new_directory(root / FIRST_MODEL) as draft:
                        _write_model(draft, preset, choice, sample)
                    Catalogue.create(root / CATALOGUE, preset)
        collection = cls(root)
        collection._check_choice(choice)
        return collection

    def current(self) -> "Collection":
        """This collection, opened again if a conversion has replaced its model."""
        return Collection(self.root) if self.catalogue.is_superseded else self

    def begin_conversion(self, preset: Preset, choice: ModelChoice, sample: "Iterable[Bytes]") -> None:
        """Make the next model. It keeps the visual words that the user gave, unless the `choice` has others."""
        from indexer.encoding.model_files import load_codebook

        name = f"{FIRST_MODEL}-{uuid.uuid4().hex[:_NAME_DIGITS]}"
        with self.lock("publish"):  # or it would be taken for a leftover
            for remains in (*self.unused_models(), *self.root.glob(".draft-*")):  # of a try that was killed
                shutil.rmtree(remains, ignore_errors=True)
            with new_directory(self.root / name) as draft:
                _write_model(draft, preset, choice, sample, load_codebook(self.model, "keypoint"))
            conversion.begin(self.catalogue, preset, name)

    def unused_models(self) -> list[Path]:
        """The directories of models that were replaced or given up. The caller holds the publish lock."""
        in_use = self.catalogue.get("model") or FIRST_MODEL, self.catalogue.get("next_model")
        return [path for path in models_in(self.root) if path.name not in in_use]

    @property
    def being_indexed(self) -> bool:
        return self.is_at_work("index")

    def is_at_work(self, job: str) -> bool:
        return not self.catalogue.is_read_only and is_locked(self.root / f".{job}.lock")

    @contextmanager
    def served(self, alone: bool) -> Iterator[None]:
        """Mark it as served while the block lasts. With `alone`, no other folder may be added meanwhile."""
        if self.catalogue.is_read_only:
            yield
            return
        file = self.root / f".served-{'alone' if alone else 'whole'}-{uuid.uuid4().hex[:12]}.lock"
        try:
            with locked(file):
                yield
        finally:
            with suppress(OSError):  # on Windows, while another process looks at it
                file.unlink()

    def original(self, content: str) -> Path:
        """Where an upload with this hash is kept."""
        return self.originals / content[:2] / content

    def lock(self, job: str, timeout_s: float = FOR_EVER) -> AbstractContextManager[None]:
        """The lock of "index", "publish" or a pass, which is freed if its holder dies. A timeout raises Unavailable."""
        if self.catalogue.is_read_only:
            return nullcontext()
        return job_lock(self.root, job, timeout_s)

    def _check_choice(self, choice: ModelChoice) -> None:
        preset = self.model.preset
        if choice.features not in (None, preset.name):
            raise CollectionError(
                f"This collection has {preset.name} features. `lookalike index --features {choice.features}` "
                "converts it. Or name another with --collection."
            )
        if choice.codebook is not None:
            from indexer.encoding.model_files import load_codebook

            for kind, given in _given_codebooks(choice.codebook, preset).items():
                own = load_codebook(self.model, kind)
                if own is None or own.words.tobytes() != given.words.tobytes():
                    raise CollectionError(
                        "A codebook is chosen when a collection is made. Name a new one with --collection."
                    )


def job_lock(root: Path, job: str, timeout_s: float = FOR_EVER) -> AbstractContextManager[None]:
    """`Collection.lock`, for a directory whose catalogue may be missing or damaged."""
    rival = "A conversion" if job == "conversion" else "Another indexer"
    refusal = f"{rival} is at work on the collection in {root}. Try again when it has finished."
    return locked(root / f".{job}.lock", timeout_s, refusal)


def models_in(root: Path) -> list[Path]:
    return [*root.glob(FIRST_MODEL), *root.glob(f"{FIRST_MODEL}-" + "[0-9a-f]" * _NAME_DIGITS)]


def is_served(root: Path, only_alone: bool = False) -> bool:
    return any(map(is_locked, root.glob(".served-alone-*.lock" if only_alone else ".served-*.lock")))


# What an interrupted creation may have left.
_CREATION_LEFTOVERS = {
    FIRST_MODEL,
    "lookalike.draft",
    "lookalike.draft-journal",
    "lookalike.draft-wal",
    "lookalike.draft-shm",
}


def _write_model(
    model: Path,
    preset: Preset,
    choice: ModelChoice,
    sample: "Iterable[Bytes]",
    words: "Codebook | None" = None,
) -> None:
    from indexer.encoding import model_files

    codebooks = _given_codebooks(choice.codebook, preset) if choice.codebook else {}
    if words:
        codebooks.setdefault("keypoint", words)
    if preset.backbone:
        model_files.write_dino(model, preset.backbone, choice.weights_folder)
    elif "dense" not in codebooks:
        codebooks["dense"] = model_files.train_dense_codebook(sample, preset.dense_words)
    if codebooks:
        model_files.write_codebooks(model / "codebooks.npz", codebooks)


def _given_codebooks(file: Path, preset: Preset) -> "dict[CodebookKind, Codebook]":
    from indexer.encoding.model_files import read_codebooks

    found = {kind: it for kind, it in read_codebooks(file).items() if kind != "dense" or preset.dense_words}
    if not found:
        raise CollectionError(f"{file} holds only dense words, which are for --features sift.")
    return found

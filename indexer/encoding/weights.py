"""Getting a model's published files: from a folder that the user names, or once from the Hugging Face hub."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from indexer.errors import CollectionError
from indexer.hashing import file_hash


@dataclass(frozen=True)
class Published:
    """One file of a model, at a fixed commit. `alternative` ends the advice on what to do without it."""

    repository: str
    revision: str
    name: str
    size: int
    sha256: str
    alternative: str = ""

    def is_at(self, path: Path) -> bool:
        return path.is_file() and path.stat().st_size == self.size and file_hash(path) == self.sha256

    def candidates_in(self, folder: Path) -> Iterator[Path]:
        """Files of the right size, in the folder or up to two levels down. Names do not help: models share them."""
        for pattern in ("*", "*/*", "*/*/*"):
            for path in folder.glob(pattern + Path(self.name).suffix):
                if path.is_file() and path.stat().st_size == self.size:
                    yield path

    @property
    def advice(self) -> str:
        address = f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{self.name}"
        return (
            f"Fetch {address} ({self.size / 1e6:,.0f} MB) on any machine and name its folder with "
            f"--model-folder{self.alternative}."
        )


DINO_SMALL = Published(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "model.safetensors",
    88_249_960,
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    ", or use --features sift, which needs no download",
)
DINO_BASE = Published(
    "facebook/dinov2-base",
    "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    "model.safetensors",
    346_345_912,
    "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
)
BACKBONES = {weights.repository: weights for weights in (DINO_SMALL, DINO_BASE)}
_SIGLIP = "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
SIGLIP_WEIGHTS = Published(
    *_SIGLIP,
    "model.safetensors",
    1_500_800_904,
    "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
)
SIGLIP_TOKENIZER = Published(
    *_SIGLIP, "tokenizer.model", 4_241_003, "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2"
)


def find_weights(folder: Path | None, wanted: Published = DINO_SMALL) -> Path:
    """The file, checked against its hash. Where a folder is named, nothing is downloaded."""
    return _downloaded(wanted) if folder is None else _found_in(folder, wanted)


def _found_in(folder: Path, wanted: Published) -> Path:
    if found := next(filter(wanted.is_at, wanted.candidates_in(folder)), None):
        return found
    fault = f"{folder} holds no {wanted.name} of {wanted.repository}."
    if (folder / wanted.name).exists():
        fault += " The file of that name is another model's, or damaged. Each model's may have a subfolder."
    raise CollectionError(f"{fault} {wanted.advice}")


def _downloaded(wanted: Published) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read once, on import
    from huggingface_hub import hf_hub_download

    failure = f"{wanted.name} of {wanted.repository} could not be downloaded"
    # A revision given as a commit is served from the cache without asking the hub. A damaged copy is replaced.
    for afresh in (False, True):
        try:
            file = hf_hub_download(
                wanted.repository, wanted.name, revision=wanted.revision, token=False, force_download=afresh
            )
        except Exception as error:  # the hub's client passes on the errors of several transports
            raise CollectionError(f"{failure} ({_first_cause(error)}). {wanted.advice}") from error
        if wanted.is_at(Path(file)):
            _remove_parts(wanted, Path(file))
            return Path(file)
    raise CollectionError(f"{failure}: what arrived has the wrong SHA-256. {wanted.advice}")


def _remove_parts(wanted: Published, file: Path) -> None:
    """A download that is killed leaves its part in the hub's cache, and the client never uses or removes it."""
    for part in (file.parents[2] / "blobs").glob(f"{wanted.sha256}.*.incomplete"):
        with suppress(OSError):
            part.unlink()


def _first_cause(error: BaseException) -> str:
    """On one line. The client reports a refused connection, a proxy or a bad certificate as "not cached"."""
    while error.__cause__ is not None:
        error = error.__cause__
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"the hub answered with status {status}"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__

"""Getting DINOv2's weights: from a folder that the user names, or once from the Hugging Face hub."""

import os
from pathlib import Path

from indexer.errors import CollectionError

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE = "model.safetensors"


def find_weights(folder: Path | None) -> Path:
    if folder is not None:
        if not (folder / FILE).is_file():
            raise CollectionError(f"{folder} holds no {FILE}. {_HOW_TO_GET}")
        return folder / FILE

    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read once, on import
    from huggingface_hub import hf_hub_download

    try:
        # A revision given as a commit is served from the cache without asking the hub.
        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION))
    except Exception as error:  # the hub's client passes on the errors of several transports
        raise CollectionError(
            f"The model's weights could not be downloaded ({type(error).__name__}). {_HOW_TO_GET}"
        ) from error


_HOW_TO_GET = (
    f"Fetch https://huggingface.co/{REPOSITORY}/resolve/main/{FILE} (88 MB) on any machine and name its "
    "folder with --model-folder, or use --features sift, which needs no download."
)

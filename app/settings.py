"""Where things live unless the user says otherwise."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_data_path


def default_collection() -> Path:
    return _data_directory() / "collection"


def own_collection(folder: Path) -> Path:
    """The collection in which `serve FOLDER` keeps that folder, and no other."""
    return _data_directory() / "folders" / hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]


def demo_directory() -> Path:
    return _data_directory() / "demo"


def is_in_data_directory(root: Path) -> bool:
    return root.is_relative_to(_data_directory())


def _data_directory() -> Path:
    return user_data_path("lookalike", appauthor=False)

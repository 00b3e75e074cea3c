"""Where things live unless the user says otherwise."""

from pathlib import Path

from platformdirs import user_data_path


def default_collection() -> Path:
    return user_data_path("lookalike", appauthor=False) / "collection"

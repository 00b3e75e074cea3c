"""Labels that are folders' names, such as "Anna hospital". They are as private as the paths they come from."""

import os
import threading
import unicodedata

from indexer.catalogue import records
from indexer.catalogue.catalogue import Catalogue
from indexer.names import readable


class PrivateLabels:
    """The set of them, found again whenever a label has changed. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._label_edits = -1
        self._labels: frozenset[str] = frozenset()

    def of(self, catalogue: Catalogue) -> frozenset[str]:
        with self._lock:
            label_edits = catalogue.get("label_edits")
            if label_edits != self._label_edits:
                labels = (label for label, _ in records.label_counts(catalogue))
                self._labels = frozenset(it for it in labels if _names_a_folder(catalogue, it))
                self._label_edits = label_edits
            return self._labels


def is_folder_name(label: str | None, path: str) -> bool:
    """Whether it is the name of the folder that holds this path."""
    folder = path.rpartition("/")[0].rpartition("/")[2]
    return label == unicodedata.normalize("NFC", readable(folder))


def _names_a_folder(catalogue: Catalogue, label: str) -> bool:
    return any(is_folder_name(label, os.fsdecode(it)) for it in records.paths_with_label(catalogue, label))

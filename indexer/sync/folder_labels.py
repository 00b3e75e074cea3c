"""What the names of its folders say of a file: its label, and its split of a data set."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection

from indexer.description import Description
from indexer.names import readable

_SPLITS = {"train", "val", "valid", "validation", "test"}


def describe_directories(directories: Collection[str], has_labels: bool) -> dict[str, Description]:
    """By relative path, what each directory says of the files in it. A split's name is metadata, and no label."""
    siblings = defaultdict(set)
    for directory in directories:
        names = directory.split("/")
        for at, name in enumerate(names):
            siblings["/".join(names[:at])].add(name.lower())
    described = {}
    for directory in directories:
        names = directory.split("/")
        splits = [at for at, name in enumerate(names) if name.lower() in _SPLITS]
        # Beside "bus" and "tram", with no other split in sight, it is the vehicle.
        others = siblings[directory.rpartition("/")[0]] - {"train", ""}
        if (
            splits == [len(names) - 1]
            and names[-1].lower() == "train"
            and others
            and others.isdisjoint(_SPLITS)
        ):
            splits = []
        is_label = has_labels and splits[:1] != [len(names) - 1]
        label = unicodedata.normalize("NFC", readable(names[-1])) if is_label else ""
        described[directory] = Description(
            label or None, metadata={"split": names[splits[0]]} if splits else {}
        )
    return described

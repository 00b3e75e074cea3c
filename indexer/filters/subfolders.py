"""The subfolders that hold images."""

import os
from collections import Counter
from functools import lru_cache
from pathlib import PurePosixPath

from indexer.catalogue.catalogue import Catalogue


def subfolder_counts(catalogue: Catalogue) -> list[tuple[str, int]]:
    """In order, each with the images in or below it. Paths are relative, so that indexed folders may share one."""
    return _counts(catalogue, catalogue.revision())


@lru_cache(maxsize=1)
def _counts(catalogue: Catalogue, revision: int) -> list[tuple[str, int]]:
    # Trimming all but slashes from its end leaves a path's folder.
    rows = catalogue.execute(
        """SELECT CAST(rtrim(path, replace(path, '/', '')) AS BLOB), count(*) FROM files
           WHERE state = 'present' AND folder IS NOT NULL GROUP BY 1"""
    )
    counts = Counter[str]()
    for path, count in rows:
        folder = PurePosixPath(os.fsdecode(path))
        counts.update({str(it): count for it in (folder, *folder.parents) if it.name})
    return sorted(counts.items())

import os
import sys

import numpy as np
import pytest

from indexer.indexes.mapped_file import MappedFile


@pytest.mark.skipif(
    sys.platform != "linux", reason="Only Linux counts the bytes that a thread asks of a disk"
)
def test_fetching_asks_the_disk_for_the_parts_and_little_else(tmp_path, monkeypatch):
    import resource

    def bytes_read():
        return 512 * resource.getrusage(resource.RUSAGE_THREAD).ru_inblock

    with (tmp_path / "file").open("wb") as file:
        file.write(os.urandom(4 << 20))
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    monkeypatch.setattr(MappedFile, "seems_cached", lambda *_: False)
    mapped, before = MappedFile(tmp_path / "file"), bytes_read()
    mapped.fetch(np.arange(8) * 500_001, 10_000)
    fetched = bytes_read() - before
    mapped.bytes.max()
    if bytes_read() == before:
        pytest.skip("The temporary folder is not on a disk")
    assert 80_000 <= fetched < 1 << 20

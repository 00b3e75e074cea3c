import builtins
import io
import os

import pytest

from indexer.threads import usable_cores


@pytest.mark.parametrize(("quota", "cores"), [("max 100000", 32), ("250000 100000", 3), ("20000 100000", 1)])
def test_a_containers_quota_counts_on_a_large_machine(quota, cores, monkeypatch):
    file, exists, open_ = "/sys/fs/cgroup/cpu.max", os.path.exists, open
    monkeypatch.setattr(os, "cpu_count", lambda: 32)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(32), raising=False)
    monkeypatch.setattr(os.path, "exists", lambda it: it == file or exists(it))
    monkeypatch.setattr(
        builtins, "open", lambda it, *a, **k: io.StringIO(quota) if it == file else open_(it, *a, **k)
    )
    assert usable_cores.__wrapped__() == cores

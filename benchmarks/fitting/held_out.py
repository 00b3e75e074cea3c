"""Tuning that was fitted without one set, and the way to give it to an engine."""

import json
from contextlib import contextmanager
from unittest.mock import patch

from models.presets.preset import PRESETS


def held_out_file(arguments, fold):
    return arguments.collections / "held-out" / arguments.features / f"{fold}.json"


@contextmanager
def held_out(arguments, fold, must_exist=True):
    """Within it, every engine of this process uses the sections that were fitted without `fold`."""
    file = held_out_file(arguments, fold)
    if must_exist and not file.exists():
        raise SystemExit(f"{file} is missing. `python -m benchmarks.fitting` writes it.")
    sections = json.loads(file.read_bytes()) if file.exists() else {}
    with patch.dict(PRESETS[arguments.features].tuning, sections):
        yield

import itertools
import json
import tracemalloc
from collections import defaultdict
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.catalogue.catalogue import Catalogue
from indexer.filters.bounds import Bounds
from indexer.filters.map_cells import CELLS_A_TILE, cells
from models.presets.preset import DEFAULT_PRESET

WORLD = Bounds(-180, -90, 180, 90)


def catalogue_of(directory, places):
    Catalogue.create(directory / "catalogue", DEFAULT_PRESET)
    catalogue = Catalogue(directory / "catalogue")
    with catalogue.writing():
        for lat, lon in places:
            catalogue.execute(
                "INSERT INTO files (state, given) VALUES ('present', ?)",
                [json.dumps({"lat": lat, "lon": lon})],
            )
    return catalogue


def test_clusters_are_bounded_in_number_and_lose_no_image(tmp_path):
    catalogue = catalogue_of(tmp_path, itertools.product(range(-90, 91, 3), range(-180, 181, 3)))
    found = cells(catalogue, WORLD, zoom=20)
    assert 100 < len(found) < 1100 and sum(cell.count for cell in found) == 61 * 121


@given(st.integers(0, 10**6), st.sampled_from([-180, 0, 31, 180]), st.integers(3, 22), st.booleans())
def test_a_cell_has_the_mean_count_bounds_and_first_of_the_images_in_it(
    tmp_path_factory, seed, lon, zoom, only_even
):
    size = 360 / CELLS_A_TILE / 2**zoom
    offsets = np.random.default_rng(seed).uniform(-3 * size, 3 * size, (40, 2))
    places = np.column_stack([offsets[:, 0], (lon + offsets[:, 1] + 180) % 360 - 180]).round(9).tolist()
    expected = defaultdict(list)
    for image_id, (place, offset) in enumerate(zip(places, offsets, strict=True), start=1):
        if np.abs(offset).max() < 2 * size and not (only_even and image_id % 2):
            expected[(place[0] + 90) // size, (place[1] + 180) // size].append((*place, image_id))

    catalogue = catalogue_of(tmp_path_factory.mktemp("map"), places)
    bounds = Bounds(lon - 2 * size, -2 * size, lon + 2 * size, 2 * size)
    found = {
        it.image_id: it for it in cells(catalogue, bounds, zoom, np.arange(2, 41, 2) if only_even else None)
    }
    assert len(found) == len(expected)
    for lats, lons, ids in (zip(*members, strict=True) for members in expected.values()):
        cell = found[ids[0]]
        assert (cell.lat, cell.lon, cell.count) == pytest.approx(
            (fmean(lats), fmean(lons), len(ids)), abs=1e-9
        )
        assert cell.bounds == Bounds(min(lons), min(lats), max(lons), max(lats))


def test_the_map_follows_each_edit(tmp_path):
    catalogue = catalogue_of(tmp_path, [(10, 20), (None, None)])
    for edit, expected in [
        ("state = state", [(10, 20)]),
        ("""corrected = '{"lat": -40, "lon": 100}' WHERE id = 2""", [(-40, 100), (10, 20)]),
        ("state = 'missing' WHERE id = 1", [(-40, 100)]),
        ("""corrected = '{"lat": null, "lon": null}'""", []),
    ]:
        catalogue.execute(f"UPDATE files SET {edit}")
        assert [(it.lat, it.lon) for it in cells(catalogue, WORLD, 2)] == expected


def test_a_close_view_of_the_date_line_takes_little_memory(tmp_path):
    catalogue, edge = catalogue_of(tmp_path, [(0, 180), (0, -180)]), 1e-5
    tracemalloc.start()
    found = cells(catalogue, Bounds(180 - edge, -edge, 180 + edge, edge), zoom=24)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [it.lon for it in found] == [180, -180]
    assert peak < 10**6

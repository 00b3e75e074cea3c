import numpy as np
import pytest

from models.geo.towns import place_name
from models.sphere import to_vectors

LONDON, OXFORD, PACIFIC = (51.5074, -0.1278), (51.7534, -1.2540), (-40, -130)


@pytest.mark.parametrize(
    ("spot", "radius_km", "name"),
    [
        (LONDON, 10, "London, United Kingdom"),
        (OXFORD, 1, "Oxford, United Kingdom"),
        (OXFORD, 10, "near Oxford, United Kingdom"),
        (LONDON, 80, None),
        (PACIFIC, 1, None),
    ],
)
def test_a_town_is_named_only_where_the_radius_makes_it_true(spot, radius_km, name):
    assert place_name(to_vectors(np.array(spot)), radius_km) == name

"""`sights.csv` is model-written, so each of its rows is checked against GeoNames."""

import numpy as np

from models.geo.gazetteer import Gazetteer, chief_towns
from models.geo.towns import all_towns
from models.sphere import kilometres, to_vectors

# Deserts and mountains lie up to this far from a town of their country, and from one of a US state's few chief towns.
NEAR_KM, IN_STATE_KM = 260, 650
# Further still from any: the town that each should be nearest to, and about how far that is, in kilometres.
REMOTE = {
    "the Galápagos Islands, Ecuador": ("Salinas, Ecuador", 1100),
    "Easter Island, Chile": ("Adamstown, Pitcairn", 2100),
    "the Antarctic Peninsula, Antarctica": ("Ushuaia, Argentina", 1150),
    "Ilulissat, Greenland": ("Nuuk, Greenland", 560),
    "Uluru, Australia": ("Alice Springs, Australia", 340),
}


def test_each_sight_lies_near_a_geonames_town_of_its_region():
    chief, towns = chief_towns(), all_towns()
    gazetteer, countries = Gazetteer.of(chief), np.array([it.rsplit(", ")[-1] for it in towns.names])
    sights = list(zip(gazetteer.names, gazetteer.regions, gazetteer.places, strict=True))[len(chief) :]
    assert len(sights) > 250
    for name, region, place in sights:
        distances = kilometres(towns.vectors, place)
        if name in REMOTE:
            town, km = REMOTE[name]
            assert towns.names[distances.argmin()] == town and abs(distances.min() - km) < 0.1 * km, name
        elif region in countries:
            assert distances[countries == region].min() < NEAR_KM, name
        else:
            of_state = to_vectors(np.array([it[2:4] for it in chief if it[1] == region]))
            assert distances[countries == "United States"].min() < NEAR_KM, name
            assert kilometres(of_state, place).min() < IN_STATE_KM, name

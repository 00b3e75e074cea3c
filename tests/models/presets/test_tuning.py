import pytest

from models.matching.evidence import Evidence, Weights
from models.presets.preset import PRESETS


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
def test_every_fitted_weight_names_evidence_and_has_the_sign_that_it_should(preset):
    recipes = [*preset.tuning["search"].values(), preset.tuning["streets"]]
    for model in (Weights(**values) for recipe in recipes for values in recipe.values()):
        assert set(model.weights) <= set(Evidence.__annotations__)
        assert all((weight < 0) == (name == "colour_gap") for name, weight in model.weights.items())
        assert 0 <= model.lift < 1 and 0 <= model.page_discount < 1

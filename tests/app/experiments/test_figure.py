from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from app.experiments.figure import Panel, draw


@given(st.lists(st.text(st.characters(codec=None)), min_size=1, max_size=4), st.floats(0, 100))
def test_any_names_make_a_picture_that_runs_and_fetches_nothing(names, score):
    named = Panel("Classes", "class", "%", names, {"a": [score] * len(names)})
    numbered = Panel("Sizes", "km", "%", [0.025, 1, 200], {"b": [0, score, 100]}, log_x=True)
    picture = ElementTree.fromstring(draw([named, numbered]))
    assert len(picture.findall(".//{*}circle")) == len(names) + 3
    assert {"Classes", "0.025", "200"} <= set(picture.itertext())
    assert not picture.findall(".//{*}script")

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.catalogue import spelling
from indexer.filters import store
from indexer.filters.filters import Filters
from tests.library import Library

TAGS = {
    "heart": "दिल",
    "lentils": "दाल",
    "milk": "பால்",
    "tooth": "பல்",
    "bengali": "বাংলা দেশ",
    "khmer": "ប្រាសាទអង្គរវត្ត",
    "thai": "วัดพระแก้ว",
    "arabic": "مَدْرَسَة كبيرة",
    "hebrew": "שָׁלוֹם",
    "persian": "کتاب\u200c\u0647\u0627",
    "seoul": "서울에서 찍은 사진",
    "ulsan": "바다에서 울산 사진",
    "tokyo": "東京タワー",
    "walk": "beach dog",
    "swim": "beach t-shirt",
    "lodz": "Łódź Fahr\xadrad",
}


@pytest.fixture(scope="module")
def find(tmp_path_factory, blank_collection):
    library = Library(tmp_path_factory.mktemp("keywords"), blank_collection)
    for number in range(len(TAGS)):
        library.put(f"{number}.jpg", 0)
    library.index(library.folder)
    names = dict(zip(library.ids().values(), TAGS, strict=True))
    for image_id, name in names.items():
        library.correct(image_id, tags=(TAGS[name],))

    def find(typed):
        return {names[it.id] for it in store.page(library.collection.catalogue, Filters(keywords=typed), -1)}

    return find


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("दिल", "heart"),
        ("दाल", "lentils"),
        ("பல்", "tooth"),
        ("বাংলা", "bengali"),
        ("বালা", ""),
        ("អង្គរ", "khmer"),
        ("พระแก้ว", "thai"),
        ("مدرسة", "arabic"),
        ("كَبِيرَة", "arabic"),
        ("שלום", "hebrew"),
        ("کتاب", "persian"),
        ("서울", "seoul"),
        ('"서울 찍은"', "seoul"),
        ("사진 -서울", "ulsan"),
        ("東京", "tokyo"),
        ("タワー", "tokyo"),
        ("lodz fahrrad", "lodz"),
        ("beach -dog", "swim"),
        ("-do* beach", "swim"),
        ('beach -"t shirt"', "walk"),
        ("beach -dog -shirt", ""),
        ("t-shirt", "swim"),
        ("beach - dog", "walk"),
        ("-", ""),
    ],
)
def test_keywords_find(find, typed, found):
    assert find(typed) == set(found.split())


def test_an_exclusion_alone_leaves_all_the_others(find):
    assert find("-beach") == TAGS.keys() - {"walk", "swim"}


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.text('-"*+ ():^ANDORbeachdog서울दिल\u0301', max_size=12) | st.text(max_size=8))
def test_a_term_and_its_exclusion_share_out_the_images(find, text):
    phrase = '"' + text.replace('"', " ") + '"'
    find(text)  # nothing that is typed is a syntax error
    if spelling.words(text):
        assert find(f"-{phrase}") == TAGS.keys() - find(phrase)

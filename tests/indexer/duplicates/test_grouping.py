from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.catalogue.correction_transfer import Facts
from indexer.duplicates.grouping import gather, judge
from indexer.duplicates.inventory import CAMERA, DATE, PLACE, TAGS, Item
from indexer.duplicates.ranking import Member
from indexer.duplicates.store import IndexedFile
from models.duplicates.likeness import Likeness

_ids = count(1)


def member(path, content="same", copies=None, holding=(), **values):
    file = IndexedFile(next(_ids), Path("/photos"), path, content, 1, 1)
    return Member(file, copies or {}, Facts(values), frozenset(map(Item, holding)))


def linked(links):
    """A member for each content of `links`, which has a likeness by pair."""
    both = links | {pair[::-1]: likeness.swapped() for pair, likeness in links.items()}
    return [
        member(a, a, {b: it for (first, b), it in both.items() if first == a})
        for a in sorted({a for a, _ in both})
    ]


def staying(members, choices=None):
    return [it.member.file.path for it in judge(members, choices or {}).verdicts if not it.keeper]


@pytest.mark.parametrize(
    "copy",
    [
        "Backup/a.jpg",
        "a (copy).jpg",
        "DCIM/a (1).jpg",
        "DCIM/a - Copy.jpg",
        "Copy of a.jpg",
        "old/DCIM/a.jpg",
        "a.jpg",
    ],
)
def test_among_identical_files_the_likelier_home_is_kept(copy):
    assert staying([member(copy), member("DCIM/a.jpg")]) == ["DCIM/a.jpg"]


@pytest.mark.parametrize("name", [PLACE, DATE, TAGS, CAMERA, "anything else"])
def test_what_a_file_holds_outweighs_its_path(name):
    assert staying([member("DCIM/a.jpg"), member("Backup/a.jpg", holding=[name])]) == ["Backup/a.jpg"]


def test_two_copies_with_other_keys_cannot_both_go_to_one_without():
    kept = member("a", holding=[CAMERA])
    assert staying([kept, member("b", external_id="1"), member("c", external_id="2")]) == ["a", "c"]


def test_files_with_other_places_or_keys_both_stay_but_a_rounded_place_is_the_same():
    assert len(staying([member("a", lat=1, lon=2), member("b", lat=1, lon=3)])) == 2
    assert len(staying([member("a", external_id="1"), member("b", external_id="2")])) == 2
    assert len(staying([member("a", lat=1, lon=2), member("b", lat=1.00001, lon=2)])) == 1


def test_a_stacked_file_outweighs_the_home():
    with_raw = member("Backup/a.jpg", holding=["a DNG file of the same shot"])
    group = judge([member("DCIM/a.jpg"), with_raw], {})
    assert group.reason == "Keep Backup/a.jpg: it has a DNG file of the same shot."


def test_an_edit_stays_unless_another_was_chosen_in_its_place():
    a, b = linked({("a", "b"): Likeness("edited", unedited=1, earlier=1)})
    assert staying([a, b]) == ["a", "b"]
    assert staying([replace(a, is_chosen=True), b], {a.file.id: a.file.id, b.file.id: a.file.id}) == ["a"]


def test_preferring_a_lesser_copy_does_not_cost_the_better():
    a, b = linked({("a", "b"): Likeness("resized", sharper=1, earlier=1)})
    assert staying([a, replace(b, is_preferred=True)]) == ["b", "a"]


def test_an_upload_neither_goes_nor_stands_for_a_file_in_a_folder():
    upload = member("upload", holding=[TAGS])
    upload = replace(upload, file=replace(upload.file, folder=None))
    assert staying([member("a"), member("more/a"), upload]) == ["upload", "a"]


def test_a_crop_that_two_shots_share_does_not_join_them():
    crop = Likeness("cropped", wider=1, earlier=1)
    groups = gather(linked({("first", "crop"): crop, ("second", "crop"): crop}))
    assert [[it.file.path for it in group] for group in groups] == [["first", "crop"]]


SIGNS = st.sampled_from([-1, 0, 1])
PAIRS = st.lists(st.sampled_from("abcdef"), min_size=2, max_size=2, unique=True).map(
    lambda it: tuple(sorted(it))
)


@given(
    st.dictionaries(
        PAIRS,
        st.builds(Likeness, st.sampled_from(["resized", "cropped", "edited"]), SIGNS, SIGNS, SIGNS, SIGNS),
    )
)
def test_a_spare_file_has_a_keeper_that_stays_and_is_its_equal_or_better(links):
    groups = [judge(group, {}).verdicts for group in gather(linked(links))]
    listed = [it.member.file.id for verdicts in groups for it in verdicts]
    assert len(listed) == len(set(listed))
    for verdicts in groups:
        for spare in (it for it in verdicts if it.keeper):
            likeness = spare.member.copies[spare.keeper.file.content]
            assert spare.keeper in [it.member for it in verdicts if not it.keeper]
            assert likeness.change not in ("edited", "cropped")
            assert max(likeness.wider, likeness.sharper) <= 0

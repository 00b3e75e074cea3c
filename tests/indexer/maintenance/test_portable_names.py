import re
from pathlib import PurePosixPath

from hypothesis import given
from hypothesis import strategies as st

from indexer.maintenance.portable_names import PortableNames
from indexer.names import caseless

PIECES = [
    "a",
    "A",
    "é",
    "e\u0301",
    ".",
    " ",
    " (1)",
    " (7)",
    ":",
    "_",
    "\\",
    "con",
    ".jpg",
    "\udce9",
    "字" * 50,
]
names = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join).filter(lambda it: it != ".")
paths = st.lists(names, min_size=1, max_size=3).map(lambda parts: PurePosixPath(*parts))


@given(st.lists(st.lists(paths, min_size=1, max_size=3), max_size=20))
def test_paths_can_be_made_side_by_side_on_any_drive(shots):
    giver = PortableNames()
    given_out = [path for shot in shots for path in giver.claim(shot, 7)]
    directories = {parent for path in given_out for parent in path.parents}
    everything = [caseless(str(it)) for it in (*given_out, *directories)]
    assert len(set(everything)) == len(everything)
    for part in (part for path in given_out for part in path.parts):
        assert len(part.encode()) <= 240 and not re.search(r"[:\\]|[. ]$|^con *(\.|$)", part)


def test_a_renamed_photo_keeps_its_sidecars_name():
    giver = PortableNames()
    giver.claim([PurePosixPath("x/img.jpg")], 1)
    shot = giver.claim([PurePosixPath("x", it) for it in ("IMG.jpg", "IMG.jpg.xmp", "IMG.CR2")], 2)
    assert [it.name for it in shot] == ["IMG (2).jpg", "IMG (2).jpg.xmp", "IMG (2).CR2"]

import pytest

from app.duplicates.groups import duplicates
from tests.photos import photo, save, view
from tests.samples.copies import document


def label_after_deleting(library, gone, kept, searched=False):
    save(gone, library.folder / "gone.jpg")
    save(kept, library.folder / "kept.jpg", quality=75 if kept is gone else 90)
    library.index(library.folder)
    library.correct(library.ids()["gone.jpg"], label="mine")
    if searched:
        duplicates(library.collection)
    (library.folder / "gone.jpg").unlink()
    library.index()
    return library.images()["kept.jpg"].label


@pytest.mark.parametrize(
    ("kept", "label"),
    [
        (lambda it: it, "mine"),
        (lambda it: it.copy(), "mine"),
        (lambda it: it.reduce(2), "mine"),
        (lambda it: it.crop((0, 0, 300, 300)), None),
        (lambda _: view("chelsea", 1), None),
    ],
    ids=["identical", "re-encoded", "resized", "cropped", "another view"],
)
def test_a_deleted_copy_leaves_its_corrections_to_the_one_that_stays(library, kept, label):
    assert label_after_deleting(library, photo("chelsea"), kept(photo("chelsea"))) == label


@pytest.mark.parametrize(
    ("serial", "searched", "label"), [(8, False, None), (8, True, None), (3, True, "mine")]
)
def test_a_document_inherits_only_once_the_originals_have_been_compared(library, serial, searched, label):
    assert label_after_deleting(library, document(0, 3), document(0, serial), searched) == label

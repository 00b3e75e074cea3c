"""For random folders of copies, metadata, sidecars and corrections, clearing loses nothing that could be found."""

import io
import random
import re

import pytest
from PIL import ExifTags, Image

from models.location import Location
from tests.app.duplicates.test_clearing import clear, files_in, restore
from tests.photos import photo
from tests.samples.copies import keywords, sidecar

PHOTOS = ["chelsea", "coffee", "astronaut"]
# Everything that is written into a file carries such a mark, so that bytes alone show whether it survived.
MARK = re.compile(rb"mark-\w+-\w+-\d")


def random_file(chance, name):
    """A copy's bytes, and its sidecars' by ending."""

    def mark(kind):
        return f"mark-{name}-{kind}-{chance.randrange(2)}" if chance.random() < 0.13 else None

    exif, options, sidecars, file = Image.Exif(), {}, {}, io.BytesIO()
    for tag in (ExifTags.Base.Copyright, ExifTags.Base.DocumentName):
        if text := mark(tag.name):
            exif[tag] = text
    if text := mark("tag"):
        options["xmp"] = sidecar(keywords(text)).encode()
    if text := mark("comment"):
        options["comment"] = text
    photo(name).reduce(chance.choice([2, 2, 3])).save(file, "JPEG", quality=90, exif=exif, **options)
    if text := mark("tag"):
        sidecars[".xmp"] = sidecar(keywords(text))
    elif text := mark("edit"):
        sidecars[".xmp"] = sidecar(f'<e:Recipe xmlns:e="urn:editor">{text}</e:Recipe>')
    if text := mark("profile"):
        sidecars[".pp3"] = text
    return file.getvalue() + (mark("clip") or "").encode(), sidecars


def random_corrections(chance, path):
    number = chance.randrange(2)
    fields = {
        "tags": (f"tag {chance.randrange(4)}",),
        "label": f"label {number}",
        "location": Location(number + 1, 5),
        "taken_at": f"202{number}-01-01T10:00:00",
        "metadata": {chance.choice(["size", "price"]): str(number)},
        "external_id": path,
    }
    return {name: value for name, value in fields.items() if chance.random() < 0.2}


def findable(library):
    """For each photo, all that its files hold and all that the catalogue shows of them."""
    found = {mark for data in files_in(library.folder).values() for mark in MARK.findall(data)}
    for path, it in library.images().items():
        folder, _, name = path.removesuffix(".jpg").partition("/")
        label = None if it.label == folder else it.label
        values = [name, label, it.location, it.taken_at, it.external_id, *it.tags, *it.metadata.items()]
        found |= {(name, value) for value in values if value}
    return found


@pytest.mark.parametrize("seed", range(4))
def test_all_that_could_be_found_before_clearing_still_can_be_and_putting_back_undoes_it(library, seed):
    chance, late = random.Random(seed), {}
    for name in PHOTOS:
        for folder in "abcde":
            data, sidecars = random_file(chance, name)
            library.put(f"{folder}/{name}.jpg", data)
            for ending, text in sidecars.items():
                late[f"{folder}/{name}.jpg{ending}"] = text
    for path in [it for it in late if "Recipe" not in late[it]]:
        library.put(path, late.pop(path))
    library.index(library.folder)
    for path, text in late.items():
        library.put(path, text)
    for path, image_id in library.ids().items():
        library.correct(image_id, **random_corrections(chance, path))
    files, images, before = files_in(library.folder), library.images(), findable(library)

    moves = clear(library)
    assert (moves.images > 0, moves.refused) == (True, [])
    assert findable(library) == before
    restore(library)

    def shown(records):
        return {path: vars(it) | {"frame_id": None} for path, it in records.items()}

    assert (files_in(library.folder), shown(library.images())) == (files, shown(images))

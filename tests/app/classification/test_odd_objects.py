"""Real objects that are unlike their class's examples."""

import io
from statistics import fmean

from PIL import Image, ImageOps

from tests.samples.messy_folders import by_label, photos


def in_a_landscape(file, background):
    scene, thing = Image.open(background).convert("RGB"), Image.open(file)
    thing = ImageOps.contain(thing, (scene.width // 2, scene.height // 2))
    scene.paste(thing, ((scene.width - thing.width) // 2, (scene.height - thing.height) // 2))
    scene.save(photo := io.BytesIO(), "JPEG", quality=90)
    return photo.getvalue()


def test_a_small_object_before_a_new_background_is_put_in_its_class(library, data):
    classes = dict(sorted(by_label(data / "caltech" / "database").items())[::3])
    for label, files in classes.items():
        for file in files[:6]:
            library.put(f"{label}/{file.name}", file.read_bytes())
    library.index(library.folder)
    asked = [file for label in classes for file in by_label(data / "caltech" / "query")[label][:4]]
    right = []
    for file, background in zip(asked, photos(data / "holidays" / "query"), strict=False):
        query = library.engine.read(io.BytesIO(in_a_landscape(file, background)))
        right.append(library.engine.classify(query).predictions[0].label == file.parent.name)
    assert fmean(right) >= 0.55

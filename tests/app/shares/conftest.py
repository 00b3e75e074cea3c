"""A collection of which a part is shared. All that a holder must not learn has the word "secret" in it."""

import pytest
from PIL import ExifTags, Image

from tests.app.http.calls import TOKEN, bearer, encoded
from tests.library import Library
from tests.photos import view
from tests.running import serving

MANIFEST = """path,label,tags,date,external_id,note,brand
secret trip/secret 1.jpg,secret trip,album; secret tag,2021-05-06T07:08:09+08:00,,secret note,Acme
secret trip/secret 2.jpg,secret trip,album,2020-01-02T03:04:05,,,Bolt
secret trip/Dr. secret,cup,album,,mug-1,,
letters/copy.jpg,secret label,secret tag,1999-01-01T00:00:00,secret key,,secret brand
letters/palace.jpg,secret label,,1999-01-01T00:00:00,,,Acme
letters/cat.jpg,cup,,,,,secret brand
"""


def with_gps(picture):
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = "secret camera"
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (39.0, 59.0, 0.0), 3: "E", 4: (116.0, 16.0, 0.0)}
    return encoded(picture, exif=exif, comment="secret comment")


@pytest.fixture(scope="package")
def family(blank_collection, tmp_path_factory):
    """The owner's client, of a server that is otherwise as open as can be. `shared` and `private` are ids."""
    library = Library(tmp_path_factory.mktemp("family"), blank_collection)
    palace = with_gps(view("china"))
    library.put("secret trip/secret 1.jpg", palace)
    library.put("secret trip/secret 1.jpg.aae", "secret edits")
    library.put("secret trip/secret 2.jpg", with_gps(view("rocket")))
    library.put("secret trip/Dr. secret", with_gps(view("coffee")))
    library.put("letters/copy.jpg", palace)
    library.put("letters/palace.jpg", with_gps(view("china", 1)))
    library.put("letters/cat.jpg", with_gps(view("chelsea")))
    library.put("manifest.csv", MANIFEST)
    library.index(library.folder)
    flags = "--token", TOKEN, "--public", "read", "--public-metadata", "brand"
    with serving("--collection", library.root, *flags) as client:
        client.headers.update(bearer())
        client.library, client.ids = library, library.ids()
        client.shared = sorted(it for path, it in client.ids.items() if path.startswith("secret"))
        client.private = sorted(set(client.ids.values()) - set(client.shared))
        yield client

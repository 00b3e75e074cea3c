import io
import struct

import numpy as np
import pytest
from PIL import Image

from indexer.media import Region, Unsupported, read_media, read_picture
from models.location import Location

BYTE, TEXT, SHORT, LONG, RATIONAL = 1, 2, 3, 4, 5


class Tiff:
    """Lays out data and directories one after another; each call gives the offset of what it added."""

    def __init__(self):
        self.content = bytearray(b"II*\0" + bytes(12))

    def add(self, data):
        offset = len(self.content)
        self.content += data + bytes(len(data) % 2)
        return offset

    def directory(self, tags):
        entries = b""
        for tag, (kind, *values) in sorted(tags.items()):
            if kind == TEXT:
                values = values[0].encode() + b"\0"
            data = struct.pack(f"<{len(values)}{'BBHII'[kind - 1]}", *values)
            entries += struct.pack("<HHI", tag, kind, len(values) // (2 if kind == RATIONAL else 1))
            entries += data.ljust(4, b"\0") if len(data) <= 4 else struct.pack("<I", self.add(data))
        return self.add(struct.pack("<H", len(tags)) + entries + bytes(4))

    def strip(self, data, size, bits, photometric, compression=1, reduced=True):
        return {
            254: (LONG, int(reduced)),
            256: (LONG, size[0]),
            257: (LONG, size[1]),
            258: (SHORT, *bits),
            259: (SHORT, compression),
            262: (SHORT, photometric),
            273: (LONG, self.add(data)),
            277: (SHORT, len(bits)),
            278: (LONG, size[1]),
            279: (LONG, len(data)),
        }


def camera_file(kind, scene, preview, orientation=1):
    """As cameras write them: a black thumbnail first, with the sensor's data and a JPEG preview below it."""
    tiff = Tiff()
    light = (np.asarray(scene.resize((1200, 800))) / 255) ** 2.2 * 4095
    rows, columns = np.indices(light.shape[:2])
    mosaic = light[rows, columns, rows % 2 + columns % 2].astype("<u2")
    sensor = tiff.strip(mosaic.tobytes(), (1200, 800), [16], 32803, reduced=False)
    sensor |= {33421: (SHORT, 2, 2), 33422: (BYTE, 0, 1, 1, 2)}
    first = tiff.strip(bytes(160 * 120 * 3), (160, 120), [8, 8, 8], 2) | {274: (SHORT, orientation)}
    below = []
    if kind == "DNG":
        first |= {271: (TEXT, "Maker"), 272: (TEXT, "Model"), 50706: (BYTE, 1, 4, 0, 0)}
        sensor[50717] = (LONG, 4095)
        if preview:
            below.append(
                tiff.strip(preview, Image.open(io.BytesIO(preview)).size, [8, 8, 8], 6, compression=7)
            )
    else:
        first |= {271: (TEXT, "NIKON CORPORATION"), 272: (TEXT, "NIKON D750")}
        below.append(
            {254: (LONG, 1), 259: (SHORT, 6), 513: (LONG, tiff.add(preview)), 514: (LONG, len(preview))}
        )
    first[330] = (LONG, *map(tiff.directory, [*below, sensor]))
    place = {
        1: (TEXT, "S"),
        2: (RATIONAL, 33, 1, 30, 1, 0, 1),
        3: (TEXT, "E"),
        4: (RATIONAL, 151, 1, 15, 1, 0, 1),
    }
    first[34853] = (LONG, tiff.directory(place))
    offset = tiff.directory(first)
    tiff.content[4:8] = struct.pack("<I", offset)
    return io.BytesIO(tiff.content)


@pytest.mark.parametrize("kind", ["DNG", "NEF"])
@pytest.mark.parametrize(("orientation", "degrees"), [(1, 0), (3, 180), (6, -90), (8, 90)])
def test_raw_is_read_by_its_preview_upright_and_located(kind, orientation, degrees, scene, saved, difference):
    file = camera_file(kind, scene, saved(scene, "JPEG").getvalue(), orientation)
    upright = scene.resize((1200, 800)).rotate(degrees, expand=True)
    media = read_media(file, 300)
    [picture] = media.pictures
    assert ((picture.width, picture.height), media.location) == (upright.size, Location(-33.5, 151.25))
    assert difference(picture.pixels, upright) < 3
    [part] = read_media(file, 300, region=Region(100, 200, 400, 300)).pictures
    assert difference(part.pixels, upright.crop((100, 200, 500, 500))) < 3


def test_raw_with_only_a_thumbnail_is_developed(scene):
    pixels = read_picture(camera_file("DNG", scene, None, orientation=6), 600).pixels
    assert pixels.shape == (600, 400, 3)
    assert np.corrcoef(pixels.ravel(), np.ravel(scene.rotate(-90, expand=True)))[0, 1] > 0.9


def test_raw_that_cannot_be_opened_is_not_read_as_its_thumbnail(scene):
    tiff = Tiff()
    offset = tiff.directory(tiff.strip(bytes(48), (4, 4), [8, 8, 8], 2) | {50706: (BYTE, 1, 4, 0, 0)})
    tiff.content[4:8] = struct.pack("<I", offset)
    with pytest.raises(Unsupported, match="RAW"):
        read_picture(io.BytesIO(tiff.content), 512)


def test_a_developed_tiff_that_names_its_camera_is_not_raw(scene, saved):
    file = saved(scene, "TIFF", tiffinfo={271: "NIKON CORPORATION", 272: "NIKON D750"})
    assert np.array_equal(read_picture(file, 600).pixels, scene)

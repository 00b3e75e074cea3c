import io

import cv2
import numpy as np
import pytest
from PIL import Image

from indexer.media import read_picture
from indexer.media.gamut import coded_to_srgb


def encoded(suffix, samples):
    blue_first = samples[..., ::-1] if samples.ndim == 3 else samples
    uncompressed = [cv2.IMWRITE_TIFF_COMPRESSION, 1] if samples.dtype.kind == "f" else []
    return io.BytesIO(cv2.imencode(suffix, blue_first, uncompressed)[1].tobytes())


@pytest.mark.parametrize(("suffix", "mode"), [(".png", "L"), (".tif", "L"), (".tif", "RGB")])
@pytest.mark.parametrize("bits", [12, 14, 16])
def test_deep_samples_span_black_to_white(suffix, mode, bits, scene, difference):
    samples = (np.asarray(scene.convert(mode)) / 255 * (2**bits - 1)).astype(np.uint16)
    assert difference(read_picture(encoded(suffix, samples), 100).pixels, scene.convert(mode)) < 2


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("white", [1, 255])
def test_float_samples_are_read_despite_gaps(mode, white, scene, difference):
    samples = np.asarray(scene.convert(mode), np.float32) * (white / 255)
    samples[0, :2] = np.nan
    samples[1, :2] = np.inf
    assert difference(read_picture(encoded(".tif", samples), 100).pixels, scene.convert(mode)) < 2


def test_measurements_in_any_unit_are_stretched():
    heights = np.tile(np.linspace(-400, 3000, 256, dtype=np.float32), (8, 1))
    assert read_picture(encoded(".tif", heights), 256).pixels[0, :, 0] == pytest.approx(range(256), abs=1)


@pytest.mark.parametrize("format_", ["JPEG", "TIFF"])
def test_cmyk_keeps_its_colours(format_, scene, saved, difference):
    assert difference(read_picture(saved(scene.convert("CMYK"), format_), 100).pixels, scene) < 3


@pytest.mark.parametrize("ink", [0, 128, 255])
@pytest.mark.parametrize(
    ("format_", "mode"), [("PNG", "RGBA"), ("PNG", "LA"), ("WEBP", "RGBA"), ("TIFF", "RGBA")]
)
def test_a_drawing_of_any_shade_stands_out_from_a_transparent_ground(ink, format_, mode, saved):
    drawing = Image.new("RGBA", (400, 400), (ink, ink, ink, 0))
    drawing.paste((ink, ink, ink, 255), (100, 100, 300, 300))
    pixels = read_picture(saved(drawing.convert(mode), format_), 40).pixels.astype(int)
    assert pixels[20, 20, 0] == pytest.approx(ink, abs=2)
    assert abs(pixels[2, 2, 0] - ink) > 100


def test_the_colour_under_transparent_pixels_stays_hidden(scene, saved):
    hidden = scene.copy()
    hidden.putalpha(0)
    assert (read_picture(saved(hidden, "PNG"), 50).pixels == 255).all()


def test_a_display_p3_profile_and_its_code_number_give_the_same_srgb(data, saved):
    profile = (
        pytest.importorskip("pillow_heif").open_heif(data / "formats/iphone_arrow.heic").info["icc_profile"]
    )
    srgb_red_in_p3 = Image.new("RGB", (64, 64), (234, 51, 35))
    for file in (
        saved(srgb_red_in_p3, "PNG", icc_profile=profile),
        saved(srgb_red_in_p3, "HEIF", color_primaries=12, transfer_characteristics=13, quality=-1),
    ):
        assert read_picture(file, 8).pixels[4, 4].tolist() == pytest.approx([255, 0, 0], abs=9)


@pytest.mark.parametrize(("transfer", "grey_card", "paper"), [(16, 0.38, 0.58), (18, 0.38, 0.75)])
def test_hdr_keeps_its_mid_tones_and_highlights(transfer, grey_card, paper):
    signal = np.repeat(np.round(255 * np.array([[[0], [grey_card], [paper], [1]]])), 3, axis=2).astype(
        np.uint8
    )
    black, grey, white, peak = coded_to_srgb(signal, 9, transfer)[0, :, 1].tolist()
    assert (black, peak) == (0, 255)
    assert grey == pytest.approx(100, abs=4)  # 26 of 203 cd/m², in sRGB
    assert 235 < white < 250

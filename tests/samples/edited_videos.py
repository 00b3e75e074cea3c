"""Edited videos, in which each shot pans over one photo."""

import io

import av
import numpy as np
from PIL import ImageOps

RATE = 25
SIZE = (256, 144)


def panning(photo, count, size=SIZE):
    """Frames that cross a twentieth of their width each second."""
    width, height = size
    wide = ImageOps.fit(photo.convert("RGB"), (width * 6 // 5, height))
    for number in range(count):
        left = number * width // (20 * RATE)
        yield wide.crop((left, 0, left + width, height))


def edited(photos, lengths, format_, codec, options):
    """A video with a shot of each photo, so many frames long."""
    file = io.BytesIO()
    with av.open(file, "w", format_) as container:
        stream = container.add_stream(codec, RATE, options=options, width=SIZE[0], height=SIZE[1])
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        stream.thread_count = 1
        for photo, count in zip(photos, lengths, strict=True):
            for image in panning(photo, count):
                container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())
    return file


def share_found(pictures, lengths):
    numbers = [round(picture.time_s * RATE) for picture in pictures]
    return len(set(np.searchsorted(np.cumsum(lengths), numbers, "right"))) / len(lengths)

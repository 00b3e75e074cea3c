"""The one decoder: from the bytes of an image or video to upright sRGB pictures.

A file is judged by its content, never by its name. A fault in the file raises a MediaError; a fault of the
drive raises the OSError itself.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from indexer.media.errors import BadRegion, Damaged, MediaError, NotMedia, OverBudget, TooLarge, Unsupported
from indexer.media.formats import RAW_SUFFIXES, SUFFIXES

__all__ = [
    "RAW_SUFFIXES",
    "SUFFIXES",
    "BadRegion",
    "Damaged",
    "Media",
    "MediaError",
    "NotMedia",
    "OverBudget",
    "Picture",
    "Region",
    "TooLarge",
    "Unsupported",
    "View",
    "read_annotations",
    "read_media",
    "read_picture",
    "to_jpeg",
]

if TYPE_CHECKING:
    from indexer.media.picture import Media, Picture, Region, View
    from indexer.media.reading import read_annotations, read_media, read_picture
    from indexer.media.render import to_jpeg
else:
    # These load Pillow and NumPy, which listing a folder does not need.
    _MODULES = {
        **dict.fromkeys(("Media", "Picture", "Region", "View"), "picture"),
        **dict.fromkeys(("read_annotations", "read_media", "read_picture"), "reading"),
        "to_jpeg": "render",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(name)
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

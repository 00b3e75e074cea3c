"""A list of images that a notebook shows as their thumbnails."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from html import escape
from typing import TypeVar

from lookalike_client import bodies

Shown = TypeVar("Shown", bound=bodies.Image)

MOST_SHOWN = 60


class Gallery(list[Shown]):
    """A list of images. A notebook embeds their thumbnails, and so needs neither the token nor the server."""

    def __init__(self, images: Iterable[Shown], thumbnail: Callable[[bodies.Image], bytes]) -> None:
        super().__init__(images)
        self._thumbnail = thumbnail

    def _repr_html_(self) -> str:
        more = f"<p>and {len(self) - MOST_SHOWN:,} more</p>" if len(self) > MOST_SHOWN else ""
        figures = "".join(map(self._figure, self[:MOST_SHOWN])) or "Nothing was found."
        return f'<div style="display:flex;flex-wrap:wrap;gap:8px">{figures}</div>{more}'

    def _figure(self, image: bodies.Image) -> str:
        name = escape(image.label or image.external_id or image.path or f"Image {image.id}")
        verdict = f"{image.score:.2f}{' ✓' * image.verified} " if isinstance(image, bodies.Result) else ""
        source = f"data:image/jpeg;base64,{b64encode(self._thumbnail(image)).decode()}"
        return (
            f'<figure style="margin:0;width:160px"><img src="{source}" alt="{name}" '
            f'style="width:160px;height:120px;object-fit:contain"><figcaption>{verdict}{name}</figcaption></figure>'
        )

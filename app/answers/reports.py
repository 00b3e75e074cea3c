"""Reports as single HTML files that hold their own pictures. A picture that has gone is left blank."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from app.schemas import Image
from indexer.catalogue import contents, records
from indexer.catalogue.catalogue import Catalogue
from indexer.encoding.encoder import THUMBNAIL_SIDE
from indexer.errors import NotFound
from indexer.media import MediaError, read_media, to_jpeg


def render_page(template: Path, **values: object) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(template.read_text(encoding="utf-8")).render(values)


def file_picture(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            pixels = read_media(stream, THUMBNAIL_SIDE, most_frames=1).pictures[0].pixels
    except (MediaError, OSError):
        return ""
    return data_url("jpeg", to_jpeg(pixels, THUMBNAIL_SIDE))


def image_picture(catalogue: Catalogue, image: Image) -> str:
    try:
        frame_id = records.by_id(catalogue, image.id, image.frame).frame_id
    except NotFound:
        return ""
    return data_url("jpeg", contents.thumbnail(catalogue, frame_id) or b"")


def data_url(subtype: str, image: bytes) -> str:
    return f"data:image/{subtype};base64,{b64encode(image).decode()}"

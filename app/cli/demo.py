"""`lookalike demo`: something to try before you index photos of your own."""

from importlib.util import find_spec
from typing import Annotated

import typer

from app.cli.options import ModelFolderOption, OcrOption, TextOption
from app.cli.serve import read_settings, run_server
from app.default_collection import demo_directory
from indexer.catalogue.collection import ModelChoice
from indexer.errors import CollectionError
from models.presets.preset import Features

NO_PHOTOS = (
    "The demo's photos come with scikit-image and scikit-learn. In Lookalike's source folder, install it "
    'again with the `demo` extra: uv tool install ".[demo]", or pip install ".[demo]".'
)


def demo(
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="The address to listen on. Default: 127.0.0.1.")
    ] = None,
    port: Annotated[int | None, typer.Option(metavar="N", help="Default: 8000.")] = None,
    features: Annotated[Features | None, typer.Option(help="For the first run. Default: hybrid.")] = None,
    text: TextOption = None,
    ocr: OcrOption = None,
    model_folder: ModelFolderOption = None,
) -> None:
    """Build a small sample collection, apart from your own, and serve it.

    Search by description follows in the background, after a download of 1.5 GB. --no-text does without.
    """
    from app.demo import has_pictures, write_pictures
    from app.upkeep.indexing import IndexRequest
    from indexer.sync.update import Workforce

    settings = read_settings(host=host, port=port)
    pictures, collection = demo_directory() / "pictures", demo_directory() / "collection"
    if not has_pictures(pictures):
        if not (find_spec("skimage") and find_spec("sklearn")):
            raise CollectionError(NO_PHOTOS)
        write_pictures(pictures)
    model = ModelChoice(features, None, model_folder, text, ocr)
    request = IndexRequest(
        collection, [pictures / "photos"], model=model, workforce=Workforce(scheduler=settings.scheduler)
    )
    run_server(request, settings, pictures / "samples")

"""`lookalike serve`: the HTTP API and the web page."""

import ipaddress
import logging
import socket
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from app import default_collection
from app.cli import index
from app.cli.options import CollectionOption, ModelFolderOption, OcrOption, TextOption
from app.cli.progress import showing_progress
from app.cli.terminal import note
from indexer.catalogue.collection import Collection, ModelChoice
from indexer.errors import CollectionError
from indexer.names import readable
from indexer.threads import usable_cores

if TYPE_CHECKING:
    from app.http.access import Gate
    from app.http.settings import ServerSettings
    from app.upkeep.indexing import IndexRequest


def _setting(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar)


def serve(
    folder: Annotated[
        Path | None, typer.Argument(help="Index this folder while serving it, and keep following it.")
    ] = None,
    collection: CollectionOption = None,
    host: Annotated[str | None, _setting("The address to listen on. Default: 127.0.0.1.", "ADDRESS")] = None,
    port: Annotated[int | None, _setting("Default: 8000.", "N")] = None,
    token: Annotated[
        str | None, _setting("The token that reads and writes. Default: a new one, printed.")
    ] = None,
    read_token: Annotated[str | None, _setting("A second token, which only reads.")] = None,
    public: Annotated[
        Literal["none", "search", "read"] | None,
        _setting("What anyone may do without a token; read shows originals and places too. Default: none."),
    ] = None,
    public_metadata: Annotated[
        list[str] | None,
        _setting(
            "The metadata keys that --public search shows, filters and groups by. "
            "`label` shows the labels that are folders' names.",
            "KEY,...",
        ),
    ] = None,
    cors_origin: Annotated[
        list[str] | None, _setting("A site whose pages may call from a browser. Repeat it for more.", "URL")
    ] = None,
    root_path: Annotated[
        str | None, _setting("The path under which a proxy puts the server.", "PATH")
    ] = None,
    tile_url: Annotated[
        str | None, _setting("Street tiles for the map, with {z}, {x} and {y}.", "URL")
    ] = None,
    tile_credit: Annotated[str | None, _setting("The credit that those tiles require.", "TEXT")] = None,
    threads: Annotated[int | None, _setting("Questions answered at once. Default: one a core.", "N")] = None,
    max_waiting: Annotated[int | None, _setting("Requests that may queue. Default: 64.", "N")] = None,
    max_upload_mb: Annotated[int | None, _setting("The largest upload. Default: 2000.", "N")] = None,
    max_megapixels: Annotated[
        int | None, _setting("The most that one decoding holds. Default: 400.", "N")
    ] = None,
    scheduler: Annotated[
        str | None, _setting("Search, and encode FOLDER, on this Dask scheduler's workers.", "ADDRESS")
    ] = None,
    manifest: index.ManifestOption = None,
    labels: index.LabelsOption = None,
    exclude: index.ExcludeOption = None,
    pdf: index.PdfOption = None,
    allow_removal: index.AllowRemovalOption = False,
    features: index.FeaturesOption = None,
    codebook: index.CodebookOption = None,
    text: TextOption = None,
    ocr: OcrOption = None,
    model_folder: ModelFolderOption = None,
    workers: index.WorkersOption = None,
) -> None:
    """Serve the web page and the HTTP API.

    With FOLDER and no --collection, that folder is shown alone. The server's settings may also be
    variables: --read-token is LOOKALIKE_READ_TOKEN.
    """
    settings = read_settings(**locals())
    from app.upkeep.indexing import IndexRequest
    from indexer.sync.update import Workforce

    options = index.folder_options(manifest, labels, exclude, pdf)
    if (options or allow_removal) and not folder:
        raise CollectionError("--manifest, --labels, --exclude, --pdf and --allow-removal go with a FOLDER.")
    request = IndexRequest(
        default_collection.named(collection) if collection else _home(folder, settings),
        [folder] if folder else [],
        options,
        ModelChoice(features, codebook, model_folder, text, ocr),
        Workforce(workers or usable_cores(), scheduler=settings.scheduler),
        allow_removal,
    )
    run_server(request, settings, alone=bool(folder and not collection))


def _home(folder: Path | None, settings: "ServerSettings") -> Path:
    """Which photos to show is never guessed."""
    if folder:
        return default_collection.to_serve(folder)
    served = default_collection.own_collections()
    if Collection.exists(default_collection.default_collection()) or not served:
        return default_collection.default_collection()
    if len(served) > 1 or settings.public != "none":
        known = ", ".join(readable(it) for root in served for it in default_collection.folders_in(root))
        raise CollectionError(f"Name the FOLDER to serve ({known}), or a new collection with --collection.")
    return served[0]


def read_settings(**flags: object) -> "ServerSettings":
    """Flags that were given, and then the environment. Names that are no settings are passed over."""
    from pydantic import ValidationError

    from app.http.settings import ServerSettings

    given: dict[str, Any] = {
        name: flags[name] for name in ServerSettings.model_fields if flags.get(name) is not None
    }
    try:
        return ServerSettings(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        names = [
            f"--{name.replace('_', '-')} (LOOKALIKE_{name.upper()})" for name in map(str, fault["loc"][:1])
        ]
        cause = fault["msg"].removeprefix("Value error, ")
        raise CollectionError(f"{names[0] if names else 'A setting'} is not valid: {cause}.") from None


def run_server(
    request: "IndexRequest", settings: "ServerSettings", samples: Path | None = None, alone: bool = False
) -> None:
    """Serve the request's collection, and meanwhile index and follow its folders, until interrupted.

    With `samples` to try at once, the indexing comes first. `alone`, no other folder may join meanwhile.
    """
    from app.http.access import Gate
    from app.http.launch import bind, launch
    from app.upkeep.indexing import open_or_create, prepare
    from app.upkeep.scheduler import Following

    with bind(settings) as listener:
        with showing_progress() as progress:
            collection = prepare(request, progress) if request.folders else open_or_create(request)
        if samples:
            index.index_with_progress(request)
        following = Following(request, index.index_with_progress if request.folders and not samples else None)
        default_collection.note_serving(request.root)
        gate = Gate(settings, *listener.getsockname()[:2])
        logging.basicConfig(format="%(asctime)s %(message)s", level=logging.WARNING)
        logging.getLogger("lookalike").setLevel(logging.INFO)
        with collection.served(alone):
            listener.listen()  # from now on a caller waits, and is not turned away
            _announce(collection, listener, gate, settings)
            launch(listener, gate, collection, following, settings, samples)


def _announce(
    collection: Collection, listener: socket.socket, gate: "Gate", settings: "ServerSettings"
) -> None:
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    name = "localhost" if address.is_unspecified else f"[{host}]" if address.version == 6 else host
    url = f"http://{name}:{port}{settings.root_path}/"
    note(f"Serving the collection in {readable(collection.root)} at {url}")
    if not settings.token:
        purpose = "To edit it, open" if gate.trusts_this_machine else "It needs a token. Open"
        note(f"{purpose} {url}#token={gate.token}")
    if not address.is_loopback:
        note(
            "Other machines can reach it, over plain HTTP. Beyond a network you trust, put a TLS proxy in front."
        )

"""`lookalike serve`: the HTTP API and the web page."""

import ipaddress
import logging
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from app.cli.options import CollectionOption, ModelFolderOption
from app.cli.terminal import note
from app.settings import default_collection, own_collection
from indexer.encoding.presets import Features
from indexer.errors import CollectionError
from indexer.names import readable
from indexer.store.collection import Collection, ModelChoice
from indexer.store.folders import known_folders

if TYPE_CHECKING:
    from app.http.access import Gate
    from app.http.settings import ServerSettings


def _setting(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar)


def serve(
    folder: Annotated[
        Path | None, typer.Argument(help="Index this folder first, and keep following it.")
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
    features: Annotated[Features | None, typer.Option(help="For a new collection. Default: hybrid.")] = None,
    model_folder: ModelFolderOption = None,
) -> None:
    """Serve the web page and the HTTP API.

    With FOLDER and no --collection, that folder gets a collection of its own. The server's settings may
    also be variables: --read-token is LOOKALIKE_READ_TOKEN.
    """
    settings = read_settings(**locals())
    root = collection or (own_collection(folder) if folder else default_collection())
    run_server(root, [folder] if folder else [], settings, model=ModelChoice(features, None, model_folder))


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
        names = [f"--{name.replace('_', '-')} (LOOKALIKE_{name.upper()})" for name in map(str, fault["loc"])]
        cause = fault["msg"].removeprefix("Value error, ")
        raise CollectionError(f"{names[0] if names else 'A setting'} is not valid: {cause}.") from None


def run_server(
    root: Path,
    folders: Sequence[Path],
    settings: "ServerSettings",
    samples: Path | None = None,
    model: ModelChoice | None = None,
) -> None:
    """Index the `folders`, then serve the collection in `root` and follow them, until interrupted."""
    from app.http.access import Gate
    from app.http.launch import bind, launch

    with bind(settings) as listener:
        collection = _prepared(root, folders, model or ModelChoice(), settings.scheduler)
        gate = Gate(settings, *listener.getsockname()[:2])
        logging.basicConfig(format="%(asctime)s %(message)s", level=logging.WARNING)
        logging.getLogger("lookalike").setLevel(logging.INFO)
        listener.listen()  # from now on a caller waits, and is not turned away
        _announce(collection, listener, gate, settings)
        launch(listener, gate, collection, folders, settings, samples)


def _prepared(root: Path, folders: Sequence[Path], model: ModelChoice, scheduler: str | None) -> Collection:
    if folders and _is_being_indexed(root, folders):
        note("Another indexer is at work on the collection. The folder will be looked at after it.")
    elif folders:
        from app.cli.index import index_with_progress
        from app.upkeep.indexing import IndexRequest
        from indexer.sync.update import Workforce

        index_with_progress(
            IndexRequest(root, folders, model=model, workforce=Workforce(scheduler=scheduler))
        )
    return Collection.create(root, model)


def _is_being_indexed(root: Path, folders: Sequence[Path]) -> bool:
    """By another process, in a collection that has these folders already."""
    if not Collection.exists(root):
        return False
    collection = Collection(root)
    known = known_folders(collection.catalogue)
    return all(folder.resolve() in known for folder in folders) and collection.being_indexed


def _announce(
    collection: Collection, listener: socket.socket, gate: "Gate", settings: "ServerSettings"
) -> None:
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    name = "localhost" if address.is_unspecified else f"[{host}]" if address.version == 6 else host
    url = f"http://{name}:{port}/"
    note(f"Serving the collection in {readable(collection.root)} at {url}")
    if not settings.token:
        purpose = "To edit it, open" if gate.trusts_this_machine else "It needs a token. Open"
        note(f"{purpose} {url}#token={gate.token}")
    if not address.is_loopback:
        note(
            "Other machines can reach it, over plain HTTP. Beyond a network you trust, put a TLS proxy in front."
        )

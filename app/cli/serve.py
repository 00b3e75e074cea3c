from app.cli.options import CollectionOption
from app.settings import default_collection


def serve(collection: CollectionOption = None, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Answer over HTTP."""
    import uvicorn

    from app.engine import Engine
    from app.http.server import create_app
    from indexer.collection import Collection

    uvicorn.run(create_app(Engine(Collection(collection or default_collection()))), host=host, port=port)

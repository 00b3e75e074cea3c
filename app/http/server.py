from pathlib import Path

from fastapi import FastAPI, Response, UploadFile
from fastapi.staticfiles import StaticFiles

from app.engine import Engine
from app.info import info
from app.schemas import Analysis, Classification, Geocode, Info, Mode, Search
from app.search import SearchOptions
from indexer import contents, records


def create_app(engine: Engine) -> FastAPI:
    app = FastAPI(title="Lookalike")

    @app.post("/api/search")
    def search(file: UploadFile, k: int = 20, mode: Mode = "auto") -> Search:
        return engine.search(engine.read(file.file), SearchOptions(k=k, mode=mode))

    @app.post("/api/classify")
    def classify(file: UploadFile, k: int = 5) -> Classification:
        return engine.classify(engine.read(file.file), k)

    @app.post("/api/geocode")
    def geocode(file: UploadFile) -> Geocode:
        return engine.geocode(engine.read(file.file))

    @app.post("/api/analyze")
    def analyze(file: UploadFile, k: int = 20, mode: Mode = "auto") -> Analysis:
        return engine.analyze(engine.read(file.file), SearchOptions(k=k, mode=mode))

    @app.get("/api/images/{image_id}/thumbnail")
    def thumbnail(image_id: int, frame: int = 0) -> Response:
        catalogue = engine.collection.catalogue
        return Response(
            contents.thumbnail(catalogue, records.by_id(catalogue, image_id, frame).frame),
            media_type="image/jpeg",
        )

    @app.get("/api/info")
    def about() -> Info:
        return info(engine.collection)

    @app.get("/healthz")
    def health() -> dict[str, str]:
        return {"status": "ok"}

    app.mount("/", StaticFiles(directory=Path(__file__).parents[1] / "page", html=True))
    return app

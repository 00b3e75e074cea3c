"""The quickest peer: a collection's own int8 model in onnxruntime, with FAISS and FastAPI, and no other stage.

int8_peer.py index COLLECTION FOLDER DIRECTORY
int8_peer.py serve COLLECTION DIRECTORY PORT
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from indexer.threads import limit_library_threads, usable_cores

limit_library_threads()

import faiss  # noqa: E402
import numpy as np  # noqa: E402
from PIL import Image, ImageOps  # noqa: E402

from indexer.catalogue.collection import Collection  # noqa: E402
from indexer.encoding.encoder import Encoder  # noqa: E402
from models.arrays import unit  # noqa: E402

# JPEGs are decoded at the least scale that leaves this much of each side.
LEAST_SIDE = 224


def embed(encoder, file):
    picture = Image.open(file)
    picture.draft("RGB", (LEAST_SIDE, LEAST_SIDE))
    pixels = np.asarray(ImageOps.exif_transpose(picture).convert("RGB"))
    return unit(encoder.appearance(pixels).features[: encoder.preset.embedding_size])


def index(model, folder, directory):
    """A picture on each core."""
    files, encoder = sorted(Path(folder).rglob("*.jpg")), Encoder(model)
    vectors = faiss.IndexFlatIP(model.preset.embedding_size)
    with ThreadPoolExecutor(usable_cores()) as threads:
        vectors.add(np.stack(list(threads.map(lambda file: embed(encoder, file), files))))
    Path(directory).mkdir(exist_ok=True)
    faiss.write_index(vectors, f"{directory}/vectors.faiss")
    Path(directory, "paths.json").write_text(json.dumps([str(file) for file in files]))


def serve(model, directory, port):
    """The model has every core."""
    import uvicorn
    from fastapi import FastAPI, UploadFile

    vectors = faiss.read_index(f"{directory}/vectors.faiss")
    paths = json.loads(Path(directory, "paths.json").read_text())
    encoder, app = Encoder(model, usable_cores()), FastAPI()

    @app.post("/api/search")
    def search(file: UploadFile, k: int = 20):
        (scores,), (rows,) = vectors.search(embed(encoder, file.file)[None], k)
        found = zip(rows, scores.tolist(), strict=True)
        return {"results": [{"path": paths[row], "score": score} for row, score in found]}

    uvicorn.run(app, port=int(port), log_level="warning")


if __name__ == "__main__":
    command, collection, *arguments = sys.argv[1:]
    {"index": index, "serve": serve}[command](Collection(Path(collection)).model, *arguments)

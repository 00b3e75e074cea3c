"""The peer: what a user would build instead, from transformers' DINOv2 or SigLIP 2, FAISS and FastAPI.

It runs in an environment of its own (see docs/speed.md), and shares no code with Lookalike.

    embedding.py index MODEL FOLDER DIRECTORY
    embedding.py index-and-read MODEL FOLDER DIRECTORY    with RapidOCR's words too
    embedding.py serve MODEL DIRECTORY PORT
"""

import json
import queue
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

import faiss
import torch
from PIL import Image, ImageOps
from precision import QUICKEST
from transformers import AutoImageProcessor, AutoModel, SiglipVisionModel

COMMAND, MODEL, *ARGUMENTS = sys.argv[1:]
BATCH = 8

processor = AutoImageProcessor.from_pretrained(MODEL)
model = (SiglipVisionModel if "siglip" in MODEL else AutoModel).from_pretrained(MODEL, dtype=QUICKEST).eval()


def pixels_of(file):
    return processor(
        ImageOps.exif_transpose(Image.open(file)).convert("RGB"), return_tensors="pt"
    ).pixel_values[0]


@torch.inference_mode()
def embed(batch):
    return torch.nn.functional.normalize(model(pixel_values=batch.to(QUICKEST)).pooler_output.float()).numpy()


def index(folder, directory):
    """Worker processes load the next batches while the model has every core."""
    files = sorted(Path(folder).rglob("*.jpg"))
    loader = torch.utils.data.DataLoader(
        files,
        BATCH,
        num_workers=torch.get_num_threads(),
        collate_fn=lambda some: torch.stack([*map(pixels_of, some)]),
    )
    vectors = faiss.IndexFlatIP(model.config.hidden_size)
    for batch in loader:
        vectors.add(embed(batch))
    Path(directory).mkdir(exist_ok=True)
    faiss.write_index(vectors, f"{directory}/vectors.faiss")
    Path(directory, "paths.json").write_text(json.dumps([str(file) for file in files]))


def index_and_read(folder, directory):
    from rapidocr import RapidOCR

    index(folder, directory)
    read = RapidOCR()
    lines = [read(file).txts for file in sorted(Path(folder).rglob("*.jpg"))]
    Path(directory, "words.json").write_text(json.dumps(lines))


def serve(directory, port):
    """Requests decode in parallel, and those that wait for the model share a batch."""
    import uvicorn
    from fastapi import FastAPI, UploadFile

    vectors = faiss.read_index(f"{directory}/vectors.faiss")
    paths = json.loads(Path(directory, "paths.json").read_text())
    waiting, app = queue.Queue(), FastAPI()

    def run_model():
        while True:
            batch = [waiting.get()]
            while len(batch) < BATCH and not waiting.empty():
                batch.append(waiting.get())
            for (_, answer), vector in zip(
                batch, embed(torch.stack([pixels for pixels, _ in batch])), strict=True
            ):
                answer.set_result(vector)

    @app.post("/api/search")
    def search(file: UploadFile, k: int = 20):
        waiting.put((pixels_of(file.file), answer := Future()))
        (scores,), (rows,) = vectors.search(answer.result()[None], k)
        return {
            "results": [
                {"path": paths[row], "score": float(it)} for row, it in zip(rows, scores, strict=True)
            ]
        }

    threading.Thread(target=run_model, daemon=True).start()
    uvicorn.run(app, port=int(port), log_level="warning")


if __name__ == "__main__":
    {"index": index, "index-and-read": index_and_read, "serve": serve}[COMMAND](*ARGUMENTS)

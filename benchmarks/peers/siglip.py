"""The peer for search by description: SigLIP 2 in transformers, with numpy and FastAPI.

It runs in an environment of its own (see docs/speed.md), and shares no code with Lookalike.

    siglip.py index FOLDER DIRECTORY     prints pictures a second, not counting the model's loading
    siglip.py serve DIRECTORY PORT
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from precision import QUICKEST
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

MODEL = "google/siglip2-base-patch16-224"
BATCH = 8

model = AutoModel.from_pretrained(MODEL, dtype=QUICKEST).eval()


@torch.inference_mode()
def embed(tower, inputs):
    return torch.nn.functional.normalize(tower(**inputs).pooler_output.float()).numpy()


def index(folder, directory):
    processor, files = AutoImageProcessor.from_pretrained(MODEL), sorted(Path(folder).rglob("*.jpg"))
    start, vectors = time.perf_counter(), []
    for first in range(0, len(files), BATCH):
        pictures = [Image.open(file).convert("RGB") for file in files[first : first + BATCH]]
        vectors.append(embed(model.vision_model, processor(pictures, return_tensors="pt")))
    print(len(files) / (time.perf_counter() - start))
    Path(directory).mkdir(exist_ok=True)
    np.savez(f"{directory}/index.npz", vectors=np.concatenate(vectors), paths=[*map(str, files)])


def serve(directory, port):
    import uvicorn
    from fastapi import FastAPI

    with np.load(f"{directory}/index.npz") as stored:
        vectors, paths = stored["vectors"], stored["paths"].tolist()
    tokenizer, app = AutoTokenizer.from_pretrained(MODEL), FastAPI()

    @app.get("/api/search")
    def search(text: str, k: int = 20):
        tokens = tokenizer(
            [text.lower()], padding="max_length", max_length=64, truncation=True, return_tensors="pt"
        )
        scores = vectors @ embed(model.text_model, {"input_ids": tokens.input_ids})[0]
        return {
            "results": [{"path": paths[row], "score": float(scores[row])} for row in np.argsort(-scores)[:k]]
        }

    uvicorn.run(app, port=int(port), log_level="warning")


if __name__ == "__main__":
    {"index": index, "serve": serve}[sys.argv[1]](*sys.argv[2:])

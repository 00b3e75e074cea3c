"""The peers' vectors of one set's pictures, from transformers with each model's own image processor.

It runs in an environment of its own (see docs/speed.md), and shares no code with Lookalike.

    vectors.py MODEL SET FILE.npz
"""

import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import AutoImageProcessor, AutoModel

BATCH = 8


@torch.inference_mode()
def write_vectors(name, folder, destination):
    """DINOv2's pooled output is its class token. bfloat16 takes a fraction of the time, where the CPU has it."""
    processor = AutoImageProcessor.from_pretrained(name)
    model = AutoModel.from_pretrained(name, dtype=torch.bfloat16).eval()
    tower = getattr(model, "vision_model", model)
    files, vectors = sorted(Path(folder).rglob("*.jpg")), []
    for first in range(0, len(files), BATCH):
        pictures = [
            ImageOps.exif_transpose(Image.open(file)).convert("RGB") for file in files[first : first + BATCH]
        ]
        pixels = processor(pictures, return_tensors="pt").pixel_values.to(model.dtype)
        vectors.append(tower(pixel_values=pixels).pooler_output.float())
    paths = [file.relative_to(folder).as_posix() for file in files]
    np.savez(destination, paths=paths, vectors=torch.nn.functional.normalize(torch.cat(vectors)).numpy())


if __name__ == "__main__":
    write_vectors(*sys.argv[1:])

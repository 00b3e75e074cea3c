"""Writes hybrid.tar.xz and sift.tar.xz beside this file. Run it in a checkout of release 0.1.0 (c5fc8a5):

    PYTHONPATH=. uv run python PATH/TO/make.py /photos

Each holds a collection that has lived a little, without DINOv2's weights, and what that release said of it.
The pictures are scikit-image's and scikit-learn's samples.
"""

import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.library import picture
from tests.running import lookalike, serving

FILES = ["people/0.jpg", "people/1.jpg", "pets/2.jpg", "places/3.jpg", "pets/deleted.jpg", "missing.jpg"]
MANIFEST = (
    "path,lat,lon,external_id,price\nplaces/3.jpg,39.9996,116.2687,palace,10.0\npeople/0.jpg,,,sally,\n"
)
TOKEN = "a-token-for-this-run"


def live(folder, root, features):
    for number, name in enumerate(FILES):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(picture(number))
    (folder / "broken.jpg").write_bytes(picture(0)[:300])
    (folder / "manifest.csv").write_text(MANIFEST)
    lookalike("index", folder, "--collection", root, "--features", features)
    with serving("--collection", root, "--token", TOKEN) as client:
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        ids = {it["path"]: it["id"] for it in client.get("/api/images").json()["images"]}
        client.patch(f"/api/images/{ids['pets/2.jpg']}", json={"label": "cat", "lat": 1.5, "lon": 2.5})
        client.patch(f"/api/images/{ids['missing.jpg']}", json={"label": "coins"})
        client.delete(f"/api/images/{ids['pets/deleted.jpg']}")
        said = {"label": "flower", "metadata": '{"colour": "red"}'}
        client.put("/api/external/dahlia", files={"file": ("up.jpg", picture(6))}, data=said)
        last = client.post("/api/images", files={"file": ("gone.jpg", picture(7))}).json()["id"]
        client.delete(f"/api/images/{last}")
    (folder / "missing.jpg").unlink()
    lookalike("index", "--collection", root)
    with serving("--collection", root) as client:
        return {"ids": ids, "last_id": last, "images": client.get("/api/images").json()["images"]}


if __name__ == "__main__":
    photos = Path(sys.argv[1])
    for features in "hybrid", "sift":
        photos.mkdir()
        with tempfile.TemporaryDirectory() as scratch:
            said = live(photos, Path(scratch, "collection"), features)
            Path(scratch, "said.json").write_text(json.dumps(said))
            with tarfile.open(Path(__file__).with_name(f"{features}.tar.xz"), "w:xz") as archive:
                left_out = ("dino.onnx", "positions.npy", ".reserve")
                archive.add(
                    scratch, ".", filter=lambda it, out=left_out: None if it.name.endswith(out) else it
                )
        shutil.rmtree(photos)

"""Writes hybrid.tar.xz beside this file. Run it in a checkout of release 0.2.0 (1ae8e65):

    PYTHONPATH=. uv run python PATH/TO/make.py /photos

It holds a collection with text vectors, corrections, a trash and choices among duplicates; a backup made before
the last correction; and what that release said of them. DINOv2's weights are left out.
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

# Each path's picture.
FILES = {
    "people/0.jpg": 0,
    "people/0 chosen.jpg": 0,
    "people/1.jpg": 1,
    "people/1 no copy.jpg": 1,
    "pets/2.jpg": 2,
    "places/3.jpg": 3,
    "pets/deleted.jpg": 4,
}
MANIFEST = "path,lat,lon,external_id,price\nplaces/3.jpg,39.9996,116.2687,palace,10.0\n"
TOKEN = "a-token-for-this-run"
ROUTES = "images", "trash", "duplicates", "duplicates?dismissed=true"


def fill(folder):
    for name, number in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(picture(number))
    (folder / "manifest.csv").write_text(MANIFEST)


def live(folder, home):
    root = home / "collection"
    fill(folder)
    lookalike("index", folder, "--collection", root, "--text")
    with serving("--collection", root, "--token", TOKEN) as client:
        client.headers["Authorization"] = f"Bearer {TOKEN}"

        def send(method, route, **body):
            response = client.request(method, f"/api/{route}", **body).raise_for_status()
            return response.content and response.json()

        ids = {it["path"]: it["id"] for it in send("GET", "images")["images"]}
        send("PATCH", f"images/{ids['pets/2.jpg']}", json={"label": "cat", "tags": ["Chelsea"]})
        send("DELETE", f"images/{ids['pets/deleted.jpg']}")
        send("PUT", "external/dahlia", files={"file": ("up.jpg", picture(6))}, data={"label": "flower"})
        ids["trashed.jpg"] = send("POST", "images", files={"file": ("trashed.jpg", picture(7))})["id"]
        send("DELETE", f"images/{ids['trashed.jpg']}?trash=true")
        first, chosen, second, no_copy = (ids[it] for it in list(FILES)[:4])
        send("POST", "duplicates/choices", json={"images": [first, chosen], "keep": chosen})
        send("POST", "duplicates/choices", json={"images": [second, no_copy], "not_copies": True})
        lookalike("index", "--collection", root)
        backed_up = send("GET", "images")["images"]
        lookalike("backup", home / "backup", "--collection", root)
        send("PATCH", f"images/{ids['places/3.jpg']}", json={"label": "after the backup"})
        return {"ids": ids, "backed_up": backed_up, "answers": {it: send("GET", it) for it in ROUTES}}


def packed(member):
    return None if member.name.endswith(("dino.onnx", "positions.npy", ".reserve", ".lock")) else member


if __name__ == "__main__":
    photos = Path(sys.argv[1])
    photos.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "said.json").write_text(json.dumps(live(photos, Path(scratch))))
        with tarfile.open(Path(__file__).with_name("hybrid.tar.xz"), "w:xz") as archive:
            archive.add(scratch, ".", filter=packed)
    shutil.rmtree(photos)

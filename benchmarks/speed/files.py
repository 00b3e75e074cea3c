"""What files cost: large ones in each format, a folder that has not changed, and web-size photos.

Any other installations that are named, such as a release's, take turns with this one.
"""

import io
import shutil
import subprocess
import sys
import sysconfig
import time
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from statistics import median

import pillow_heif
from PIL import Image

from benchmarks.sets import parser, print_table
from benchmarks.speed.side_by_side import ENVIRONMENT, SETS, enlarged, serving

TEN_MEGAPIXELS = (0, 0, 2736, 3648)
SAVED_AS = {"JPEG": {"quality": 92}, "PNG": {}, "WEBP": {"quality": 85}}
FOLDERS, FILES_A_FOLDER = 100, 1000
BARE_LISTING = """
import os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(os.path.join(folder, name))
"""
DECODING = """
import io, pathlib, sys, time, timeit
from indexer.media import read_media
for name in sys.argv[1:]:
    file = io.BytesIO(pathlib.Path(name).read_bytes())
    print(1000 * sorted(timeit.repeat(lambda: read_media(file, 480), timer=time.process_time, number=1))[2])
"""


@dataclass(frozen=True)
class Installation:
    name: str
    command: Path

    def index(self, folder, collection):
        return [self.command, "index", folder, "--collection", collection]

    def serve(self, collection, port):
        return [self.command, "serve", "--collection", collection, "--port", str(port)]

    def run_python(self, code, *arguments):
        command = [self.command.with_name("python"), "-P", "-c", code, *arguments]
        return subprocess.run(command, check=True, capture_output=True).stdout


def seconds(command):
    began = time.perf_counter()
    subprocess.run(command, env=ENVIRONMENT, check=True, capture_output=True)
    return time.perf_counter() - began


def in_turns(tasks, rounds):
    """Each task's median."""
    return [median(each) for each in zip(*([task() for task in tasks] for _ in range(rounds)), strict=True)]


def indexed(installation, folder):
    collection = folder.with_name(f"{folder.name}-{installation.name}")
    if not collection.exists():
        seconds(installation.index(folder, collection))
    return collection


def large_files(data, folder):
    """An iPhone's photo, and most of it in three other formats."""
    heic = data / "formats" / "iphone_arrow.heic"
    files = {"HEIC": folder / "photo.heic"} | {it: folder / f"photo.{it.lower()}" for it in SAVED_AS}
    if not folder.exists():
        folder.mkdir(parents=True)
        shutil.copyfile(heic, files["HEIC"])
        picture = pillow_heif.open_heif(heic).to_pillow().crop(TEN_MEGAPIXELS)
        for format_, options in SAVED_AS.items():
            picture.save(files[format_], format_, exif=b"", **options)
    return files


def formats(installations, arguments, work):
    files, serial = large_files(arguments.data, work / "formats"), count()

    def fresh(data):
        """With a tail that every format ignores, so that no answer is remembered."""
        return data + b"\0\0\0\x0cfree" + next(serial).to_bytes(4)

    with ExitStack() as stack:
        first = files["JPEG"].read_bytes()
        servers = [
            stack.enter_context(serving(it, indexed(it, work / "formats"), first)) for it in installations
        ]
        for name, file in files.items():
            data = file.read_bytes()
            tasks = [lambda search=search, data=data: search(fresh(data)) for search, *_ in servers]
            in_turns(tasks, 2)  # which load the libraries
            yield f"{name}: a query, ms", *in_turns(tasks, arguments.queries)
    spent = (it.run_python(DECODING, *files.values()).split() for it in installations)
    for name, *each in zip(files, *spent, strict=True):
        yield f"{name}: decoding, processor ms", *map(float, each)


def unchanged(installations, arguments, work):
    folder, tiny = work / "many", io.BytesIO()
    if not folder.exists():
        Image.radial_gradient("L").resize((32, 32)).save(tiny, "JPEG")
        for album in range(FOLDERS):
            (folder / f"album{album:03}").mkdir(parents=True)
            for number in range(FILES_A_FOLDER):
                (folder / f"album{album:03}" / f"IMG_{album:03}{number:04}.jpg").write_bytes(tiny.getvalue())
    commands = [it.index(folder, indexed(it, folder)) for it in installations]
    commands.append([sys.executable, "-c", BARE_LISTING, folder])
    *times, bare = in_turns([lambda it=it: 1000 * seconds(it) for it in commands], arguments.rounds)
    yield f"{FOLDERS * FILES_A_FOLDER:,} unchanged files, ms", *times
    yield f"as a multiple of a bare listing's {bare:.0f} ms", *(f"{it / bare:.2f}" for it in times)


def web(installations, arguments, work):
    photos = [file for name in SETS for file in sorted((arguments.data / name / "database").rglob("*.jpg"))]
    folder = work / f"web-{arguments.web}"
    files = enlarged(photos[:: len(photos) // arguments.web][: arguments.web], folder, large=False)

    def rate(installation):
        shutil.rmtree(work / "web", ignore_errors=True)
        return len(files) / seconds(installation.index(folder, work / "web"))

    rates = in_turns([lambda it=it: rate(it) for it in installations], 1)
    yield f"indexing {len(files):,} web-size photos, a second", *rates


def main():
    parts = {it.__name__: it for it in (formats, unchanged, web)}
    options = parser(__doc__)
    options.add_argument("others", nargs="*", type=Path, help="their `lookalike` commands")
    options.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options.add_argument("--queries", type=int, default=15, help="in each format")
    options.add_argument("--rounds", type=int, default=7, help="over the unchanged folder")
    options.add_argument("--web", type=int, default=1000, help="web-size photos to index")
    arguments = options.parse_args()
    installations = [Installation("this", Path(sysconfig.get_path("scripts"), "lookalike"))]
    installations += [Installation(f"other-{n}", it) for n, it in enumerate(arguments.others, start=1)]
    work = arguments.collections / "files"
    rows = (row for name in arguments.only for row in parts[name](installations, arguments, work))
    print_table(["", *(it.name for it in installations)], rows)


if __name__ == "__main__":
    main()

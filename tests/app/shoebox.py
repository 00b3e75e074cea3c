"""A folder as people keep them: some labels, one of them wrong, gaps, dates, places and copies."""

import csv
import shutil

from tests.photos import save, view

PALACE = (39.9984, 116.268)
# By label, the photo that its six views show. The cats were taken a month apart in 2021.
SUBJECTS = {"cat": "chelsea", "palace": "china", "coffee": "coffee"}
MISLABELLED, UNLABELLED = "cat/stray.jpg", ["loose/IMG_20230714_153012.jpg", "loose/IMG_20230714_153544.jpg"]
ORIGINAL = "2019/Holiday in Florida/Launch day at Cape Canaveral, seen from the beach.jpg"
COPY, SMALL = "Backup/launch (copy).jpg", "Phone/launch-small.jpg"


def fill(folder):
    rows = []

    def put(path, picture, label="", date="", place=("", ""), side=240):
        picture = picture.copy()
        picture.thumbnail((side, side))
        save(picture, folder / path, quality=90)
        rows.append([path, label, date, *place])

    for label, name in SUBJECTS.items():
        for number in range(6):
            date = f"2021-{number + 1:02}-05T10:11:12" if label == "cat" else ""
            place = PALACE if label == "palace" else ("", "")
            put(f"{label}/{number}.jpg", view(name, number + 1), label, date, place)
    put(MISLABELLED, view("coffee", 8), "cat")
    for number, path in enumerate(UNLABELLED, 8):
        put(path, view("china", number), date=f"2023-07-14T15:3{number - 8}:12")
    put(ORIGINAL, view("rocket"), date="2019-05-03T09:30:10", place=(28.5621, -80.5772), side=640)
    put(SMALL, view("rocket"), side=400)
    (folder / COPY).parent.mkdir()
    shutil.copy(folder / ORIGINAL, folder / COPY)
    rows.append([COPY, "", "", "", ""])
    with (folder / "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["path", "label", "date", "lat", "lon"], *rows])

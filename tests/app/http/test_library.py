"""A family's photos, found by their dates, tags, names and towns."""

import csv
import json
import shutil
import subprocess

import pytest
from PIL import ExifTags, Image

from indexer.annotations import Annotations
from indexer.annotations.xmp_writer import to_xmp
from models.location import Location
from tests.app.http.calls import TOKEN, bearer, body, detail, encoded, image_at, jpeg, search, upload
from tests.indexer.media.test_video import film
from tests.photos import photo
from tests.running import lookalike, lookalike_json, serving

LODZ, SANTIAGO = Location(51.7706, 19.4739), Location(-33.45, -70.65)
BEACH, WEDDING, PHONE = "2018/Beach/IMG_0042.jpg", "2018/Hochzeit München/b.jpg", "phone/東京タワー.jpg"


def taken(name, time, offset=None):
    exif = Image.Exif()
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Acme", "Snap 9"
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: time} | ({36881: offset} if offset else {})
    return encoded(photo(name).reduce(2), exif=exif)


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    home = tmp_path_factory.mktemp("family")
    takeout = {"title": "x.jpg", "photoTakenTime": {"timestamp": "1600000000"}}
    files = {
        BEACH: taken("coffee", "2018:07:31 23:30:00", "-05:00"),
        f"{BEACH}.xmp": to_xmp(Annotations(tags=("Anna", "Sea"), caption="Low tide", location=SANTIAGO)),
        WEDDING: taken("astronaut", "2018:08:01 00:00:00"),
        PHONE: jpeg("china"),
        f"{PHONE}.json": json.dumps(
            takeout | {"geoData": {"latitude": LODZ.lat, "longitude": LODZ.lon}}
        ).encode(),
        "scan.jpg": taken("coins", "0000:00:00 00:00:00"),
        "clip.mp4": film([photo("chelsea").resize((320, 240))] * 3).getvalue(),
        "manifest.csv": f"path,tags,price,dc:creator\n{WEDDING},anna; Ben,10.0,Turner\nscan.jpg,,9,\n".encode(),
    }
    for path, content in files.items():
        (home / "photos" / path).parent.mkdir(parents=True, exist_ok=True)
        (home / "photos" / path).write_bytes(content)
    lookalike("index", home / "photos", "--collection", home / "collection")
    with serving("--collection", home / "collection", "--token", TOKEN, "--public", "search") as client:
        client.folder, client.root = home / "photos", home / "collection"
        client.headers.update(bearer())
        yield client


def listed(client, **parameters):
    return [it["path"] for it in body(client.get("/api/images", params=parameters))["images"]]


def test_an_image_has_what_its_file_and_its_sidecar_say(family):
    image = image_at(family, BEACH)
    assert (image["taken_at"], image["tags"]) == ("2018-07-31T23:30:00-05:00", ["Anna", "Sea"])
    assert image["metadata"] == {"caption": "Low tide", "camera": "Acme Snap 9"}
    assert image["place"] == "Santiago, Chile"
    assert image_at(family, "scan")["taken_at"] is None


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"taken_after": "2018-08", "taken_before": "2019"}, {WEDDING}),
        ({"taken_before": "2018-08-01T00:00:00+02:00"}, {BEACH}),
        ({"tag": "ANNA"}, {BEACH, WEDDING}),
        ({"tag": ["anna", "sea"]}, {BEACH}),
        ({"has_location": True}, {BEACH, PHONE}),
        ({"has_location": False, "kind": "image"}, {WEDDING, "scan.jpg"}),
        ({"area": "-80,-40,20,51.7"}, {BEACH}),
        ({"area": "19,-40,-70,60"}, {BEACH, PHONE}),  # across the date line
        ({"area": "370,0,380,60"}, {PHONE}),
        ({"area": "-70.65,-33.45,-70.65,-33.45"}, {BEACH}),
        ({"kind": "video"}, {"clip.mp4"}),
        ({"folder": "2018"}, {BEACH, WEDDING}),
        ({"folder": "2018/Bea"}, set()),
        ({"q": "lodz"}, {PHONE}),
        ({"q": "MUNCHEN ben"}, {WEDDING}),
        ({"q": "img_0042"}, {BEACH}),
        ({"q": "東京"}, {PHONE}),
        ({"q": '"low tide" santi*'}, {BEACH}),
        ({"q": 'tide OR NOT ("'}, set()),
        ({"where": "dc:creator:Turner"}, {WEDDING}),
        ({"where": "price:10"}, {WEDDING}),
        ({"filter": '{"price": {"$lt": 10}}'}, {"scan.jpg"}),
        ({"filter": '{"camera": {"$exists": true}, "price": {"$nin": [9]}}'}, {BEACH, WEDDING}),
    ],
)
def test_a_filter_is_the_same_in_browsing_search_the_timeline_and_the_map(family, parameters, expected):
    assert set(listed(family, **parameters)) == expected
    assert {it["path"] for it in search(family, jpeg("flower"), **parameters)} == expected
    timeline = body(family.get("/api/timeline", params=parameters))
    assert sum(it["images"] for it in timeline["months"]) + timeline["undated"] == len(expected)
    clusters = body(family.get("/api/map", params=parameters))["clusters"]
    assert {it["image"]["path"] for it in clusters} == expected & {BEACH, PHONE}


def test_a_folder_may_be_named_by_its_whole_path(family):
    assert len(listed(family, folder=str(family.folder))) == 5
    assert listed(family, folder=f"{family.folder}/phone/") == [PHONE]


def test_each_subfolder_is_listed_with_what_its_filter_passes(family):
    counts = {it["folder"]: it["images"] for it in body(family.get("/api/folders"))["folders"]}
    assert list(counts) == ["2018", "2018/Beach", "2018/Hochzeit München", "phone"]
    assert counts == {folder: len(listed(family, folder=folder)) for folder in counts}


def test_browsing_sorts_by_date_and_counts_by_month(family):
    assert listed(family, sort="-taken_at", limit=3) == [PHONE, WEDDING, BEACH]
    first = body(family.get("/api/images?sort=taken_at&limit=1"))
    assert listed(family, sort="taken_at", limit=2, after=first["next_after"]) == [WEDDING, PHONE]
    months = [{"month": month, "images": 1} for month in ("2018-07", "2018-08", "2020-09")]
    assert body(family.get("/api/timeline")) == {"months": months, "undated": 2}
    assert body(family.get("/api/tags"))["tags"][0] == {"tag": "Anna", "images": 2}


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"taken_after": "01/02/2018"}, "`taken_after`"),
        ({"area": "0,50,10,40"}, "south is above"),
        ({"filter": "price<10"}, "JSON"),
        ({"filter": '{"price": {"$near": 1}}'}, "`$near`"),
        ({"filter": '{"price": {"$in": 1}}'}, "a list"),
        ({"filter": '{"price": null}'}, "neither text nor a number"),
        ({"filter": '{"$or": [' * 20 + '{"a": 1}' + "]}" * 20}, "nested deeper"),
    ],
)
def test_a_bad_filter_names_its_cause(family, parameters, cause):
    assert cause in detail(family.get("/api/images", params=parameters), 422)


def test_none_of_it_reaches_an_anonymous_caller(family):
    anonymous = {"Authorization": ""}
    shown = body(family.get("/api/images", headers=anonymous))["images"] + search(
        family, jpeg("coffee"), anonymous
    )
    assert not any(it[name] for it in shown for name in ("taken_at", "tags", "place", "metadata"))
    asked = "q=a tag=a taken_after=2018 taken_before=2019 has_location=false folder=a area=0,0,1,1"
    asked += " where=camera:a sort=taken_at"
    for address in (
        "/api/timeline",
        "/api/tags",
        "/api/folders",
        *(f"/api/images?{it}" for it in asked.split()),
    ):
        detail(family.get(address, headers=anonymous), 401)


def test_the_command_line_takes_the_filters(family, tmp_path):
    flags = "--collection", family.root, "--tag", "anna", "--no-location"
    assert [it["path"] for it in lookalike_json("list", *flags)["images"]] == [WEDDING]
    assert [it["path"] for it in lookalike_json("search", family.folder / BEACH, *flags)["results"]] == [
        WEDDING
    ]
    assert "Santiago" in lookalike("list", "-q", "tide", "--collection", family.root).stdout


def test_exported_sidecars_are_read_back_by_exiftool_and_never_land_among_the_photos(family, tmp_path):
    (tmp_path / "link").symlink_to(family.folder)
    for place in family.folder / "sidecars", tmp_path / "link":
        assert (
            "indexed" in lookalike("export", "--xmp", place, "--collection", family.root, check=False).stderr
        )
    lookalike("export", tmp_path / "table", "--xmp", tmp_path / "xmp", "--collection", family.root)
    with (tmp_path / "table" / "images.csv").open(encoding="utf-8-sig") as table:
        assert next(it for it in csv.DictReader(table) if it["path"] == BEACH)["tags"] == "Anna; Sea"
    if not shutil.which("exiftool"):
        pytest.skip("exiftool is not installed")
    [read] = json.loads(
        subprocess.check_output(["exiftool", "-json", "-n", tmp_path / "xmp" / f"{BEACH}.xmp"])
    )
    assert read["Subject"] == ["Anna", "Sea"]
    assert (read["GPSLatitude"], read["GPSLongitude"]) == pytest.approx((SANTIAGO.lat, SANTIAGO.lon))


def test_an_upload_has_its_own_date_until_it_is_told_otherwise(shop):
    photo_file = upload(taken("flower", "2001:02:03 04:05:06"))
    added = body(shop.post("/api/images", files=photo_file, data={"tags": "red, dahlia"}), 201)
    assert (added["taken_at"], added["tags"]) == ("2001-02-03T04:05:06", ["red", "dahlia"])
    address, correction = f"/api/images/{added['id']}", {"taken_at": "1999-12-31", "tags": None} | vars(LODZ)
    corrected = body(shop.patch(address, json=correction))
    assert (corrected["taken_at"], corrected["tags"]) == ("1999-12-31T00:00:00", [])
    assert corrected["place"] == "Łódź, Poland"
    assert "`taken_at`" in detail(shop.patch(address, json={"taken_at": "2018-02-30"}), 422)
    shop.delete(address)
    assert listed(shop, q="lodz") == []

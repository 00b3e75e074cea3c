import io

import pillow_heif
import pytest
from PIL import Image

from tests.app.http.calls import body, detail, encoded, image_at, jpeg, search, upload
from tests.photos import photo
from tests.running import wait_until


def paths(results):
    return [result["path"] for result in results]


@pytest.fixture(scope="module")
def side_by_side():
    """The astronaut on the left, and the cup of coffee from x = 512 on."""
    both = Image.new("RGB", (1112, 512))
    both.paste(photo("astronaut"))
    both.paste(photo("coffee"), (512, 0))
    return encoded(both)


@pytest.mark.parametrize("mode", ["auto", "instance", "similar", "category"])
def test_every_mode_finds_the_other_views_first(local, mode):
    assert [it["label"] for it in search(local, jpeg("china", 5), mode=mode, k=3)] == ["china"] * 3


def test_pages_of_results_follow_each_other(local):
    whole = search(local, jpeg("china", 5), k=500)
    assert len(whole) == 18
    assert search(local, jpeg("china", 5), k=4, offset=2) == whole[2:6]
    assert search(local, jpeg("china", 5), offset=5000) == []
    assert search(local, jpeg("china", 5), min_score=whole[2]["score"]) == whole[:3]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"label": ["coffee", "rocket"], "where": "view:1"}, ["coffee/1.jpg", "rocket/1.jpg"]),
        ({"path_prefix": "camera/2"}, ["camera/2.jpg"]),
        ({"near": "28.5,-80.5", "radius_km": 20}, ["rocket/0.jpg", "rocket/1.jpg", "rocket/2.jpg"]),
        ({"near": "28.5,-80.5", "radius_km": 5}, []),
        ({"label": "' OR 1=1 --"}, []),
    ],
)
def test_filters_mean_the_same_to_search_and_to_browsing(local, filters, expected):
    assert sorted(paths(search(local, jpeg("china", 5), **filters))) == expected
    page = body(local.get("/api/images", params=filters))
    assert (sorted(paths(page["images"])), page["total"]) == (expected, len(expected))


def test_grouping_gives_the_best_of_each_value(local):
    assert len({it["label"] for it in search(local, jpeg("china", 5), group_by="label", k=6)}) == 6
    assert sorted(paths(search(local, jpeg("china", 5), group_by="view"))) == [
        f"china/{n}.jpg" for n in range(3)
    ]


@pytest.mark.parametrize(("region", "label"), [("0,0,512,512", "astronaut"), ("512.4,0,600,400", "coffee")])
def test_a_region_decides_what_is_searched_and_classified(local, side_by_side, region, label):
    analysis = body(local.post("/api/analyze", params={"region": region}, files=upload(side_by_side)))
    classes = body(local.post("/api/classify", params={"region": region, "k": 1}, files=upload(side_by_side)))
    assert analysis["search"]["results"][0]["label"] == label
    assert [it["label"] for it in classes["predictions"]] == [label]


def test_a_photo_is_placed_by_its_matches(local):
    estimate = body(local.post("/api/geocode", files=upload(jpeg("china", 5))))["estimate"]
    assert (estimate["lat"], estimate["lon"]) == pytest.approx((39.9996, 116.2687), abs=0.01)


@pytest.mark.parametrize("options", [{}, {"region": "100,0,300,300"}])
def test_more_like_this_leaves_the_image_itself_out(local, options):
    image = image_at(local, "astronaut/0")
    found = body(local.get(f"/api/images/{image['id']}/similar", params={"k": 2} | options))["results"]
    assert sorted(paths(found)) == ["astronaut/1.jpg", "astronaut/2.jpg"]


def test_files_and_the_collections_own_images_can_be_compared(local, side_by_side):
    coffee, view, rocket = (image_at(local, path)["id"] for path in ("coffee/0", "coffee/1", "rocket/0"))

    def compare(files=None, **parameters):
        return body(local.post("/api/compare", params=parameters, files=files))

    assert compare({"a": jpeg("coffee"), "b": jpeg("coffee", 5)})["verified"]
    assert compare(a_id=coffee, b_id=view)["verified"]
    assert not compare(a_id=coffee, b_id=rocket)["verified"]
    matches = compare({"a": side_by_side}, b_id=coffee, region="512,0,600,400")["matches"]
    assert matches and all(abs(a[0] - 512 - b[0]) < 20 for a, b in matches)
    assert "`b_id`" in detail(local.post("/api/compare", files={"a": side_by_side}), 422)


def test_an_upload_comes_back_upright_in_a_form_that_browsers_show(local):
    pillow_heif.register_heif_opener()
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Camera maker"
    for content in (
        encoded(photo("coffee").resize((2400, 1600)), exif=exif),
        encoded(Image.new("RGB", (64, 96)), "HEIF"),
    ):
        response = local.post("/api/preview", files=upload(content))
        shown = Image.open(io.BytesIO(response.content))
        assert shown.format == "JPEG" and shown.width < shown.height <= 1600 and not shown.getexif()
        assert int(response.headers["x-height"]) == 1.5 * int(response.headers["x-width"])


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [(b"", 415, "empty"), (b"Dear Anna, ...", 415, "not an image"), (None, 422, "damaged or cut short")],
)
@pytest.mark.parametrize("route", ["search", "geocode", "preview"])
def test_a_bad_upload_is_refused_with_its_cause(local, route, content, status, cause):
    content = jpeg("china")[:5000] if content is None else content
    assert cause in detail(local.post(f"/api/{route}", files=upload(content)), status)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("k=501", "`k`"),
        ("k=" + "9" * 30, "`k`"),
        ("offset=5001", "`offset`"),
        ("mode=best", "`mode`"),
        ("min_score=nan", "`min_score`"),
        ("region=1,2,3", "x,y,w,h"),
        ("region=0,0,inf,9", "x,y,w,h"),
        ("region=1e300,0,9,9", "outside the picture"),
        ("where=colour", "key:value"),
        ("label=a%00b", "NUL"),
        ("near=1,2", "go together"),
        ("near=116,39&radius_km=1", "latitude"),
    ],
)
def test_a_bad_option_is_named(local, query, cause):
    assert cause in detail(local.post(f"/api/search?{query}", files=upload(jpeg("china"))), 422)


def test_a_request_without_its_file_says_where_that_goes(local):
    for sent in {"content": jpeg("china")}, {"data": {"file": "/a/path.jpg"}}, {"files": {"image": b"x"}}:
        assert "multipart field `file`" in detail(local.post("/api/search", **sent), 422)
    broken = local.post("/api/search", content=b"x", headers={"Content-Type": "multipart/form-data"})
    assert "boundary" in detail(broken, 422)


def test_metrics_give_the_time_of_each_stage_and_the_log_keeps_no_query(local):
    search(local, jpeg("china"), where="owner:Private-Name")
    search(local, jpeg("china"))
    local.get("/api/external/a%1B[2J%0Ab")
    metrics = local.get("/metrics").text
    for stage in ("queue", "decode", "embedding", "keypoints", "words", "geometry", "search"):
        assert f'lookalike_stage_seconds_count{{stage="{stage}"}}' in metrics
    assert 'lookalike_requests_total{route="search",status="200"}' in metrics
    assert "lookalike_images 18.0" in metrics
    wait_until(lambda: "GET /api/external/a%1B%5B2J%0Ab 4" in local.log())
    assert "POST /api/search 200" in local.log() and "Private-Name" not in local.log()

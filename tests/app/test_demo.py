import subprocess
import sys

from tests.running import environment, serving


def test_a_second_run_encodes_nothing_and_keeps_apart_from_the_users_collection(demo):
    env = {"XDG_DATA_HOME": str(demo.home), "LOOKALIKE_COLLECTION": str(demo.home / "mine")}
    with serving(command="demo", env=env) as again:
        assert "0 encoded" in again.log()
        assert again.get("/api/info").json()["images"] == 68
    assert [path.name for path in demo.home.iterdir()] == ["lookalike"]
    assert [path.name for path in (demo.home / "lookalike").iterdir()] == ["demo"]


def test_each_sample_is_a_new_view_that_finds_its_subject(demo):
    images = demo.get("/api/images").json()["images"]
    indexed = {demo.get(f"/api/images/{image['id']}/file").content for image in images}
    found = {}
    for sample in demo.get("/api/page").json()["samples"]:
        content = demo.get(sample["url"]).content
        assert content not in indexed
        results = demo.post("/api/search", files={"file": content}).json()["results"]
        found[sample["name"]] = {result["label"] for result in results if result["verified"]}
    assert found == {
        "astronaut.jpg": {"person"},
        "cat.jpg": {"cat"},
        "flower and coffee.jpg": {"flower", "coffee"},
        "motorcycle.jpg": {"motorcycle"},
        "palace.jpg": {"palace"},
        "postcards.jpg": {"person", "palace", "cat"},
        "rocket.jpg": {"rocket"},
    }


def test_the_first_sample_has_all_three_answers(demo):
    first = demo.get(demo.get("/api/page").json()["samples"][0]["url"]).content
    analysis = demo.post("/api/analyze", files={"file": first}).json()
    assert analysis["search"]["results"][0]["verified"]
    assert analysis["classify"]["predictions"][0]["probability"] > 0.5
    assert analysis["geocode"]["estimate"]["place"] == "Beijing, China"


def test_the_things_in_the_scene_are_found(demo):
    scene = demo.get("/samples/postcards.jpg").content
    objects = demo.post("/api/objects", files={"file": scene}).json()["objects"]
    assert sorted(it["results"][0]["label"] for it in objects) == ["cat", "palace", "person"]


def test_the_towns_of_the_photos_are_counted(demo):
    assert {"place": "Beijing, China", "images": 5} in demo.get("/api/places").json()["places"]


def test_every_photo_is_credited_and_only_known_places_are_given(demo):
    images = demo.get("/api/images").json()["images"]
    assert all(image["metadata"]["credit"] for image in images)
    assert {image["label"] for image in images if image["location"]} == {"palace", "rocket"}


def test_without_scikit_image_the_demo_names_its_extra(tmp_path):
    hidden = "import sys; sys.modules['skimage'] = None; from app.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", hidden, "demo"],
        capture_output=True,
        text=True,
        env=environment(XDG_DATA_HOME=str(tmp_path)),
    )
    assert done.returncode == 1
    assert '".[demo]"' in done.stderr
    assert "Traceback" not in done.stderr

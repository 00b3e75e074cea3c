import re
import shutil

from PIL import ImageEnhance, ImageOps

from tests.photos import photo, save

HOSTILE = "<script>alert(1)</script>"


def test_a_clean_collection_has_no_findings_nor_leaks_into_itself(album, cli, tmp_path):
    found = cli("audit", "--json", "--collection", album.collection, "--against", album.folder / "china")
    assert (found["mislabelled"], found["outliers"], found["confused"], found["compared"]) == ([], [], [], 3)
    assert all(not it["query"].endswith(it["image"]["path"]) for it in found["leaks"])
    assert (
        "is not a folder"
        in cli("audit", "--collection", album.collection, "--against", tmp_path / "no", fails=True).err
    )


def test_a_wrong_label_is_found_though_the_image_has_a_copy(library, cli, tmp_path):
    for number in (0, 3, 4):
        for view in range(5):
            library.put(f"{number}/{view}.jpg", number + 10 * view)
    library.put("0/stray.jpg", 53)
    library.put("0/again.jpg", 53)
    library.index(library.folder)
    for view in range(5):
        library.correct(library.ids()[f"3/{view}.jpg"], label=HOSTILE)
    found = cli("audit", "--json", "--html", tmp_path / "audit.html")
    assert {it["path"]: it["suggested"] for it in found["mislabelled"]} == {
        "0/stray.jpg": HOSTILE,
        "0/again.jpg": HOSTILE,
    }
    page = (tmp_path / "audit.html").read_text()
    assert HOSTILE not in page
    assert len(re.findall(r"data:image/jpeg;base64,/9j/", page)) == 2
    assert "2 mislabelled images" in cli("audit").out


def test_it_says_why_nothing_is_flagged(library, cli):
    library.index(library.folder)
    assert "No image has a label" in cli("audit").out
    library.fill(*(f"{number}.jpg" for number in range(10)))
    found = cli("audit", "--json")
    assert (found["outliers"], len(found["notes"])) == ([], 2)
    for path, image_id in library.ids().items():
        library.correct(image_id, label=("100APPLE", "07")[int(path[0]) % 2])
    found = cli("audit", "--json")
    assert (found["mislabelled"], found["outliers"]) == ([], [])
    assert found["notes"][0].endswith("like dates or a camera's folders: 07, 100APPLE.")


def test_leaks_are_found_through_edits_and_past_a_bad_file(album, cli, tmp_path):
    other = tmp_path / "test set"
    save(ImageOps.mirror(photo("china")).convert("L"), other / "china.png")
    save(ImageEnhance.Brightness(photo("coffee")).enhance(1.3).rotate(4), other / "deep" / "coffee.jpg")
    save(photo("flower"), other / "flower.jpg")
    shutil.copy(album.folder / "rocket" / "0.jpg", other / "rocket.jpg")
    (other / "broken.jpg").write_bytes(b"\xff\xd8\xff nonsense")
    before = sorted(other.rglob("*"))
    options = "--collection", album.collection, "--against", other
    found = cli("audit", "--json", "--html", tmp_path / "audit.html", *options)
    pairs = {(it["query"].removeprefix(f"{other}/"), it["image"]["path"]) for it in found["leaks"]}
    assert pairs >= {
        ("china.png", "china/0.jpg"),
        ("deep/coffee.jpg", "coffee/0.jpg"),
        ("rocket.jpg", "rocket/0.jpg"),
    }
    assert all(path.partition("/")[0] in query for query, path in pairs)
    assert (found["leaks"][0]["score"], [it["path"] for it in found["failed"]]) == (
        1,
        [str(other / "broken.jpg")],
    )
    assert (tmp_path / "audit.html").read_text().count("base64,/9j/") == 2 * len(pairs)
    assert sorted(other.rglob("*")) == before

"""The page and the log, while a served folder changes under them."""

import shutil
from contextlib import suppress
from pathlib import Path

import psutil
from playwright.sync_api import expect

from indexer.catalogue.collection import Collection
from tests.app.http.calls import TOKEN, bearer, body, detail
from tests.app.page.looking import PALACE, expect_accessible, expect_best, tier
from tests.photos import save, view
from tests.running import serving, wait_until

# For what waits on an indexer's start.
INDEXED = {"timeout": 120_000}


def workers_of(server, collection):
    """The server's child processes that have opened the collection."""
    found = set()
    for child in psutil.Process(server.process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if any(Path(it.path).is_relative_to(collection.root) for it in child.open_files()):
                found.add(child.pid)
    return found


def test_the_page_and_the_log_follow_a_folder(visit, tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    with serving(folder, "--collection", tmp_path / "collection", "--token", TOKEN, "--workers", 1) as server:
        server.headers.update(bearer())
        collection = Collection(tmp_path / "collection")
        page = visit(server, f"#token={TOKEN}")
        page.get_by_role("link", name="Browse").click()
        expect(page.get_by_text("No images yet")).to_be_visible()
        save(view("coins"), folder / "first.jpg")
        expect(page.locator(".tile")).to_have_count(1, **INDEXED)

        card = save(view("coffee").reduce(2), tmp_path / "card" / "0.jpg").parent
        for number in range(1, 60):
            shutil.copy(card / "0.jpg", card / f"{number}.jpg")
        (card / "cut.jpg").write_bytes((card / "0.jpg").read_bytes()[:3000])
        (folder / "manifest.csv").write_text("path,label\nnowhere.jpg,lost\n")
        # The work could be over between two of the page's looks, but it cannot end without this lock.
        with collection.lock("publish"):
            card.rename(folder / "card")
            expect(page.locator("#activity .busy")).to_be_visible(**INDEXED)
        expect(page.locator("main").get_by_text("61 images").first).to_be_visible(**INDEXED)

        page.get_by_role("link", name="2 problems").click(**INDEXED)
        status = body(server.get("/api/status"))
        for trouble in (*status["failed"], *status["manifest_faults"]):
            expect(page.locator("li", has_text=trouble["path"])).to_contain_text(trouble["reason"])
            wait_until(lambda it=trouble: all(part in server.log() for part in it.values()))
        expect(page.get_by_text("No work is under way")).to_be_visible(**INDEXED)
        expect_accessible(page)

        (folder / "card").rename(card)
        expect(page.get_by_text("60 images can no longer be found")).to_be_visible(**INDEXED)
        wait_until(lambda: "a drive is not mounted: 60." in server.log())
        fewer = server.post("/api/removals", params={"folder": str(folder), "images": 59})
        assert "None was removed" in detail(fewer, 409)
        page.get_by_role("button", name="Remove…").click()
        with collection.lock("index"):  # as when the server is indexing something else
            before = workers_of(server, collection)
            page.get_by_role("button", name="Remove", exact=True).click()
            wait_until(lambda: workers_of(server, collection) - before)
            expect(page.get_by_role("button", name="Remove", exact=True)).to_be_disabled()
            assert body(server.get("/api/info"))["images"] == 61
        expect(page.get_by_text("1 image can be searched")).to_be_visible(**INDEXED)
        expect(page.get_by_text("can no longer be found")).to_be_hidden()
        again = server.post("/api/removals", params={"folder": str(folder), "images": 60})
        assert "No removals are held" in detail(again, 409)
        wait_until(lambda: "Images in the collection: 1 (-60)." in server.log())

        (folder / "manifest.csv").write_text("colour,size\nred,3\n")
        fault = wait_until(lambda: body(server.get("/api/status"))["fault"])
        expect(page.locator("#banner")).to_contain_text(fault)
        wait_until(lambda: f"Indexing has stopped: {fault!r}" in server.log())
        assert "/api/status" not in server.log()


def test_results_and_cards_follow_an_edit_and_keep_the_focus(visit, demo, upload, tmp_path):
    page = visit(demo)
    expect(page.get_by_text("10 on the map")).to_be_visible()
    page.goto(PALACE)
    expect_best(page, "palace")
    focused = tier(page).filter(has_text="palace-view-1.jpg")
    focused.focus()

    upload(save(view("china", 4), tmp_path / "another.jpg"), label="pagoda", lat=39.9984, lon=116.268)
    expect(tier(page).filter(has_text="another.jpg")).to_be_visible()
    expect(page.get_by_text("Evidence: 6 photos")).to_be_visible()
    expect(focused).to_be_focused()
    page.get_by_role("combobox", name="Search").fill("pag")
    expect(page.get_by_role("option", name="pagoda")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("11 on the map")).to_be_visible()

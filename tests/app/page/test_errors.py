import pytest
from playwright.sync_api import expect

from tests.app.page.looking import PALACE, choose, expect_best, in_firefox_too, type_in_box
from tests.photos import save, view
from tests.running import wait_until


@in_firefox_too
def test_a_file_that_is_no_picture_or_is_cut_short_leads_to_another(visit, demo, tmp_path):
    whole = save(view("china", 3), tmp_path / "whole.jpg")
    page, button = visit(demo), "Choose a file"
    for name, content in (("notes.jpg", b"no picture"), ("cut.jpg", whole.read_bytes()[:20_000])):
        (tmp_path / name).write_bytes(content)
        choose(page, tmp_path / name, button)
        cause = demo.post("/api/search", files={"file": content}).json()["detail"]
        expect(page.get_by_role("alert")).to_contain_text(cause)
        expect(page.get_by_role("alert").get_by_role("button")).to_have_text(
            [button := "Choose another file"]
        )
    choose(page, whole, button)
    expect_best(page, "palace")

    page.reload()
    expect(page.get_by_text("Choose the photo again")).to_be_visible()


def test_a_moved_file_and_a_dropped_folder_are_named_as_the_cause(visit, demo, tmp_path):
    page = visit(demo)
    choose(page, file := save(view("china", 3), tmp_path / "query.jpg"))
    expect_best(page, "palace")
    file.rename(tmp_path / "moved.jpg")
    type_in_box(page, "palace")
    expect(page.get_by_role("alert")).to_contain_text("query.jpg cannot be read. It has been moved")
    expect(page.get_by_role("button", name="Choose another file")).to_be_visible()

    mouse, data = (
        page.context.new_cdp_session(page),
        {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1},
    )
    for kind in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 400, "data": data})
    expect(page.get_by_text("That is a folder")).to_contain_text("lookalike index FOLDER")


def test_a_bad_address_and_a_lost_connection_each_have_their_way_out(visit, demo):
    page = visit(demo, f"{PALACE}&area=nowhere&taken_after=soon")
    page.get_by_role("button", name="Clear the options").click()
    expect_best(page, "palace")
    expect(page.locator(".estimate.spot")).to_be_visible()

    page.context.set_offline(True)
    type_in_box(page, "cat")
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".tile .note").first).to_have_text("cat")


@pytest.mark.parametrize("arrived", [False, True], ids=["on its way", "arrived"])
def test_cancel_adds_nothing(visit, demo, tmp_path, arrived):
    def added():
        return demo.get("/api/images", params={"label": "unwanted"}).json()["total"]

    page = visit(demo, f"#token={demo.token}")
    page.get_by_role("button", name="Add image").click()
    page.get_by_label("Photo or video").set_input_files(save(view("page", 7), tmp_path / "scan.jpg"))
    page.get_by_label("Label (optional)").fill("unwanted")
    if arrived:
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        late = {"offline": False, "latency": 3000, "downloadThroughput": -1, "uploadThroughput": -1}
        network.send("Network.emulateNetworkConditions", late)
    else:
        page.route("**/api/images?label=*", lambda route: None)  # it never gets through
    with page.expect_request("**/api/images?label=*"):
        page.keyboard.press("Enter")
    wait_until(lambda: not arrived or added())
    with page.expect_event("requestfinished" if arrived else "requestfailed", lambda it: it.method != "GET"):
        page.get_by_role("button", name="Cancel").click()
    wait_until(lambda: page.title() and not added())  # a call to the page lets its held requests go on
    assert "open=" not in page.url

"""Findings and proposals, decided by key."""

from playwright.sync_api import expect

from tests.app.http.calls import bearer, body, image_at
from tests.app.page.keeping import unlocked
from tests.app.page.looking import PHONE, expect_accessible, in_firefox_too
from tests.app.shoebox import MISLABELLED, ORIGINAL, SMALL, UNLABELLED
from tests.running import wait_until


def expect_question(page, text):
    expect(page.locator(".question h2")).to_have_text(text, timeout=120_000)


@in_firefox_too
def test_a_wrong_label_is_accepted_by_key_and_undone(visit, shoebox):
    page = unlocked(visit, shoebox, "#/review")
    expect_question(page, "Is this “coffee” rather than “cat”?")
    expect(page.locator(".examples h3")).to_have_text(["Labelled “coffee”", "Labelled “cat”"])
    page.keyboard.press("a")
    expect(page.get_by_text("All reviewed")).to_be_visible()
    wait_until(lambda: image_at(shoebox, MISLABELLED)["label"] == "coffee")
    page.keyboard.press("u")
    expect_question(page, "Is this “coffee” rather than “cat”?")
    wait_until(lambda: image_at(shoebox, MISLABELLED)["label"] == "cat")


def test_quick_keys_each_decide_one_proposal_and_a_rejection_is_remembered(visit, shoebox):
    page = unlocked(visit, shoebox, "#/review?topic=labels")
    expect(page.get_by_text("2 to review")).to_be_visible(timeout=120_000)
    expect_accessible(page)
    rejected = page.locator(".question > a").inner_text()
    [accepted] = set(UNLABELLED) - {rejected}
    page.keyboard.type("rauaa")
    wait_until(lambda: image_at(shoebox, accepted)["label"] == "palace")
    expect(page.get_by_role("link", name="1 rejected")).to_be_visible()
    assert image_at(shoebox, rejected)["label"] is None


def test_a_rejected_place_can_be_brought_back_and_accepted_on_a_phone(visit, shoebox):
    page = unlocked(visit, shoebox, "#/review?topic=places", color_scheme="dark", **PHONE)
    page.locator(".strip").get_by_title(SMALL).tap(timeout=120_000)
    expect_question(page, "Was this taken near Titusville, United States?")
    expect(page.locator(".examples .tile")).to_have_attribute("title", ORIGINAL)
    expect_accessible(page)
    page.get_by_role("button", name="Leave it without").tap()
    expect(page.get_by_role("link", name="1 rejected")).to_be_visible()
    page.reload()
    page.get_by_role("link", name="1 rejected").tap()
    expect(page.get_by_role("button", name="Withdraw the rejection")).to_be_visible()
    expect(page.locator(".question > a")).to_have_text(SMALL)
    page.get_by_role("button", name="Give it this place").tap()
    wait_until(lambda: image_at(shoebox, SMALL)["location"] == image_at(shoebox, ORIGINAL)["location"])


def test_a_folder_with_no_labels_or_places_is_told_so(visit, shoebox, request):
    def correct(changes):
        return body(shoebox.post("/api/batch/correct", json={"changes": changes}, headers=bearer()))["undo"]

    images = body(shoebox.get("/api/images"))["images"]
    undo = correct([{"id": it["id"], "label": None, "location": None} for it in images])
    request.addfinalizer(lambda: correct(undo))
    page = visit(shoebox, "#/review")
    for topic, verdict in [
        ("Proposed labels", "There are no labels to learn from"),
        ("Proposed places", "There are no places to learn from"),
        ("Wrong labels", "There are no labels to check"),
    ]:
        page.get_by_role("link", name=topic).click()
        expect(page.get_by_text(verdict)).to_be_visible()
        expect(page.locator(".finding")).to_have_count(0)

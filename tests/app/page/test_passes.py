from playwright.sync_api import expect

from tests.running import serving


def test_the_status_page_shows_a_pass_that_it_has_never_heard_of(visit, with_trial_pass):
    library = with_trial_pass
    library.fill("a.jpg", "b.jpg")
    (library.folder / "b.jpg").unlink()
    with serving("--collection", library.root) as server:
        page = visit(server, "#/status")
        expect(page.get_by_text("File signatures has reached 1 of 2 pictures.")).to_contain_text(
            "cannot be read: 1"
        )

import pytest
from playwright.sync_api import expect

from indexer.encoding.weights import SIGLIP_WEIGHTS
from tests.app.http.calls import TOKEN
from tests.app.page.looking import choose, expect_best
from tests.hub import KEPT_AT_ONCE, mock_hub
from tests.running import serving, wait_until


def test_the_status_page_shows_a_pass_that_it_has_never_heard_of(visit, with_trial_pass):
    library = with_trial_pass
    library.fill("a.jpg", "b.jpg")
    (library.folder / "b.jpg").unlink()
    with serving("--collection", library.root) as server:
        page = visit(server, "#/status")
        expect(page.get_by_text("File signatures has reached 1 of 2 pictures.")).to_contain_text(
            "cannot be read: 1"
        )


@pytest.mark.slow
def test_a_failed_download_of_the_text_model_says_why_and_is_taken_up_again(
    visit, album, album_collection, tmp_path
):
    with mock_hub(SIGLIP_WEIGHTS, tmp_path / "hub") as hub:
        hub.status, hub.bodies = 403, [bytes(KEPT_AT_ONCE + 1)]
        env = hub.environment | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        with serving("--collection", album_collection, "--token", TOKEN, env=env) as server:
            page = visit(server, f"#token={TOKEN}")
            page.get_by_role("button", name="Turn on search by description").click()
            banner = page.locator("#banner")
            expect(banner).to_contain_text("could not be downloaded (the hub answered with status 403)")
            choose(page, album.folder / "china" / "1.jpg")
            expect_best(page, "china")

            hub.status = 200
            wait_until(lambda: hub.starts == [0, KEPT_AT_ONCE])
            expect(page.locator("#activity")).to_contain_text("a download of 1.5 GB")
            expect(banner).to_be_empty()

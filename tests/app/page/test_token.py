from playwright.sync_api import expect

from tests.app.http.calls import READ_TOKEN, printed_token
from tests.app.page.looking import HOSTILE, choose, in_firefox_too, tier
from tests.running import free_port, serving


def enter(page, token):
    page.get_by_label("Token", exact=True).fill(token)
    page.keyboard.press("Enter")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_shared_link_asks_for_the_token_and_a_restart_asks_again(visit, album_collection):
    with serving("--collection", album_collection, "--read-token", READ_TOKEN) as server:
        page = visit(server, "#/browse?open=1")
        enter(page, "a-wrong-one")
        expect(page.get_by_text("not this server's token")).to_be_visible()
        expect(page.get_by_text("Bearer")).to_have_count(0)
        enter(page, READ_TOKEN)
        expect(page.locator(".toast")).to_contain_text("That token only reads")
        button(page, "Unlock to edit").click()
        enter(page, f" {server.base_url}/#token={printed_token(server)} ")
        picture = page.get_by_role("dialog").get_by_role("img", name="0.jpg")
        expect(picture).to_have_js_property("naturalWidth", 512)  # by the cookie
        expect(button(page, "Delete")).to_be_visible()

        other = page.context.new_page()
        other.goto("/#/browse")
        expect(other.locator(".tile").first).to_be_visible()
        expect(button(other, "Unlock")).to_be_visible()
        button(other, "Lock").click()
        for tab in (other, page):
            expect(tab.get_by_text("This collection is private")).to_be_visible()
        other.close()

        page.goto(f"#token={printed_token(server)}")
        expect(picture).to_be_visible()  # the lock has left it in the address
        page.keyboard.press("Escape")
        page.wait_for_url("**/#/browse")

    expect(page.get_by_text("The server does not answer")).to_be_visible()
    with serving("--collection", album_collection, "--port", server.base_url.port) as again:
        expect(button(page, "Add image")).to_be_hidden()
        expect(button(page, "Lock")).to_be_hidden()
        button(page, "Unlock").click()
        enter(page, printed_token(again))
        expect(button(page, "Add image")).to_be_visible()
        expect(page.get_by_text("The server does not answer")).to_be_hidden()


@in_firefox_too
def test_the_printed_link_unlocks_and_lock_locks(visit, demo):
    page = visit(demo, f"#token={demo.token}")
    expect(button(page, "Add image")).to_be_visible()
    expect(button(page, "Unlock")).to_be_hidden()
    assert demo.token not in page.url
    button(page, "Lock").click()
    expect(button(page, "Unlock")).to_be_visible()
    expect(page.locator("#add:visible, #lock-up:visible")).to_have_count(0)


def test_a_public_search_hides_the_rest_and_the_token_brings_street_tiles(visit, album, album_collection):
    tiles = f"http://127.0.0.1:{free_port()}"
    options = ["--token", "open-sesame", "--public", "search", "--tile-url", tiles + "/{z}/{x}/{y}.png"]
    with serving("--collection", album_collection, *options, "--tile-credit", HOSTILE) as server:
        page = visit(server)
        choose(page, album.folder / "china" / "1.jpg")
        tier(page).first.click()
        expect(page.locator(".comparison")).to_be_visible()
        expect(page.locator("nav:visible, .map, [download]")).to_have_count(0)

        page.route(f"{tiles}/**", lambda route: route.fulfill(path=album.folder / "china" / "0.jpg"))
        page.keyboard.press("Escape")
        page.wait_for_url(lambda url: "open=" not in url)  # closing goes back, which would undo the next step
        page.goto("#token=open-sesame")
        page.get_by_role("link", name="Map").click()
        expect(page.locator("img.leaflet-tile-loaded").first).to_be_attached()
        expect(page.locator(".leaflet-control-attribution").first).to_contain_text(HOSTILE)

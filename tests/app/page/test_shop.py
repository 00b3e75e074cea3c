"""docs/shop.md, followed as written: a real nginx in front, and a shop's page on another origin."""

import os
import re
import shutil
import subprocess
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from tests.app.http.calls import body, detail, printed_token
from tests.photos import save, view
from tests.running import free_port, serving, wait_until
from tests.test_docs import ROOT, commands

PAGE = ROOT / "docs" / "shop.md"
NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; types {{ text/html html; }}
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path f; uwsgi_temp_path u; scgi_temp_path s;
    server {{ listen 127.0.0.1:{search}; {location} }}
    server {{ listen 127.0.0.1:{stripping}; location /visual/ {{ proxy_pass {server}/; }} }}
    server {{ listen 127.0.0.1:{shop}; listen 127.0.0.1:{stranger}; root site; }}
}}
"""


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not (nginx := shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")):
        pytest.skip("nginx is not installed")
    home = tmp_path_factory.mktemp("shop")
    ports = {name: free_port() for name in ("search", "stripping", "shop", "stranger")}
    site = SimpleNamespace(**{name: f"http://127.0.0.1:{port}" for name, port in ports.items()})
    for file, picture in (
        ("mug-front", view("coffee")),
        ("mug-side", view("coffee", 1)),
        ("poster", view("china")),
    ):
        save(picture, home / "products" / f"{file}.jpg")
    (home / "products" / "manifest.csv").write_text(block("csv"))
    (home / "site").mkdir()
    (home / "site" / "index.html").write_text(
        block("html").replace("https://search.example.org", site.search)
    )
    site.photo, site.other = (save(view(it, 5), home / f"{it}.jpg") for it in ("coffee", "brick"))

    [words] = [words for name, *words in commands(PAGE) if name == "serve"]
    stand_ins = {"products": home / "products", "https://shop.example.org": site.shop}
    with serving(*(stand_ins.get(it, it) for it in words), "--collection", home / "collection") as server:
        site.token, inner = printed_token(server), f"http://127.0.0.1:{server.base_url.port}"
        location = block("nginx").replace("http://127.0.0.1:8000", inner)
        (home / "nginx.conf").write_text(NGINX.format(location=location, server=inner, **ports))
        with subprocess.Popen([nginx, "-p", home, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
            try:
                wait_until((home / "nginx.pid").exists)
                yield site
            finally:
                proxy.terminate()


def test_the_search_box_works_on_the_named_site_and_on_no_other(site, browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(site.shop)
        page.get_by_label("Search by photo").set_input_files(site.photo)
        expect(page.locator("figure")).to_have_text(["MUG-1: 12.50"])
        expect(page.locator("figure img")).to_have_js_property("naturalWidth", 320)
        page.get_by_label("Search by photo").set_input_files(site.other)
        expect(page.locator("#products")).to_have_text("We have nothing like it.")

        page.goto(site.stranger)
        with page.expect_event("pageerror"):
            page.get_by_label("Search by photo").set_input_files(site.photo)


def test_anonymous_callers_see_filter_and_group_by_the_public_keys_alone(site):
    def get(address):
        return httpx.get(f"{site.search}/visual/api/images{address}")

    [poster] = body(get("?where=sku:POSTER-7"))["images"]
    assert poster["metadata"] == {"sku": "POSTER-7", "price": "30"}
    for private in (
        "?where=cost:9",
        '?filter={"$or": [{"sku": "x"}, {"cost": {"$ne": 9}}]}',
        "/1/similar?group_by=cost",
    ):
        assert "private" in detail(get(private), 401)


@pytest.mark.parametrize("proxy", ["search", "stripping"])
def test_the_page_and_the_docs_work_under_the_root_path(site, browser, proxy):
    with browser.new_context() as context:
        page, failed = context.new_page(), []
        page.on("response", lambda it: it.status >= 400 and failed.append(it.url))
        page.goto(f"{getattr(site, proxy)}/visual/#token={site.token}")
        page.get_by_role("link", name="Browse").first.click()
        expect(page.locator("main img").first).to_have_js_property("naturalWidth", 320)
        original = page.evaluate("fetch('api/images/1/file').then((it) => it.status)")  # by the cookie alone
        page.goto(f"{getattr(site, proxy)}/visual/docs")
        expect(page.get_by_text("/api/batch/search")).to_be_visible()
        assert (original, failed) == (200, [])

"""Real Chromium, pointed at the running demo."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


# Not for the session: Playwright keeps an event loop running in this thread, which other tests must not meet.
@pytest.fixture(scope="module")
def browser():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("no Chromium on PATH, and the variable CHROMIUM names none")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a server's page. The test fails if a script does, or the page tries to reach another host."""
    contexts, faults = [], []

    def open_page(server, address="", **options):
        origin = str(server.base_url).rstrip("/")
        contexts.append(browser.new_context(base_url=origin, **options))
        page = contexts[-1].new_page()
        page.requests = []
        page.on("request", lambda request: page.requests.append(request))
        page.on("pageerror", lambda error: faults.append(error.stack))
        # What the server's policy blocks never becomes a request, but is reported here.
        page.on("console", lambda it: "Content Security Policy" in it.text and faults.append(it.text))
        page.context.route(
            re.compile(f"^https?://(?!{re.escape(origin.removeprefix('http://'))}/)"),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        page.goto(f"/{address}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def upload(demo):
    """Adds a file to the demo's collection for the length of one test."""
    headers, added = {"Authorization": f"Bearer {demo.token}"}, []

    def add(file, name=None, **description):
        files = {"file": (name or file.name, file.read_bytes())}
        added.append(
            demo.post("/api/images", params=description, files=files, headers=headers)
            .raise_for_status()
            .json()
        )
        return added[-1]

    yield add
    for image in added:
        demo.delete(f"/api/images/{image['id']}", headers=headers).raise_for_status()

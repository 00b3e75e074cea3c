"""Real browsers, pointed at the running demo."""

import os
import re
import shutil
from contextlib import ExitStack
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

ELSEWHERE = re.compile(r"https?://(?!127\.0\.0\.1:)")
# Firefox reports this of a user's file as if a script had failed.
BAD_IMAGE = "Image corrupt or truncated"

# The names that each browser may have on PATH, and how it is started. A stock Firefox speaks WebDriver BiDi.
BROWSERS = {
    "chromium": (["chromium", "chromium-browser", "google-chrome"], {"args": ["--disable-gpu"]}),
    "firefox": (["firefox-esr", "firefox"], {"channel": "moz-firefox"}),
}


# Not for the session: Playwright keeps an event loop running in this thread, which other tests must not meet.
@pytest.fixture(scope="package")
def launched():
    """Gives a browser by name, started at most once."""
    with sync_playwright() as playwright, ExitStack() as running:

        @cache
        def launch(name):
            programs, options = BROWSERS[name]
            found = filter(None, map(shutil.which, [os.environ.get(name.upper(), ""), *programs]))
            if not (program := next(found, None)):
                pytest.skip(f"no {name} on PATH, and the variable {name.upper()} names none")
            return running.enter_context(playwright[name].launch(executable_path=program, **options))

        yield launch


@pytest.fixture
def browser(launched, request):
    """Chromium, unless the test is marked `in_firefox_too`."""
    return launched(getattr(request, "param", "chromium"))


@pytest.fixture
def visit(browser):
    """Opens a server's page. The test fails if a script does, or the page tries to reach another host."""
    contexts, faults = [], []

    def open_page(server, address="", **options):
        origin = str(server.base_url).rstrip("/")
        # Without a GPU, a spinner takes the core that the server needs.
        contexts.append(browser.new_context(base_url=origin, reduced_motion="reduce", **options))
        page = contexts[-1].new_page()
        page.requests = []
        page.on("request", lambda request: page.requests.append(request))
        page.on("pageerror", lambda error: BAD_IMAGE in error.message or faults.append(error.stack))
        # What the server's policy blocks never becomes a request, but is reported here.
        page.on("console", lambda it: "Content Security Policy" in it.text and faults.append(it.text))
        page.on("request", lambda it: ELSEWHERE.match(it.url) and faults.append(it.url))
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

"""Headless Chromium, for the tests of both pages."""

import shutil

import pytest

WIDE, NARROW = {"width": 1200, "height": 800}, {"width": 320, "height": 700}


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(params=[WIDE, NARROW], ids=["wide", "narrow"])
def page(browser, request):
    """A tab that must end without a script's error, and no wider than its window."""
    with browser.new_context(viewport=request.param) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []
        assert page.evaluate("document.documentElement.scrollWidth") <= request.param["width"]


def note_requests(page):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    return urls

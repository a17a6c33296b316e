"""What the tests of the page share."""

import pytest

from tests.browser import NARROW

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)
narrow_only = pytest.mark.parametrize("page", [NARROW], ids=["narrow"], indirect=True)


def hold(page, path):
    """List the requests for a path, which get no response until the test gives one."""
    routes = []
    page.route(f"**/{path}", lambda route: routes.append(route))
    return routes


def wait_for_requests(page, routes, count):
    while len(routes) < count:
        page.wait_for_timeout(10)


def read_marked_columns(page):
    page.wait_for_selector("#map .chosen")
    return "".join(page.locator("#map .chosen").all_text_contents())

import tempfile
from urllib.parse import urlsplit

import pytest

from benchmarks.browser import chromium, serving, settle


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def built_in_server():
    with (
        tempfile.TemporaryDirectory() as empty,
        serving(CLIMLENS_DATA=empty, CLIMLENS_CACHE=f"{empty}/cache") as server,
    ):
        yield server


@pytest.fixture(scope="session")
def real_server():
    with serving() as server:
        yield server


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails on any error in the browser or the server's log, and on any outside request."""
    faults, contexts, servers = [], [], []

    def refuse_outsiders(route):
        faults.append(f"asked for {route.request.url}")
        route.abort()

    def open_page(server, query="", url=None, **options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options)
        contexts.append(context)
        servers.append((server, len(server.log.read_text())))
        context.route(lambda url: urlsplit(url).hostname not in ("localhost", "127.0.0.1"), refuse_outsiders)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.goto(f"{url or server.url}?{query}")
        settle(page)
        return page

    open_page.faults = faults
    yield open_page
    found = faults + [complaint for server, start in servers for complaint in server.complaints(start)]
    for context in contexts:
        context.close()
    assert not found

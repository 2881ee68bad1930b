"""`viewing` is imported late, since `make test` does not install Selenium."""

import pytest

from support import SANITIZE


# The sanitizers watch only the C, which does the same for either browser.
@pytest.fixture(scope="module", params=["chromium"] if SANITIZE else ["chromium", "firefox"])
def driver(request):
    from viewing import open_browser

    with open_browser(name=request.param) as driver:
        yield driver


@pytest.fixture
def page(driver):
    from viewing import Page

    page = Page(driver)
    yield page
    assert page.faults() == []

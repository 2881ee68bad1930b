import pytest
from viewing import Page, open_browser

from support import SANITIZE


# The sanitizers watch only the C, which does the same for either browser.
@pytest.fixture(scope="session", params=["chromium"] if SANITIZE else ["chromium", "firefox"])
def driver(request):
    with open_browser(name=request.param) as driver:
        yield driver


@pytest.fixture
def page(driver):
    page = Page(driver)
    yield page
    assert page.faults() == []

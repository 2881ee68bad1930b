import pytest
from driver import LANGUAGES, Driver


@pytest.fixture(params=LANGUAGES)
def library(request):
    """A library that is not yet connected."""
    driver = Driver(request.param)
    yield driver
    driver.finish()


@pytest.fixture
def client(daemon, library):
    """A library that has opened the world `arena`."""
    library.connect(endpoint=daemon.listen)
    library.open(world="arena")
    return library


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """Gives every skip one place, so that the summary says once what is missing."""
    report = (yield).get_result()
    if report.skipped:
        report.longrepr = (__file__, 1, report.longrepr[2])

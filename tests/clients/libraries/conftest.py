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

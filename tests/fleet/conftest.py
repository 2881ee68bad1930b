import contextlib
import itertools

import pytest

from fleet.relaying import S3, Nats, Process, relay_command


@contextlib.contextmanager
def processes(folder):
    """Starts programs, and kills them at the end."""
    numbers = itertools.count()
    with contextlib.ExitStack() as stack:

        def start(command, **variables):
            process = Process(folder / f"process-{next(numbers)}", command, **variables)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def start(tmp_path):
    with processes(tmp_path) as starter:
        yield starter


@pytest.fixture
def start_relay(start):
    return lambda daemon, *flags, **variables: start(relay_command(daemon, *flags), **variables)


@pytest.fixture
def place(tmp_path):
    return tmp_path / "archive"


@pytest.fixture
def nats(start, tmp_path):
    return Nats(start, tmp_path / "nats")


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3")
    with processes(folder) as starter:
        yield S3(starter, folder / "settings")

import contextlib
import os
import re

import pytest

pytest.register_assert_rewrite("support")

from support import ROOT, Daemon  # noqa: E402

# What `make test` leaves for `make test-all`, because it needs more packages. Each pattern is
# searched for in a test's path and name, such as `clients/c/test_c_page.py::test_example[0]`.
EXTRAS = {
    "the Node.js client": r"[\[-]node[\]-]|_node\.py|test_the_platformer",
    "the C# client": r"[\[-]csharp[\]-]|_csharp\.py|test_pong",
    "collide-core, and the arena in a browser": r"test_arena\.py",
    "the viewer's page in a browser": r"test_viewer_(?!server)",
    "installing, packages and deployment files": r"^deploy/",
    "the benchmark against Box2D and Chipmunk": r"^bench/.*test_(results|every_engine|a_race)",
    "the relay with NATS and S3": r"^fleet/test_(stream|cloud|kills|nothing_lost|demo)\.py",
    "Arrow and Parquet": r"test_parquet\.py",
    "the headers as C++": r"test_the_headers_compile_as_cpp",
    "the man pages": r"test_the_man_page",
}
PART = os.environ.get("COLLIDED_TEST_PART")


def is_extra(path, name=""):
    place = f"{os.path.relpath(path, ROOT / 'tests')}::{name}"
    return any(re.search(pattern, place) for pattern in EXTRAS.values())


def pytest_ignore_collect(collection_path):
    """Such a file may import a module that is not installed."""
    return True if PART == "basic" and is_extra(collection_path) else None


def pytest_collection_modifyitems(items):
    if PART:
        items[:] = [item for item in items if is_extra(item.path, item.name) == (PART == "extra")]


def pytest_terminal_summary(terminalreporter):
    if PART == "basic":
        terminalreporter.write_line("Left for `make test-all`:")
        for what in EXTRAS:
            terminalreporter.write_line(f"  {what}")


@pytest.fixture
def start_daemon():
    """Starts daemons as Daemon(...) does, and stops them when the test ends."""
    with contextlib.ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(Daemon(*flags, **options))


@pytest.fixture
def daemon(start_daemon):
    """A running daemon with no worlds."""
    return start_daemon()

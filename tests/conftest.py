import contextlib

import pytest

pytest.register_assert_rewrite("support")

from support import Daemon  # noqa: E402


@pytest.fixture
def start_daemon():
    """Starts daemons as Daemon(...) does, and stops them when the test ends."""
    with contextlib.ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(Daemon(*flags, **options))


@pytest.fixture
def daemon(start_daemon):
    """A running daemon with no worlds."""
    return start_daemon()

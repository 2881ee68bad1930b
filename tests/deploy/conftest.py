import contextlib
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import ROOT, SANITIZE
from support.languages import build_name, run, user_environment

# Nobody installs a sanitized build, so these tests belong to the plain one.
collect_ignore_glob = ["test_*.py"] if SANITIZE else []


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A prefix that this build has been installed into."""
    prefix = tmp_path_factory.mktemp("prefix")
    run(
        "make",
        "-C",
        ROOT,
        "install",
        f"BUILD={build_name()}",
        f"PREFIX={prefix}",
        env=user_environment(),
    )
    return prefix


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """The work tree as it stands, committed elsewhere and cloned by URL."""
    origin, folder = tmp_path_factory.mktemp("origin"), tmp_path_factory.mktemp("clone")
    git = ["git", f"--git-dir={origin}", "-c", "user.name=test", "-c", "user.email=test@invalid"]
    run(*git, "init", "--bare")
    run(*git, f"--work-tree={ROOT}", "add", "--all")
    run(*git, f"--work-tree={ROOT}", "commit", "--no-gpg-sign", "--message=Snapshot")
    run("git", "clone", f"file://{origin}", folder)
    return folder


@pytest.fixture
def short_folder():
    """Not tmp_path, because a socket's path holds only 107 bytes."""
    folder = Path(tempfile.mkdtemp(prefix="collided-"))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def background():
    """Starts programs, and stops them last first when the test ends."""

    def stop(process):
        process.kill()
        process.communicate()

    with contextlib.ExitStack() as stack:

        def start(*command, **options):
            process = subprocess.Popen([str(word) for word in command], text=True, **options)
            stack.callback(stop, process)
            return process

        yield start


@pytest.fixture
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as server:
            return server.getsockname()[1]

    return find

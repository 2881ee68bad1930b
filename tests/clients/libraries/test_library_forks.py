"""A Python client that a forked child inherits."""

import subprocess

from support.daemon import PATIENCE_S
from support.languages import checkout_environment, python_program


def test_parent_and_children_go_on_with_one_client():
    command = python_program("tests/clients/python/forking_game.py")
    done = subprocess.run(
        command, env=checkout_environment(), capture_output=True, text=True, timeout=2 * PATIENCE_S
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "child heard [1]",
        "child heard [1]",
        "parent heard [1, 2]",
        "['parent', 'child', 'child', 'parent']",
    ]

"""A Python client in a forked child, and in an exit handler."""

import subprocess

from support.daemon import PATIENCE_S
from support.languages import checkout_environment, python_program


def lines_printed_by(game):
    command = python_program(f"tests/clients/python/{game}.py")
    done = subprocess.run(
        command, env=checkout_environment(), capture_output=True, text=True, timeout=2 * PATIENCE_S
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_parent_and_children_go_on_with_one_client():
    assert lines_printed_by("forking_game") == [
        "child heard [1]",
        "child heard [1]",
        "parent heard [1, 2]",
        "['parent', 'child', 'child', 'parent']",
    ]


def test_exit_handlers_use_the_client_or_hear_that_it_is_closed():
    assert lines_printed_by("exiting_game") == [
        "tick 2",
        "the client is closed, as the program is exiting",
    ]

"""Holds the demo, the manual and --help against the programs themselves."""

import os
import re
import shutil
import subprocess

import pytest

from support import BUILD, ROOT, collidectl, program
from support.languages import python_program, run

# These have pages and tests of their own.
ELSEWHERE = {"import", "view", "bench", "relay", "fetch", "release"}


def words(*command):
    return [line.split()[0] for line in collidectl("help", "--words", *command).stdout.splitlines()]


def commands():
    return [word for word in words() if not word.startswith("-")]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """What `make demo` printed, and the file that it left."""
    data = tmp_path_factory.mktemp("demo")
    built = [f"--assume-old={BUILD / name}" for name in ("demo", "collided", "collidectl")]
    make = ["make", "-C", ROOT, *built, "play-demo", f"BUILD={BUILD}", f"DEMO_DATA={data}"]
    return subprocess.check_output(make, text=True), data / "dungeon.db"


@pytest.fixture
def shell(demo, start_daemon, tmp_path):
    """Runs lines beside a copy of the demo's match, which a daemon serves too."""
    daemon = start_daemon(start=False)
    daemon.data.mkdir(mode=0o700)
    (tmp_path / "collided-data").symlink_to(daemon.data)
    for folder in (tmp_path, daemon.data):
        shutil.copy(demo[1], folder)
    daemon.start()
    path = f"{BUILD}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "COLLIDE_ENDPOINT": daemon.listen}
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return lambda line: subprocess.run(line, shell=True, cwd=tmp_path, env=environment, **merged)


def test_the_demo_tells_its_story_in_order(demo):
    story = [
        "begin +hero and pool",
        "continue +hero and pool",
        "kill -9",
        "made tick 89",
        "end +hero and pool",
        "mark +treasure",
        "from tick 85 until tick 99",
        "180 ticks resolved again",
        f"collidectl view --file {re.escape(str(demo[1]))}",
    ]
    assert re.search(".*".join(story), demo[0], re.S)
    killed, successor = re.findall(r"(?:kill -9|daemon) (\d+)", demo[0])
    assert killed != successor


def sessions(page):
    """Each command of the page's console blocks, with the output shown for it."""
    for block in re.findall(r"^```console\n(.*?)^```", page, re.M | re.S):
        for command, shown in re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", block, re.M):
            yield command.replace("\n> ", "\n"), shown


@pytest.mark.parametrize("name", ["history.md", "collidectl.md", "fleet.md", "../README.md"])
def test_the_manual_shows_what_its_commands_print(shell, name, tmp_path):
    if name == "history.md":
        run(*python_program("clients/examples/season.py"), tmp_path / "season")

    def without_hashes(text):
        return re.sub(r"hash [0-9a-f]{16}", "hash", text)

    examples = list(sessions((ROOT / "docs" / name).read_text()))
    assert examples
    for command, shown in examples:
        assert without_hashes(shell(command).stdout) == without_hashes(shown), command


def test_every_example_in_the_help_works(shell):
    for command in sorted(
        set(commands()) - ELSEWHERE, key=lambda name: (name == "drop", name == "finish", name)
    ):
        done = shell(collidectl(command, "--help").stdout.split("Example\n")[1])
        assert done.returncode == 0, f"{command}: {done.stdout}"


def test_the_manual_has_every_command_and_option():
    page = (ROOT / "docs/collidectl.md").read_text()
    table = page.split("## Commands")[1].split("##")[0]
    assert re.findall(r"^\| `(\w+)", table, re.M) == commands()
    known = {option for command in commands() for option in words(command)}
    described = set(re.findall(r"`(--[a-z-]+)", page))
    assert described <= known
    for command in set(commands()) - ELSEWHERE:
        assert set(words(command)) - {"--help"} <= described


@pytest.mark.parametrize("name", ["collided", "collidectl"])
def test_the_man_page_has_all_that_help_has(name):
    render = ["man", "--warnings", "--local-file", BUILD / f"man/{name}.1"]
    environment = os.environ | {"MANWIDTH": "1000", "LC_ALL": "C"}
    page = subprocess.run(render, capture_output=True, text=True, env=environment, check=True)
    assert page.stderr == ""
    lines = subprocess.check_output([program(name), "--help"], text=True).splitlines()
    entries = [line.split() for line in lines if line.startswith("  ")]
    assert len(entries) > 10
    for entry in entries:
        assert " ".join(entry[1:]) in " ".join(page.stdout.split())

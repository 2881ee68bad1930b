"""Includes and calls run one way, as the table of folders in docs/architecture.md says."""

import re
import subprocess
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

from support import BUILD, ROOT

SOURCES = sorted(
    path.relative_to(ROOT)
    for top in ("proto", "store", "service", "clients")
    for path in (ROOT / top).rglob("*.[ch]")
    if "node_modules" not in path.parts
)
INCLUDE_PATH = re.findall(
    r"-I(\S+)", re.search(r"INCLUDES :=.*", (ROOT / "Makefile").read_text())[0]
)


def read_table():
    """Each row's folder, and the folders in its last cell."""
    page = (ROOT / "docs/architecture.md").read_text()
    section = page.split("\n## Folders\n")[1].split("\n## ")[0]
    rows = [line.strip("|").split("|") for line in section.splitlines() if line.startswith("| `")]
    return {
        Path(row[0].strip(" `")): {Path(name) for name in re.findall(r"`(.+?)`", row[-1])}
        for row in rows
    }


TABLE = read_table()


def row_of(file):
    """A folder with no row is part of the nearest one around it."""
    row = next((folder for folder in file.parents if folder in TABLE), None)
    assert row, f"{file} is in no folder of the table"
    return row


def allowed_for(row):
    return {row}.union(*map(allowed_for, TABLE[row]))


def includes():
    """Each file with each of the project's headers that it includes."""
    for file in SOURCES:
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', (ROOT / file).read_text(), re.M):
            places = (ROOT / folder / name for folder in (file.parent, *INCLUDE_PATH))
            if header := next((place for place in places if place.is_file()), None):
                yield file, header.resolve().relative_to(ROOT)


def assert_no_cycle(uses):
    """`uses[a][b]` says how a uses b."""
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        cycle = error.args[1]
        steps = [f"{a} uses {b}: {uses[a][b]}" for b, a in zip(cycle, cycle[1:], strict=False)]
        pytest.fail("\n".join(reversed(steps)), pytrace=False)


def test_the_table_names_real_folders_and_has_no_cycle():
    assert [row for row in TABLE if not (ROOT / row).is_dir()] == []
    assert set().union(*TABLE.values()) - set(TABLE) == set()
    assert_no_cycle({row: dict.fromkeys(used, "in the table") for row, used in TABLE.items()})


def test_each_include_is_one_that_the_table_allows():
    found = list(includes())
    assert len(found) > len(SOURCES)
    forbidden = [
        f"{file} includes {header}"
        for file, header in found
        if row_of(header) not in allowed_for(row_of(file))
    ]
    assert forbidden == []


def test_no_folders_include_each_other():
    uses = defaultdict(dict)
    for file, header in includes():
        if file.parent != header.parent:
            uses[file.parent][header.parent] = f"{file.name} includes {header.name}"
    assert_no_cycle(uses)


@pytest.mark.parametrize("folder", ["service", "clients/tools/import"])
def test_no_files_call_each_other(folder):
    objects = {
        str(BUILD / "obj" / file.with_suffix(".o")): file
        for file in SOURCES
        if file.suffix == ".c"
        and file.is_relative_to(folder)
        and file.name != "extension.c"  # which is not part of the daemon
    }
    symbols = subprocess.check_output(["nm", "-A", "-P", "-g", *objects], text=True)
    defined, needed = {}, []
    for path, name, kind in re.findall(r"^(.+): (\S+) (\w)", symbols, re.M):
        if kind == "U":
            needed.append((objects[path], name))
        else:
            defined[name] = objects[path]
    uses = defaultdict(dict)
    for file, name in needed:
        if name in defined:
            uses[file][defined[name]] = name
    assert uses
    assert_no_cycle(uses)

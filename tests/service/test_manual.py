"""Holds the manual against what the daemon itself accepts and reports."""

import doctest
import re
import subprocess

import pytest

from service.talk import World
from support import ROOT, program

PROTOCOL = (ROOT / "docs/protocol.md").read_text()
OPERATIONS = (ROOT / "docs/operations.md").read_text()


def rows(page, heading):
    """The cells of the table whose first column has this heading."""
    table = re.search(rf"^\| {heading} \|.*\n\|[-|]+\n((?:\|.*\n)+)", page, re.M)[1]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]


def names(*cells):
    return [name for cell in cells for name in re.findall(r"`([-\w]+)[^`]*`", cell)]


def first_column(page, heading):
    return names(*(row[0] for row in rows(page, heading)))


def tables():
    """Each of the daemon's tables, as the list_tables program prints it."""
    lines = subprocess.check_output([program("tests/list_tables")], text=True).splitlines()
    return {name: words for name, *words in map(str.split, lines)}


@pytest.mark.parametrize("page", ["protocol", "matches"])
def test_the_examples_run(daemon, page):
    text = (ROOT / f"docs/{page}.md").read_text()
    example = doctest.DocTestParser().get_doctest(text, {"call": daemon.ask}, "", "", 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted > 0 and outcome.failed == 0


def test_every_operation_is_documented_with_its_fields():
    known = tables()
    groups = {"settings": "Setting", "commands": "Command"}
    documented = set(
        re.findall(r"^## (\w+)$", (ROOT / "docs/operations-on-history.md").read_text(), re.M)
    )
    for operation, takes, writes, _ in rows(PROTOCOL, "Operation"):
        (name,) = names(operation)
        fields = names(takes)
        for word, heading in groups.items():
            fields += first_column(PROTOCOL, heading) * (word in takes)
        assert sorted(fields) == sorted(known[f"op:{name}"]), name
        assert (writes == "yes") == (name in known["writes"]), name
        documented.add(name)
    assert documented == {name[3:] for name in known if name.startswith("op:")}


def test_the_vocabulary_is_documented():
    known = tables()
    assert first_column(PROTOCOL, "Body field") == known["body"]
    assert first_column(PROTOCOL, "Code") == known["codes"]
    assert first_column(PROTOCOL, "List") == known["lists"]
    for query, takes, _ in rows(PROTOCOL, "Query"):
        assert [*names(takes), "type", "mask", "ignore", "at"] == known[f"query:{names(query)[0]}"]


def test_replies_are_documented(daemon):
    sizes = World(daemon).step(packed=True, want=["default", "ground"])["sizes"]
    packed = rows(PROTOCOL, "Packed list")
    assert {name: int(size) for cell, size, _ in packed for name in names(cell)} == sizes
    status = daemon.call(op="status")
    assert set(first_column(PROTOCOL, "`status` gives")) == set(status) - {"ok"}
    assert all(f"`{key}`" in PROTOCOL for key in status["worlds"][0])


def test_every_limit_is_documented_with_its_value(daemon):
    def number(text):
        return int(text.removesuffix(" MiB").replace(",", "")) << 20 * text.endswith("MiB")

    documented = {names(name)[0]: number(value) for name, value, *_ in rows(OPERATIONS, "Limit")}
    assert documented == daemon.call(op="hello")["limits"]


def test_every_option_is_documented_with_its_default():
    text = subprocess.check_output([program("collided"), "--help"], text=True)
    options = dict(re.findall(r"^  (--[-\w]+).*?(?:\(default: (\S+)\))?$", text, re.M))
    documented = {
        names(flag)[0]: "".join(re.findall("`(.*)`", default))
        for flag, default, _ in rows(OPERATIONS, "Option")
    }
    assert documented | {"--help": "", "--version": ""} == options


def test_every_metric_is_documented():
    assert sorted(first_column(OPERATIONS, "Metric")) == sorted(tables()["metrics"])

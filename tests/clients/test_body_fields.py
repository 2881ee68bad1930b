"""Holds the source of each binding against the table of body fields."""

import re
import subprocess

import pytest

from support import ROOT, program


@pytest.fixture(scope="module")
def tables():
    lines = subprocess.check_output([program("tests/list_tables")], text=True).splitlines()
    return {name: words for name, *words in map(str.split, lines)}


@pytest.fixture
def keys(tables):
    return set(tables["body"])


def block(path, opening, closing=r"^\s*}"):
    """The source between the two patterns."""
    (file,) = ROOT.glob(path)
    return re.search(f"{opening}(.*?){closing}", file.read_text(), re.S | re.M)[1]


def members(source):
    return set(re.findall(r"^ +(\w+)\??:", source, re.M))


def snake_case(name):
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def test_python_types_have_every_field(keys):
    def of(name):
        return members(block("clients/python/collide/commands.py", rf"^class {name}\(", "^class"))

    assert of("_BodyFields") | of("Body") == keys
    assert of("_BodyFields") | of("Change") == keys | {"cells"}


def test_typescript_types_have_every_field(keys):
    assert members(block("clients/node/src/protocol.ts", "interface Body {")) == keys


def test_the_viewer_reads_only_fields_that_exist(keys):
    read = members(block("clients/**/viewer/page/types.d.ts", "interface Fields {"))
    assert {"id", "pos"} <= read <= keys


def test_the_dotnet_body_has_every_field_and_converts_it(keys, tables):
    path = "clients/csharp/Body.cs"
    record = block(path, r"record Body\(ulong Id\)", "^}")
    properties = set(re.findall(r"(\w+) { get; init; }", record))
    assert {"id", *map(snake_case, properties)} == keys
    for conversion in (block(path, r"BodyDef ToNative\("), block(path, r"FromNative\(", "^}")):
        assert properties <= set(re.findall(r"\w+", conversion))

    bits = dict(re.findall(r"(\w+) = 1 << (\d+)", block(path, "enum Fields")))
    assert {f"{snake_case(name)}={bit}" for name, bit in bits.items()} == set(tables["body_bits"])
    assert set(re.findall(r"Fields\.(\w+)", block(path, "Fields Given =>", ";"))) == set(bits)


def test_the_dotnet_struct_lists_the_members_of_the_c_one_in_order():
    def declared(source):
        return re.findall(r"(\w+(?:\[\d+\])?)[,;]", re.sub(r"/\*.*?\*/", "", source))

    c = block("clients/c/include/collide/client.h", "struct collide_body_def {")
    dotnet = block("clients/csharp/NativeStructs.cs", r"struct BodyDef\s+{")
    assert [snake_case(name) for name in declared(dotnet)] == declared(c) != []

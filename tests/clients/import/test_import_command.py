import os
import re
import shlex
import shutil

import pytest
from importing import (
    LEVELS,
    bodies,
    boxes,
    cells,
    object_layer,
    refusal,
    run,
    tile_layer,
    tmx,
    write,
)

from support import ROOT, collidectl, wait_for

CAVE = [LEVELS / "cave.tmx", "--walls", "Walls", "--one-way", "Walls:ledge", "--sensors", "Things"]

RESPELLINGS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "backslashes": lambda text: text.replace("tiles/", "tiles\\").encode(),
    "upper-case references": lambda text: text.replace(
        "tiles/rock1.tsx", "Tiles/ROCK1.TSX"
    ).encode(),
}


@pytest.mark.parametrize("respell", RESPELLINGS.values(), ids=RESPELLINGS)
def test_another_spelling_gives_the_same_bodies(tmp_path, respell):
    folder = shutil.copytree(LEVELS, tmp_path / "forêt d'été")
    for path in folder.rglob("*.*"):
        path.write_bytes(respell(path.read_text()))
    for name in ["cave.tmx", "cave.ldtk", "cave.csv"]:
        renamed = (folder / name).rename(folder / f"é{name.upper()}")
        assert bodies(renamed) == bodies(LEVELS / name)


def test_a_layer_is_found_by_its_plain_name(tmp_path):
    layers = tile_layer([1, 0], name="Walls") + tile_layer([0, 1], name="Collision_Layer")
    assert cells(bodies(tmx(tmp_path, layers))) == {(16, 0): 1}


@pytest.mark.parametrize("names", [("Wall shadows", "Décor"), ("Walls", "Solid")])
def test_with_no_one_plain_name_the_layers_are_listed(tmp_path, names):
    message = refusal(tmx(tmp_path, tile_layer([1], name=names[0]) + object_layer("", names[1])))
    assert "Choose with --walls LAYER" in message
    assert f"{names[0]} (tiles)" in message
    assert f"{names[1]} (objects)" in message


def test_a_slip_in_a_name_lists_the_names():
    assert "Things (objects)" in refusal(LEVELS / "cave.tmx", "--walls", "Wals")
    assert "ledge" in refusal(LEVELS / "cave.tmx", "--walls", "Walls:ledeg")
    assert "Shaft" in refusal(LEVELS / "cave.ldtk", "--level", "Shat")


def test_a_layers_name_may_hold_a_colon_or_differ_in_case(tmp_path):
    path = tmx(tmp_path, tile_layer([1, 2], name="Étage:1"))
    assert len(cells(bodies(path, "--walls", "Étage:1"))) == 2
    assert cells(bodies(path, "--walls", "ÉTAGE:1:2")) == {(16, 0): 2}


def test_scale_origin_and_y_move_every_shape_alike():
    flags = ["--scale", "1/16", "--y", "up", "--origin", "0,4", "--first-id", 2**62]
    found = bodies(*CAVE, *flags)
    assert [body["id"] for body in found] == [2**62 + i for i in range(4)]
    walls, ledges, door, coin = found
    assert cells([walls]) == {
        (x / 16, 3 - y / 16): value for (x, y), value in cells(bodies(*CAVE)[:1]).items()
    }
    assert boxes([walls, door]) == [(1, 1, 0.5, 0.25), (4, 3.25, 1, 0.75)]
    assert (cells([ledges]), ledges["one_way"]) == ({(2, 2): 4, (3, 2): 4}, [0, 1])
    assert (coin["pos"], coin["radius"]) == ([2.5, 1.5], 0.25)


def test_tiles_that_would_drift_are_named():
    assert "not a whole number of steps" in refusal(*CAVE, "--scale", "0.0101", "--strict")


@pytest.mark.parametrize(
    "flags",
    [
        "--scale 0",
        "--scale 1/0",
        "--scale big",
        "--y left",
        "--origin 3",
        "--precision 3",
        "--depth top",
    ],
)
def test_a_bad_option_is_named(flags):
    assert flags.split()[0] in run(*CAVE, *flags.split(), status=2).stderr


MAP = '<map tilewidth="16" tileheight="16">{}</map>'
TILESET = '<tileset firstgid="1" source="{}"/>'
DAMAGED = {
    "only orthogonal": '<map orientation="isometric" tilewidth="16" tileheight="16"/>',
    "gone.tsx: No such file": MAP.format(TILESET.format("gone.tsx")),
    "is not a tileset": MAP.format(TILESET.format("level")),
    "not an ordinary file": MAP.format(TILESET.format("pipe")),
    "is not a template": MAP.format(object_layer('<object template="level"/>')),
    "only refers to another": MAP.format(object_layer('<object template="loop.tx"/>')),
    "line 1: damaged XML": MAP.format(tile_layer([1]))[:-9],
    "line 2: damaged JSON": '{"layers":\n[',
    "the file is empty": "\n",
    "binary data": "\x89PNG\0",
    "not a Tiled map": '{"name": "package"}',
    "import the map that uses it": "<tileset/>",
    "entity declarations": '<!DOCTYPE map [<!ENTITY a "b">]><map/>',
    "nested too deeply": MAP.format("<group>" * 100 + "</group>" * 100),
    "the most that a world holds": MAP.format('<layer name="Walls" width="99999" height="99999"/>'),
    "a cell is not a tile id": MAP.format(tile_layer([1, "x"])),
    '"x" must be a number, got "nan"': MAP.format(object_layer('<object x="nan"/>')),
    "use a smaller --scale": MAP.format(object_layer('<object x="2e6" width="1" height="1"/>')),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_a_damaged_file_is_named_with_the_cause(tmp_path, cause):
    os.mkfifo(tmp_path / "pipe")
    write(tmp_path, "loop.tx", '<template><object template="loop.tx"/></template>')
    message = refusal(write(tmp_path, "level", DAMAGED[cause]))
    assert "/level: " in message
    assert cause in message


def test_a_huge_file_is_refused(tmp_path):
    path = write(tmp_path, "huge.csv", "1")
    os.truncate(path, 1 << 32)
    assert "over 64 MiB" in refusal(path)


def test_names_cannot_drive_the_terminal(tmp_path):
    text = '{"tilewidth": 1, "tileheight": 1, "layers": [{"type": "objectgroup", "name": "%s"}]}'
    assert "\x1b" not in refusal(write(tmp_path, "map.json", text % "\\u001b[2J"))


def load(daemon, *flags, status=0):
    return collidectl("import", *flags, "--endpoint", daemon.listen, "--world", "w", status=status)


def test_an_imported_level_blocks_and_reports(daemon):
    assert load(daemon, *CAVE).stdout == "4 bodies, ids 1 to 4, joined w at tick 1\n"
    hero = {"id": 9, "pos": [40, 0], "size": [4, 4]}
    fall = daemon.call(op="step", world="w", spawn=[hero], move=[[9, 0, 100]])
    assert fall["moved"] == [[9, 40, 14]]
    drop = daemon.call(op="step", world="w", move=[[9, 0, 100]], drop_through=[9])
    assert drop["moved"] == [[9, 40, 46]]
    assert [(event["a"], event["b"]) for event in drop["begin"]] == [(1, 9), (4, 9)]


def test_loading_gives_the_bodies_that_printing_does(daemon):
    flags = [*CAVE, "--sensors", "Walls:ladder", "--y", "up", "--scale", "1/32", "--first-id", 0]
    load(daemon, *flags)
    daemon.call(op="open", world="printed")
    printed = daemon.call(op="step", world="printed", spawn=bodies(*flags))
    assert daemon.call(op="state", world="w")["hash"] == printed["hash"]


@pytest.mark.parametrize(
    ("world", "flags", "y", "labels"),
    [
        ({}, [], "down", {}),
        ({}, ["--y", "up"], "up", {"y_axis": "up"}),
        ({"down": [0, -1]}, [], "up", {}),
        ({"down": [0, -1]}, ["--y", "down"], "down", {}),
        ({"labels": {"y_axis": "up"}}, [], "up", {"y_axis": "up"}),
        ({"labels": {"y_axis": "up"}, "down": [0, 1]}, [], "down", {"y_axis": "up"}),
    ],
)
def test_a_level_and_its_world_agree_on_which_way_is_up(daemon, world, flags, y, labels):
    daemon.call(op="open", world="w", **world)
    load(daemon, *CAVE, *flags)
    daemon.call(op="open", world="printed", **world)
    printed = daemon.call(op="step", world="printed", spawn=bodies(*CAVE, "--y", y))
    opened = daemon.call(op="open", world="w")
    assert (opened["hash"], opened["labels"]) == (printed["hash"], labels)
    assert opened["down"] == world.get("down")


def test_a_map_may_have_more_cells_than_a_request_has_values(daemon, tmp_path):
    load(daemon, write(tmp_path, "plain.csv", ("," * 2047 + "1\n") * 2048))
    tiles = daemon.call(op="state", world="w")["bodies"][0]["tiles"]
    assert tiles["cells"] == (bytes(2047) + b"\1") * 2048


def test_odd_sizes_keep_their_edges_in_a_whole_pixel_world(daemon, tmp_path):
    daemon.call(op="open", world="w", precision=1)
    load(daemon, tmx(tmp_path, object_layer('<object x="10" y="-3" width="5" height="7"/>')))
    ends = [([0, 0], [99, 0]), ([99, 0], [0, 0]), ([12, -99], [12, 0]), ([12, 99], [12, 0])]
    rays = [{"type": "ray", "from": start, "to": end} for start, end in ends]
    results = daemon.call(op="query", world="w", queries=rays)["results"]
    assert [found[0]["point"] for found in results] == [[10, 0], [15, 0], [12, -3], [12, 4]]


def test_a_refused_level_loads_nothing(daemon, tmp_path):
    load(daemon, write(tmp_path, "bad.tmx", "<map"), status=1)
    assert daemon.call(op="worlds")["worlds"] == []
    load(daemon, LEVELS / "cave.csv", "--first-id", 4)
    assert "--first-id" in load(daemon, *CAVE, status=1).stderr
    assert [body["id"] for body in daemon.call(op="state", world="w")["bodies"]] == [4]


def test_a_level_can_wait_for_the_games_own_step(daemon):
    assert "will join w at tick 1" in load(daemon, *CAVE, "--submit").stdout
    daemon.call(op="step", world="w", tick=1)
    assert len(daemon.call(op="state", world="w")["bodies"]) == 4


def test_a_level_joins_a_world_on_the_auto_clock(daemon):
    daemon.call(op="open", world="w", clock="auto")
    load(daemon, *CAVE)
    assert len(wait_for(lambda: daemon.call(op="state", world="w")["bodies"])) == 4


def test_the_manuals_examples_run(daemon):
    page = (ROOT / "docs/import.md").read_text()
    examples = re.findall(r"^\$ collidectl (.*)\n((?:[^$`].*\n)*)", page, re.MULTILINE)
    assert len(examples) >= 4
    for command, shown in examples:
        environment = os.environ | {"COLLIDE_ENDPOINT": daemon.listen}
        done = collidectl(*shlex.split(command), cwd=LEVELS, env=environment, status=None)
        assert done.stderr + done.stdout == shown

"""Choosing by property, and following a level's own marks."""

import json

import pytest
from importing import (
    bodies,
    cells,
    marked_tile,
    object_layer,
    properties,
    refusal,
    run,
    shaped_tile,
    tile_layer,
    tmx,
    write,
)

GROUND = tile_layer([1, 2, 3], name="Ground")
FULL = shaped_tile('<object width="16" height="16"/>')
SOLID = properties(solid="true")


def values(*arguments):
    return sorted(cells(bodies(*arguments)).values())


def tags(*arguments):
    return [body["tag"] for body in bodies(*arguments)]


def box(name, inside=""):
    return f'<object name="{name}" width="1" height="1">{inside}</object>'


@pytest.mark.parametrize("name", ["collides", "Solid", "collidable", "isSolid"])
@pytest.mark.parametrize("no", ["false", "False", "0"])
def test_a_tile_that_is_marked_open_is_no_wall(tmp_path, name, no):
    path = tmx(tmp_path, GROUND, marked_tile(1, **{name: no}))
    assert values(path, "--walls", "Ground", "--strict") == [1, 3]
    assert f"{name.lower()}=false is left open" in run(path, "--walls", "Ground").stderr


def test_a_mark_yields_to_a_choice_by_value_and_does_not_bind_sensors(tmp_path):
    path = tmx(tmp_path, GROUND, marked_tile(1, collides="false"))
    assert values(path, "--one-way", "Ground") == [1, 3]
    assert values(path, "--walls", "Ground:2") == [2]
    assert values(path, "--sensors", "Ground") == [1, 2, 3]


def test_a_mark_outranks_a_name(tmp_path):
    water = f'<tile id="0" type="water">{SOLID}</tile>'
    assert values(tmx(tmp_path, tile_layer([1]), water)) == [1]


@pytest.mark.parametrize("tile", [FULL, marked_tile(0, collides="true")])
def test_plain_tiles_among_solid_ones_need_a_decision(tmp_path, tile):
    path = tmx(tmp_path, GROUND, tile)
    message = refusal(path, "--walls", "Ground")
    assert "such as 2, with no shape or mark" in message
    assert "--plain-tiles solid or --plain-tiles empty" in message
    assert values(path, "--walls", "Ground", "--plain-tiles", "solid") == [1, 2, 3]
    assert values(path, "--walls", "Ground", "--plain-tiles", "empty") == [1]
    assert values(path, "--walls", "Ground:1-2", "--plain-tiles", "empty") == [1, 2]


@pytest.mark.parametrize(
    "layer",
    [
        tile_layer([1, 2, 3], inside=SOLID),
        f"<group>{SOLID}{tile_layer([1, 2, 3])}</group>",
        tile_layer([1, 2, 3], name="Solid"),
        tile_layer([1, 2, 3], name="Collisions"),
    ],
)
def test_a_layer_that_says_it_is_solid_has_no_holes(tmp_path, layer):
    assert values(tmx(tmp_path, layer, FULL), "--strict") == [1, 2, 3]


def test_a_layer_of_only_plain_tiles_is_solid(tmp_path):
    path = tmx(tmp_path, tile_layer([2, 3]), FULL)
    assert values(path) == [2, 3]
    assert "leaves nothing of it" in run(path, "--plain-tiles", "empty").stderr


def test_marked_layers_are_the_walls_by_default(tmp_path):
    layers = (
        tile_layer([1], name="Rock", inside=SOLID)
        + tile_layer([1], name="Sky")
        + tile_layer([1], name="Walls", inside=properties(collides="false"))
        + object_layer(properties(collidable="true") + box("crate"), "Props")
    )
    path = tmx(tmp_path, f'<group name="All">{layers}</group>')
    assert tags(path) == ["Rock", "crate"]
    assert tags(path, "--walls", "All") == ["Rock", "Sky", "crate"]
    assert tags(path, "--walls", "Walls") == ["Walls"]


def test_a_named_layer_joins_the_marked_ones(tmp_path):
    layers = tile_layer([1], name="Rock", inside=SOLID) + tile_layer([1], name="Collision")
    assert tags(tmx(tmp_path, layers)) == ["Rock", "Collision"]


def test_the_nearest_mark_wins(tmp_path):
    write(tmp_path, "fog.tx", f"<template>{box('', properties(solid='false'))}</template>")
    objects = (
        '<object name="fog" template="fog.tx"/>'
        f'<object name="thick fog" template="fog.tx">{SOLID}</object>'
        '<object name="grass" gid="1"/><object name="rock" gid="2"/>'
    )
    tiles = properties(solid="false") + marked_tile(1, solid="true")
    path = tmx(tmp_path, object_layer(SOLID + objects + box("crate")), tiles)
    assert tags(path) == ["thick fog", "rock", "crate"]


def test_a_tiles_shape_may_be_marked_open(tmp_path):
    halo = f'<object x="-8" width="32" height="32">{properties(solid="false")}</object>'
    path = tmx(tmp_path, tile_layer([1, 2]), shaped_tile(halo + box("")) + shaped_tile(halo, 1))
    [found] = bodies(path)
    assert found["tiles"]["cells"] == [1, 0]
    assert found["tiles"]["shapes"] == [{"value": 1, "boxes": [[0.5, 0.5, 1, 1]]}]


def test_marks_that_disagree_need_a_decision(tmp_path):
    path = tmx(tmp_path, GROUND, marked_tile(0, collides="true", solid="false"))
    assert "--walls 'Ground:collides=true'" in refusal(path, "--walls", "Ground")
    assert values(path, "--walls", "Ground:collides=true") == [1]


TILES = (
    marked_tile(0, collides="true", kind="Rock")
    + marked_tile(1, collides="true", oneWay="true", **{"game:damage": "2.50"})
    + '<tile id="2"><properties><property name="body" type="class">'
    + properties(static="true")
    + "</property></properties></tile>"
)


@pytest.mark.parametrize(
    ("choice", "taken"),
    [
        ("collides=true", [1, 2]),
        ("Collides", [1, 2]),
        ("collides=false", []),
        ("kind = rock, 3", [1, 3]),
        ("game:damage=2.5", [2]),
        ("body.static=true", [3]),
    ],
)
def test_a_part_is_chosen_by_property(tmp_path, choice, taken):
    assert values(tmx(tmp_path, GROUND, TILES), "--walls", f"Ground:{choice}") == taken


@pytest.mark.parametrize("choice", ["colides=true", "collides=ture", "kind=rok"])
def test_a_slip_in_a_property_lists_the_properties(tmp_path, choice):
    message = refusal(tmx(tmp_path, GROUND, TILES), "--walls", f"Ground:{choice}")
    assert f'no value, class or property "{choice}"' in message
    assert "kind=Rock" in message


@pytest.mark.parametrize("walls", ["Ground", "Ground:collides=true", "Ground:1-2"])
def test_a_one_way_cell_is_not_also_a_wall(tmp_path, walls):
    path = tmx(tmp_path, tile_layer([1, 2, 1], name="Ground"), TILES)
    solid, ledge = bodies(path, "--walls", walls, "--one-way", "Ground:oneWay=true")
    assert (solid["tiles"]["cells"], ledge["tiles"]["cells"]) == ([1, 0, 1], [0, 2, 0])
    assert ledge["one_way"] == [0, -1]
    assert "--one-way 'Ground:oneway=true'" in run(path, "--walls", walls).stderr


def test_a_one_way_layer_is_not_also_among_its_groups_walls(tmp_path):
    group = f'<group name="All">{tile_layer([1]) + tile_layer([1], name="Ledges")}</group>'
    found = bodies(tmx(tmp_path, group), "--walls", "All", "--one-way", "Ledges")
    assert [(body["tag"], "one_way" in body) for body in found] == [
        ("Walls", False),
        ("Ledges", True),
    ]


OPEN = [{"name": "collides", "type": "bool", "value": False}]


@pytest.mark.parametrize(
    "described",
    [
        {"tiles": [{"id": 1, "properties": OPEN}]},
        {"tiles": {"1": {"properties": {"collides": False}}}},
        {"tileproperties": {"1": {"collides": "false"}}},
        {"tileproperties": {"1": {"collides": False}}, "tiles": {"1": {"type": "fog"}}},
    ],
)
def test_each_json_form_of_a_property_is_read(tmp_path, described):
    layer = {"type": "tilelayer", "name": "Walls", "width": 2, "height": 1, "data": [1, 2]}
    content = {"tilewidth": 16, "tileheight": 16, "layers": [layer]}
    content["tilesets"] = [{"firstgid": 1} | described]
    assert values(write(tmp_path, "map.json", json.dumps(content))) == [1]

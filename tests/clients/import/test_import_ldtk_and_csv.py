import copy
import json

import pytest
from importing import LEVELS, bodies, boxes, cells, refusal, run, write

CAVE = {(64, -24): 1, (72, -24): 3}
SHAFT = {(88, -32): 3}
GRID = {(0, 0): 1, (0, 16): 1, (32, 16): 2}


@pytest.fixture
def project():
    return json.loads((LEVELS / "cave.ldtk").read_text())


def saved(folder, project):
    return write(folder, "game.ldtk", json.dumps(project))


def test_levels_stand_where_the_world_has_them():
    assert cells(bodies(LEVELS / "cave.ldtk")) == CAVE | SHAFT
    assert cells(bodies(LEVELS / "cave.ldtk", "--level", "Shaft")) == SHAFT


def test_a_ladder_is_a_wall_only_on_request():
    assert '"ladder" is left out of the walls' in run(LEVELS / "cave.ldtk").stderr
    ladder = {(80, -32): 2, (80, -24): 2}
    assert cells(bodies(LEVELS / "cave.ldtk", "--walls", "Walls:ladder")) == ladder


@pytest.mark.parametrize("values", ["dirt,stone", "1,3", "rock", "Dirt, 3", "0-1,3-9"])
def test_values_go_by_name_number_or_group(values):
    assert cells(bodies(LEVELS / "cave.ldtk", "--walls", f"Walls:{values}")) == CAVE | SHAFT


def test_taking_only_a_ladder_says_that_the_walls_are_left():
    flags = [LEVELS / "cave.ldtk", "--sensors", "Walls:ladder"]
    assert "add --walls" in run(*flags).stderr
    assert "add --walls" not in run(*flags, "--walls", "Walls").stderr


def test_a_bare_layer_leaves_what_another_option_takes():
    flags = ["--level", "Cave", "--walls", "Walls", "--one-way", "Walls:stone"]
    walls, ledges = bodies(LEVELS / "cave.ldtk", *flags)
    assert (cells([walls]), cells([ledges])) == ({(64, -24): 1}, {(72, -24): 3})
    assert ledges["one_way"] == [0, -1]


@pytest.mark.parametrize("layer", ["Things", "Things:Chest,Door", "Things:loot"])
def test_an_entity_hangs_from_its_pivot(layer):
    found = bodies(LEVELS / "cave.ldtk", "--sensors", layer)
    assert boxes(found) == [(73, -28, 8, 6)]
    assert (found[0]["kind"], found[0]["tag"]) == ("sensor", "Chest")


@pytest.mark.parametrize(
    ("layout", "second"), [("LinearHorizontal", [24, 0]), ("LinearVertical", [0, 16])]
)
def test_a_linear_layout_goes_end_to_end(tmp_path, project, layout, second):
    project["worldLayout"] = layout
    for level in project["levels"]:
        level["worldX"] = level["worldY"] = -1
    path = saved(tmp_path, project)
    assert [body["pos"] for body in bodies(path)] == [[0, 0], second]
    assert bodies(path, "--level", "Shaft")[0]["pos"] == [0, 0]


def test_external_levels_are_read_only_when_chosen(tmp_path, project):
    level_file = write(tmp_path, "game/Shaft.ldtkl", json.dumps(project["levels"][1]))
    project["levels"][1] |= {"layerInstances": None, "externalRelPath": "game\\Shaft.ldtkl"}
    path = saved(tmp_path, project)
    assert cells(bodies(path)) == CAVE | SHAFT
    assert cells(bodies(level_file)) == SHAFT
    level_file.unlink()
    assert cells(bodies(path, "--level", "Cave")) == CAVE
    assert "cannot read its level" in refusal(path)


def test_one_of_several_worlds_must_be_chosen(tmp_path, project):
    levels, project["levels"] = project["levels"], []
    moved = copy.deepcopy(levels[1]) | {"worldX": 0, "worldY": 0}
    project["worlds"] = [
        {"identifier": "Under", "worldLayout": "Free", "levels": levels},
        {"identifier": "Over", "worldLayout": "GridVania", "levels": [moved]},
    ]
    path = saved(tmp_path, project)
    assert "Over/Shaft" in refusal(path)
    assert "several levels" in refusal(path, "--level", "Shaft")
    assert cells(bodies(path, "--level", "Under")) == CAVE | SHAFT
    assert cells(bodies(path, "--level", "Cave")) == CAVE
    assert cells(bodies(path, "--level", "Over/Shaft")) == {(0, 0): 3}
    assert "in another world" in refusal(path, "--level", "Cave", "--level", "Over/Shaft")


def test_several_levels_can_be_named():
    assert (
        cells(bodies(LEVELS / "cave.ldtk", "--level", "Shaft", "--level", "Cave")) == CAVE | SHAFT
    )
    assert len(bodies(LEVELS / "cave.ldtk", "--level", "Cave", "--level", "cave")) == 1
    assert "Shat" in refusal(LEVELS / "cave.ldtk", "--level", "Shat", "--level", "Cave")


def test_one_of_several_depths_must_be_chosen(tmp_path, project):
    project["levels"][1]["worldDepth"] = -1
    path = saved(tmp_path, project)
    assert "Choose with --depth or --level from:" in refusal(path)
    assert cells(bodies(path, "--depth", 0, "--strict")) == CAVE
    assert cells(bodies(path, "--depth", -1)) == SHAFT
    assert cells(bodies(path, "--level", "Cave", "--level", "Shaft")) == CAVE | SHAFT
    assert "Shaft (depth -1)" in refusal(path, "--depth", 2)
    assert '"Shaft" is at depth -1, and not 0' in refusal(path, "--depth", 0, "--level", "Shaft")
    assert "--depth chooses among an LDtk" in refusal(LEVELS / "cave.tmx", "--depth", 0)


def test_a_level_that_lacks_the_layer_is_named(tmp_path, project):
    warning = 'level "Shaft" has no layer named "Things"'
    assert warning in run(LEVELS / "cave.ldtk", "--sensors", "Things").stderr
    project["levels"][0]["layerInstances"] = []
    assert 'level "Cave" has no layer named "Walls"' in refusal(
        saved(tmp_path, project), "--strict"
    )


def test_whole_numbers_may_be_written_with_a_point(tmp_path, project):
    floats = json.loads(json.dumps(project["levels"]), parse_int=float)
    path = saved(tmp_path, project | {"levels": floats})
    assert bodies(path) == bodies(LEVELS / "cave.ldtk")
    floats[1]["layerInstances"][0]["intGridCsv"][0] = 1.5
    assert "cell 0 is not an IntGrid" in refusal(saved(tmp_path, project | {"levels": floats}))


def pictures(folder, tiles, tileset=None, pivot=0):
    """One level of 4 by 4 cells of 8 pixels. Each tile is (x, y, id)."""
    layer = {"__identifier": "Rock", "__type": "AutoLayer", "__gridSize": 8, "layerDefUid": 1}
    layer |= {"__cWid": 4, "__cHei": 4, "__tilesetDefUid": 2}
    layer["autoLayerTiles"] = [{"px": [x, y], "t": number} for x, y, number in tiles]
    defs = {
        "layers": [{"uid": 1, "tilePivotX": pivot, "tilePivotY": pivot}],
        "tilesets": [{"uid": 2, "identifier": "Art", "tileGridSize": 8} | (tileset or {})],
    }
    return saved(folder, {"defs": defs, "levels": [{"identifier": "A", "layerInstances": [layer]}]})


def test_a_tile_with_a_small_offset_keeps_its_cell(tmp_path):
    path = pictures(tmp_path, [(-2, 6, 0), (19, 23, 1), (-8, 0, 2)])
    assert cells(bodies(path, "--walls", "Rock")) == {(0, 8): 1, (16, 24): 2}


@pytest.mark.parametrize(("pivot", "sides"), [(0, (8, 16)), (1, (0, 8))])
def test_a_large_tile_fills_every_cell_under_it(tmp_path, pivot, sides):
    path = pictures(tmp_path, [(8, 8, 0)], {"tileGridSize": 16}, pivot)
    assert set(cells(bodies(path, "--walls", "Rock"))) == {(x, y) for x in sides for y in sides}
    assert set(cells(bodies(path, "--walls", "Rock", "--large-tiles", "cell"))) == {(8, 8)}


def test_a_tiles_tags_choose_it_and_mark_it(tmp_path):
    tags = [{"enumValueId": "Solid", "tileIds": [0]}, {"enumValueId": "Ice", "tileIds": [0, 1]}]
    path = pictures(tmp_path, [(0, 0, 0), (8, 0, 1), (16, 0, 2)], {"enumTags": tags})
    assert cells(bodies(path, "--walls", "Rock:ice")) == {(0, 0): 1, (8, 0): 2}
    assert "--plain-tiles solid or --plain-tiles empty" in refusal(path, "--walls", "Rock")
    assert cells(bodies(path, "--walls", "Rock", "--plain-tiles", "empty")) == {(0, 0): 1}
    assert len(cells(bodies(path, "--walls", "Rock", "--plain-tiles", "solid"))) == 3


def test_an_entitys_fields_choose_it_and_mark_it(tmp_path, project):
    entities = project["levels"][0]["layerInstances"][0]["entityInstances"]
    fields = {"Solid": False, "holds": ["Key", "Gem"]}
    listed = [{"__identifier": name, "__value": given} for name, given in fields.items()]
    entities.append(entities[0] | {"__identifier": "Door", "fieldInstances": listed})
    path = saved(tmp_path, project)
    assert [body["tag"] for body in bodies(path, "--walls", "Things")] == ["Chest"]
    assert [body["tag"] for body in bodies(path, "--sensors", "Things:holds=gem")] == ["Door"]


def test_a_layer_of_pictures_is_solid_where_it_has_one(tmp_path, project):
    layer = project["levels"][1]["layerInstances"][0]
    layer |= {"__type": "Tiles", "gridTiles": [{"px": [0, 8], "t": 0}]}
    assert cells(bodies(saved(tmp_path, project), "--level", "Shaft")) == {(88, -24): 1}


def test_an_int_grid_of_the_wrong_size_is_refused(tmp_path, project):
    project["levels"][1]["layerInstances"][0]["intGridCsv"].pop()
    assert "has 1 cells, and its size says 2" in refusal(saved(tmp_path, project))


@pytest.mark.parametrize(
    "text",
    [
        "1,0,0\n1,0,2\n",
        "0,-1,-1\n-2147483648,-1,1\n",  # Tiled, with a flipped tile
        "1,0,0,\n1,0,2",  # LDtk
        "1;;\r\n1;;2\r\n;;\r\n",
        'sep=;\n"1";"0";"0"\n"1";"0";"2"\n',
        "1,0;0,0;0,0\n1,0;0,0;2,0\n",
        "1.0, 0.0, 0.0\r1.0, 0.0, 2.0\r",
        "1\t\t\n\n1\t0\t2\n",
        "1|0|0\n1|0|2\n",
    ],
)
def test_every_spelling_of_a_grid_gives_the_same_tile_map(tmp_path, text):
    found = bodies(write(tmp_path, "grid.csv", text))
    assert cells(found) == GRID
    assert found[0]["tiles"] == {"size": [16, 16], "columns": 3, "cells": [1, 0, 0, 1, 0, 2]}


def test_a_range_takes_both_of_its_ends(tmp_path):
    path = write(tmp_path, "grid.csv", "3,4,7\n5,2,6\n")
    assert sorted(cells(bodies(path, "--walls", "grid:3-6")).values()) == [3, 4, 5, 6]
    assert "the range 6-3 is empty" in refusal(path, "--walls", "grid:6-3")
    assert "Choose by number" in refusal(path, "--walls", "grid:3-")


def test_a_grids_values_and_cell_size_can_be_chosen():
    found = bodies(LEVELS / "cave.csv", "--sensors", "grid:2", "--tile-size", "8x4")
    assert cells(found) == {(16, 4): 2}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,0\n", 'line 1, column 1: "a" is not a tile number; a CSV grid has no title'),
        ("1,0\n1,0.5\n", 'line 2, column 2: "0.5" is not a tile number'),
        ("1;1.000\n", 'line 1, column 2: "1.000" is not a tile number'),
        ("\v\n 6", "line 1, column 1: "),
        ("1,0,1\n1,0\n", "line 2 has 2 cells, and the grid is 3 wide"),
    ],
)
def test_a_doubtful_grid_is_refused(tmp_path, text, cause):
    assert f"grid.csv: {cause}" in refusal(write(tmp_path, "grid.csv", text))

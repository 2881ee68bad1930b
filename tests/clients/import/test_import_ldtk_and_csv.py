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


@pytest.mark.parametrize("values", ["dirt,stone", "1,3", "rock", "Dirt, 3"])
def test_values_go_by_name_number_or_group(values):
    assert cells(bodies(LEVELS / "cave.ldtk", "--walls", f"Walls:{values}")) == CAVE | SHAFT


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


def test_levels_at_other_depths_are_named(tmp_path, project):
    project["levels"][1]["worldDepth"] = 1
    assert 'level "Shaft" is at another depth' in refusal(saved(tmp_path, project), "--strict")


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

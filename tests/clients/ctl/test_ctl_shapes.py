"""The commands that describe bodies, on a level of slopes and outlines."""

import pytest

WEDGE = [[0, 16], [16, 0], [16, 16]]
HILLS = [[10 * index, index % 3] for index in range(30)]
GRID = {"size": [16, 16], "columns": 2, "cells": [1, 2], "shapes": [{"value": 1, "polygon": WEDGE}]}


@pytest.fixture(autouse=True)
def level(daemon):
    daemon.call(op="open", world="level", down=[0, 1])
    spawn = [
        {"id": 1, "kind": "wall", "pos": [0, 0], "tiles": GRID, "tag": "map"},
        {"id": 2, "pos": [24, -8], "size": [8, 16], "radius": 4, "step_height": 3, "tag": "hero"},
        {"id": 3, "kind": "wall", "pos": [0, 100], "chain": HILLS},
        {"id": 4, "kind": "wall", "pos": [0, 200], "polygon": WEDGE, "angle": 30},
    ]
    daemon.call(op="step", world="level", spawn=spawn)


def words(done):
    return " ".join(done.stdout.split())


def test_state_names_each_shape_and_what_stands(ctl):
    shown = words(ctl("state"))
    for part in ["2x1 shaped tiles of 16x16", "rounded 8x16 r4 step_height=3", "chain of 30"]:
        assert part in shown
    assert "polygon of 3 angle=30" in shown and shown.endswith("hero#2 map#1 0,-1 1,0,2")
    assert [on["other"] for on in ctl.rows("state", "--body", "hero")[0]["ground"]] == [1]
    assert ctl.rows("state", "--body", "map")[0]["ground"] == []


def test_explain_gives_the_ground(ctl):
    assert "stands on map#1, normal 0,-1 in cell 1,0,2 step_height 3" in words(
        ctl("explain", "map", "hero")
    )


def test_diff_names_the_point_in_which_long_outlines_differ(ctl, daemon):
    daemon.call(op="fork", world="level", name="twin")
    daemon.call(op="step", world="level")
    daemon.call(op="step", world="twin", set=[{"id": 3, "chain": [*HILLS[:-1], [290, 7]]}])
    assert "chain[29] [290,2] [290,7]" in words(ctl("diff", "level", "twin", status=1))


def test_an_export_has_the_ground(ctl):
    assert ctl("export", "--csv", "--table", "ground").stdout.splitlines()[1:] == [
        "1,2,1,0,-1,1,0,2"
    ]

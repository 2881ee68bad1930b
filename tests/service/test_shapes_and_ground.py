"""Shapes as requests spell them, and `ground` in replies, topics and explanations."""

import struct

import pytest

from service.talk import Subscriber, World, box

WEDGE = [[0, 16], [16, 0], [16, 16]]
GRID = {"size": [16, 16], "columns": 2, "cells": [1, 2]}
LEVEL = {"id": 1, "kind": "wall", "pos": [0, 0], "tiles": GRID}
PLAYER = {"id": 2, "pos": [24, -4], "size": [8, 8], "response": "walk", "tag": "hero"}
STANDING = [{"id": 2, "other": 1, "normal": [0, -1], "cell": [1, 0, 2]}]


def spawned(daemon, precision, **shape):
    daemon.call(op="open", world="w", precision=precision)
    body = {"id": 1, "kind": "wall", "pos": [0, 0], **shape}
    return daemon.call(op="step", world="w", spawn=[body], want=["spawned"])["spawned"][0]


@pytest.mark.parametrize(("precision", "width", "radius"), [(1, 15, 7), (1024, 0.3, 153 / 1024)])
def test_rounding_does_not_spoil_a_capsule(daemon, precision, width, radius):
    assert spawned(daemon, precision, size=[width, 40], radius=width / 2)["radius"] == radius


def test_a_box_with_a_radius_of_zero_is_a_box(daemon):
    assert "radius" not in spawned(daemon, 1, size=[4, 4], radius=0)


def shaped(*shapes):
    return {"tiles": GRID | {"shapes": list(shapes)}}


@pytest.mark.parametrize(
    ("fields", "code", "path", "words"),
    [
        ({"polygon": WEDGE[:2]}, "invalid", "polygon", "3 to 256 points"),
        ({"polygon": WEDGE * 86}, "limit", "polygon", "got 258"),
        ({"polygon": [*WEDGE, [1]]}, "invalid", "polygon[3]", "[x, y]"),
        ({"chain": WEDGE * 1366}, "limit", "chain", "2 to 4096"),
        ({"chain": WEDGE, "radius": 1}, "invalid", "chain", "only one of"),
        ({"size": [4, 4], "radius": 3}, "invalid", "radius", "half"),
        ({"size": [4, 4], "nudge": -1}, "invalid", "nudge", "from 0"),
        ({"size": [4, 4], "max_slope": 90}, "invalid", "max_slope", "89"),
        (shaped({"value": 0}), "invalid", "tiles.shapes[0].value", "1 to 255"),
        (shaped({"value": 1, "boxes": []}), "invalid", "tiles.shapes[0].boxes", "whole cell"),
        (shaped({"value": 1, "poligon": WEDGE}), "invalid", "tiles.shapes[0].poligon", "polygon"),
    ],
)
def test_a_bad_shape_is_named(daemon, fields, code, path, words):
    daemon.call(op="open", world="w")
    body = {"id": 1, "kind": "wall", "pos": [0, 0], **fields}
    error = daemon.refusal(op="step", world="w", spawn=[body])
    assert (error["code"], error["path"]) == (code, f"spawn[0].{path}")
    assert words in error["message"]


def test_an_overlap_that_finds_too_many_cells_says_so_from_memory_and_from_the_log(daemon):
    daemon.call(op="open", world="w")
    level = LEVEL | {"tiles": {"size": [1, 1], "columns": 70, "cells": bytes([3] * 4900)}}
    queries = [{"type": "overlap", "pos": [35, 35], "size": [80, 80]}]
    results = daemon.call(op="step", world="w", spawn=[level], queries=queries)["results"]
    cells = [[index % 70, index // 70, 3] for index in range(4096)]
    assert results == [[{"id": 1, "cells": cells, "has_more_cells": True}]]
    daemon.call(op="close", world="w")
    assert daemon.call(op="query", world="w", queries=queries)["results"] == results
    assert daemon.call(op="ticks", world="w", want=["results"])["ticks"][0]["results"] == results


@pytest.fixture
def world(daemon):
    world = World(daemon, down=[0, 1])
    assert "ground" not in world.step(spawn=[LEVEL, PLAYER])
    return world


def test_ground_is_sent_when_wanted_and_again_for_a_retry(daemon, world):
    request = {"op": "step", "world": world.name, "tick": 2, "want": ["default", "ground"]}
    reply = daemon.call(**request)
    assert (reply["ground"], reply["moved"], len(reply["continue"])) == (STANDING, [], 1)
    assert daemon.call(**request)["ground"] == STANDING
    daemon.restart()
    packed = daemon.call(**request, packed=True)
    assert packed["repeated"] and packed["sizes"]["ground"] == 40
    assert struct.unpack("<QQffIIII", packed["ground"]) == (2, 1, 0, -1, 1, 0, 2, 0)


def test_the_ground_topic_tells_every_tick(daemon, world):
    subscriber = Subscriber(daemon, f"{world.name}/ground/")
    world.step()
    world.step(move=[[2, 0, -5]])
    assert [message["ground"] for message in subscriber.take(2)] == [STANDING, []]


def test_explain_says_who_stands_on_whom(daemon, world):
    told = daemon.call(op="explain", world=world.name, a=1, b=2)
    assert "ground" not in told["a"] and [told["b"]["ground"]] == STANDING
    assert told["summary"].endswith("2 (hero) ended the tick standing on 1.")


@pytest.mark.parametrize("precision", [1, 1024])
@pytest.mark.parametrize(
    "shape",
    [
        {"polygon": [[-200, 100], [200, -100], [200, 200], [-200, 200]]},
        {"chain": [[-200, 100], [200, -100]]},
        {"chain": [[-200, 0], [200, 0]]},
        {"radius": 200, "offset": [0, 200]},
    ],
)
def test_a_blast_at_a_hit_on_a_slope_reaches_only_its_own_side(daemon, shape, precision):
    world = World(daemon, precision=precision)
    sides = [box(2, 0, -60, layer=2), box(3, 0, 60, layer=2, mask=0)]
    world.step(spawn=[{"id": 1, "kind": "wall", "pos": [0, 0]} | shape, *sides])
    for x in range(-20, 20):
        ray = {"type": "ray", "from": [x, -20], "to": [x + 3, 50], "mask": 1}
        shot = {"id": 100 + x, "kind": "projectile", "pos": [x, -20], "radius": 2, "layer": 8}
        reply = world.step(
            spawn=[shot | {"response": "vanish"}], move=[[100 + x, 3, 70]], queries=[ray]
        )
        for found in (reply["hits"][0], reply["results"][0][0]):
            blast = {"type": "overlap", "pos": found["point"], "radius": 90, "mask": 2, "cover": 1}
            assert world.call("query", queries=[blast])["results"] == [[{"id": 2}]]


def test_a_ray_that_ends_on_a_corner_between_two_pieces_gives_that_corner(daemon):
    world = World(daemon, precision=1)
    hook = [[6, -5], [2, -7], [2, -8], [8, -5], [1, 9], [-8, 5], [-5, -1], [2, 2]]
    reply = world.step(
        spawn=[{"id": 1, "kind": "wall", "pos": [0, 0], "polygon": hook}],
        queries=[{"type": "ray", "from": [-2, -5], "to": [45, -5]}],
    )
    assert reply["results"][0][0]["point"] == [6, -5]


def test_a_shot_that_only_straddles_a_wall_does_not_back_out_through_another(daemon):
    world = World(daemon, precision=1)
    boxes = [[10, 2, 6, 20], [-12, 10, 8, 11], [-20, -20, 5, 25]]
    reply = world.step(
        spawn=[
            {"id": 1, "kind": "wall", "pos": [0, 0], "size": [8, 32768]},
            {"id": 2, "kind": "wall", "pos": [0, 32], "size": [32768, 1]},
            {"id": 3, "kind": "wall", "pos": [-10, -1], "size": [11, 26]},
            {"id": 4, "kind": "projectile", "pos": [3, 7], "boxes": boxes},
        ],
        move=[[4, -5, -4]],
    )
    assert [y < 32 for id, _, y in reply["moved"] if id == 4] == [True]


def test_a_platform_does_not_crush_solid_actors_into_each_other(daemon):
    world = World(daemon, precision=1, down=[0, -1])
    post = [[-4096, 8192], [-8192, 8192], [-8192, -4096], [-4096, -4096]]
    spike = [[-4096, 0], [8192, -8192], [4096, 8192], [-8192, 4096], [-4096, -8192]]
    zigzag = [[6144, 0], [6144, -4096], [2048, 0], [2048, -4096], [-6144, 0], [-2048, 4096]]
    solids = [
        {"id": 1, "pos": [47642, -106034], "polygon": post, "angle": -315.7, "mass": 10},
        {"id": 5, "pos": [14336, -69632], "polygon": zigzag},
        {"id": 6, "pos": [24576, -105998], "polygon": spike, "angle": 45},
    ]
    press = {"id": 4, "kind": "platform", "pos": [20480, -24576], "size": [49152, 65536]}
    world.step(
        spawn=[
            {"id": 2, "kind": "wall", "pos": [0, -114688], "size": [67108864, 1]},
            {"id": 3, "kind": "wall", "pos": [0, 0], "size": [16384, 67108864]},
            press | {"radius": 652},
            *(body | {"solid": True} for body in solids),
        ]
    )
    reply = world.step(move=[[4, 0, -49152]], want=["default", "continue"])
    contacts = reply["begin"] + reply["continue"]
    assert 6 in reply["crushed"]
    assert all(c["depth"] == 0 for c in contacts if 4 not in (c["a"], c["b"]))


def test_a_pile_that_leaves_its_room_goes_round_a_bystander(daemon):
    world = World(daemon)
    rows = [[1] * 30 for _ in range(12)]
    for row in rows[1:5]:
        row[12:16] = [0] * 4
    for row in rows[6:8]:
        row[1:-1] = [0] * 28
    tiles = {"size": [32, 32], "columns": 30, "cells": [cell for row in rows for cell in row]}
    places = [[392 + i * 37 % 113, 40 + i * 59 % 113] for i in range(90)]
    world.step(
        spawn=[
            {"id": 0, "kind": "wall", "pos": [0, 0], "tiles": tiles},
            {"id": 1, "pos": [432, 224], "size": [16, 16], "mass": 1e6},
            *({"id": 10 + i, "pos": pos, "size": [16, 16]} for i, pos in enumerate(places)),
        ]
    )
    for _ in range(100):
        world.step()
    moved = world.step(set=[{"id": 0, "cells": [[13, 5, 0]]}])["moved"]
    for _ in range(60):
        moved += world.step()["moved"]
    assert any(y > 192 for id, _, y in moved if id != 1)
    assert all(abs(x - 432) + abs(y - 224) < 4 for id, x, y in moved if id == 1)

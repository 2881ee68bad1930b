"""Slanted and curved shapes come in as they were drawn."""

import itertools
import math
import random

import pytest
from importing import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    bodies,
    boxes,
    cells,
    object_layer,
    outline,
    outlines,
    refusal,
    run,
    shaped_tile,
    tile_layer,
    tmx,
)

from support import collidectl

RAMP = [(0, 16), (16, 8), (16, 16)]
SLOPE = shaped_tile(outline(RAMP))


def drawn(folder, objects, *flags):
    return bodies(tmx(folder, object_layer(objects)), "--strict", *flags)


def shape_of(body):
    return {key: body[key] for key in body.keys() - {"id", "kind", "tag"}}


def edges(corners):
    return zip(corners, corners[1:] + corners[:1], strict=True)


def contains(corners, x, y):
    """By the even-odd rule."""
    crossed = (
        (ay > y) != (by > y) and x < ax + (bx - ax) * (y - ay) / (by - ay)
        for (ax, ay), (bx, by) in edges(corners)
    )
    return sum(crossed) % 2 == 1


def distance(segments, x, y):
    def to(ax, ay, bx, by):
        length = (bx - ax) ** 2 + (by - ay) ** 2
        share = length and max(0, min(1, ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / length))
        return math.hypot(ax + share * (bx - ax) - x, ay + share * (by - ay) - y)

    return min((to(*a, *b) for a, b in segments), default=math.inf)


def load(daemon, path, *flags):
    collidectl("import", path, "--strict", "--endpoint", daemon.listen, "--world", "w", *flags)


@pytest.mark.parametrize(
    ("rest", "shape"),
    [
        ('width="8" height="8" rotation="90"><ellipse/>', {"pos": [-4, 4], "radius": 4}),
        ('width="8" height="2" rotation="-270">', {"pos": [-1, 4], "size": [2, 8]}),
        ('><polygon points="0,0 0,2 8,2 8,0"/>', {"pos": [4, 1], "size": [8, 2]}),
        ('width="8" height="4"><capsule/>', {"pos": [4, 2], "size": [8, 4], "radius": 2}),
        ('width="4" height="4"><capsule/>', {"pos": [2, 2], "radius": 2}),
        (
            'width="8" height="4" rotation="90"><capsule/>',
            {"pos": [-2, 4], "size": [4, 8], "radius": 2},
        ),
        (
            'width="8" height="4" rotation="210"><capsule/>',
            {"pos": [-2523 / 1024, -3822 / 1024], "size": [8, 4], "radius": 2, "angle": 30},
        ),
        (
            'width="8" height="8" rotation="45">',
            {"pos": [0, 5793 / 1024], "size": [8, 8], "angle": 45},
        ),
        (
            'gid="1" rotation="-45">',
            {"pos": [0, -11585 / 1024], "size": [16, 16], "angle": -45},
        ),
        (
            'x="9" rotation="90"><polygon points="0,0 8,0 0,4 0,0"/>',
            {"pos": [7, 4], "polygon": [[2, -4], [2, 4], [-2, -4]]},
        ),
        (
            'y="8"><polyline points="0,0 4,0 4,0 8,-4"/>',
            {"pos": [4, 6], "chain": [[-4, 2], [0, 2], [4, -2]]},
        ),
        ('width="8">', {"pos": [4, 0], "chain": [[-4, 0], [4, 0]]}),
        ('height="8">', {"pos": [0, 4], "chain": [[0, -4], [0, 4]]}),
        ('><polygon points="0,0 8,4 4,2"/>', {"pos": [4, 2], "chain": [[-4, -2], [4, 2]]}),
    ],
)
def test_an_object_comes_in_as_itself(tmp_path, rest, shape):
    assert [shape_of(body) for body in drawn(tmp_path, f"<object {rest}</object>")] == [shape]


def test_with_y_up_shapes_are_mirrored(tmp_path):
    objects = '<object width="8" height="2" rotation="30"/>' + outline(RAMP)
    plank, ramp = drawn(tmp_path, objects, "--y", "up")
    assert (plank["angle"], outlines([ramp])) == (-30, [[(x, -y) for x, y in RAMP]])
    found = bodies(tmx(tmp_path, tile_layer([1]), SLOPE), "--y", "up", "--scale", "1/16")
    assert outlines(found) == [[(x / 16, -y / 16) for x, y in RAMP]]


@pytest.mark.parametrize(
    ("width", "height", "role"), [(250, 60, "--walls"), (9, 4, "--walls"), (40, 40, "--one-way")]
)
def test_an_ellipse_is_covered_closely(tmp_path, width, height, role):
    ellipse = f'<object width="{width}" height="{height}"><ellipse/></object>'
    [corners] = outlines(drawn(tmp_path, ellipse, role, "Walls"))
    curve = [
        (width / 2 * (1 + math.cos(i / 50)), height / 2 * (1 + math.sin(i / 50)))
        for i in range(315)
    ]
    for x, y in curve:
        gap = distance(edges(corners), x, y)
        assert gap < (0.101 if contains(corners, x, y) else 0.001)
    assert [f(axis) for axis in zip(*corners, strict=True) for f in (min, max)] == [
        0,
        width,
        0,
        height,
    ]


def test_a_stretched_tile_stretches_its_round_and_turned_shapes(tmp_path):
    shapes = (
        '<object width="16" height="4"><capsule/></object>'
        '<object x="8" y="4" width="5" height="5" rotation="36.8698976"/>'
    )
    layer = object_layer('<object gid="1" y="16" width="32" height="16"/>')
    capsule, slanted = outlines(bodies(tmx(tmp_path, layer, shaped_tile(shapes)), "--strict"))
    assert slanted == [(16, 4), (24, 7), (18, 11), (10, 8)]
    assert contains(capsule, 4, 0.01)
    assert contains(capsule, 0.01, 2)
    assert not contains(capsule, 1, 0.5)


@pytest.mark.parametrize(
    ("rest", "what"),
    [
        ("><point/>", "a point"),
        ('width="9" height="4"><text>hi</text>', "a text"),
        (">", "a rectangle"),
        ('><polyline points="3,3"/>', "a polyline"),
    ],
)
def test_an_object_with_no_extent_is_named(tmp_path, rest, what):
    path = tmx(tmp_path, object_layer(f'{outline(RAMP)}<object id="7" name="a" {rest}</object>'))
    line = f'map.tmx: layer "Walls", object 7 "a": {what} has no area, and was left out'
    assert line in run(path).stderr
    assert len(bodies(path)) == 1
    assert line in refusal(path, "--strict")


def test_a_stray_point_does_not_open_a_tile(tmp_path):
    path = tmx(tmp_path, tile_layer([1, 1 | FLIP_X]), shaped_tile('<object id="3" x="7" y="7"/>'))
    assert cells(bodies(path)) == {(0, 0): 1, (16, 0): 1}
    assert run(path).stderr.count('tileset "set", tile 0, object 3: a rectangle has no') == 1


def test_a_long_polyline_is_chains_that_share_their_ends(tmp_path):
    points = [(x, x % 2) for x in range(9000)]
    chains = outlines(drawn(tmp_path, outline(points, "polyline")), "chain")
    assert [len(chain) for chain in chains] == [4096, 4096, 810]
    assert chains[0] + chains[1][1:] + chains[2][1:] == points


def test_a_long_polygon_is_cut_into_few_with_the_same_area(tmp_path):
    def area(corners):
        return abs(sum(ax * by - ay * bx for (ax, ay), (bx, by) in edges(corners))) / 2

    hills = [(x, x * x % 7) for x in range(2000)] + [(1999, 50), (0, 50)]
    parts = outlines(drawn(tmp_path, outline(hills)))
    assert max(map(len, parts)) <= 256
    assert len(parts) <= 8
    assert sum(map(area, parts)) == area(hills)


def test_a_room_that_is_drawn_as_one_outline_stays_hollow(tmp_path):
    outside = [(20, 0), (40, 0), (40, 40), (0, 40), (0, 0), (20, 0)]
    inside = [(20, 8), (8, 8), (8, 32), (32, 32), (32, 8), (20, 8)]
    found = drawn(tmp_path, outline(outside + inside))
    assert len(outlines(found)) == len(found)
    for x, y in itertools.product(range(2, 40, 4), repeat=2):
        is_wall = not (8 < x < 32 and 8 < y < 32)
        assert any(contains(part, x, y) for part in outlines(found)) == is_wall


def scribbles(count):
    """Outlines that cross, touch and double back on themselves, a hundred pixels apart."""
    rng = random.Random(14)
    for i in range(count):
        pick = rng.choice([lambda: 10 * rng.randint(0, 4), lambda: round(rng.uniform(0, 40), 3)])
        yield [(100 * i + pick(), pick()) for _ in range(rng.randint(4, 12))]


@pytest.mark.parametrize("precision", [1, 1024])
def test_any_outline_fills_what_the_editor_paints(tmp_path, precision):
    rng, slack = random.Random(precision), 2.5 / precision
    originals = list(scribbles(60))
    found = drawn(tmp_path, "".join(map(outline, originals)), "--precision", precision)
    for i, original in enumerate(originals):
        own = [body for body in found if 0 <= body["pos"][0] - 100 * i <= 40]
        parts = outlines(own) + [
            [(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in boxes(own)
        ]
        lines = [edge for part in parts for edge in edges(part)]
        lines += [edge for chain in outlines(own, "chain") for edge in itertools.pairwise(chain)]
        for _ in range(60):
            x, y = 100 * i + rng.uniform(0, 40), rng.uniform(0, 40)
            if any(contains(part, x, y) for part in parts) != contains(original, x, y):
                assert distance(edges(original), x, y) < slack
        for (ax, ay), (bx, by) in edges(original):  # no drawn line is lost
            x, y = ax + (bx - ax) * 0.37, ay + (by - ay) * 0.37
            assert distance(lines, x, y) < slack or any(contains(part, x, y) for part in parts)


@pytest.mark.parametrize("precision", [1, 1024])
def test_the_core_takes_every_part_of_any_outline(daemon, tmp_path, precision):
    path = tmx(tmp_path, object_layer("".join(map(outline, scribbles(200)))))
    load(daemon, path, "--precision", precision)
    loaded = daemon.call(op="worlds")["worlds"][0]["bodies"]
    assert loaded == len(bodies(path, "--precision", precision))


def test_a_tangle_is_refused(tmp_path):
    rng = random.Random(1)
    tangle = [(rng.uniform(0, 999), rng.uniform(0, 999)) for _ in range(3000)]
    assert "too intricate" in refusal(tmx(tmp_path, object_layer(outline(tangle))))


def flipped(points, gid):
    for x, y in points:
        x, y = (y, x) if gid & FLIP_DIAGONAL else (x, y)
        yield 16 - x if gid & FLIP_X else x, 16 - y if gid & FLIP_Y else y


def test_each_flip_of_a_slope_has_a_value_of_its_own(tmp_path):
    gids = [1 | flips << 29 for flips in range(8)]
    path = tmx(tmp_path, tile_layer([*gids, 254, 300]), SLOPE)
    [found] = bodies(path, "--strict")
    assert found["tiles"]["cells"] == [1, 253, 252, 251, 250, 249, 248, 247, 254, 255]
    assert outlines([found]) == [
        [(16 * column + x, y) for x, y in flipped(RAMP, gid)] for column, gid in enumerate(gids)
    ]
    assert 'in "Walls", tile 1 flipped H has the value 250' in run(path).stderr


def test_shapes_past_the_last_value_go_in_another_map(daemon, tmp_path):
    ramps = [[(0, 16), (16, number / 32), (16, 16)] for number in range(300)]
    tiles = "".join(shaped_tile(outline(ramp), number) for number, ramp in enumerate(ramps))
    path = tmx(tmp_path, tile_layer([*range(1, 301), 999]), tiles)
    found = bodies(path, "--strict")
    assert [len(body["tiles"]["shapes"]) for body in found] == [254, 46]
    assert outlines(found) == [[(16 * i + x, y) for x, y in ramp] for i, ramp in enumerate(ramps)]
    assert cells(found)[16 * 300, 0] == 255
    load(daemon, path)


@pytest.mark.parametrize(
    ("shapes", "keys"),
    [
        (outline([(0, 16), (16, -2), (16, 16)]), ["polygon"]),
        (outline(RAMP) + '<object width="2" height="2"/>', ["size", "polygon"]),
        (outline(RAMP, "polyline"), ["chain"]),
        ('<object width="8" height="8"><ellipse/></object>', ["radius"]),
        (outline([(0, 0), (16, 16), (16, 0), (0, 16)]), ["polygon", "polygon"]),
    ],
)
def test_a_shape_that_no_cell_can_hold_becomes_bodies(tmp_path, shapes, keys):
    as_objects = drawn(tmp_path, shapes, "--origin", "16,0")
    tile_map, *loose = bodies(tmx(tmp_path, tile_layer([2, 1]), shaped_tile(shapes)), "--strict")
    assert tile_map["tiles"] == {"size": [16, 16], "columns": 2, "cells": [2, 0]}
    assert [list(body)[-1] for body in loose] == keys
    assert sorted(boxes(loose) + outlines(loose), key=str) == sorted(
        boxes(as_objects) + outlines(as_objects), key=str
    )


def test_rays_meet_each_shape_where_it_was_drawn(daemon, tmp_path):
    objects = (
        outline([(40, 0), (48, 8)], "polyline")
        + '<object x="70" y="0" width="8" height="8" rotation="45"/>'
        + '<object x="80" y="0" width="20" height="10"><capsule/></object>'
    )
    layers = tile_layer([1, 1 | FLIP_X]) + object_layer(objects)
    load(daemon, tmx(tmp_path, layers, SLOPE))
    tops = {4: 14, 20: 10, 43: 3, 72: 2, 82: 1}
    rays = [{"type": "ray", "from": [x, -9], "to": [x, 99]} for x in tops]
    results = daemon.call(op="query", world="w", queries=rays)["results"]
    assert [found[0]["point"][1] for found in results] == pytest.approx([*tops.values()], abs=0.01)


@pytest.mark.parametrize("precision", [1, 1024])
@pytest.mark.parametrize("fall", [1, -1])
@pytest.mark.parametrize("drawn_as", ["tiles", "polygon", "polyline"])
def test_a_walker_crosses_an_imported_hill(daemon, tmp_path, drawn_as, fall, precision):
    hill = [(0, 16), (16, 16), (32, 0), (48, 0), (64, 16), (80, 16)]
    layer = {
        "tiles": tile_layer([0, 1, 2, 1 | FLIP_X, 0], [2] * 5),
        "polygon": object_layer(outline([*hill, (80, 32), (0, 32)])),
        "polyline": object_layer(outline(hill, "polyline")),
    }[drawn_as]
    daemon.call(op="open", world="w", down=[0, fall], precision=precision)
    load(daemon, tmx(tmp_path, layer, shaped_tile(outline([(0, 16), (16, 0), (16, 16)]))))
    hero = {"id": 9, "pos": [4, 12 * fall], "size": [4, 8], "response": "walk"}
    daemon.call(op="step", world="w", spawn=[hero])
    for x in range(7, 77, 3):
        ground = min(16, max(0, abs(x - 40) - 10))  # under its higher corner
        [moved] = daemon.call(op="step", world="w", move=[[9, 3, fall]])["moved"]
        assert moved == pytest.approx([9, x, (ground - 4) * fall], abs=1 / precision)


def test_a_one_way_slope_blocks_only_from_above(daemon, tmp_path):
    load(daemon, tmx(tmp_path, tile_layer([1]), SLOPE), "--one-way", "Walls")
    hero = {"id": 9, "pos": [7, 30], "size": [2, 2], "response": "stop"}
    assert daemon.call(op="step", world="w", spawn=[hero], move=[[9, 0, -30]])["moved"] == [
        [9, 7, 0]
    ]
    [moved] = daemon.call(op="step", world="w", move=[[9, 0, 30]])["moved"]
    assert moved == pytest.approx([9, 7, 11], abs=0.01)

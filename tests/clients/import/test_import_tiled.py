import base64
import gzip
import json
import struct
import zlib

import pytest
from importing import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    bodies,
    boxes,
    cells,
    object_layer,
    refusal,
    shaped_tile,
    tile_layer,
    tmx,
    write,
)

GIDS = [1, 0, 2 | FLIP_X, 0, 300, 3 | 1 << 28]
CELLS = {(0, 0): 1, (32, 0): 2, (16, 16): 255, (32, 16): 3}
CORNER = '<object id="1" x="0" y="0" width="6" height="2"/>'


def zstd(raw):
    """A frame of one stored block."""
    return (
        b"\x28\xb5\x2f\xfd\x20" + bytes([len(raw), len(raw) << 3 & 255 | 1, len(raw) >> 5, 0]) + raw
    )


PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstd}


def packed(gids, compression):
    raw = struct.pack(f"<{len(gids)}I", *gids)
    return base64.b64encode(PACKERS[compression](raw)).decode()


def packed_layer(text, compression):
    return (
        '<layer name="Walls" width="3" height="2">'
        f'<data encoding="base64" compression="{compression}">\n  {text}\n </data></layer>'
    )


def tmj(folder, *layers, **fields):
    content = {"type": "map", "tilewidth": 16, "tileheight": 16, "layers": layers, **fields}
    return write(folder, "map.tmj", json.dumps(content))


@pytest.mark.parametrize("compression", PACKERS)
def test_every_compression_gives_the_same_cells(tmp_path, compression):
    text = packed(GIDS, compression)
    assert cells(bodies(tmx(tmp_path, packed_layer(text, compression)))) == CELLS
    layer = {"type": "tilelayer", "name": "Walls", "width": 3, "height": 2, "data": text}
    layer |= {"encoding": "base64", "compression": compression}
    assert cells(bodies(tmj(tmp_path, layer))) == CELLS


def test_every_plain_encoding_gives_the_same_cells(tmp_path):
    assert cells(bodies(tmx(tmp_path, tile_layer(GIDS[:3], GIDS[3:])))) == CELLS
    tiles = "".join(f'<tile gid="{gid}"/>' if gid else "<tile/>" for gid in GIDS)
    layer = f'<layer name="Walls" width="3" height="2"><data>\n{tiles}\n</data></layer>'
    assert cells(bodies(tmx(tmp_path, layer))) == CELLS
    layer = {"type": "tilelayer", "name": "Walls", "width": 3, "height": 2, "data": GIDS}
    assert cells(bodies(tmj(tmp_path, layer))) == CELLS


@pytest.mark.parametrize("compression", PACKERS)
@pytest.mark.parametrize(("gids", "cause"), [(GIDS[1:], "fewer"), (GIDS * 5, "more")])
def test_data_must_match_the_layers_size(tmp_path, compression, gids, cause):
    message = refusal(tmx(tmp_path, packed_layer(packed(gids, compression), compression)))
    assert f'map.tmx: layer "Walls": there are {cause} cells' in message


@pytest.mark.parametrize("compression", ["zlib", "gzip", "zstd"])
def test_compressed_data_that_is_cut_short_is_refused(tmp_path, compression):
    text = packed(GIDS, compression)[:16]
    assert "cut short" in refusal(tmx(tmp_path, packed_layer(text, compression)))


def infinite(folder, *corners):
    chunks = "".join(f'<chunk x="{x}" y="{y}" width="2" height="1">0,1</chunk>' for x, y in corners)
    layer = f'<layer name="Walls"><data encoding="csv">\n{chunks}\n</data></layer>'
    empty = '<layer name="Walls" width="9" height="9"><data encoding="csv"/></layer>'
    return tmx(folder, layer + empty, attributes='infinite="1"')


def test_an_infinite_maps_chunks_make_one_tile_map(tmp_path):
    found = bodies(infinite(tmp_path, (-4, -1), (0, 2)))
    assert len(found) == 1
    assert cells(found) == {(-48, -16): 1, (16, 32): 1}


def test_distant_islands_make_small_tile_maps(tmp_path):
    found = bodies(infinite(tmp_path, (-30000, -30000), (30000, 30000)))
    assert [body["tiles"]["cells"] for body in found] == [[1], [1]]
    assert cells(found) == {(-479984, -480000): 1, (480016, 480000): 1}


def test_offsets_of_groups_and_layers_add_up(tmp_path):
    layers = tile_layer([1], attributes='offsetx="1" offsety="2"') + object_layer(CORNER, "Other")
    groups = f'<group name="A" offsetx="100"><group name="B" offsety="-10">{layers}</group></group>'
    path = tmx(tmp_path, groups + tile_layer([0, 1]))
    found = bodies(path, "--walls", "A")
    assert (cells(found), boxes(found)) == ({(101, -8): 1}, [(100, -10, 6, 2)])
    assert cells(bodies(path, "--walls", "B/Walls")) == {(101, -8): 1}
    assert cells(bodies(path, "--walls", "Walls")) == {(101, -8): 1, (16, 0): 1}


@pytest.mark.parametrize(
    ("flags", "box"),
    [
        (0, (0, 0, 6, 2)),
        (FLIP_X, (10, 0, 6, 2)),
        (FLIP_Y, (0, 14, 6, 2)),
        (FLIP_X | FLIP_Y, (10, 14, 6, 2)),
        (FLIP_DIAGONAL, (0, 0, 2, 6)),
        (FLIP_DIAGONAL | FLIP_X, (14, 0, 2, 6)),
        (FLIP_DIAGONAL | FLIP_Y, (0, 10, 2, 6)),
        (FLIP_DIAGONAL | FLIP_X | FLIP_Y, (14, 10, 2, 6)),
    ],
)
def test_a_tiles_shape_flips_with_it(tmp_path, flags, box):
    assert boxes(bodies(tmx(tmp_path, tile_layer([1 | flags]), shaped_tile(CORNER)))) == [box]


def test_plain_tiles_beside_a_shaped_one_stay(tmp_path):
    found = bodies(tmx(tmp_path, tile_layer([2, 1, 2]), shaped_tile(CORNER)))
    assert (cells(found), boxes(found)) == ({(0, 0): 2, (16, 0): 1, (32, 0): 2}, [(16, 0, 6, 2)])


def test_many_tiles_that_leave_their_cells_fit_the_limit_on_boxes(tmp_path):
    two = shaped_tile(CORNER + '<object x="15" y="8" width="2" height="2"/>')
    found = bodies(tmx(tmp_path, tile_layer(*[[1] * 20] * 20), two))
    assert len(set(boxes(found))) == 800
    assert max(len(body["boxes"]) for body in found) == 256


def test_a_layers_old_position_counts_in_cells(tmp_path):
    layer = tile_layer([1], attributes='x="2" y="-1" offsetx="3"')
    assert cells(bodies(tmx(tmp_path, layer))) == {(35, -16): 1}


@pytest.mark.parametrize("key", ["x", "y", "width", "rotation"])
def test_a_null_is_no_number(tmp_path, key):
    box = {"x": 4, "y": 4, "width": 2, "height": 2, key: None}
    path = tmj(tmp_path, {"type": "objectgroup", "name": "Walls", "objects": [box]})
    assert f'"{key}" must be a number, got null' in refusal(path)


@pytest.mark.parametrize(
    ("size", "offset", "filled"),
    [
        ((32, 32), 0, {(0, -16), (16, -16), (0, 0), (16, 0)}),
        ((16, 24), 0, {(0, -16), (0, 0)}),
        ((18, 18), -1, {(0, 0)}),
        ((4, 4), 0, {(0, 0)}),
        ((16, 16), 16, {(16, 0)}),
    ],
)
def test_a_plain_tile_fills_the_cells_that_it_is_drawn_over(tmp_path, size, offset, filled):
    tileset = f'tilewidth="{size[0]}" tileheight="{size[1]}"'
    path = tmx(tmp_path, tile_layer([1]), f'<tileoffset x="{offset}"/>', tileset)
    assert set(cells(bodies(path))) == filled


def test_large_tiles_that_overlap_need_a_decision(tmp_path):
    tall = 'tilewidth="16" tileheight="32"'
    assert len(cells(bodies(tmx(tmp_path, tile_layer([1], [0], [1]), tileset=tall)))) == 4
    path = tmx(tmp_path, tile_layer([1], [1]), tileset=tall)
    assert "tile 1 at column 0, row 1 has no shape and is drawn over" in refusal(path)
    assert set(cells(bodies(path, "--large-tiles", "drawn"))) == {(0, -16), (0, 0), (0, 16)}
    assert set(cells(bodies(path, "--large-tiles", "cell"))) == {(0, 0), (0, 16)}


def test_a_diagonal_flip_swaps_the_sides_of_a_tile_that_is_drawn_at_the_grids_size(tmp_path):
    tile = {"id": 0, "objectgroup": {"objects": [{"width": 8, "height": 4}]}}
    tileset = {"firstgid": 1, "tilewidth": 8, "tileheight": 8, "tilerendersize": "grid"}
    layer = {"type": "tilelayer", "name": "Walls", "width": 1, "height": 1}
    layer["data"] = [1 | FLIP_DIAGONAL]
    path = tmj(tmp_path, layer, tilewidth=32, tilesets=[tileset | {"tiles": [tile]}])
    assert boxes(bodies(path)) == [(0, -16, 8, 32)]


@pytest.mark.parametrize(
    ("tileset", "offset", "box"),
    [
        ("", "", (0, -16, 6, 2)),
        ("", '<tileoffset x="3" y="4"/>', (3, -12, 6, 2)),
        ('tilerendersize="grid"', "", (0, 0, 6, 1)),
        ('tilerendersize="grid" fillmode="preserve-aspect-fit"', "", (4, 0, 3, 1)),
    ],
)
def test_a_tall_tile_is_placed_as_it_is_drawn(tmp_path, tileset, offset, box):
    tileset += ' tilewidth="16" tileheight="32"'
    path = tmx(tmp_path, tile_layer([1]), offset + shaped_tile(CORNER), tileset)
    assert boxes(bodies(path)) == [box]


@pytest.mark.parametrize(
    ("alignment", "corner"),
    [("unspecified", (100, 42)), ("topleft", (100, 50)), ("center", (84, 46)), ("right", (68, 46))],
)
def test_a_tile_object_hangs_from_its_alignment(tmp_path, alignment, corner):
    layer = object_layer('<object gid="1" x="100" y="50" width="32" height="8"/>')
    path = tmx(tmp_path, layer, tileset=f'objectalignment="{alignment}"')
    assert boxes(bodies(path)) == [(*corner, 32, 8)]


def test_a_tile_objects_shape_is_flipped_stretched_and_turned(tmp_path):
    layer = object_layer(f'<object gid="{1 | FLIP_X}" width="32" height="16" rotation="90"/>')
    assert boxes(bodies(tmx(tmp_path, layer, shaped_tile(CORNER)), "--strict")) == [(14, 20, 2, 12)]


def test_a_template_brings_its_own_tileset_and_yields_to_the_object(tmp_path):
    shape = {"x": 0, "y": 0, "width": 4, "height": 4}
    tile = {"id": 0, "type": "crate", "imagewidth": 8, "imageheight": 8}
    tile["objectgroup"] = {"objects": [shape]}
    write(tmp_path, "art/things.tsj", json.dumps({"type": "tileset", "tiles": [tile]}))
    tileset = '<tileset firstgid="1" source="../art/things.tsj"/>'
    write(tmp_path, "kit/crate.tx", f'<template>{tileset}<object gid="1"/></template>')
    objects = '<object template="kit/crate.tx" x="10" y="8"/>'
    objects += '<object template="kit/crate.tx" name="big" x="50" y="16" width="16" height="16"/>'
    found = bodies(tmx(tmp_path, object_layer(objects)), "--walls", "Walls:crate")
    assert boxes(found) == [(10, 0, 4, 4), (50, 0, 8, 8)]
    assert [body["tag"] for body in found] == ["crate", "big"]


def test_a_long_name_is_cut_between_characters(tmp_path):
    layer = object_layer(f'<object name="a{"é" * 40}" width="1" height="1"/>')
    assert bodies(tmx(tmp_path, layer))[0]["tag"] == "a" + "é" * 31

"""Runs `collidectl import --print`, and writes small Tiled maps for it."""

import json
from pathlib import Path

from support import collidectl

LEVELS = Path(__file__).parent / "levels"
FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29


def run(path, *flags, status=0):
    return collidectl("import", path, "--print", *flags, status=status)


def bodies(path, *flags):
    return json.loads(run(path, *flags).stdout)


def refusal(path, *flags):
    done = run(path, *flags, status=1)
    assert done.stdout == ""
    return done.stderr


def cells(found):
    """{(x, y): value} for the least corner of each filled cell of the tile maps."""
    filled = {}
    for body in found:
        tiles = body.get("tiles", {"cells": []})
        for index, value in enumerate(tiles["cells"]):
            row, column = divmod(index, tiles["columns"])
            (x, y), (width, height) = body["pos"], tiles["size"]
            if value:
                filled[x + column * width, y + row * height] = value
    return filled


def boxes(found):
    """(left, top, width, height) for each box, alone or in a compound."""
    return sorted(
        (body["pos"][0] + x - width / 2, body["pos"][1] + y - height / 2, width, height)
        for body in found
        for x, y, width, height in ([[0, 0, *body["size"]]] if "size" in body else [])
        + body.get("boxes", [])
    )


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def tmx(folder, content, tiles="", tileset="", attributes='orientation="orthogonal"'):
    """A map of 16-pixel cells, with one tileset."""
    size = "" if "tilewidth" in tileset else 'tilewidth="16" tileheight="16"'
    return write(
        folder,
        "map.tmx",
        f'<map {attributes} tilewidth="16" tileheight="16">'
        f'<tileset firstgid="1" name="set" {size} {tileset}>{tiles}</tileset>{content}</map>',
    )


def tile_layer(*rows, name="Walls", attributes=""):
    data = ",".join(str(gid) for row in rows for gid in row)
    return (
        f'<layer name="{name}" width="{len(rows[0])}" height="{len(rows)}" {attributes}>'
        f'<data encoding="csv">{data}</data></layer>'
    )


def object_layer(objects, name="Walls"):
    return f'<objectgroup name="{name}">{objects}</objectgroup>'


def shaped_tile(shapes, number=0):
    return f'<tile id="{number}"><objectgroup>{shapes}</objectgroup></tile>'

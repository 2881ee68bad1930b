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


def each_cell(found):
    """(x, y, value, its entry in `shapes` or {}) for the least corner of each filled cell."""
    for body in found:
        tiles = body.get("tiles", {"cells": []})
        shapes = {shape["value"]: shape for shape in tiles.get("shapes", [])}
        for index, value in enumerate(tiles["cells"]):
            row, column = divmod(index, tiles["columns"])
            (x, y), (width, height) = body["pos"], tiles["size"]
            if value:
                yield x + column * width, y + row * height, value, shapes.get(value, {})


def cells(found):
    return {(x, y): value for x, y, value, _ in each_cell(found)}


def each_shape(found):
    """(x, y, fields) for each body and each cell."""
    yield from ((*body["pos"], body) for body in found)
    yield from ((x, y, shape) for x, y, _, shape in each_cell(found))


def boxes(found):
    """(left, top, width, height) for each box, alone, in a compound or in a cell."""
    return sorted(
        (left + x - width / 2, top + y - height / 2, width, height)
        for left, top, shape in each_shape(found)
        for x, y, width, height in ([[0, 0, *shape["size"]]] if "size" in shape else [])
        + shape.get("boxes", [])
    )


def outlines(found, key="polygon"):
    """The points of each polygon or chain, where they stand in the world."""
    return [
        [(left + x, top + y) for x, y in shape[key]]
        for left, top, shape in each_shape(found)
        if key in shape
    ]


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


def tile_layer(*rows, name="Walls", attributes="", inside=""):
    data = ",".join(str(gid) for row in rows for gid in row)
    return (
        f'<layer name="{name}" width="{len(rows[0])}" height="{len(rows)}" {attributes}>'
        f'{inside}<data encoding="csv">{data}</data></layer>'
    )


def object_layer(objects, name="Walls"):
    return f'<objectgroup name="{name}">{objects}</objectgroup>'


def shaped_tile(shapes, number=0):
    return f'<tile id="{number}"><objectgroup>{shapes}</objectgroup></tile>'


def outline(points, key="polygon", attributes=""):
    text = " ".join(f"{x},{y}" for x, y in points)
    return f'<object {attributes}><{key} points="{text}"/></object>'


def properties(**given):
    rows = "".join(f'<property name="{name}" value="{text}"/>' for name, text in given.items())
    return f"<properties>{rows}</properties>"


def marked_tile(number, **given):
    return f'<tile id="{number}">{properties(**given)}</tile>'

"""Draws the pictures of docs/rules.md, each from a real run. `make pictures` writes them."""

import math
from dataclasses import dataclass, field

from support import ROOT, Daemon, Message

FOLDER = ROOT / "docs/pictures"
WIDTH, HEIGHT = 180, 110
COLOURS = {
    "wall": "#6e7781",
    "platform": "#bf8700",
    "actor": "#1f6feb",
    "projectile": "#8250df",
    "sensor": "#2da44e",
}
RED = "#cf222e"
Point = tuple[float, float]


@dataclass
class Picture:
    title: str
    bodies: list[Message]
    moves: dict[int, Point]  # by place in `bodies`, which is the body's id
    ticks: int = 1
    settings: Message = field(default_factory=dict)
    query: Message | None = None  # an `overlap`, whose results are drawn in red


def box(kind: str, x: float, y: float, width: float, height: float, **fields: object) -> Message:
    return {"kind": kind, "pos": [x, y], "size": [width, height], **fields}


def response(name: str, title: str, ticks: int = 1) -> Picture:
    bodies = [box("wall", 112, 55, 12, 98), box("actor", 22, 18, 18, 18, response=name)]
    return Picture(title, bodies, {1: (132, 72)}, ticks)


def crowd() -> Picture:
    places = [(20 + i % 10 * 15.5, 14 + i // 10 * 16.5 + i % 3) for i in range(60)]
    bodies = [{"kind": "actor", "pos": list(place), "radius": 6} for place in places]
    moves = {i: (1.3, (55 - y) / 35) for i, (_, y) in enumerate(places)}
    return Picture("A crowd against a wall", [*bodies, box("wall", 172, 55, 8, 110)], moves, 60)


def circle(kind: str, x: float, y: float, radius: float, **fields: object) -> Message:
    return {"kind": kind, "pos": [x, y], "radius": radius, **fields}


def outline(form: str, *points: Point, **fields: object) -> Message:
    return {"kind": "wall", "pos": [0, 0], form: [list(point) for point in points], **fields}


def walk(title: str, level: list[Message], x: float, y: float, **fields: object) -> Picture:
    """A walker whose feet are at (x, y) asks to go right, and gravity pulls it down."""
    walker = box("actor", x, y - 10, 12, 20, response="walk", **fields)
    return Picture(title, [walker, *level], {0: (140, 8)}, settings=DOWN)


DOWN = {"down": [0, 1]}
SLOPES = {
    "size": [30, 30],
    "columns": 6,
    "cells": [0, 0, 2, 1, 3, 0] + [1] * 6,
    "shapes": [
        {"value": 2, "polygon": [[0, 30], [30, 0], [30, 30]]},
        {"value": 3, "polygon": [[0, 0], [30, 30], [0, 30]]},
    ],
}
STAIRS = {"size": [20, 20], "columns": 8, "cells": [0] * 7 + [1] + [0] * 6 + [1] * 10}
PICTURES = {
    "slide": response("slide", "Slides along the wall"),
    "slide_xy": response("slide_xy", "Goes along x, and then along y"),
    "stop": response("stop", "Stops at the wall"),
    "vanish": response("vanish", "Stops, and is gone a tick later", ticks=2),
    "bounce": response("bounce", "Bounces off the wall"),
    "pass": response("pass", "Passes through the wall"),
    "wall": Picture(
        "A tile map's seams never catch",
        [{"kind": "wall", "pos": [10, 42], "tiles": STAIRS}, box("actor", 22, 48, 18, 18)],
        {1: (140, 54)},
    ),
    "platform": Picture(
        "A lift carries its rider",
        [box("platform", 42, 94, 60, 10), box("actor", 30, 80, 18, 18)],
        {0: (94, -52)},
        settings={"down": [0, 1]},
    ),
    "actor": Picture(
        "One actor shoves another",
        [box("actor", 22, 55, 22, 22), box("actor", 84, 63, 22, 22)],
        {0: (136, 0)},
    ),
    "projectile": Picture(
        "A shot meets a moving target, and does not push it",
        [box("actor", 120, 22, 22, 22), {"kind": "projectile", "pos": [14, 74], "radius": 4}],
        {0: (0, 64), 1: (156, -14)},
    ),
    "sensor": Picture(
        "A sensor reports what crosses it",
        [box("sensor", 90, 55, 30, 86), box("actor", 22, 70, 18, 18)],
        {1: (134, -30)},
    ),
    "one_way": Picture(
        "Up through a ledge, but not down",
        [
            box("wall", 90, 58, 160, 8, one_way=[0, -1]),
            box("actor", 32, 92, 18, 18),
            box("actor", 124, 16, 18, 18),
        ],
        {1: (26, -72), 2: (26, 80)},
    ),
    "mass": Picture(
        "The heavier gives less",
        [box("actor", 24, 55, 32, 32, mass=4), box("actor", 156, 65, 16, 16)],
        {0: (96, 0), 1: (-96, 0)},
    ),
    "solid": Picture(
        "Solid actors stop where they meet",
        [box("actor", 20, 48, 22, 22, solid=True), box("actor", 160, 62, 22, 22, solid=True)],
        {0: (130, 0), 1: (-80, 0)},
    ),
    "crowd": crowd(),
    "crushed": Picture(
        "Crushed between a platform and a wall",
        [
            box("wall", 160, 55, 12, 96),
            box("platform", 28, 50, 30, 64),
            box("actor", 92, 66, 22, 22),
        ],
        {1: (98, 0)},
    ),
    "capsule": Picture(
        "A capsule slips round a corner",
        [box("wall", 96, 84, 40, 44), box("actor", 24, 44, 20, 40, radius=10)],
        {1: (136, 0)},
    ),
    "polygon": Picture(
        "A box slides down into a concave polygon",
        [
            outline("polygon", (8, 50), (70, 88), (130, 88), (172, 40), (172, 104), (8, 104)),
            box("actor", 30, 16, 16, 16),
        ],
        {1: (24, 88)},
    ),
    "chain": Picture(
        "A chain has no thickness, and blocks from both sides",
        [
            outline("chain", (10, 70), (70, 44), (120, 60), (172, 50)),
            circle("actor", 76, 14, 8),
            circle("actor", 30, 96, 8),
        ],
        {1: (20, 70), 2: (6, -76)},
    ),
    "angle": Picture(
        "A turned box deflects a shot",
        [
            box("wall", 110, 66, 90, 10, angle=-30),
            circle("projectile", 16, 60, 4, response="bounce"),
        ],
        {1: (150, 0)},
    ),
    "tile_shapes": walk(
        "Slope tiles make a hill", [{"kind": "wall", "pos": [0, 46], "tiles": SLOPES}], 20, 76
    ),
    "crest": walk(
        "A one-way hill holds a walker all the way over",
        [outline("chain", (4, 90), (40, 90), (90, 56), (140, 90), (176, 90), one_way=[0, -1])],
        20,
        90,
    ),
    "walk": walk(
        "A walker follows the ground, and loses no speed",
        [
            outline(
                "polygon", (0, 80), (40, 80), (76, 52), (110, 88), (180, 70), (180, 110), (0, 110)
            )
        ],
        20,
        80,
    ),
    "steep": walk(
        "A steep slope is a wall",
        [outline("polygon", (0, 90), (100, 90), (130, 24), (180, 24), (180, 110), (0, 110))],
        20,
        90,
    ),
    "step": walk(
        "A low ledge is ground, and a high one blocks",
        [box("wall", 90, 100, 180, 20), box("wall", 120, 86, 120, 8), box("wall", 155, 72, 50, 20)],
        20,
        90,
        step_height=8,
    ),
    "nudge": Picture(
        "A jump that clips a corner is shifted past it",
        [box("wall", 44, 50, 88, 16), box("actor", 92, 92, 20, 20, nudge=8)],
        {1: (0, -74)},
    ),
    "stack": Picture(
        "A stack rides as one",
        [
            box("platform", 40, 100, 60, 8),
            *(box("actor", 34 + 5 * i, 87 - 18 * i, 18, 18) for i in range(3)),
        ],
        {0: (96, -34)},
        settings=DOWN,
    ),
    "ceiling": Picture(
        "A rider under a ceiling blocks its support's jump",
        [box("wall", 90, 22, 160, 12), box("actor", 84, 94, 26, 18), box("actor", 96, 76, 18, 18)],
        {1: (0, -78)},
        settings=DOWN,
    ),
    "row": Picture(
        "A push passes along a row, which ends flush",
        [
            box("platform", 12, 55, 12, 70),
            *(box("actor", 42 + 26 * i, 50 + 6 * i, 18, 24, mass=10**i) for i in range(3)),
        ],
        {0: (96, 0)},
    ),
    "wedge": Picture(
        "A circle stops where it touches both sides",
        [outline("chain", (6, 66), (90, 100), (174, 66)), circle("actor", 50, 20, 14)],
        {1: (50, 86)},
    ),
    "pile": Picture(
        "Bodies that were spawned on one spot spread out and rest",
        [circle("actor", 90, 55, 7, mass=1 + i % 3) for i in range(24)],
        {},
        ticks=200,
    ),
    "embedded": Picture(
        "A shot that is fired from inside a wall hits it",
        [box("wall", 90, 55, 24, 90), circle("projectile", 98, 55, 4)],
        {1: (70, 0)},
    ),
    "stopped_by": Picture(
        "A sensor that a shot is stopped by is a shield",
        [box("sensor", 112, 55, 10, 60, layer=2), circle("projectile", 16, 70, 4, stopped_by=2)],
        {1: (150, -24)},
    ),
    "cover": Picture(
        "A blast reaches only those with no wall between",
        [
            box("wall", 104, 55, 8, 44, layer=2),
            box("actor", 124, 55, 14, 14),
            box("actor", 58, 32, 14, 14),
        ],
        {},
        query={"pos": [80, 55], "radius": 50, "mask": 1, "cover": 2},
    ),
}


def n(value: float) -> str:
    return f"{round(value, 1):g}"


def rectangle(x: float, y: float, width: float, height: float) -> list[Point]:
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]


def tile_outlines(tiles: Message) -> list[list[Point]]:
    (width, height), columns = tiles["size"], tiles["columns"]
    shapes = {entry["value"]: entry["polygon"] for entry in tiles.get("shapes", [])}
    whole = rectangle(0, 0, width, height)
    return [
        [(i % columns * width + x, i // columns * height + y) for x, y in shapes.get(cell, whole)]
        for i, cell in enumerate(tiles["cells"])
        if cell
    ]


def shape(body: Message, pos: Point, style: str) -> str:
    turn = f" rotate({body['angle']})" if "angle" in body else ""
    style += f' transform="translate({n(pos[0])} {n(pos[1])}){turn}"'
    if "size" in body:
        width, height = body["size"]
        place = f'x="{n(-width / 2)}" y="{n(-height / 2)}" width="{width}" height="{height}"'
        return f'<rect {place} rx="{body.get("radius", 0)}" {style}/>'
    if "radius" in body:
        return f'<circle r="{body["radius"]}" {style}/>'
    if "chain" in body:
        return f"<g {style}>{line(body['chain'], '')}</g>"
    outlines = tile_outlines(body["tiles"]) if "tiles" in body else [body["polygon"]]
    return f'<path d="{"".join(path_through(points) + "z" for points in outlines)}" {style}/>'


def path_through(points: list[Point]) -> str:
    return "M" + "L".join(f"{n(x)} {n(y)}" for x, y in points)


def line(points: list[Point], style: str) -> str:
    return f'<path d="{path_through(points)}" fill="none" {style}/>'


def arrow(start: Point, move: Point) -> str:
    tip = (start[0] + move[0], start[1] + move[1])
    angle = math.atan2(move[1], move[0])
    left, right = (
        (tip[0] - 6 * math.cos(angle + turn), tip[1] - 6 * math.sin(angle + turn))
        for turn in (-0.45, 0.45)
    )
    style = 'stroke="#57606a"'
    return line([start, tip], style + ' stroke-dasharray="3 3"') + line([left, tip, right], style)


def marks(reply: Message) -> list[str]:
    parts = []
    for hit in reply["hits"]:
        (x, y), (dx, dy) = hit["point"], hit["normal"]
        parts.append(f'<circle cx="{n(x)}" cy="{n(y)}" r="2.5" fill="{RED}"/>')
        parts.append(line([(x, y), (x + dx * 9, y + dy * 9)], f'stroke="{RED}" stroke-width="2"'))
    return parts


def draw(daemon: Daemon, name: str, picture: Picture) -> str:
    bodies = [{"id": id, **body} for id, body in enumerate(picture.bodies)]
    moves = [[id, *move] for id, move in picture.moves.items()]
    daemon.call(op="open", world=name, **picture.settings)
    replies = [daemon.call(op="step", world=name, spawn=bodies, move=moves)]
    replies += [daemon.call(op="step", world=name, move=moves) for _ in range(picture.ticks - 1)]
    ends = {body["id"]: body["pos"] for body in bodies}
    ends |= {id: (x, y) for reply in replies for id, x, y in reply["moved"]}
    paths = recorded_paths(daemon, name)
    shows_paths = len(bodies) < 10

    under, over = [], marks(replies[0]) if shows_paths else []
    red = replies[-1]["crushed"]
    if picture.query:
        asked = daemon.call(op="query", world=name, queries=[{"type": "overlap", **picture.query}])
        red = [result["id"] for result in asked["results"][0]]
        over.append(shape(picture.query, picture.query["pos"], f'fill="none" stroke="{RED}"'))
    for body in bodies:
        id, colour = body["id"], COLOURS[body["kind"]]
        start, end = tuple(body["pos"]), tuple(ends[id])
        style = f'fill="{colour}" fill-opacity="0.55" stroke="{colour}"'
        if id in replies[-1]["despawned"]:
            style = f'fill="none" stroke="{colour}" stroke-dasharray="2 2"'
        elif id in red:
            style = f'fill="{RED}" fill-opacity="0.55" stroke="{RED}"'
        under.append(shape(body, end, style))
        if start != end and shows_paths:
            under.insert(0, shape(body, start, f'fill="{colour}" fill-opacity="0.18"'))
            over.insert(
                0, line([start, *paths.get(id, []), end], f'stroke="{colour}" stroke-width="2"')
            )
        if id in picture.moves and shows_paths:
            under.append(arrow(start, picture.moves[id]))
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}">'
        f'<title>{picture.title}</title><rect width="100%" height="100%" rx="6" fill="#f6f8fa"/>'
    )
    return "\n".join([head, *under, *over, "</svg>\n"])


def recorded_paths(daemon: Daemon, name: str) -> dict[int, list[Point]]:
    """The corners of each path in the first tick."""
    tick = daemon.call(op="ticks", world=name, want=["paths"], **{"from": 1, "to": 1})["ticks"][0]
    paths: dict[int, list[Point]] = {}
    for id, _, x, y in tick["paths"]:
        paths.setdefault(id, []).append((x, y))
    return paths


def draw_all() -> dict[str, str]:
    with Daemon() as daemon:
        return {f"{name}.svg": draw(daemon, name, picture) for name, picture in PICTURES.items()}


if __name__ == "__main__":
    for file, text in draw_all().items():
        (FOLDER / file).write_text(text)

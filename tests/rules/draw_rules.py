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
}


def n(value: float) -> str:
    return f"{round(value, 1):g}"


def shape(body: Message, pos: Point, style: str) -> str:
    x, y = pos
    if "radius" in body:
        return f'<circle cx="{n(x)}" cy="{n(y)}" r="{body["radius"]}" {style}/>'
    if "tiles" in body:
        (width, height), columns = body["tiles"]["size"], body["tiles"]["columns"]
        cells = [i for i, cell in enumerate(body["tiles"]["cells"]) if cell]
        corners = [(x + i % columns * width, y + i // columns * height) for i in cells]
    else:
        width, height = body["size"]
        corners = [(x - width / 2, y - height / 2)]
    boxes = "".join(f"M{n(x)} {n(y)}h{width}v{height}h-{width}z" for x, y in corners)
    return f'<path d="{boxes}" {style}/>'


def line(points: list[Point], style: str) -> str:
    return f'<path d="M{"L".join(f"{n(x)} {n(y)}" for x, y in points)}" fill="none" {style}/>'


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
    daemon.call(op="step", world=name, spawn=bodies)
    replies = [daemon.call(op="step", world=name, move=moves) for _ in range(picture.ticks)]
    ends = {body["id"]: body["pos"] for body in bodies}
    ends |= {id: (x, y) for reply in replies for id, x, y in reply["moved"]}
    paths = recorded_paths(daemon, name)
    shows_paths = len(moves) < 5

    under, over = [], marks(replies[0]) if shows_paths else []
    for body in bodies:
        id, colour = body["id"], COLOURS[body["kind"]]
        start, end = tuple(body["pos"]), tuple(ends[id])
        style = f'fill="{colour}" fill-opacity="0.55" stroke="{colour}"'
        if id in replies[-1]["despawned"]:
            style = f'fill="none" stroke="{colour}" stroke-dasharray="2 2"'
        elif id in replies[-1]["crushed"]:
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
    """The corners of each path in the first tick of movement."""
    tick = daemon.call(op="ticks", world=name, want=["paths"], **{"from": 2, "to": 2})["ticks"][0]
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

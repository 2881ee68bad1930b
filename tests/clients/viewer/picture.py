"""Plays a small dungeon, and saves the viewer's picture of it. `make viewer-picture` runs this."""

import math
import random
import sys

from serving import serve
from viewing import Page, open_browser

from support import Daemon, wait_for

ROOMS = [
    "##############################",
    "#.........#..................#",
    "#.........#..................#",
    "#..##.....#.....##....##.....#",
    "#..##...........##....##.....#",
    "#............................#",
    "#.........#..................#",
    "#.........#..................#",
    "####..#####.....##....##.....#",
    "#.........#.....##....##.....#",
    "#.........#..................#",
    "#............................#",
    "#..........................###",
    "#.........#................###",
    "##############################",
]
TILE = 16
HERO, BOSS, LIFT = 2, 3, 4
ROUTE = [(88, 80), (220, 80), (322, 100), (330, 196), (230, 196), (226, 100)]


def at(column, row):
    return [(column + 0.5) * TILE, (row + 0.5) * TILE]


def toward(start, goal, speed):
    distance = math.dist(start, goal) or 1
    return [(goal[axis] - start[axis]) * speed / distance for axis in (0, 1)]


def level():
    cells = [int(cell == "#") for row in ROOMS for cell in row]
    tiles = {"size": [TILE, TILE], "columns": len(ROOMS[0]), "cells": cells}
    coins = [at(2, 10), at(3, 12), at(5, 11), at(26, 2), at(13, 2)]
    return [
        {"id": 1, "kind": "wall", "pos": [0, 0], "tiles": tiles, "tag": "dungeon"},
        {"id": HERO, "pos": at(7, 2), "size": [13, 13], "mass": 40, "group": 1, "tag": "hero"},
        {"id": BOSS, "pos": at(26, 6), "radius": 13, "mass": 9, "tag": "ogre"},
        {"id": LIFT, "kind": "platform", "pos": [80, 136], "size": [32, 8], "tag": "door"},
        {"id": 5, "kind": "sensor", "pos": [328, 116], "size": [48, 40], "tag": "trap"},
        {"id": 6, "kind": "sensor", "pos": [40, 36], "size": [32, 24], "tag": "exit"},
        {"id": 7, "pos": at(7, 11), "size": [14, 14], "mass": 5, "tag": "crate"},
        *({"id": 10 + i, "kind": "sensor", "pos": pos, "radius": 4} for i, pos in enumerate(coins)),
    ]


def play(daemon):
    """Gives the ticks at which an arrow struck while the hero was on the trap."""
    rng = random.Random(3)
    places, slimes, struck, leg, trapped = {}, [], [], 0, False
    daemon.call(op="open", world="dungeon")
    for tick in range(1, 721):
        spawn, mark, queries = level() if tick == 1 else [], [], []
        if tick % 120 == 2:
            mark.append({"type": f"wave-{tick // 120 + 1}"})
            for number in range(100 + tick, 107 + tick):
                slimes.append(number)
                start = at(rng.uniform(12, 27), rng.choice([1.2, 11.3]))
                spawn.append({"id": number, "pos": start, "radius": rng.choice([4, 5, 6])})
        places |= {body["id"]: body["pos"] for body in spawn}
        hero = places[HERO]
        leg += math.dist(hero, ROUTE[leg % len(ROUTE)]) < 6
        if tick % 6 == 0:
            speed = toward(hero, places[BOSS], 240)
            arrow = {"id": 1000 + tick, "kind": "projectile", "radius": 2.5, "response": "vanish"}
            spawn.append(arrow | {"pos": hero, "velocity": speed, "group": 1})
        queries.append({"type": "ray", "from": places[BOSS], "to": at(12, 13), "ignore": [BOSS]})
        move = [[HERO, *toward(hero, ROUTE[leg % len(ROUTE)], 1.7)]]
        move += [[BOSS, *toward(places[BOSS], hero, 0.1)]]
        move += [
            [number, *toward(places[number], hero, 0.35 + number % 5 / 8)] for number in slimes
        ]
        done = daemon.call(
            op="step", world="dungeon", spawn=spawn, move=move, mark=mark, queries=queries
        )
        places |= {number: [x, y] for number, x, y in done["moved"]}
        trapped = any((event["a"], event["b"]) == (HERO, 5) for event in done["continue"])
        if trapped and done["end"] and any(event["a"] == BOSS for event in done["begin"]):
            struck.append(tick)
    return struck


if __name__ == "__main__":
    with Daemon() as daemon, open_browser(1200, 680) as driver:
        moment = play(daemon)[0]
        with serve("--endpoint", daemon.listen) as url:
            page = Page(driver).open(url, world="dungeon", tick=moment, body=HERO)
            page.shows("inspector", "trap")
            wait_for(lambda: "wave-2" in page.written("timeline"))
            driver.save_screenshot(sys.argv[1])

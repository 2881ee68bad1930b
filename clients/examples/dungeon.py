"""A top-down dungeon that plays itself: a chest, a door, a swarm, bullets, coins and damage.

It starts a private daemon, or uses the one that $COLLIDE_ENDPOINT names.
"""

import argparse
import math
import os
import time

import collide

MAP = [
    "########################",
    "#.........#............#",
    "#..C......#.......m.m..#",
    "#.........#........m.m.#",
    "#.H..$..$.D..$..$...m.E#",
    "#.........#........m.m.#",
    "#.........#.......m.m..#",
    "########################",
]
TILE = 16
LEVEL, HERO, HURTBOX, CHEST, DOOR, EXIT = range(1, 7)
# Layers. score.py reads the last four from the events.
SOLID, TRIGGER, HURT, PLAYER, MONSTER, BULLET, COIN = (1 << bit for bit in range(7))
INVULNERABLE_TICKS = 45
Point = tuple[float, float]


def places(letter: str) -> list[Point]:
    cells = [(x, y) for y, row in enumerate(MAP) for x, cell in enumerate(row) if cell == letter]
    return [((x + 0.5) * TILE, (y + 0.5) * TILE) for x, y in cells]


def toward(start: Point, goal: Point, speed: float) -> Point:
    scale = speed / (math.dist(start, goal) or 1)
    return (goal[0] - start[0]) * scale, (goal[1] - start[1]) * scale


def level() -> list[collide.Body]:
    cells = bytes(cell == "#" for row in MAP for cell in row)
    tiles: collide.Tiles = {"size": (TILE, TILE), "columns": len(MAP[0]), "cells": cells}
    (hero,), (chest,), (door,), (way_out,) = map(places, "HCDE")
    # fmt: off
    bodies: list[collide.Body] = [
        {"id": LEVEL, "tag": "level", "kind": "wall", "pos": (0, 0), "tiles": tiles},
        {"id": HERO, "tag": "hero", "pos": hero, "size": (10, 10), "layer": PLAYER, "mass": 20},
        {"id": HURTBOX, "tag": "hurtbox", "kind": "sensor", "parent": HERO, "pos": (0, 0),
         "size": (12, 12), "layer": HURT, "mask": MONSTER},
        {"id": CHEST, "tag": "chest", "kind": "wall", "pos": chest, "size": (12, 10)},
        {"id": DOOR, "tag": "door", "kind": "platform", "pos": door, "size": (TILE, TILE)},
        {"id": EXIT, "tag": "exit", "kind": "sensor", "pos": way_out, "size": (8, 8),
         "layer": TRIGGER, "mask": PLAYER},
    ]
    for id, pos in enumerate(places("$"), 100):
        bodies.append({"id": id, "tag": "$", "kind": "sensor", "pos": pos, "radius": 4,
                       "layer": COIN, "mask": PLAYER})
    for id, pos in enumerate(places("m"), 200):
        bodies.append({"id": id, "tag": "monster", "pos": pos, "radius": 5, "layer": MONSTER})
    # fmt: on
    return bodies


class Dungeon:
    def __init__(self, world: collide.World) -> None:
        self.world = world
        self.bodies = {body["id"]: body for body in level()}
        self.pos = {id: (body["pos"][0], body["pos"][1]) for id, body in self.bodies.items()}
        self.monsters = {id for id, body in self.bodies.items() if body.get("layer") == MONSTER}
        self.route = [self.pos[CHEST], *places("$"), self.pos[EXIT]]
        self.doomed: set[int] = set()
        self.health, self.safe_until, self.door_travel = 10, 0, 0
        self.has_key = self.unlocked = self.escaped = False
        world.on(HERO, begin=self.hero_touches)
        # `continue` too, or a monster that stays in touch would bite only once.
        world.on(HURTBOX, begin=self.bitten, continue_=self.bitten)
        for monster in self.monsters:
            world.on(monster, begin=self.monster_touches)
        world.step(spawn=list(self.bodies.values()))

    def say(self, news: str) -> None:
        print(f"tick {self.world.tick:4}: {news}")

    def hero_touches(self, touch: collide.Touch) -> None:
        if touch.other == CHEST and not self.has_key:
            self.has_key = True
            self.route.pop(0)
            self.say("the chest holds a key")
        elif touch.other == DOOR and self.has_key and not self.unlocked:
            self.unlocked, self.door_travel = True, TILE
            self.say("the door slides open")
        elif touch.other_layer == COIN:
            self.doomed.add(touch.other)
            self.route.remove(self.pos[touch.other])
            self.say("a coin")
        elif touch.other == EXIT:
            self.escaped = True

    def bitten(self, touch: collide.Touch) -> None:
        if touch.tick >= self.safe_until:
            self.health -= 1
            self.safe_until = touch.tick + INVULNERABLE_TICKS
            self.say(f"bitten: health {self.health}")

    def monster_touches(self, touch: collide.Touch) -> None:
        if touch.other_layer == BULLET and touch.body in self.monsters:
            self.monsters.remove(touch.body)
            self.doomed.add(touch.body)
            self.say("a monster is shot")

    def shoot(self) -> list[collide.Body]:
        hero = self.pos[HERO]
        (near,) = self.world.query({"type": "nearest", "pos": hero, "mask": MONSTER, "within": 100})
        if not near:
            return []
        velocity = toward(hero, self.pos[near[0].id], 900)
        # fmt: off
        return [{"id": 1000 + self.world.tick, "kind": "projectile", "response": "vanish",
                 "pos": hero, "radius": 1, "velocity": velocity, "ttl": 30,
                 "layer": BULLET, "mask": SOLID | MONSTER}]
        # fmt: on

    def frame(self) -> None:
        hero = self.pos[HERO]
        moves = [(HERO, *toward(hero, self.route[0], 1))]
        if self.unlocked:
            moves += [(id, *toward(self.pos[id], hero, 1.2)) for id in self.monsters]
        if self.door_travel > 0:
            moves.append((DOOR, 0, -1))
            self.door_travel -= 1
        bullets = self.shoot() if self.unlocked and self.world.tick % 30 == 0 else []
        doomed, self.doomed = list(self.doomed), set()
        tick = self.world.step(despawn=doomed, spawn=bullets, move=moves)
        self.pos.update(tick.moved)
        for id in tick.despawned:
            self.pos.pop(id, None)
            self.world.off(id)

    def draw(self) -> None:
        rows = [[cell if cell == "#" else " " for cell in row] for row in MAP]
        for id, (x, y) in self.pos.items():
            if id not in (LEVEL, HURTBOX):
                tag = self.bodies[id]["tag"] if id in self.bodies else "*"
                rows[int(y // TILE)][int(x // TILE)] = tag[0]
        print("\x1b[H\x1b[J" + "\n".join(" ".join(row) for row in rows))
        time.sleep(1 / 60)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("world", nargs="?", default="dungeon")
    parser.add_argument("--watch", action="store_true", help="draw it, at its real speed")
    options = parser.parse_args()
    with collide.connect() if os.environ.get("COLLIDE_ENDPOINT") else collide.start() as client:
        world = client.open(options.world, labels={"game": "dungeon"})
        if world.tick > 0:
            parser.error(f"world {world.name} has been played: name another")
        game = Dungeon(world)
        while game.health > 0 and not game.escaped:
            game.frame()
            if options.watch:
                game.draw()
        world.step(mark=[{"type": "game_over", "data": {"health": game.health}}])
        game.say(f"escaped with health {game.health}" if game.escaped else "the hero has fallen")
        world.finish()


if __name__ == "__main__":
    main()

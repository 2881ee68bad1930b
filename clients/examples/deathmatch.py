"""Plays short matches between bots, and leaves them in a folder for questions across matches.

Each match has labels, marks each death with its victim and killer, and is finished. One of the
players cheats. Usage: deathmatch.py FOLDER [MATCHES]
"""

import math
import random
import sys
from dataclasses import dataclass

import collide

WIDTH, HEIGHT, TICKS = 320, 240, 90
SPEED, BULLET_SPEED, RECOIL = 4, 900, 6
PLAYER, BULLET = 1, 2  # layers
NAMES = ["ann", "bob", "cy", "dee", "eve", "fay", "gus", "hal", "ivy", "jo", "kim", "mal"]


@dataclass
class Player:
    id: int
    name: str
    pos: tuple[float, float]
    goal: tuple[float, float]


def anywhere(dice: random.Random) -> tuple[float, float]:
    return int(dice.random() * WIDTH), int(dice.random() * HEIGHT)


def toward(start: tuple[float, float], end: tuple[float, float], length: float) -> list[float]:
    distance = math.dist(start, end) or 1
    return [(end[axis] - start[axis]) * length / distance for axis in (0, 1)]


def play(client: collide.Client, number: int) -> None:
    dice = random.Random(number)
    names = sorted(sorted(NAMES, key=lambda _: dice.random())[:4])
    labels = {"map": "pit" if number % 6 == 0 else "cave", "players": " ".join(names)}
    world = client.open(f"match-{number}", labels=labels)
    players = {
        id: Player(id, name, anywhere(dice), anywhere(dice)) for id, name in enumerate(names, 1)
    }
    spawn: list[collide.Body] = [
        {
            "id": p.id,
            "tag": p.name,
            "pos": p.pos,
            "size": [12, 12],
            "layer": PLAYER,
            "mask": BULLET,
            "group": p.id,
        }
        for p in players.values()
    ]
    shooters: dict[int, int] = {}  # by bullet
    deaths: dict[int, int] = {}  # the killer of each who was hit in the last tick

    for tick in range(1, TICKS + 1):
        moves, pushes = [], []
        for player in players.values():
            if math.dist(player.pos, player.goal) < 10:
                player.goal = anywhere(dice)
            speed = SPEED * (1.5 if player.name == "mal" and tick % 10 == 0 else 1)
            moves.append([player.id, *toward(player.pos, player.goal, speed)])
            if (tick + 5 * player.id) % 20 == 0:
                target = players[(player.id + int(dice.random() * 3)) % 4 + 1]
                shooters[bullet := 100 + len(shooters)] = player.id
                spawn.append(
                    {
                        "id": bullet,
                        "kind": "projectile",
                        "pos": player.pos,
                        "size": [2, 2],
                        "velocity": toward(player.pos, target.pos, BULLET_SPEED),
                        "ttl": 20,
                        "layer": BULLET,
                        "mask": PLAYER,
                        "group": player.id,
                        "response": "vanish",
                    }
                )
                pushes.append([player.id, *toward(player.pos, target.pos, -RECOIL)])

        outcome = world.step(
            spawn=spawn,
            move=moves,
            push=pushes,
            set=[{"id": victim, "pos": anywhere(dice)} for victim in deaths],
            mark=[{"type": "death", "bodies": death} for death in deaths.items()],
        )
        spawn = []
        deaths = {hit.other: shooters[hit.id] for hit in outcome.hits if hit.id in shooters}
        for player in players.values():
            player.pos = outcome.moved.get(player.id, player.pos)
    world.finish()


def main() -> None:
    matches = int(sys.argv[2]) if len(sys.argv) > 2 else 60
    with collide.start(sys.argv[1]) as client:
        for number in range(1, matches + 1):
            play(client, number)
    print(f"{matches} matches are in {sys.argv[1]}")


if __name__ == "__main__":
    main()

"""Plays fifty short matches into a folder, for the questions on the history page: season.py FOLDER

Players run about, shoot, fall into lava and are thrown by a fan. One of them sometimes cheats.
"""

import math
import random
import sys

import collide

MATCHES, TICKS = 50, 120
SIDE, RUN = 400, 3
NAMES = ["ann", "bob", "cy", "dee", "eve"]
LAVA, FAN, FIRST_BULLET = 11, 12, 100
LEVEL: list[collide.Body] = [
    {
        "id": 10,
        "kind": "wall",
        "pos": (0, 0),
        "chain": [(0, 0), (SIDE, 0), (SIDE, SIDE), (0, SIDE), (0, 0)],
    },
    {"id": LAVA, "tag": "lava", "kind": "sensor", "pos": (250, 150), "radius": 35},
    {"id": FAN, "tag": "fan", "kind": "sensor", "pos": (150, 150), "size": (100, 60)},
]


def play(world: collide.World, names: list[str], cheat: str | None, dice: random.Random) -> None:
    def spawn_point(id: int) -> tuple[float, float]:
        return 40 + 80 * id, dice.choice([60, 240])

    players = dict(enumerate(names))
    pos = {id: spawn_point(id) for id in players}
    heading = {id: dice.uniform(0, math.tau) for id in players}
    bodies: list[collide.Body] = [
        {"id": id, "tag": name, "pos": pos[id], "radius": 8, "group": id + 1}
        for id, name in players.items()
    ]
    tick = world.step(spawn=LEVEL + bodies)
    for number in range(TICKS):
        touches = [c for c in tick.begin + tick.continue_ if c.a in players]
        killers = {
            c.a: LAVA if c.b == LAVA else (c.b - FIRST_BULLET) % len(players)
            for c in touches
            if c.b == LAVA or c.b >= FIRST_BULLET
        }
        moves = []
        for id, name in players.items():
            heading[id] += dice.uniform(-0.3, 0.3)
            speed = RUN * (1.5 if name == cheat else 1)
            moves.append((id, speed * math.cos(heading[id]), speed * math.sin(heading[id])))
        shooter, dx, dy = moves[number % len(players)]
        bullet: collide.Body = {
            "id": FIRST_BULLET + number,
            "kind": "projectile",
            "pos": pos[shooter],
            "radius": 1,
            "group": shooter + 1,
            "velocity": (200 * dx, 200 * dy),
            "response": "vanish",
        }
        tick = world.step(
            spawn=[bullet] * (dice.random() < 0.2),
            move=moves,
            push=[(c.a, 6, 0) for c in touches if c.b == FAN],
            set=[{"id": id, "pos": spawn_point(id)} for id in killers],
            mark=[{"type": "death", "bodies": [id, by]} for id, by in killers.items()],
        )
        pos.update(tick.moved)
    world.finish()


def main() -> None:
    dice = random.Random(1)
    with collide.start(sys.argv[1]) as client:
        for number in range(1, MATCHES + 1):
            names = sorted(dice.sample(NAMES, 4))
            labels = {"map": "forge", "players": " ".join(names)}
            cheat = "cy" if number % 10 == 0 else None
            play(client.open(f"match-{number}", labels=labels), names, cheat, dice)
    print(f"Played {MATCHES} matches into {sys.argv[1]}.")


if __name__ == "__main__":
    main()

"""Keeps the score of dungeon.py from another process, with nothing but the world's events.

It may start before, during or after the match, and the total is the same.
"""

import sys
import time

import collide

PLAYER, MONSTER, BULLET, COIN = (1 << bit for bit in range(3, 7))
PRIZES = {PLAYER | COIN: ("coin", 10), BULLET | MONSTER: ("monster", 25)}


def wait_for_world(client: collide.Client, name: str) -> collide.World:
    while True:
        try:
            return client.join(name)
        except collide.NoWorldError:
            time.sleep(0.1)


def main() -> None:
    score = 0
    with collide.connect() as client:
        world = wait_for_world(client, sys.argv[1] if len(sys.argv) > 1 else "dungeon")
        for tick in world.subscribe("changes", from_tick=1):
            for contact in tick.begin:
                if prize := PRIZES.get(contact.layers[0] | contact.layers[1]):
                    score += prize[1]
                    print(f"tick {tick.tick:4}: {prize[0]} +{prize[1]}", flush=True)
            if any(mark["type"] == "game_over" for mark in tick.marks):
                break
    print(f"final score {score}")


if __name__ == "__main__":
    main()

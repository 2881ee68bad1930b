"""Uses a client from two exit handlers: one from before the import, and one from after it."""

import atexit
import importlib


def step_at_exit():
    try:
        print("tick", world.step().tick)
    except collide.CollideError as error:
        print(error)


atexit.register(step_at_exit)
collide = importlib.import_module("collide")
atexit.register(step_at_exit)
world = collide.start(timeout=60).open("arena")
world.step()

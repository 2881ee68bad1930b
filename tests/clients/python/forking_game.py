"""Forks twice. Each child uses and closes all that it inherited, and exits in the ordinary way."""

import os
import signal
import sys

import collide

with collide.start(timeout=60) as client:
    world = client.open("arena")
    feed = world.subscribe()
    world.step()
    world.submit(mark=[{"type": "parent"}])
    for _ in range(2):
        if os.fork() == 0:
            signal.alarm(50)  # so that a child that hangs is not left behind
            world.submit(mark=[{"type": "child"}])
            print("child heard", [tick.tick for tick in feed.drain(until=1)])
            feed.close()
            sys.exit(0)
        assert os.wait()[1] == 0
    world.submit(mark=[{"type": "parent"}])
    world.step()
    ticks = feed.drain(until=2)
    print("parent heard", [tick.tick for tick in ticks])
    print([mark["type"] for mark in ticks[-1].marks])

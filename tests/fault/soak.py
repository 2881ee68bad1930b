"""Usage: soak.py MINUTES

Runs worlds with churn, retention, stalled subscribers and history readers, and fails unless the
daemon's memory, descriptors and files are as small in the last quarter as in the second.
"""

import itertools
import os
import random
import sys
import threading
import time
from collections import Counter

import msgpack
import zmq

from service.talk import Subscriber, World, box, crowd, packed_moves
from support import Daemon

BODIES = 500
TICK_S = 1 / 30
SAMPLES = 80
# How much the last quarter's peak may exceed the second's.
ALLOWANCE = {"memory_bytes": 1.10, "descriptors": 1.25, "file_bytes": 1.10}


def read_history(daemon, done, tally):
    dice = random.Random(2)
    socket = daemon.connect(zmq.DEALER, daemon.listen)
    questions = [
        {"op": "state", "limit": 1000},
        {"op": "ticks", "limit": 20},
        {"op": "contacts", "body": 7},
        {"op": "track", "body": 9},
        {"op": "sql", "sql": "SELECT count(*) FROM contacts WHERE body = 3"},
        {"op": "backup"},
    ]
    while not done.wait(0.25):
        socket.send(msgpack.packb({"world": "arena"} | dice.choice(questions)))
        reply = daemon.receive(socket)
        tally["reads" if reply["ok"] else reply["error"]["code"]] += 1


def play(daemon):
    """Makes one tick each time that it is resumed."""
    dice = random.Random(1)
    arena = World(daemon, keep_ticks=600)
    lobby = World(daemon, "lobby", clock="auto", tick_rate=30, keep_bytes=1 << 18)
    arena.step(spawn=crowd(BODIES, spacing=16))
    Subscriber(daemon, "arena/", "lobby/", "arena/packed/bodies/", rcvhwm=1)
    headings = [(id, dice.uniform(-2, 2), dice.uniform(-2, 2)) for id in range(BODIES)]
    for turn in itertools.count():
        sign = 1 if turn // 20 % 2 else -1
        shot = box(
            BODIES + turn, 100, 100, kind="projectile", ttl=40, response="bounce", tag="shot"
        )
        arena.step(
            move=packed_moves((id, sign * x, sign * y) for id, x, y in headings),
            spawn=[shot | {"velocity": [dice.uniform(-500, 500), 90]}],
            packed=True,
        )
        lobby.call("submit", source=f"run{turn // 30 % 50}", seq=turn, spawn=[shot])
        if turn % 60 == 0:
            visitor = Subscriber(daemon, f"match{turn}/body/1/")
            match = World(daemon, f"match{turn}")
            match.step(spawn=crowd(50))
            match.call("drop")
            visitor.socket.close()
            daemon.sockets.remove(visitor.socket)
        yield


def measure(daemon):
    files = [file for name in ("arena", "lobby") for file in daemon.data.glob(f"{name}.db*")]
    return {
        "memory_bytes": daemon.call(op="status")["memory_bytes"],
        "descriptors": len(os.listdir(f"/proc/{daemon.process.pid}/fd")),
        "file_bytes": sum(file.stat().st_size for file in files),
    }


def soak(seconds):
    samples, tally, done = [], Counter(), threading.Event()
    with Daemon() as daemon:
        match = play(daemon)
        next(match)
        reader = threading.Thread(target=read_history, args=(daemon, done, tally))
        reader.start()
        start = time.monotonic()
        try:
            while len(samples) < SAMPLES:
                next(match)
                time.sleep(TICK_S - time.monotonic() % TICK_S)
                if time.monotonic() - start >= seconds * (len(samples) + 1) / SAMPLES:
                    samples.append(measure(daemon))
                    print(f"{time.monotonic() - start:6.0f} s", samples[-1], flush=True)
        finally:
            done.set()
            reader.join()
        status = daemon.call(op="status")
    print(dict(tally), {key: status[key] for key in ("ticks", "requests", "published", "hang_ups")})
    # A read from the oldest tick can lose a race with pruning, and a loaded machine can be slow.
    assert tally["reads"] > 0 and set(tally) <= {"reads", "not_recorded", "busy"}
    return samples


def main():
    samples = soak(60 * float(sys.argv[1]))
    quarter = SAMPLES // 4
    for name, allowance in ALLOWANCE.items():
        early = max(sample[name] for sample in samples[quarter : 2 * quarter])
        late = max(sample[name] for sample in samples[-quarter:])
        print(f"{name}: at most {early} in the second quarter and {late} in the last")
        assert late <= early * allowance, f"{name} grew"


if __name__ == "__main__":
    main()

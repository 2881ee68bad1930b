import json
import os

import pytest

from support import collidectl, program

BIG = 2**53 + 1


@pytest.fixture
def ctl(daemon, tmp_path):
    """Runs collidectl against the daemon, in a folder of its own."""

    def run(*arguments, env=None, **options):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("COLLIDE_")}
        environment |= {"COLLIDE_ENDPOINT": daemon.listen, "COLLIDED": program("collided")}
        return collidectl(*arguments, env=environment | (env or {}), cwd=tmp_path, **options)

    def rows(*arguments, **options):
        lines = run(*arguments, "--json", **options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    run.rows = rows
    return run


@pytest.fixture
def arena(daemon):
    """Ten ticks: the player takes a coin at 3, meets the wall at 5 and leaves it at 8."""
    daemon.call(op="open", world="arena")
    spawn = [
        {"id": 1, "kind": "wall", "pos": [100, 0], "size": [10, 100], "tag": "wall"},
        {"id": 2, "pos": [0, 0], "size": [10, 10], "tag": "player"},
        {"id": 3, "kind": "sensor", "pos": [55, 0], "radius": 2, "tag": "coin"},
        {"id": BIG, "kind": "sensor", "pos": [0, 500], "radius": 2, "tag": "coin", "layer": 2},
    ]
    extras = {
        1: {"spawn": spawn},
        4: {"despawn": [3], "mark": [{"type": "score", "data": {"by": BIG}}]},
    }
    return [
        daemon.call(op="step", world="arena", move=[[2, dx, 0]], **extras.get(tick, {}))
        for tick, dx in enumerate([20, 20, 20, 20, 20, 20, 0, -5, 0, 0], 1)
    ]

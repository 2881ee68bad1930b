"""Writes a request of every kind into a folder, for the request fuzzer to start from."""

import struct
import sys
from pathlib import Path

import msgpack

BOX = {"id": 10, "pos": [20.5, 24], "size": [4, 6]}
WEDGE = [[0, 4], [4, 0], [4, 4]]
SHAPES = [{"value": 1, "polygon": WEDGE}, {"value": 2, "boxes": [[2, 1, 4, 2]], "one_way": [0, -1]}]
SHAPED_TILES = {"size": [4, 4], "columns": 2, "cells": [1, 2], "shapes": SHAPES}
BODIES = [
    BOX | {"velocity": [90, 1e4], "response": "bounce", "bounciness": 0.5, "mass": 3, "tag": "é"},
    BOX | {"solid": True, "ghost": False, "ttl": 2, "layer": 3, "mask": 7, "group": 1},
    BOX | {"remainder": [2**-12, 0], "push_remainder": [0, -(2**-12)], "offset": [1, -1]},
    BOX | {"kind": "platform", "one_way": [0, -1], "velocity": [0, -500], "response": "stop"},
    BOX | {"kind": "sensor", "parent": 5, "enabled": True},
    {"id": 2**40, "kind": "projectile", "pos": [9, 24], "radius": 1, "velocity": [5e3, 7]},
    {"id": 11, "pos": [1048570, -1048570], "boxes": [[0, 0, 2, 2], [3, 0, 1, 9]]},
    {
        "id": 12,
        "kind": "wall",
        "pos": [8, 8],
        "tiles": {"size": [4, 4], "columns": 2, "cells": [1, 0, 0, 255]},
    },
    {"id": 7, "pos": [9, 0], "size": [4, 8], "radius": 2, "response": "walk", "max_slope": 60}
    | {"step_height": 2, "nudge": 1},
    {"id": 8, "kind": "projectile", "pos": [0, 9], "polygon": WEDGE, "angle": 30, "stopped_by": 1},
    {"id": 9, "kind": "platform", "pos": [20, 20], "chain": WEDGE, "one_way": [0, -1]},
    {"id": 10, "kind": "wall", "pos": [16, 16], "tiles": SHAPED_TILES},
]
QUERIES = [
    {"type": "cast", "pos": [0, 24], "size": [2, 6], "radius": 1, "angle": 45, "move": [50, 0]},
    {"type": "overlap", "pos": [20, 20], "polygon": WEDGE, "cover": 1},
    {"type": "ray", "from": [-9, 24], "to": [90, 25], "all": True, "ignore": [1], "at": 3.5},
    {"type": "cast", "pos": [0, 24], "radius": 2, "move": [50, 0], "mask": 1},
    {"type": "cast", "pos": [0, 24], "size": [2, 2], "move": [50, 9], "at": 1},
    {"type": "overlap", "pos": [20, 20], "size": [30, 30]},
    {"type": "nearest", "pos": [0, 0], "count": 3, "within": 40},
]
COMMANDS = [
    *({"spawn": [body], "move": [[body["id"], 30, -2]]} for body in BODIES),
    {"despawn": [0, 3], "spawn": [BOX | {"id": 3}], "drop_through": [5]},
    {"set": [{"id": 6, "cells": [[1, 1, 9]]}, {"id": 4, "parent": False, "kind": "actor"}]},
    {"set": [{"id": 5, "pos": [3, 3], "size": [1, 1], "tag": False, "response": "slide_xy"}]},
    {"move": struct.pack("<Qff", 0, 9, 1) + struct.pack("<Qff", 5, -9, 0), "push": [[5, 1e6, 2]]},
    {"mark": [{"type": "goal", "data": {"by": [1, 2.5, None, b"x"], 7: True}}]},
]
RANGE = {"from": 1, "to": 3, "limit": 2}
WORLD_REQUESTS = [
    *({"op": "step", **commands} for commands in COMMANDS),
    *({"op": "submit", "source": "a", "seq": 1, **commands} for commands in COMMANDS[-5:]),
    *({"op": "query", "queries": [query]} for query in QUERIES),
    {"op": "step", "tick": 5, "dt": 0.5, "packed": True, "queries": QUERIES, "ref": [1]},
    {"op": "step", "tick": 4, "want": ["continue", "spawned", "ground"]},
    {"op": "open", "clock": "auto", "keep_ticks": 2, "keep_bytes": 9999, "cell_size": 8},
    {"op": "open", "world": "x", "tick_rate": 30, "precision": 1, "down": [0, 1]},
    {"op": "open", "world": "fast", "clock": "auto", "tick_rate": 4000},
    {"op": "open", "discard_queue": True},
    {"op": "state", "ids": [5, 0]},
    {"op": "state", "uid": "0123456789abcdef" * 2},
    {"op": "ticks", "cursor": "2@" + "0123456789abcdef" * 2},
    {"op": "state", "at": 2, "limit": 3},
    {"op": "ticks", "want": ["commands", "paths", "hits", "ground"], "body": 3, **RANGE},
    {"op": "ticks", "layer": 0, "packed": True, "cursor": "2"},
    {"op": "contacts", "pair": "0123456789abcdef", **RANGE},
    {"op": "track", "body": 3, **RANGE},
    {"op": "track", "body": 3, "every": 2, **RANGE},
    {"op": "replay", **RANGE},
    {"op": "resolve", "tag": "hero", "at": 2},
    {"op": "timeline", "buckets": 2},
    {"op": "explain", "a": 0, "b": 3, "at": 2},
    {"op": "sql", "sql": "SELECT * FROM hits WHERE tick > ?", "params": [1]},
    {"op": "fork", "name": "f", "at": 2},
    {"op": "backup", "name": "b"},
    *({"op": op} for op in ("verify", "export", "close", "drop")),
]

requests = [{"world": "w"} | request for request in WORLD_REQUESTS]
requests += [{"op": "hello"}, {"op": "status"}, {"op": "worlds", "cursor": "w"}]
requests += [{"op": "worlds", "labels": {"a": "b"}, "label_words": {"a": "b"}, "since_ms": 1}]
for number, request in enumerate(requests):
    Path(sys.argv[1], f"{request['op']}-{number}").write_bytes(msgpack.packb(request))

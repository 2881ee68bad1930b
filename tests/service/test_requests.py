"""Frames, spellings and refusals."""

import math
import struct

import msgpack
import pytest
import zmq

from service.talk import WALL, World, box, packed_moves, without
from support import Daemon


@pytest.fixture(scope="module")
def arena():
    with Daemon() as daemon:
        world = World(daemon)
        world.step(spawn=[WALL, box(2)])
        yield world


def tiles(**fields):
    shape = {"size": [8, 8], "columns": 2, "cells": [1, 0]} | fields
    return {"spawn": [{"id": 9, "kind": "wall", "pos": [0, 0], "tiles": shape}]}


def nested(depth):
    return [nested(depth - 1)] if depth else 0


RAY = {"type": "ray", "from": [0, 0], "to": [1, 1]}
BAD_STEPS = [
    ({"mvoe": []}, "invalid", "mvoe", 'did you mean "move"'),
    ({"spawn": [{"id": 3, "position": [0, 0]}]}, "invalid", "spawn[0].position", '"pos"'),
    ({"spawn": [box(3), box(4, size=[10, -1])]}, "invalid", "spawn[1].size", "got [10, -1]"),
    ({"spawn": [box(3, size=[1e-9, 1])]}, "invalid", "spawn[0].size", "one step"),
    ({"spawn": [box(3, boxes=[])]}, "invalid", "spawn[0].boxes", "only one of"),
    ({"spawn": [{"id": 3, "pos": [0, 0]}]}, "invalid", "spawn[0]", "needs one of size"),
    ({"spawn": [{"id": 3, "size": [1, 1]}]}, "invalid", "spawn[0].pos", "must be given"),
    ({"spawn": [box(None)]}, "invalid", "spawn[0].id", "must be given"),
    ({"spawn": [box(-1)]}, "invalid", "spawn[0].id", "2^63"),
    ({"spawn": [box(2**63)]}, "invalid", "spawn[0].id", "2^63"),
    ({"spawn": [box(2.0**53)]}, "invalid", "spawn[0].id", "2^53"),
    ({"spawn": [box(3.5)]}, "invalid", "spawn[0].id", "whole"),
    ({"spawn": [box(3, 2e6)]}, "invalid", "spawn[0].pos", "within 1048576"),
    ({"spawn": [box(3, math.nan)]}, "invalid", "spawn[0].pos", "finite"),
    ({"spawn": [box(3, kind="waal")]}, "invalid", "spawn[0].kind", "wall"),
    ({"spawn": [box(3, mass=0)]}, "invalid", "spawn[0].mass", "from 1e-09"),
    ({"spawn": [box(3, mask=-1)]}, "invalid", "spawn[0].mask", ">>> 0"),
    ({"spawn": [box(3, layer=2**32)]}, "invalid", "spawn[0].layer", "4294967295"),
    ({"spawn": [box(3, solid=1)]}, "invalid", "spawn[0].solid", "true or false"),
    ({"spawn": [box(3, tag="x" * 65)]}, "invalid", "spawn[0].tag", "64 bytes"),
    ({"spawn": [box(3, tag="a\0b")]}, "invalid", "spawn[0].tag", "\\x00"),
    ({"spawn": [box(3, one_way=[1, 1])]}, "invalid", "spawn[0].one_way", "[0, -1]"),
    ({"spawn": [box(3, remainder=[1, 0])]}, "invalid", "spawn[0].remainder", "half a step"),
    ({"spawn": [box(3, velocity=[math.inf, 0])]}, "invalid", "spawn[0].velocity", "finite"),
    ({"spawn": [box(3, kind="wall", velocity=[0, 1])]}, "invalid", "spawn[0].velocity", "no use"),
    ({"set": [{"id": 2, "kind": "wall", "velocity": [1, 0]}]}, "invalid", "set[0].velocity", "use"),
    ({"spawn": [7]}, "invalid", "spawn[0]", "a map"),
    ({"spawn": box(3)}, "invalid", "spawn", "a list"),
    ({"spawn": [box(3), box(2)]}, "conflict", "spawn[1].id", "in use"),
    (tiles(cells=[1, 0, 1]), "invalid", "spawn[0].tiles.cells", "whole rows"),
    (tiles(cells=[1, 256]), "invalid", "spawn[0].tiles.cells[1]", "0 to 255"),
    (tiles(columns=0), "invalid", "spawn[0].tiles.columns", "from 1"),
    ({"set": [{"id": 2, "cells": [[0, 0, 256]]}]}, "invalid", "set[0].cells[0]", "0 to 255"),
    ({"despawn": [1, "2"]}, "invalid", "despawn[1]", 'got "2"'),
    ({"move": [[2, 1]]}, "invalid", "move[0]", "[id, dx, dy]"),
    ({"move": [[2, 1, 0], [2, 1e300, 0]]}, "invalid", "move[1]", "within"),
    ({"push": b"\0" * 17}, "invalid", "push", "16-byte"),
    ({"move": packed_moves([(2, 1, 0), (2, math.nan, 0)])}, "invalid", "move[1]", "dx and dy"),
    ({"move": packed_moves([(2**63, 1, 0)])}, "invalid", "move[0]", "2^63"),
    ({"mark": [{"data": 1}]}, "invalid", "mark[0].type", "must be given"),
    ({"mark": [{"type": "a", "data": [math.nan]}]}, "invalid", "mark[0].data", "finite"),
    ({"mark": [{"type": "a", "data": {None: 1}}]}, "invalid", "mark[0].data", "keyed by"),
    ({"mark": [{"type": "a", "data": nested(10)}]}, "limit", "mark[0].data", "nest"),
    ({"dt": 0}, "invalid", "dt", "above 0"),
    ({"want": ["moved", "begins"]}, "invalid", "want[1]", "begin,"),
    ({"packed": "yes"}, "invalid", "packed", "true or false"),
    ({"tick": 5}, "wrong_tick", "tick", "the next is 2"),
    ({"queries": [RAY | {"type": "rey"}]}, "invalid", "queries[0].type", "ray"),
    ({"queries": [RAY | {"radius": 1}]}, "invalid", "queries[0].radius", "unknown field"),
    ({"queries": [without(RAY, "to")]}, "invalid", "queries[0].to", "must be given"),
    ({"queries": [RAY, RAY | {"at": 9}]}, "not_recorded", "queries[1].at", "9"),
    ({"\x1b[31m": 1}, "invalid", "\\x1b[31m", "unknown field"),
]


@pytest.mark.parametrize(("fields", "code", "path", "words"), BAD_STEPS)
def test_a_bad_step_names_its_fault_and_changes_nothing(arena, fields, code, path, words):
    before = arena.call("state")
    error = arena.refusal("step", **{"move": [[2, 1, 0]], "mark": [{"type": "x"}]} | fields)
    assert (error["code"], error["path"]) == (code, path)
    assert words in error["message"]
    assert arena.call("state") == before


def test_a_refused_step_leaves_nothing_for_the_next(daemon):
    world = World(daemon)
    world.step(spawn=[box(2)])
    world.refusal("step", move=[[2, 5, 0]], mark=[{"type": "x"}], spawn=[box(2)], drop_through=[8])
    reply = world.step(want=["moved", "marks", "skipped"])
    assert (reply["moved"], reply["marks"], reply["skipped"]) == ([], [], [])


HELLO = msgpack.packb({"op": "hello"})


@pytest.mark.parametrize(
    ("frame", "code", "words"),
    [
        (b"", "malformed", "one msgpack map"),
        (b'{"op": "hello"}', "malformed", "JSON"),
        (msgpack.packb([1]), "malformed", "one msgpack map"),
        (HELLO[:-1], "malformed", "cut short"),
        (HELLO + b"\xc0", "malformed", "follow the map"),
        (b"\x81\xa1a\xc1", "malformed", "damaged"),
        (b"\xdf\xff\xff\xff\xff", "malformed", "cut short"),
        (b"\x81\xa1a\xdd\x7f\xff\xff\xff", "malformed", "cut short"),
        (b"\xd4\x72\x40\x91\xa2op\xa5hello", "malformed", "useRecords"),
        (msgpack.packb({"op": msgpack.ExtType(1, b"x")}), "invalid", "useRecords"),
        (b"\x82" + HELLO[1:] * 2, "invalid", "only once"),
        (msgpack.packb({"op": "hello", 1: 2}), "invalid", "keys must be strings"),
        (b"\x82" + HELLO[1:] + b"\xa2\xff\xfe\x01", "invalid", "\\xff"),
        (b"\x80", "invalid", "op must be"),
        (msgpack.packb({"op": "stpe"}), "invalid", 'did you mean "step"'),
        (msgpack.packb({"op": "step"}), "invalid", "world must be given"),
        (msgpack.packb({"op": "open", "world": "../x"}), "invalid", "A-Z"),
        (msgpack.packb({"op": "open", "world": "x" * 65}), "invalid", "1 to 64"),
        (msgpack.packb({"op": "hello", "ref": "x" * 300}), "limit", "256 bytes"),
    ],
)
def test_a_bad_frame_is_answered(arena, frame, code, words):
    error = arena.daemon.send(frame)["error"]
    assert error["code"] == code
    assert words in error["message"]


@pytest.mark.parametrize("op", ["step", "submit", "state", "ticks", "close", "drop", "backup"])
def test_an_unknown_world_is_not_made(arena, op):
    assert arena.daemon.refusal(op=op, world="nowhere")["code"] == "no_world"
    assert not list(arena.daemon.data.rglob("nowhere*"))


@pytest.mark.parametrize("ref", [7, "a", [1, {"b": b"\xff"}], 2**64 - 1])
def test_ref_comes_back_on_every_kind_of_reply(arena, ref):
    for op in ("state", "ticks", "nonsense"):
        assert arena.daemon.ask(op=op, world="arena", ref=ref)["ref"] == ref


def test_req_sockets_and_envelopes_are_answered(arena):
    daemon = arena.daemon
    asker = daemon.connect(zmq.REQ, daemon.listen)
    asker.send(HELLO)
    assert daemon.receive(asker)["protocol"] == 1

    daemon.socket.send_multipart([b"x"] * 8 + [HELLO])
    daemon.socket.send_multipart([b"hop", b"id", b"", HELLO])
    assert daemon.socket.poll(30_000)
    assert daemon.socket.recv_multipart()[:-1] == [b"hop", b"id", b""]
    assert daemon.call(op="status")["dropped_replies"] == 1


def test_every_spelling_gives_the_same_tick(daemon):
    cells = b"\x01\x00\x00\x02"
    level = {"id": 1, "kind": "wall", "pos": [0, 40]}
    shape = {"size": [8, 8], "columns": 2}
    clean = {
        "spawn": [level | {"tiles": shape | {"cells": cells}}, box(2**40, velocity=[0, 30])],
        "move": [[2**40, 0.5, 60]],
    }
    wordy = {
        "move": [[float(2**40), 0.25, 60.0], [2**40, 0.25, -0.0]],
        "spawn": [
            box(float(2**40), -0.0, velocity=[-0.0, 30.0], tag=None, kind="actor", mass=1.0),
            level | {"tiles": shape | {"cells": [1.0, 0, 0, 2]}},
        ],
        "despawn": {},
        "set": None,
        "push": b"",
    }
    frames = {
        "clean": lambda request: msgpack.packb(request | clean),
        "wordy": lambda request: msgpack.packb(request | wordy),
        "single": lambda request: msgpack.packb(request | wordy, use_single_float=True),
        "lua": lambda request: msgpack.packb(
            request | clean | {"move": packed_moves(clean["move"])}, use_bin_type=False
        ),
    }
    replies = []
    for name, pack in frames.items():
        World(daemon, name)
        replies.append(without(daemon.send(pack({"op": "step", "world": name})), "epoch", "uid"))
    assert replies[0]["hits"]
    assert replies == replies[:1] * len(frames)


def test_state_gives_back_every_field(daemon):
    fields = {
        "kind": "projectile",
        "offset": [0.5, -1],
        "response": "bounce",
        "bounciness": 0.25,
        "mass": 3,
        "ghost": True,
        "remainder": [2**-12, -(2**-26)],
        "push_remainder": [0, 2**-13],
        "layer": 2**31,
        "mask": 5,
        "group": 9,
        "enabled": False,
        "tag": "héros",
    }
    shape = {"size": [8, 4], "columns": 2, "cells": b"\x00\xff"}
    bodies = [
        box(1, -1.5, 2**-10, **fields),
        {"id": 2, "kind": "actor", "pos": [50, 0], "radius": 2.5, "solid": True},
        {"id": 3, "kind": "sensor", "pos": [1, 1], "boxes": [[0, 1, 2, 3]], "parent": 2},
        {"id": 2**63 - 1, "kind": "wall", "pos": [0, 90], "tiles": shape, "one_way": [0, -1]},
    ]
    world = World(daemon)
    world.step(spawn=bodies)
    assert world.call("state")["bodies"] == bodies
    assert world.call("state", at=1)["bodies"] == bodies

    cleared = [{"id": 1, "tag": False, "response": False}, {"id": 2**63 - 1, "one_way": False}]
    world.step(set=cleared)
    after = world.call("state", ids=[2**63 - 1, 1, 1, 77])["bodies"]
    assert after == [without(bodies[0], "tag", "response"), without(bodies[3], "one_way")]


def unpack(reply, name, layout):
    assert reply["sizes"][name] == struct.calcsize(layout)
    return list(struct.iter_unpack(layout, reply[name]))


def test_packed_lists_say_what_plain_ones_do(daemon):
    world = World(daemon, precision=4)
    level = {"size": [10, 100], "columns": 2, "cells": [0, 7]}
    wall = {"id": 1, "kind": "wall", "pos": [85, -50], "tiles": level, "layer": 2}
    ball = box(2, kind="projectile", velocity=[120 * 60, 0])

    def both(tick, **commands):
        return [world.step(tick=tick, packed=packed, **commands) for packed in (False, True)]

    plain, packed = both(1, spawn=[wall, ball], move=[[99, 1, 1]])
    pair = int(plain["begin"][0]["pair"], 16)
    assert (plain["moved"], packed["precision"]) == ([[2, 90, 0]], 4)
    assert unpack(packed, "moved", "<Qii") == [(2, 360, 0)]
    assert plain["hits"][0]["cell"] == [1, 0, 7]
    assert unpack(packed, "hits", "<QQffiifHHIIff") == [
        (2, 1, -1, 0, 380, 0, 0.75, 3, 7, 1, 0, 0, 0)
    ]
    assert unpack(packed, "begin", "<QQQIIffIfii") == [(pair, 1, 2, 2, 1, -1, 0, 0, 0.75, 380, 0)]
    assert unpack(packed, "skipped", "<Q") == [(99,)]
    assert packed["continue"] == b""

    _, packed = both(2)
    assert unpack(packed, "continue", "<QQQIIffIIQ") == [(pair, 1, 2, 2, 1, -1, 0, 0, 0, 1)]
    _, packed = both(3, despawn=[2])
    assert unpack(packed, "end", "<QQQIIQII") == [(pair, 1, 2, 2, 1, 1, 1, 0)]


def test_want_chooses_the_lists(daemon):
    reply = World(daemon).step(spawn=[box(2)], want=["spawned", "end"])
    assert set(reply) == {"ok", "epoch", "uid", "tick", "hash", "spawned", "end"}


def test_a_move_past_the_range_keeps_its_direction(daemon):
    reply = World(daemon).step(spawn=[box(2, kind="sensor")], move=[[2, 4e9, 1e9]])
    ((_, x, y),) = reply["moved"]
    assert reply["at_edge"] == [2]
    assert x > 1e6 > 0.6e6 > y > 0.2e6

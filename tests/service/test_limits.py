"""Each limit is refused, and no peer can grow the daemon, all under a cap on its memory."""

import math
import resource

import msgpack
import pytest
import zmq

from service.talk import Subscriber, World, box, crowd
from support import SANITIZE, Daemon, wait_for

MEMORY_CAP = 1 << 30
BULK = [{"type": "bulk", "data": bytes(4000)}] * 250


def cap_memory():
    # A sanitizer reserves terabytes for itself.
    if not SANITIZE:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


@pytest.fixture(scope="module")
def shared():
    with Daemon(before_exec=cap_memory) as daemon:
        yield daemon


@pytest.fixture
def daemon(start_daemon):
    return start_daemon(before_exec=cap_memory)


def tile_map(id, cells):
    shape = {"size": [0.01, 0.01], "columns": 4096, "cells": bytes(cells)}
    return {"id": id, "kind": "wall", "pos": [0, 0], "tiles": shape}


def nest(depth):
    return [nest(depth - 1)] if depth else 0


POINT = {"type": "overlap", "pos": [0, 0]}
EVERYWHERE = POINT | {"size": [1e5, 1e5]}
PAST_THE_LIMIT = {
    "request_bytes": lambda most: {"move": bytes(most)},
    "request_values": lambda most: {"despawn": [0] * most},
    "nesting": lambda most: {"despawn": nest(most)},
    "boxes": lambda most: {"spawn": [box(1, size=None, boxes=[[0, 0, 1, 1]] * (most + 1))]},
    "tiles": lambda most: {"spawn": [tile_map(1, most), tile_map(2, 4096)]},
    "intents": lambda most: {"move": bytes(16 * (most + 1))},
    "near_pairs": lambda _: {"spawn": [box(id) for id in range(100_000)]},
    "contacts": lambda most: {
        "spawn": [box(id, kind="sensor") for id in range(math.isqrt(2 * most) + 2)]
    },
    "queries": lambda most: {"queries": [POINT] * (most + 1)},
    "results": lambda most: {"spawn": crowd(1000), "queries": [EVERYWHERE] * (most // 1000 + 1)},
    "looked_at": lambda most: {
        "spawn": [box(id, kind="sensor", group=1) for id in range(4000)],
        "queries": [{"type": "nearest", "pos": [0, 0]}] * (most // 4000 + 1),
    },
    "marks": lambda most: {"mark": [{"type": "m"}] * (most + 1)},
    "mark_bytes": lambda most: {"mark": [{"type": "m", "data": bytes(most)}]},
}


@pytest.mark.parametrize("name", PAST_THE_LIMIT)
def test_a_step_past_a_limit_is_refused(shared, name):
    most = shared.call(op="hello")["limits"][name]
    world = World(shared, name)
    error = world.refusal("step", **PAST_THE_LIMIT[name](most))
    assert error["code"] == "limit"
    assert str(most) in error["message"]
    assert world.step()["hash"] == world.opened["hash"]
    world.call("drop")


@pytest.mark.skipif(bool(SANITIZE), reason="it would take many gigabytes")
def test_a_world_holds_its_limit_of_bodies_and_not_one_more(start_daemon):
    daemon = start_daemon("--rewind-seconds", 0)
    world = World(daemon)
    most, batch = daemon.call(op="hello")["limits"]["bodies"], 100_000
    for first in range(0, most, batch):
        ids = range(first, min(first + batch, most))
        world.step(spawn=[box(id, enabled=False) for id in ids], want=[])
    error = world.refusal("step", spawn=[box(most)])
    assert (error["code"], error["path"]) == ("limit", "spawn")
    assert str(most) in error["message"]
    world.step(despawn=[0], spawn=[box(most)])
    assert daemon.call(op="status")["bodies"] == most
    world.call("drop")


def test_a_refusal_for_size_leaves_the_daemon_small(daemon):
    world = World(daemon)
    claims = b"\x82\xa2op\xa4step\xa5spawn\xdd\x03\x00\x00\x00" + b"\xc0" * (3 << 24)
    assert daemon.send(claims)["error"]["code"] == "limit"
    assert world.refusal("step", spawn=[{}] * 3_000_000)["path"] == "spawn[0]"
    assert SANITIZE or daemon.call(op="status")["memory_bytes"] < 100 << 20


def test_loaded_worlds_are_limited(start_daemon):
    daemon = start_daemon("--max-worlds", 2)
    first, _ = World(daemon, "a"), World(daemon, "b")
    assert daemon.refusal(op="open", world="c")["code"] == "limit"
    assert not (daemon.data / "c.db").exists()
    first.call("close")
    World(daemon, "c")
    assert first.refusal("step")["code"] == "limit"
    assert first.call("state")["tick"] == 0


def test_a_full_submit_queue_is_busy_until_the_next_tick(daemon):
    world = World(daemon)
    most = daemon.call(op="hello")["limits"]["submit_bytes"]
    assert world.refusal("submit", move=bytes(most))["code"] == "limit"
    world.call("submit", move=bytes(most // 2))
    assert world.refusal("submit", move=bytes(most // 2))["code"] == "busy"
    world.step()
    world.call("submit", move=bytes(most // 2))


def test_the_least_recent_source_is_forgotten(daemon):
    world = World(daemon)
    most = daemon.call(op="hello")["limits"]["sources"]
    for number in range(most + 1):
        submit = {"op": "submit", "world": "arena", "source": f"s{number}", "seq": 1}
        daemon.socket.send(msgpack.packb(submit))
    assert all(daemon.receive(daemon.socket)["ok"] for _ in range(most + 1))
    assert set(world.call("open")["sources"]) == {f"s{number + 1}" for number in range(most)}


def test_a_subscriber_past_the_limit_is_cut_off(daemon):
    world = World(daemon)
    modest = Subscriber(daemon, "arena/changes/")
    greedy = daemon.connect(zmq.XSUB, daemon.publish)
    greedy.sndhwm = 0
    most = daemon.call(op="hello")["limits"]["subscriptions"]
    for id in range(most):
        greedy.send(b"\x01arena/body/%d/" % id)
    wait_for(lambda: daemon.call(op="status")["hang_ups"])
    greedy.close()
    wait_for(lambda: modest.held() == 1)
    assert world.step()["hash"] == modest.next()[1]["hash"]


def test_a_stalled_subscriber_is_cut_off_and_a_reading_one_misses_nothing(daemon):
    world = World(daemon, keep_ticks=20)
    Subscriber(daemon, "arena/changes/", rcvhwm=1)
    reading = Subscriber(daemon, "arena/cha")
    most = daemon.call(op="hello")["limits"]["unsent_bytes"]
    for tick in range(1, 200):
        world.step(mark=BULK, want=[])
        assert reading.next()[1]["tick"] == tick
        assert (status := daemon.call(op="status"))["unsent_bytes"] < 2.1 * most
    assert status["hang_ups"] >= 1
    assert status["unsent_bytes"] < most


def test_a_client_that_never_reads_is_cut_off(daemon):
    world = World(daemon)
    world.step(spawn=[tile_map(1, 4 << 20)])
    deaf = zmq.Context.instance().socket(zmq.DEALER)
    daemon.sockets.append(deaf)
    deaf.linger, deaf.rcvhwm = 0, 1
    deaf.connect(daemon.listen)
    for _ in range(300):
        deaf.send(msgpack.packb({"op": "state", "world": "arena"}))
    wait_for(lambda: daemon.call(op="status")["hang_ups"])
    deaf.close()
    wait_for(lambda: daemon.call(op="status")["unsent_bytes"] < 1 << 20)
    # The step waits its turn behind the deaf client's requests, so by then they are counted.
    assert world.step()["tick"] == 2
    status = daemon.call(op="status")
    assert status["dropped_replies"] > 0
    assert status["refusals"]["limit"] == 0

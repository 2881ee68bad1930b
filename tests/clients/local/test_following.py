"""Snapshots and exact ticks, from the daemon's bytes to a local world."""

import copy
import os
import subprocess
import sys

import msgpack
import pytest

from service.talk import WALL, Subscriber, World, box
from support import ROOT, load_scenes, program
from support.languages import checkout_environment

sys.path.append(str(ROOT / "clients/python"))

import collide  # noqa: E402


@pytest.fixture(autouse=True)
def find_the_library(monkeypatch):
    monkeypatch.setattr(os, "environ", checkout_environment())


def restored(data):
    local = collide.LocalWorld()
    local.restore(data)
    return local


def test_replies_and_the_log_lead_to_every_snapshot(daemon):
    for scene in load_scenes():
        settings = scene.get("world", {})
        world = World(daemon, scene["name"], **settings)
        live, logged = collide.LocalWorld(**settings), collide.LocalWorld(**settings)
        states = {}
        for entry in scene["ticks"]:
            for _ in range(min(entry.get("times", 1), 4)):
                reply = world.step(**entry["send"], want=["exact"], packed=live.tick % 2 == 1)
                live.apply(msgpack.packb(reply))
                states[live.tick] = live.snapshot().data
        for tick in world.call("ticks", want=["exact"])["ticks"]:
            logged.apply(tick)
            data = world.call("snapshot", at=logged.tick)["data"]
            assert data == states[logged.tick] == logged.snapshot().data, scene["name"]
        assert logged.tick == live.tick
        world.call("drop")


def test_the_exact_stream_is_enough(daemon):
    world = World(daemon)
    ball = box(3, 0, 30, kind="projectile", response="bounce", velocity=[1000.1, 0.3])
    dart = box(4, 0, -30, kind="projectile", response="vanish", velocity=[3000, 0])
    gate = box(5, 30, -30, kind="sensor")
    world.step(spawn=[WALL, box(2), ball, gate])
    local, feed = restored(world.call("snapshot")["data"]), Subscriber(daemon, "arena/exact/")
    seen = set()
    for tick in range(8):
        world.step(spawn=[dart] * (tick == 0), move=[[2, 0.0003, 0]], push=[[2, 0, 0.0007]])
        _, message = feed.next()
        local.apply(message)
        seen |= {name for name, entries in message.items() if entries}
    assert seen >= {"remainders", "push_remainders", "velocities", "vanished", "brief", "paths"}
    assert local.snapshot().data == world.call("snapshot")["data"]
    ray = {"type": "ray", "from": [-50, 30], "to": [99, 30], "at": 5.7}
    (found,), (wanted,) = local.query(ray)[0], world.call("query", queries=[ray])["results"][0]
    assert list(found.point) == wanted["point"]


def test_a_subscription_fills_an_exact_stream_from_the_log(daemon):
    with collide.connect(daemon.listen) as client:
        world, local = client.open("arena"), collide.LocalWorld()
        world.step(spawn=[WALL, box(2, velocity=[1000.1, 0], response="bounce")])
        feed = world.subscribe("exact", from_tick=1)
        for _ in range(10):
            last = world.step()
        for tick in feed.drain(until=last.tick):
            local.apply(tick)
        assert local.hash == last.hash


def test_a_partial_world_checks_its_prediction(daemon):
    world = World(daemon)
    sword = box(3, 8, 0, kind="sensor", parent=2)
    world.step(spawn=[WALL, box(2), sword, box(4, 30, 0), box(5, 500, 500)])

    def ids_in(**selection):
        return list(restored(world.call("snapshot", **selection)["data"]).state().bodies)

    assert ids_in(ids=[3, 99]) == [2, 3]
    assert ids_in(ids=[]) == []
    assert ids_in(area={"pos": [60, 0], "size": [80, 2]}) == [1, 4]
    assert ids_in(area={"pos": [500, 500], "size": [1, 1]}, ids=[1]) == [1, 5]

    local = restored(world.call("snapshot", ids=[1, 2])["data"])

    def predicts(move):
        local.step(move=move)
        predicted = local.body(2)
        local.rewind(local.tick - 1)
        local.apply(world.step(move=[*move, [5, 1, 1]], want=["exact"]))
        assert [local.body(2)] == world.call("state", ids=[2])["bodies"]
        return predicted == local.body(2)

    assert predicts([[2, 1.0003, 0]])
    assert not predicts([[2, 25, 0]])  # into a body that it does not know
    assert list(local.state().bodies) == [1, 2]


def test_refusals(daemon):
    world = World(daemon)
    world.step(spawn=[WALL, box(2)])
    assert world.refusal("snapshot", at=2)["code"] == "not_recorded"
    assert world.refusal("snapshot", area={"pos": [0, 0]})["path"] == "area.size"
    data = world.call("snapshot")["data"]
    local = restored(data)
    inexact = world.step(move=[[2, 0.0003, 0]]) | {"remainders": []}
    for error, call, argument in [
        (collide.MalformedError, local.restore, data[:-1]),
        (collide.NotRecordedError, local.rewind, 0),
        (collide.ConflictError, local.apply, inexact),
        (collide.WrongTickError, local.apply, inexact | {"tick": 3}),
        (collide.InvalidError, local.apply, inexact | {"remainders": [[2, 1, 0]]}),
        (collide.InvalidError, local.apply, inexact | {"moved": [[2, 1e300, 0]]}),
        (collide.InvalidError, local.apply, inexact | {"moved": b"short"}),
        (collide.InvalidError, local.apply, {}),
        (collide.MalformedError, local.apply, b"\x81"),
    ]:
        with pytest.raises(error):
            call(argument)
        assert local.snapshot().data == data


def test_two_rollback_peers_end_on_one_hash():
    lines = [line.split() for line in subprocess.check_output(program("rollback")).splitlines()]
    assert len(lines) == 2 and lines[0][-1] == lines[1][-1]
    assert all(int(line[4]) > 10 for line in lines), "they hardly rolled back"


@pytest.mark.parametrize("kind", ["projectile", "actor"])
@pytest.mark.parametrize("rest", [1, 40])
def test_a_body_that_an_applied_platform_moved_into_gets_out_as_on_the_server(kind, rest):
    server, follower = collide.LocalWorld(), collide.LocalWorld()
    lift = {"id": 1, "kind": "platform", "pos": [0, 6], "size": [50, 8]}
    body = {"id": 2, "kind": kind, "pos": [0, 0], "radius": 2}
    for commands in [{"spawn": [lift, body]}, *[{}] * rest, {"move": [[1, 0, -1]]}]:
        follower.apply(server.step(**commands, want=["exact"]))
    assert follower.step().hash == server.step().hash
    assert follower.body(2)["pos"][1] == -1


def test_a_partial_world_refuses_a_tick_that_is_not_exact(daemon):
    world = World(daemon)
    world.step(spawn=[box(2)])
    local = restored(world.call("snapshot", ids=[2])["data"])
    with pytest.raises(collide.ConflictError, match="no exact tick"):
        local.apply(world.step(set=[{"id": 2, "size": [9, 9]}]))
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(local)

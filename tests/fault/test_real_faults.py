"""Faults of the real process, disk and files."""

import os
import random
import resource
import signal
import sqlite3
import subprocess
import time

import msgpack
import pytest
import zmq

from service.talk import Subscriber, World, crowd, packed_moves
from support import collidectl, wait_for

KILLS = int(os.environ.get("KILLS", "15"))
BODIES = 200


def commands(tick):
    dice = random.Random(tick)
    moves = ((id, dice.uniform(-4, 4), dice.uniform(-4, 4)) for id in range(BODIES))
    return {"tick": tick, "want": [], "move": packed_moves(moves)} | (
        {"spawn": crowd(BODIES, spacing=14)} if tick == 1 else {}
    )


def drain(socket):
    while socket.poll(20):
        yield msgpack.unpackb(socket.recv_multipart()[-1])


def test_kills_under_load_lose_nothing_answered_or_published(daemon, start_daemon):
    unbroken = World(start_daemon())
    hashes = [unbroken.opened["hash"]]

    def hash_at(tick):
        while len(hashes) <= tick:
            hashes.append(unbroken.step(**commands(len(hashes)))["hash"])
        return hashes[tick]

    dice = random.Random(1)
    world = World(daemon, keep_ticks=100)
    promised = 0
    for _ in range(KILLS):
        opened = world.call("open")
        assert opened["tick"] >= promised
        assert opened["hash"] == hash_at(opened["tick"])

        subscriber = Subscriber(daemon, "arena/changes/")
        game = daemon.connect(zmq.DEALER, daemon.listen)
        requests = [{"op": "step"} | commands(opened["tick"] + n) for n in range(1, 61)]
        requests.insert(dice.randrange(90), {"op": "close"})
        for request in requests:
            game.send(msgpack.packb(request | {"world": "arena"}))
        told = [daemon.receive(game) for _ in range(dice.randrange(55))]
        time.sleep(dice.random() / 1000)
        daemon.stop(signal.SIGKILL)

        told += [*drain(game), *drain(subscriber.socket)]
        game.close()
        subscriber.socket.close()
        for message in (message for message in told if "error" in message or "tick" in message):
            assert message.get("hash") == hash_at(message.get("tick", 0)), message
            promised = max(promised, message["tick"])
        daemon.start()
    assert world.tick() >= promised > KILLS
    assert "difference" not in world.call("verify")


def limit_file_size(daemon, size):
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_full_disk_refuses_ticks_until_there_is_room(daemon, start_daemon):
    world, unbroken = World(daemon), World(start_daemon())
    subscriber = Subscriber(daemon, "arena/changes/")
    limit_file_size(daemon, 300_000)
    tick, refusals = 1, 0
    while refusals < 5:  # a checkpoint can make room for a while
        reply = daemon.ask(op="step", world="arena", **commands(tick))
        assert tick < 5000 and (reply["ok"] or reply["error"]["code"] == "storage")
        tick, refusals = (tick + 1, 0) if reply["ok"] else (tick, refusals + 1)

    assert world.tick() == world.call("state", at=tick - 1)["tick"] == tick - 1
    assert (
        world.refusal("submit", mark=[{"type": "x", "data": bytes(4000)}] * 99)["code"] == "storage"
    )
    assert daemon.call(op="status")["storage_failures"] >= 5

    limit_file_size(daemon, resource.RLIM_INFINITY)
    last = world.step(**commands(tick))
    expected = [unbroken.step(**commands(n))["hash"] for n in range(1, tick + 1)]
    assert [message["hash"] for message in subscriber.take(tick)] == expected
    daemon.restart()
    assert world.call("open")["hash"] == last["hash"]


def test_a_closed_world_can_be_read_on_a_full_disk(daemon):
    world = World(daemon)
    last = world.step(**commands(1))
    world.call("close")
    limit_file_size(daemon, 1)
    assert world.refusal("step")["code"] == "storage"
    assert world.call("state")["hash"] == last["hash"]


def test_an_auto_clock_waits_for_room_and_goes_on(daemon):
    world = World(daemon, clock="auto", tick_rate=200)
    limit_file_size(daemon, 1)
    assert wait_for(lambda: world.entry().get("stalled"))["code"] == "storage"
    stalled_at = world.tick()
    limit_file_size(daemon, resource.RLIM_INFINITY)
    wait_for(lambda: world.tick() > stalled_at)


@pytest.mark.parametrize("shared", ["data", "listen", "publish", "port"])
def test_a_second_daemon_refuses_to_start_and_disturbs_nothing(start_daemon, shared):
    first = start_daemon(*["--publish", "tcp://127.0.0.1:*"] * (shared == "port"))
    first.publish = first.call(op="hello")["publish"]
    world = World(first)
    second = start_daemon(start=False)
    place = "publish" if shared == "port" else shared
    setattr(second, place, getattr(first, place))

    done = subprocess.run(second.command(), capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert f"{getattr(first, place)} is in use" in done.stderr
    first.socket = first.connect(zmq.DEALER, first.listen)
    subscriber = Subscriber(first, "arena/changes/")
    assert world.step()["hash"] == subscriber.next()[1]["hash"]


def test_a_file_at_the_socket_path_is_left_alone(start_daemon):
    daemon = start_daemon(start=False)
    (daemon.folder / "requests").write_text("precious")
    done = subprocess.run(daemon.command(), capture_output=True, text=True, timeout=60)
    assert "is not a socket" in done.stderr
    assert (daemon.folder / "requests").read_text() == "precious"


def run_sql(path, statement):
    db = sqlite3.connect(path, isolation_level=None)
    db.execute(statement)
    db.close()


def make_foreign(path):
    path.unlink()
    run_sql(path, "CREATE TABLE recipes (name)")


def flip_a_late_byte(path):
    data = bytearray(path.read_bytes())
    data[data.rindex(NOISE[100:120])] ^= 1
    path.write_bytes(data)


NOISE = random.Random(0).randbytes(3000)
DAMAGE = {
    "cut short": lambda path: os.truncate(path, path.stat().st_size * 3 // 4),
    "damaged": flip_a_late_byte,
    "not a database": lambda path: path.write_text("dear diary\n" * 100),
    "empty": lambda path: path.write_bytes(b""),
    "foreign": make_foreign,
    "newer": lambda path: run_sql(path, "PRAGMA user_version = 999"),
}


def spoil(daemon, how):
    world = World(daemon, "spoilt")
    hashes = [world.step(**commands(tick))["hash"] for tick in range(1, 40)]
    world.step(mark=[{"type": "noise", "data": NOISE}])
    daemon.stop()
    DAMAGE[how](daemon.data / "spoilt.db")
    return world, hashes


@pytest.mark.parametrize("how", DAMAGE)
def test_a_bad_file_is_named_and_left_untouched(daemon, how):
    sound = World(daemon, "sound")
    world, _ = spoil(daemon, how)
    path = daemon.data / "spoilt.db"
    before = path.read_bytes()
    daemon.start()
    for op in ("open", "step", "state", "close"):
        error = world.refusal(op)
        assert error["code"] == "storage" and "spoilt.db" in error["message"]
    assert sound.step()["tick"] == 1
    assert not world.entry()["loaded"]
    daemon.stop()
    assert path.read_bytes() == before
    assert sorted(file.name for file in daemon.data.glob("[!.]*")) == ["sound.db", "spoilt.db"]


@pytest.mark.parametrize("how", ["cut short", "damaged"])
def test_the_sound_ticks_of_a_bad_file_can_be_copied_out(daemon, how):
    _, hashes = spoil(daemon, how)
    saved = daemon.data / "saved.db"
    collidectl("salvage", daemon.data / "spoilt.db", "--output", saved)
    daemon.start()
    opened = World(daemon, "saved").opened
    assert opened["tick"] > 10 and opened["hash"] == hashes[opened["tick"] - 1]

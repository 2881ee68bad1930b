"""The ways out of a disk that is really full: a small tmpfs, in a mount namespace of its own."""

import os
import random
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from support import wait_for

NOISE = random.Random(1)


@pytest.fixture(params=["8m", "48m"])
def cramped(request, start_daemon):
    daemon = start_daemon(start=False)
    daemon.data.mkdir()
    mount = f'mount -t tmpfs -o size={request.param},mode=700 tmpfs "$0" && echo && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, daemon.data]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system does not allow a private mount")
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        plain = daemon.command()
        daemon.command = lambda: enter + plain
        daemon.disk = Path(f"/proc/{holder.pid}/root{daemon.data}")
        daemon.start()
        yield daemon


def step(daemon, world):
    mark = [{"type": "noise", "data": NOISE.randbytes(4000)} for _ in range(4)]
    return daemon.ask(op="step", world=world, mark=mark, want=[])


def fill(daemon, *worlds):
    """Plays until no world has got on for a while. Returns the last tick of each."""
    last = {world: daemon.call(op="open", world=world)["tick"] for world in worlds}
    refusals = 0
    while refusals < 50:
        for world in worlds:
            reply = step(daemon, world)
            assert reply["ok"] or reply["error"]["code"] == "storage"
            refusals = 0 if reply["ok"] else refusals + 1
            last[world] = reply.get("tick", last[world])
    return last


def take_what_is_left(daemon):
    """As another program would."""
    with suppress(OSError), open(daemon.disk / "other", "ab", buffering=0) as other:
        while other.write(bytes(4096)):
            continue


def assert_goes_on(daemon, world):
    wait_for(lambda: step(daemon, world)["ok"], "ticks to resume")
    assert all(step(daemon, world)["ok"] for _ in range(20))


def test_retention_frees_a_full_disk(cramped):
    last = fill(cramped, "w")
    take_what_is_left(cramped)
    assert cramped.refusal(op="open", world="new")["code"] == "storage"
    assert cramped.call(op="open", world="w", keep_ticks=10)["tick"] == last["w"]
    assert_goes_on(cramped, "w")
    assert all(step(cramped, "w")["ok"] for _ in range(1000))


def test_every_world_closes_to_one_file_on_a_full_disk_and_drop_frees_it(cramped):
    last = fill(cramped, "a", "b", "c")
    for world, tick in last.items():
        take_what_is_left(cramped)
        cramped.call(op="close", world=world)
        assert [file.name for file in cramped.disk.glob(f"{world}*")] == [f"{world}.db"]
        assert cramped.call(op="state", world=world)["tick"] == tick
    take_what_is_left(cramped)
    cramped.call(op="drop", world="a")
    assert_goes_on(cramped, "b")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_on_a_full_disk_loses_nothing_and_has_the_same_ways_out(cramped, how):
    last = fill(cramped, "w")
    take_what_is_left(cramped)
    assert cramped.stop(how) in (0, -signal.SIGKILL)
    take_what_is_left(cramped)
    cramped.start()
    take_what_is_left(cramped)
    assert cramped.call(op="state", world="w")["tick"] == last["w"]
    assert cramped.call(op="open", world="w", keep_bytes=200_000)["tick"] == last["w"]
    assert_goes_on(cramped, "w")


def test_a_reserve_that_a_copy_made_sparse_is_filled_again(daemon):
    reserve = daemon.data / ".reserve"
    daemon.stop()
    size = reserve.stat().st_size
    os.truncate(reserve, 0)
    os.truncate(reserve, size)
    daemon.start()
    assert reserve.stat().st_blocks * 512 >= size > 0


def test_new_worlds_are_refused_before_ticks_are(cramped):
    cramped.call(op="open", world="running")
    while not cramped.call(op="status")["disk_low"]:
        assert step(cramped, "running")["ok"]
    assert "the disk is low" in cramped.refusal(op="open", world="new")["message"]
    assert all(step(cramped, "running")["ok"] for _ in range(3))
    cramped.call(op="finish", world="running")
    cramped.call(op="drop", world="running")
    cramped.call(op="open", world="new")
    assert "new worlds are refused" in cramped.log() and "has room" in cramped.log()

"""What the daemon deletes by itself, and what it refuses when the disk is low."""

import os
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from service.talk import Subscriber, World
from support import program, wait_for

DAY_S = 86400


def names(daemon):
    return [world["name"] for world in daemon.call(op="worlds")["worlds"]]


def make(daemon, name, days_old, end="finish"):
    World(daemon, name).call(end)
    with closing(sqlite3.connect(daemon.data / f"{name}.db", isolation_level=None)) as db:
        db.execute("UPDATE world SET started_ms = started_ms - ?", [int(days_old * DAY_S * 1000)])


def restart_with(daemon, *flags):
    daemon.stop()
    daemon.flags = [str(flag) for flag in flags]
    daemon.start()


def test_keep_days_deletes_old_worlds_and_stale_wals_and_nothing_else(daemon):
    make(daemon, "old", 8)
    make(daemon, "abandoned", 7.1, "close")
    make(daemon, "recent", 6.9)
    make(daemon, "revived", 30, "close")
    daemon.call(op="step", world="revived")
    daemon.call(op="backup", world="old")
    for name, days_old in {
        "a.db-wal-stale-1": 8,
        "a.db-wal-stale-2": 6,
        "junk.db": 8,
        "notes": 8,
    }.items():
        (daemon.data / name).write_text("text")
        os.utime(daemon.data / name, (0, time.time() - days_old * DAY_S))
    everything = ["abandoned", "junk", "old", "recent", "revived"]
    restart_with(daemon)
    assert names(daemon) == everything

    restart_with(daemon, "--keep-days", 7)
    wait_for(lambda: daemon.call(op="status")["expired_worlds"] == 2)
    kept = ["a.db-wal-stale-2", "backups", "junk.db", "notes", "recent.db", "revived.db"]
    assert sorted(path.name for path in daemon.data.glob("[!.]*")) == kept
    assert os.listdir(daemon.data / "backups") == ["old.db"]
    assert "dropped world old for --keep-days" in daemon.log()


def test_a_world_that_is_loaded_stays_until_it_is_closed(start_daemon):
    daemon = start_daemon("--keep-days", 1e-6)
    heard = Subscriber(daemon, b"@worlds/")
    lobby = World(daemon, "lobby")
    World(daemon, "later").call("finish")
    assert [(m["event"], m["world"]) for m in heard.take(4)][-1] == ("dropped", "later")
    lobby.call("close")
    assert [(m["event"], m["world"]) for m in heard.take(1)] == [("dropped", "lobby")]
    assert list(daemon.data.glob("*.db*")) == []


def test_max_data_bytes_deletes_the_oldest_finished_worlds_and_no_more(daemon):
    for name, days_old in {"a": 2, "b": 4, "c": 1, "d": 3}.items():
        make(daemon, name, days_old)
    make(daemon, "unfinished", 9, "close")
    size = (daemon.data / "a.db").stat().st_size
    restart_with(daemon, "--max-data-bytes", 3 * size)
    wait_for(lambda: daemon.call(op="status")["expired_worlds"] == 2)
    assert names(daemon) == ["a", "c", "unfinished"]
    assert daemon.call(op="status")["data_bytes"] == 3 * size

    restart_with(daemon, "--max-data-bytes", "1K")
    wait_for(lambda: "past --max-data-bytes" in daemon.log())
    assert names(daemon) == ["unfinished"]
    daemon.call(op="finish", world="unfinished")
    wait_for(lambda: names(daemon) == [])


@pytest.mark.parametrize("size", ["0", "-1", "20X", "G", "1e30", "nan", "5 G"])
def test_a_bad_size_is_refused(size):
    done = subprocess.run(
        [program("collided"), "--max-data-bytes", size, "--help"], capture_output=True, text=True
    )
    assert done.returncode == 2 and "--max-data-bytes must be a size" in done.stderr


def test_a_low_disk_refuses_only_new_worlds(daemon):
    world = World(daemon)
    assert not daemon.call(op="status")["disk_low"]
    restart_with(daemon, "--min-free-bytes", "1000000TiB")
    for request in (
        {"op": "open", "world": "new"},
        {"op": "fork", "world": "arena", "name": "new"},
    ):
        error = daemon.refusal(**request)
        assert error["code"] == "storage" and "the disk is low" in error["message"]
    world.call("open", labels={"map": "cave"})
    world.call("submit")
    world.step()
    world.call("finish")
    assert names(daemon) == ["arena"] and daemon.call(op="status")["disk_low"]
    assert daemon.log().count("new worlds are refused") == 1

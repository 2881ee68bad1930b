"""Reads of worlds that are not loaded, and the uid that tells one world from the next."""

import contextlib
import random
import re
import shutil
import sqlite3

import pytest

from service.talk import WALL, Subscriber, World, box, without
from support import wait_for

POINT = {"type": "overlap", "pos": [0, 0]}
READS = [
    ("state", {}),
    ("state", {"ids": []}),
    ("state", {"ids": [2]}),
    ("state", {"at": 1}),
    ("query", {"queries": [POINT]}),
    ("ticks", {}),
    ("contacts", {}),
    ("track", {"body": 2}),
    ("resolve", {}),
    ("timeline", {}),
    ("explain", {"a": 1, "b": 2}),
    ("verify", {}),
    ("sql", {"sql": "SELECT count(*) FROM ticks"}),
    ("export", {}),
    ("replay", {}),
    ("backup", {}),
]


def played(daemon, name="arena"):
    world = World(daemon, name)
    world.step(spawn=[WALL, box(2, 90)])
    world.step(move=[[2, 5, 1]])
    return world


def loaded(daemon):
    return [entry["name"] for entry in daemon.call(op="status")["worlds"]]


def test_no_read_loads_a_closed_world(daemon):
    world = played(daemon)
    world.call("close")
    for op, fields in [*READS, ("fork", {"name": "copy"})]:
        world.call(op, **fields)
        assert loaded(daemon) == [], op
    assert "loaded world" not in daemon.log()
    assert sorted(file.name for file in daemon.data.glob("arena*")) == ["arena.db"]


def test_reading_every_finished_match_leaves_room_for_a_new_one(daemon):
    played(daemon).call("close")
    for match in range(1024):
        shutil.copy(daemon.data / "arena.db", daemon.data / f"m{match}.db")
        assert daemon.call(op="state", world=f"m{match}")["tick"] == 2
    assert loaded(daemon) == []
    assert World(daemon, "new").opened["created"]


def test_reads_do_not_keep_a_world_loaded(start_daemon):
    daemon = start_daemon("--idle-seconds", 0.5)
    world = played(daemon)
    wait_for(
        lambda: all(world.call(op, **fields) for op, fields in READS[:6]) and not loaded(daemon)
    )


def test_a_read_starts_no_clock(daemon):
    World(daemon, clock="auto").call("backup", name="copy")
    shutil.copy(daemon.data / "backups/copy.db", daemon.data)
    daemon.call(op="state", world="copy")
    assert loaded(daemon) == ["arena"]


def test_a_close_that_was_cut_short_is_mended_without_loading(daemon):
    world = played(daemon)
    before = world.call("state")
    world.call("close")
    with contextlib.closing(sqlite3.connect(daemon.data / "arena.db")) as writer:
        writer.executescript("PRAGMA cache_size = 1; BEGIN; CREATE TABLE spill (bytes)")
        writer.execute("INSERT INTO spill VALUES (zeroblob(1000000))")
        for ending in ("db", "db-journal"):
            shutil.copy(daemon.data / f"arena.{ending}", daemon.data / f"cut.{ending}")
    after = daemon.call(op="state", world="cut")
    assert without(after, "epoch", "epoch_tick") == without(before, "epoch", "epoch_tick")
    assert loaded(daemon) == [] and not (daemon.data / "cut.db-journal").exists()


@pytest.mark.parametrize("seed", range(3))
def test_a_closed_world_answers_as_it_did_when_loaded(daemon, seed):
    dice = random.Random(seed)

    def spot():
        return [dice.uniform(0, 120), dice.uniform(0, 120)]

    def body(id):
        shape = dice.choice([{"size": [12, 9]}, {"radius": 6}, {"boxes": [[0, 0, 4, 20]]}])
        kind = dice.choice(["actor", "actor", "sensor", "wall", "platform", "projectile"])
        extra = {"layer": dice.randint(1, 3), "enabled": id % 9 > 0, "tag": f"b{id}"}
        return {"id": id, "kind": kind, "pos": spot(), **shape, **extra}

    def query():
        shape = dice.choice([{"size": [30, 8]}, {"radius": 15}])
        return {"mask": dice.randint(1, 3), "ignore": [dice.randrange(40)]} | dice.choice(
            [
                {"type": "ray", "from": spot(), "to": spot(), "all": True},
                {"type": "cast", "pos": spot(), "move": spot(), **shape},
                {"type": "overlap", "pos": spot(), **shape},
                {"type": "nearest", "pos": spot(), "count": 3, "at": dice.uniform(1, 21)},
            ]
        )

    world = World(daemon, down=[0, 1])
    child = {"id": 40, "kind": "sensor", "parent": 1, "pos": [3, 3], "radius": 9}
    world.step(spawn=[*map(body, range(40)), child])
    for _ in range(20):
        world.step(move=[[id, dice.uniform(-4, 4), dice.uniform(-4, 4)] for id in range(40)])
    asked = [
        {"op": "state"},
        {"op": "state", "ids": []},
        {"op": "state", "ids": [40, 3, 3, 77, 1]},
        {"op": "query", "queries": [query() for _ in range(100)]},
        {"op": "query", "queries": []},
    ]
    refused = [
        {"op": "state", "ids": [-1]},
        {"op": "query", "queries": [POINT | {"at": 22}]},
        {"op": "query", "queries": [POINT | {"pos": [1e30, 0]}]},
    ]

    def answers():
        errors = [without(world.refusal(**request), "message") for request in refused]
        return [world.call(**request) for request in asked], errors

    before = answers()
    assert before[0][0]["contacts"] and any(before[0][3]["results"])
    world.call("close")
    assert answers() == before


def test_a_reader_answers_from_the_world_that_it_kept_only_at_that_tick(start_daemon):
    daemon = start_daemon("--readers", 1)
    worlds = [World(daemon, name) for name in ("left", "right")]
    for first, world in enumerate(worlds):
        for tick in (1, 2):
            world.step(spawn=[box(10 * first + tick, 0) | {"kind": "sensor"}])
        world.call("close")
    dice = random.Random(1)
    for _ in range(60):
        first, at = dice.randrange(2), dice.choice([1, 1.5, 2])
        for _ in range(2):
            (found,) = worlds[first].call("query", queries=[POINT | {"at": at}])["results"]
            assert [one["id"] for one in found] == [10 * first + 1, 10 * first + 2][: int(at)]


def test_a_closed_state_that_came_in_one_page_still_does(daemon):
    tiles = {"size": [1, 1], "columns": 2000, "cells": bytes(5_000_000)}
    world = World(daemon)
    world.step(spawn=[{"id": 1, "kind": "wall", "pos": [50, 50], "tiles": tiles}, box(2)])
    before = world.call("state")
    world.call("close")
    assert world.call("state") == before


@pytest.mark.parametrize(("op", "fields"), [READS[1], READS[5]])
def test_a_read_notices_that_a_closed_file_was_replaced(daemon, op, fields):
    world = played(daemon)
    copy = world.call("backup")["path"]
    world.step()
    daemon.restart()
    before = world.call(op, **fields)
    world.call("close")
    assert world.call(op, **fields)["epoch"] == before["epoch"]
    shutil.copyfile(copy, daemon.data / "arena.db")
    after = world.call(op, **fields)
    assert after["epoch"] != before["epoch"] and after["uid"] == before["uid"]
    assert world.call("open")["epoch"] == after["epoch"]


def test_the_uid_comes_with_every_epoch(daemon, start_daemon):
    world = played(daemon)
    uid = world.opened["uid"]
    assert re.fullmatch("[0-9a-f]{32}", uid)
    subscriber = Subscriber(daemon, "arena/changes/", "@replay/arena/changes/")
    told = [world.step(), world.call("submit"), world.entry()]
    told += [daemon.ask(op="step", world="arena", tick=99), *daemon.call(op="status")["worlds"]]
    for _ in ("loaded", "closed"):
        told += [world.call(op, **fields) for op, fields in READS]
        told += [daemon.ask(op="ticks", world="arena", to=-1), world.call("close"), world.entry()]
    told += subscriber.take(3)
    reader = start_daemon("--file", daemon.data / "backups/arena.db")
    told += [reader.call(op="state", world="arena"), *reader.call(op="worlds")["worlds"]]
    daemon.restart()
    told += [world.step(), world.call("drop")]
    assert [message.get("uid") for message in told] == [uid] * len(told)
    assert world.call("open")["uid"] != uid


@pytest.mark.parametrize("is_loaded", [True, False])
def test_a_request_with_a_uid_never_reaches_the_next_world_of_that_name(daemon, is_loaded):
    old = played(daemon).call("drop")["uid"]
    assert daemon.refusal(op="open", world="arena", uid=old)["code"] == "no_world"
    world = played(daemon)
    new = world.opened["uid"]
    if not is_loaded:
        world.call("close")
    writes = [(op, {}) for op in ("step", "submit", "open", "close", "drop")]
    for op, fields in writes + READS:
        reply = daemon.ask(op=op, world="arena", uid=old, **fields)
        assert (reply["error"]["code"], reply["error"]["path"]) == ("conflict", "uid"), op
        assert reply["uid"] == new
    assert bool(loaded(daemon)) == is_loaded
    for bad in (7, "", new[1:], f"{new}0", "G" * 32):
        error = world.refusal("step", uid=bad)
        assert (error["code"], error["path"]) == ("invalid", "uid")
    assert world.step(uid=new)["tick"] == 3


def test_pages_never_run_on_into_the_next_world_of_that_name(daemon):
    world = played(daemon)
    cursor = world.call("ticks", limit=1)["next"]
    world.call("drop")
    error = played(daemon).refusal("ticks", limit=1, cursor=cursor)
    assert (error["code"], error["path"]) == ("not_recorded", "cursor")

"""Marks that name bodies, and the SQL that tells a cheat from a respawn."""

import json
import random
import shutil
import time

import msgpack
import pytest
from witness import gather, sql
from world_file import FIXTURE

from service.talk import WALL, Subscriber, World, box
from support import pair_hash

IDS = [0, 1, 2, 200, 70_000, 2**40, 2**63 - 1]


def test_a_mark_shows_for_each_body_that_it_names(daemon):
    dice = random.Random(1)
    world = World(daemon, tick_rate=1)  # so that a topic is sent every tick
    heard = Subscriber(daemon, *(f"arena/body/{id}/".encode() for id in IDS))
    world.step(spawn=[WALL, box(2)])
    sent = []
    for tick in range(2, 400):
        marks = [
            {"type": f"{tick}.{n}", "bodies": dice.choices(IDS, k=dice.choice([1, 2, 16]))}
            | dice.choice([{}, {"data": {"bodies": IDS}}])
            for n in range(dice.choice([0] * 20 + [1, 3]))
        ]
        marks += [{"type": "plain", "data": {"bodies": IDS}}] * (tick % 7 == 0)
        reply = world.step(mark=marks, move=[[2, 200 if tick % 90 < 5 else -1, 0]], want=["marks"])
        assert reply["marks"] == marks
        sent += [(tick, mark) for mark in marks]
        live = dict(heard.next() for _ in IDS * (2 if tick == 2 else 1))
        for id in IDS:
            naming = [mark for mark in marks if id in mark.get("bodies", [])]
            assert live[f"arena/body/{id}/"]["marks"] == naming

    for id in IDS:
        naming = [(tick, mark) for tick, mark in sent if id in mark.get("bodies", [])]
        assert len(naming) > 10
        for limit in (None, 3):
            ticks = gather(
                daemon,
                "ticks",
                op="ticks",
                world="arena",
                body=id,
                want=["marks", "begin"],
                limit=limit,
            )
            assert [(t["tick"], mark) for t in ticks for mark in t["marks"]] == naming
            assert sum(len(t["begin"]) for t in ticks) == (5 if id in (1, 2) else 0)
        rows = sql(daemon, "arena", f"SELECT tick, type, bodies FROM marks WHERE body = {id}")
        assert [(t, type, json.loads(bodies)) for t, type, bodies in rows] == [
            (tick, mark["type"], mark["bodies"]) for tick, mark in naming
        ]
    for condition, wanted in [("IN (0, 200, 5)", {0, 200}), ("> 1000", set(IDS[-3:]))]:
        rows = sql(daemon, "arena", f"SELECT type FROM marks WHERE body {condition}")
        assert rows == [[mark["type"]] for _, mark in sent if wanted & set(mark.get("bodies", []))]
    assert "bodies ->> 0" in world.refusal("sql", sql="SELECT body FROM marks")["message"]
    of_pair = gather(daemon, "ticks", op="ticks", world="arena", pair=pair_hash(1, 2))
    assert of_pair and not any(tick["marks"] for tick in of_pair)


def test_a_bodys_mark_is_found_among_thousands_of_others(daemon):
    world = World(daemon, clock="manual")
    step = {"op": "step", "world": "arena", "want": [], "mark": [{"type": "x", "bodies": [1]}]}
    for _ in range(10):
        for _ in range(430):
            daemon.socket.send(msgpack.packb(step))
        assert all(daemon.receive(daemon.socket)["ok"] for _ in range(430))
    world.step(mark=[{"type": "rare", "bodies": [2]}])
    ticks = gather(daemon, "ticks", op="ticks", world="arena", body=2, want=["marks"])
    assert [tick["tick"] for tick in ticks] == [4301]


@pytest.mark.parametrize(
    ("bodies", "code", "path"),
    [
        (7, "invalid", "mark[0].bodies"),
        ([1, -1], "invalid", "mark[0].bodies[1]"),
        ([None], "invalid", "mark[0].bodies[0]"),
        ([1] * 17, "limit", "mark[0].bodies"),
    ],
)
def test_bad_bodies_are_refused(daemon, bodies, code, path):
    error = World(daemon).refusal("step", mark=[{"type": "x", "bodies": bodies}])
    assert (error["code"], error["path"]) == (code, path)


def test_another_spelling_of_a_mark_is_the_same_step(daemon):
    world = World(daemon)
    world.step(tick=1, mark=[{"type": "a", "bodies": [7], "data": 1}, {"type": "b"}])
    again = [{"data": 1, "bodies": [7.0], "type": "a"}, {"type": "b", "bodies": {}}]
    assert world.step(tick=1, mark=again)["repeated"]
    again[0]["bodies"] = [8]
    assert world.refusal("step", tick=1, mark=again)["code"] == "wrong_tick"


def test_intents_are_what_was_asked_and_teleports_are_flagged(daemon):
    world = World(daemon)
    halo = box(3, kind="sensor", parent=2)
    world.step(spawn=[WALL, box(2), halo, box(4, 0, 500, velocity=[60, 0])], move=[[2, 1.5, 0]])
    world.call("submit", move=[[2, 100, 0]])
    world.step(move=[[2, 100, 0.25], [99, 1, 1]], push=[[4, 0, -3]])
    world.step(set=[{"id": 2, "pos": [0, 200]}, {"id": 4, "tag": "same place"}], push=[[2, 1, 0]])
    world.step(despawn=[4], spawn=[box(4, 0, 900)], move=[[2, 0, 2]], push=[[2, 0, 1]])
    assert sql(daemon, "arena", "SELECT * FROM intents") == [
        [1, 2, 1.5, 0, 0, 0],
        [2, 2, 200, 0.25, 0, 0],
        [2, 4, 0, 0, 0, -3],
        [3, 2, 0, 0, 1, 0],
        [4, 2, 0, 2, 0, 1],
    ]
    rows = sql(daemon, "arena", "SELECT tick, body, teleported FROM positions WHERE body > 1")
    assert rows == [
        *([1, body, 1] for body in (2, 3, 4)),
        *([2, body, 0] for body in (2, 3, 4)),
        *([3, body, int(body != 4)] for body in (2, 3, 4)),
        *([4, body, int(body == 4)] for body in (2, 3, 4)),
    ]


def test_every_world_has_the_table_of_labels(daemon):
    World(daemon, labels={"map": "cave"})
    shutil.copy(FIXTURE, daemon.data / "old.db")
    assert sql(daemon, "arena", "SELECT name, value FROM labels") == [["map", "cave"]]
    assert sql(daemon, "old", "SELECT name, value FROM labels") == []


def test_a_statement_with_a_long_deadline_does_not_hold_up_a_stop(start_daemon):
    daemon = start_daemon("--sql-seconds", 100_000)
    World(daemon)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    daemon.socket.send(msgpack.packb({"op": "sql", "world": "arena", "sql": endless}))
    time.sleep(0.1)
    assert daemon.stop() == 0

"""Steps, queries, history and errors, through each library's own types."""

import pytest
from arena import PLAYER, WALL, rally

from support import load_scenes, play
from support.scenes import close

BIG = 2**63 - 1


class AsDaemon:
    def __init__(self, library, packed):
        self.library, self.form = library, {"packed": True} if packed else {}

    def call(self, op, world, **fields):
        if op == "open":
            return self.library.open(world=world, **fields)
        return self.library.step(**fields, **self.form) if op == "step" else self.library.state()


# C# has only the packed form.
@pytest.mark.parametrize(
    ("library", "packed"),
    [("python", False), ("node", False)]
    + [(name, True) for name in ("asyncio", "python-without-numpy", "node", "csharp")],
    indirect=["library"],
)
def test_scenes(daemon, library, packed):
    library.connect(endpoint=daemon.listen)
    for scene in load_scenes():
        try:
            play(AsDaemon(library, packed), scene["name"], scene)
        except AssertionError as failure:
            raise AssertionError(f"{scene['name']}: {failure}") from None
        daemon.call(op="drop", world=scene["name"])


@pytest.mark.parametrize("form", [{}, {"packed": True}])
def test_large_ids_stay_whole(client, form):
    wall, player = WALL | {"id": 2**53 + 1}, PLAYER | {"id": BIG}
    small = PLAYER | {"id": 2**40, "pos": [0, 500]}
    tick = client.step(spawn=[wall, player, small], move=[[BIG, 200, 0], [2**40, 1, 0]], **form)
    assert tick["moved"] == [[2**40, 1, 500], [BIG, 90, 0]]
    assert [(event["a"], event["b"]) for event in tick["begin"]] == [(2**53 + 1, BIG)]
    assert [body["id"] for body in client.state(ids=[BIG])["bodies"]] == [BIG]
    assert client.contacts(body=BIG) == [[2**53 + 1, BIG, 1, None]]


def test_a_subscriber_gets_the_ground_from_the_log_and_from_the_stream(daemon, library):
    floor = {"id": 1, "kind": "wall", "pos": [0, 10], "size": [100, 10]}
    daemon.call(op="open", world="w", down=[0, 1])
    daemon.call(op="step", world="w", spawn=[floor, {"id": 2, "pos": [0, 0], "size": [10, 10]}])
    library.connect(endpoint=daemon.listen)
    library.join(world="w")
    library.subscribe(stream="ground", from_tick=1)
    assert library.drain(until=1) == [[1, "ground", 2, 1]]
    for dy in (0, -5, 9):
        daemon.call(op="step", world="w", move=[[2, 0, dy]])
    assert library.drain(until=4) == [[2, "ground", 2, 1], [4, "ground", 2, 1]]


def test_every_body_field_goes_and_comes_back(client):
    client.open(world="hills", down=[0, 1])
    wedge = [[0, 8], [8, 0], [8, 8]]
    shapes = [
        {"value": 2, "polygon": wedge},
        {"value": 3, "boxes": [[4, 6, 8, 4]], "one_way": [0, -1]},
        {"value": 7},
    ]
    tiles = {"size": [8, 8], "columns": 2, "cells": [0, 7], "shapes": shapes}
    bodies = [
        {"id": 0, "pos": [1, 2], "radius": 3, "offset": [4, 5], "mass": 2, "bounciness": 0}
        | {"response": "slide_xy", "solid": True, "layer": 0, "mask": 0, "group": 9, "tag": "é✓"},
        {"id": 1, "kind": "sensor", "parent": 0, "pos": [1, 1], "boxes": [[0, 1, 2, 4]]},
        {"id": 2, "kind": "wall", "pos": [50, 0], "tiles": tiles, "one_way": [0, -1]},
        {
            "id": 3,
            "kind": "projectile",
            "pos": [0, 9],
            "boxes": [],
            "ghost": True,
            "enabled": False,
            "stopped_by": 6,
        },
        {"id": 4, "pos": [0, 90], "size": [8, 16], "radius": 4, "response": "walk"}
        | {"max_slope": 0, "step_height": 2.5, "nudge": 3},
        {"id": 5, "pos": [50, 90], "polygon": wedge, "angle": -30.5},
        {"id": 6, "kind": "wall", "pos": [90, 90], "chain": wedge},
    ]
    client.step(spawn=bodies)
    state = client.state()["bodies"]
    got = state[2]["tiles"]
    got["shapes"] = [{key: tile[key] for key in tile if tile[key]} for tile in got["shapes"]]
    assert [
        {name: got[name] for name in sent} for sent, got in zip(bodies, state, strict=True)
    ] == bodies

    client.step(
        set=[{"id": 0, "tag": False}, {"id": 1, "parent": False}, {"id": 2, "one_way": False}]
    )
    first, second, third, *_ = client.state()["bodies"]
    assert (first.get("tag"), second.get("parent"), third.get("one_way")) == (None, None, None)


def test_queries_see_the_past(client):
    client.step(spawn=[WALL, PLAYER])
    client.step(move=[[2, 0, 40]])
    ray = {"type": "ray", "from": [-50, 0], "to": [150, 0]}
    now, then = client.query(queries=[ray, ray | {"at": 1}])
    assert close([now[0]["id"], now[0]["point"], now[0]["normal"]], [1, [95, 0], [-1, 0]])
    assert close([then[0]["id"], then[0]["time"]], [2, 0.225])


def test_a_zero_in_a_query_is_not_its_default(client):
    client.step(spawn=[WALL])
    nearest = {"type": "nearest", "pos": [0, 0]}
    found = client.query(
        queries=[nearest, *(nearest | {name: 0} for name in ("mask", "within", "at"))]
    )
    assert [len(results) for results in found] == [1, 0, 0, 0]


def test_history_is_what_was_seen_live(daemon, client):
    client.step(spawn=[WALL, PLAYER])
    live = [event for event in rally(daemon, 5) if event[1] != "continue"]
    assert client.events() == live
    assert client.events(first=4, last=5) == [event for event in live if 4 <= event[0] <= 5]
    assert client.contacts(body=2) == [[1, 2, 2, 4], [1, 2, 5, None]]
    assert client.track(body=2) == [[1, 0, 0], [2, 90, 0], [4, 85, 0], [5, 90, 0]]
    state = client.state(at=3)
    assert (state["tick"], [contact["since"] for contact in state["contacts"]]) == (3, [2])
    assert client.call(name="sql", fields={"sql": "SELECT count(*) FROM ticks WHERE begins"})[
        "rows"
    ] == [[2]]


def test_a_refusal_names_its_field_and_costs_no_tick(client):
    error = client.error("step", spawn=[WALL, PLAYER | {"size": [10, -1]}])
    assert (error["code"], error["path"]) == ("invalid", "spawn[1].size")
    assert error["error"].startswith("spawn[1].size: ")
    assert client.step(spawn=[WALL])["tick"] == 1
    assert client.error("step", spawn=[WALL])["code"] == "conflict"
    assert client.error("state", at=99)["code"] == "not_recorded"
    assert client.error("join", world="nowhere")["code"] == "no_world"


def test_a_steps_callbacks_reach_both_bodies(client):
    client.on(body=1)
    client.on(body=2)
    client.step(spawn=[WALL, PLAYER], move=[[2, 200, 0]])
    client.step(move=[[2, -5, 0]])
    assert client.touched() == [
        [1, "begin", 1, 2, 2, [1, 0]],
        [1, "begin", 2, 1, 4, [-1, 0]],
        [2, "end", 1, 2, 2, [0, 0]],
        [2, "end", 2, 1, 4, [0, 0]],
    ]

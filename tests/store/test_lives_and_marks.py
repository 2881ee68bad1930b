"""`lives`, `marks` and `state` with `before`, held against the states of a random match."""

import random

import pytest
from witness import gather, state

from support import Daemon

TICKS = 150
IDS = range(12)


@pytest.fixture(scope="module")
def match():
    """Its daemon, and the bodies by id at each tick."""
    dice = random.Random(4)
    with Daemon() as daemon:
        daemon.call(op="open", world="w")
        states = [{}]
        for tick in range(1, TICKS + 1):
            here = [id for id, body in states[-1].items() if body.get("ttl") != 0]
            gone, renamed, *_ = [*dice.sample(here, len(here)), None, None]
            despawn = [gone] * (gone is not None and dice.random() < 0.3)
            free = [id for id in IDS if id not in states[-1] or id in despawn]
            spawn = [
                {"id": id, "kind": "sensor", "pos": [tick, id], "radius": 1, "velocity": [60, 60]}
                | dice.choice([{}, {"tag": f"t{tick}"}, {"ttl": 3}])
                for id in dice.sample(free, min(len(free), dice.randrange(3)))
            ]
            change = dice.choice(
                [{"tag": f"s{tick}"}, {"tag": False}, {"kind": "actor"}, {"mass": 2}]
            )
            marks = [
                {"type": dice.choice("ab"), "bodies": [dice.choice(IDS)]} for _ in range(tick % 3)
            ]
            edits = [{"id": renamed} | change] * (renamed is not None)
            daemon.call(op="step", world="w", despawn=despawn, spawn=spawn, set=edits, mark=marks)
            states.append({body["id"]: body for body in state(daemon, "w")["bodies"]})
        yield daemon, states


@pytest.mark.parametrize("limit", [None, 1, 5])
@pytest.mark.parametrize("first", [1, 70])
def test_lives_give_each_ticks_bodies_and_names(match, first, limit):
    daemon, states = match
    request = {"op": "lives", "world": "w", "from": first, "present": True, "limit": limit}
    events = gather(daemon, "lives", **request)
    names = {}
    for tick in range(first, TICKS + 1):
        for _, id, event, *name in (event for event in events if event[0] == tick):
            assert (id in names) == (event in ("despawned", "changed"))
            names[id] = name
            if event == "despawned":
                del names[id]
        assert names == {
            id: [body["kind"], *([body["tag"]] if "tag" in body else [])]
            for id, body in states[tick].items()
        }


@pytest.mark.parametrize("limit", [None, 1])
def test_marks_are_listed_by_type_and_placed_by_their_first_body(match, limit):
    daemon, states = match
    every = gather(daemon, "marks", op="marks", world="w", limit=limit)
    assert [mark["tick"] for mark in every] == [t for t in range(TICKS + 1) for _ in range(t % 3)]
    placed = gather(daemon, "marks", op="marks", world="w", type="a", positions=True, limit=limit)
    ends = {
        (tick, id)
        for tick, id, event, *_ in gather(daemon, "lives", op="lives", world="w")
        if event == "despawned"
    }
    for mark in placed:
        bodies = states[mark["tick"] - ((mark["tick"], mark["bodies"][0]) in ends)]
        assert mark.pop("pos", None) == bodies.get(mark["bodies"][0], {}).get("pos")
    assert placed == [mark for mark in every if mark["type"] == "a"]


def test_the_state_before_a_tick_is_that_of_the_tick_before(match):
    daemon, _ = match
    for tick in (1, 2, 77, TICKS):
        assert state(daemon, "w", at=tick, before=True, limit=2) == state(daemon, "w", at=tick - 1)

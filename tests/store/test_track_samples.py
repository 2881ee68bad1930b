"""`track` with `every`, held against the file's snapshots and the states."""

import contextlib
import sqlite3

import pytest
from witness import gather, state

from support import Daemon

TICKS, GONE = 3000, range(1200, 1500)
RUNNER = {"id": 1, "pos": [0, 0], "radius": 1, "velocity": [60, 30]}
CHILD = {"id": 2, "kind": "sensor", "parent": 1, "pos": [5, 5], "radius": 1}


@pytest.fixture(scope="module")
def match():
    """Its daemon, and the ticks of its snapshots."""
    edits = {1: {"spawn": [RUNNER, CHILD]}, GONE.start: {"despawn": [2]}}
    edits[GONE.stop] = {"spawn": [CHILD]}
    with Daemon() as daemon:
        daemon.call(op="open", world="w")
        for tick in range(1, TICKS + 1):
            daemon.call(op="step", world="w", want=[], **edits.get(tick, {}))
        daemon.call(op="close", world="w")
        with contextlib.closing(sqlite3.connect(daemon.data / "w.db")) as file:
            snapshots = [tick for (tick,) in file.execute("SELECT tick FROM snapshots")]
        assert sum(0 < tick < TICKS for tick in snapshots) >= 2
        yield daemon, snapshots


@pytest.mark.parametrize("limit", [None, 1])
@pytest.mark.parametrize(
    ("first", "last", "every"),
    [(1, TICKS, 100), (57, 2900, 1000), (1195, 1205, 1), (5, TICKS, 2**63 - 1)],
)
def test_a_sample_has_one_tick_of_each_stretch_and_prefers_a_snapshot(
    match, first, last, every, limit
):
    daemon, snapshots = match
    expected = []
    for start in range(first, last + 1, every):
        stretch = range(start, min(start + every, last + 1))
        tick = min((tick for tick in snapshots if tick in stretch), default=start)
        x, y = state(daemon, "w", at=tick)["bodies"][0]["pos"]
        expected += [[tick, x + 5, y + 5]] * (tick not in GONE)
    request = {"from": first, "to": last, "every": every, "limit": limit}
    assert gather(daemon, "track", op="track", world="w", body=2, **request) == expected

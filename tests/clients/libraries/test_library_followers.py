"""Following every match, and going on from a token."""

import random

import pytest
from arena import PLAYER, WALL, back_up, rally, restore
from driver import Driver

from support import wait_for
from support.daemon import PATIENCE_S


@pytest.fixture
def follower(daemon, library):
    library.connect(endpoint=daemon.listen)
    return library


def take(follower, count):
    events = [follower.next_match_event(timeout=PATIENCE_S) for _ in range(count)]
    assert all(events)
    return events


def brief(events):
    return [(kind, world, tick) for kind, world, _, _, tick, _ in events]


def play(daemon, name, ticks, **settings):
    uid = daemon.call(op="open", world=name, **settings)["uid"]
    for _ in range(ticks):
        daemon.call(op="step", world=name, mark=[{"type": name}])
    return uid


def test_a_match_is_labelled_marked_and_finished(daemon, follower):
    follower.open(world="arena", labels={"map": "café", "players": "ann bob"})
    follower.subscribe(from_tick=1)
    follower.step(spawn=[WALL, PLAYER], mark=[{"type": "death", "bodies": [2, 1]}])
    assert follower.marked_bodies() == [[2, 1]]
    follower.drain(until=1)
    assert not follower.has_ended()
    follower.submit(mark=[{"type": "won"}])
    assert follower.finish_match() == 2
    assert follower.drain(until=99) == [[2, "mark", "won", None]]
    assert follower.has_ended()
    (entry,) = daemon.call(op="worlds")["worlds"]
    assert entry["finished"] and entry["labels"] == {"map": "café", "players": "ann bob"}


def test_matches_come_and_go(daemon, follower):
    uid = play(daemon, "old", 1, labels={"map": "cave"})
    daemon.call(op="finish", world="old")
    follower.follow()
    assert take(follower, 3) == [
        ["opened", "old", uid, {"map": "cave"}, 0, []],
        ["tick", "old", uid, {"map": "cave"}, 1, [[1, "mark", "old", None]]],
        ["finished", "old", uid, {"map": "cave"}, 1, []],
    ]
    assert follower.next_match_event(timeout=0.05) is None
    first = play(daemon, "new", 1)
    assert brief(take(follower, 2)) == [("opened", "new", 0), ("tick", "new", 1)]
    daemon.call(op="drop", world="new")
    second = play(daemon, "new", 1)
    seen = {(kind, uid) for kind, _, uid, *_ in take(follower, 3)}
    assert seen == {("dropped", first), ("opened", second), ("tick", second)}

    follower.follow(skip_finished=True)
    assert brief(take(follower, 2)) == [("opened", "new", 0), ("tick", "new", 1)]
    assert follower.next_match_event(timeout=0.05) is None


def test_undone_and_pruned_ticks_are_reported(daemon, follower):
    play(daemon, "arena", 0)
    daemon.call(op="step", world="arena", spawn=[WALL, PLAYER])
    back_up(daemon)
    rally(daemon, 2)
    follower.follow()
    take(follower, 4)
    token = follower.token()
    restore(daemon)
    play(daemon, "arena", 2)
    again = [("undone", "arena", 0), *(("tick", "arena", tick) for tick in (1, 2, 3))]
    assert brief(take(follower, 4)) == again
    follower.follow(token=token)
    assert brief(take(follower, 4)) == again

    token = follower.token()
    play(daemon, "arena", 9, keep_ticks=2)
    follower.follow(token=token)
    assert brief(take(follower, 3)) == [
        ("pruned", "arena", 10),
        ("tick", "arena", 11),
        ("tick", "arena", 12),
    ]


def test_a_file_that_cannot_be_read_is_reported_once(daemon, follower):
    (daemon.data / "torn.db").write_bytes(b"no world" * 999)
    wait_for(lambda: daemon.call(op="worlds")["worlds"])
    follower.follow()
    assert brief(take(follower, 1)) == [("unreadable", "torn", 0)]
    play(daemon, "sound", 1)
    assert brief(take(follower, 2)) == [("opened", "sound", 0), ("tick", "sound", 1)]


@pytest.mark.parametrize("token", ["2,0:", "1,0:,a:b", "1,x:", "1,0:a,"])
def test_a_bad_token_is_refused(follower, token):
    assert follower.error("follow", token=token)["code"] == "invalid"


def test_nothing_is_lost_or_repeated_through_restarts_of_either(daemon, follower):
    """Half of the tokens go to another library."""
    other = Driver("python")
    other.connect(endpoint=daemon.listen)
    dice, reader = random.Random(7), follower
    running, wanted, seen = {}, {}, {}

    def read(timeout):
        if event := reader.next_match_event(timeout=timeout):
            seen.setdefault(event[2], []).append((event[0], event[4]))
        return event

    reader.follow()
    for turn in range(150):
        name = f"match-{dice.randrange(4)}-{turn // 40}"
        if name not in running:
            running[name] = play(daemon, name, 0)
            wanted[running[name]] = [("opened", 0)]
        story = wanted[running[name]]
        if story[-1][0] != "finished" and dice.random() < 0.1:
            story.append(("finished", daemon.call(op="finish", world=name)["tick"]))
        elif story[-1][0] != "finished":
            story.append(("tick", daemon.call(op="step", world=name)["tick"]))
        for _ in range(dice.randrange(3)):
            read(0.002)
        if dice.random() < 0.15:
            token, reader = reader.token(), dice.choice([follower, other])
            reader.follow(token=token)
        if turn % 50 == 25:
            daemon.restart()
    while sum(map(len, seen.values())) < sum(map(len, wanted.values())):
        assert read(PATIENCE_S)
    assert not read(0.6)
    other.finish()
    assert seen == wanted
    unfinished = sum(story[-1][0] != "finished" for story in wanted.values())
    assert reader.token().count(",") == 1 + unfinished

"""One name, and the matches that have it in turn."""

import signal

import pytest
from arena import PLAYER, WALL, rally

from support import wait_for


def begin_match(daemon):
    uid = daemon.call(op="open", world="arena")["uid"]
    daemon.call(op="step", world="arena", spawn=[WALL, PLAYER])
    return uid


def unseen(library, action):
    """Does something while the library cannot look."""
    library.process.send_signal(signal.SIGSTOP)
    try:
        return action()
    finally:
        library.process.send_signal(signal.SIGCONT)


# With the same moves the two matches have the same hashes, so only the uid tells them apart.
@pytest.mark.parametrize("ticks", [3, 6, 12])
@pytest.mark.parametrize("restart", [False, True])
def test_a_subscriber_starts_again_with_the_next_match(daemon, client, ticks, restart):
    first = begin_match(daemon)
    client.subscribe(from_tick=1)
    events = rally(daemon, 6)
    assert client.drain(until=7) == events
    assert client.uids() == [first, first]

    def rematch():
        daemon.call(op="drop", world="arena")
        played = begin_match(daemon), rally(daemon, ticks, "again")
        if restart:
            daemon.restart()
        return played

    second, events = unseen(client, rematch)
    # A question that was already on its way may find no world at all.
    while (error := client.error("drain", until=99))["code"] == "no_world":
        continue
    assert (error["code"], error["tick"]) == ("undone", 0)
    assert client.uids() == [first, second]
    events += rally(daemon, 3)
    assert client.drain(until=ticks + 4) == events


@pytest.mark.parametrize(
    ("op", "fields"),
    [
        ("step", {"spawn": [PLAYER]}),
        ("submit", {"spawn": [PLAYER]}),
        ("state", {}),
        ("events", {}),
        ("call", {"name": "drop", "fields": {}}),
    ],
    ids=["step", "submit", "state", "events", "drop"],
)
def test_a_call_meant_for_one_match_leaves_the_next_alone(daemon, client, op, fields):
    daemon.call(op="drop", world="arena")
    second = daemon.call(op="open", world="arena")["uid"]
    error = client.error(op, **fields)
    assert (error["code"], error["tick"]) == ("undone", 0) and "replaced" in error["error"]
    assert client.uids() == [second, None]
    assert client.step()["tick"] == 1
    assert daemon.call(op="state", world="arena")["bodies"] == []


def test_a_subscriber_keeps_no_world_loaded(daemon, client):
    begin_match(daemon)
    events = rally(daemon, 6)
    daemon.call(op="close", world="arena")
    client.join(world="arena")
    client.subscribe(from_tick=1)
    assert client.drain(until=7) == events

    # It goes on asking where the world stands. Each look at `status` is a request too.
    looks = []

    def has_asked_twice():
        looks.append(daemon.call(op="status"))
        return not client.drain() and looks[-1]["requests"] > looks[0]["requests"] + len(looks)

    wait_for(has_asked_twice)
    assert looks[-1]["worlds_loaded"] == 0


@pytest.mark.parametrize("source", ["arena", "other"])
def test_a_handle_that_restores_its_world_goes_on_from_the_backup(daemon, client, source):
    client.step(spawn=[PLAYER])
    daemon.call(op="fork", world="arena", name="other")
    uid = daemon.call(op="backup", world=source, name="saved")["uid"]
    client.step()
    assert client.call(name="restore", fields={"name": "saved"})["tick"] == 1
    assert client.uids()[0] == uid
    assert client.step()["tick"] == 2

"""Every event once and in order, whatever becomes of the stream."""

import signal

import pytest
import zmq
from arena import PLAYER, WALL, back_up, rally, restore

from support import pair_hash, wait_for


@pytest.fixture
def watcher(daemon, client):
    daemon.call(op="step", world="arena", spawn=[WALL, PLAYER])
    client.join(world="arena")
    return client


def test_a_queue_drained_each_frame_has_everything(daemon, watcher):
    watcher.subscribe()
    live, drained = [], []
    for _ in range(5):
        live += rally(daemon, 3)
        drained += watcher.drain()
    wait_for(lambda: drained.extend(watcher.drain()) or len(drained) >= len(live))
    assert drained == live


def test_it_starts_in_the_past_and_runs_on(daemon, watcher):
    past = rally(daemon, 9)
    watcher.subscribe(from_tick=5)
    expected = [event for event in past if event[0] >= 5] + rally(daemon, 6)
    assert watcher.drain(until=16) == expected


def test_a_stalled_subscriber_misses_nothing(daemon, watcher):
    ticks, ballast = 600, "." * 1000
    watcher.subscribe()
    watcher.process.send_signal(signal.SIGSTOP)
    live = rally(daemon, ticks, ballast)
    # Whatever was still queued for the stopped process dies with this daemon.
    daemon.restart()
    watcher.process.send_signal(signal.SIGCONT)
    assert watcher.drain(until=ticks + 1) == live


def test_it_fills_a_gap_and_a_lost_last_message(daemon, library):
    daemon.call(op="open", world="arena")
    daemon.call(op="step", world="arena", spawn=[WALL, PLAYER])
    source = daemon.connect(zmq.SUB, daemon.publish)
    source.subscribe("arena/contacts/")
    wait_for(lambda: daemon.call(op="status")["subscriptions"])
    with zmq.Context.instance().socket(zmq.XPUB) as lossy:
        lossy.rcvtimeo = source.rcvtimeo = 60_000
        lossy.bind(endpoint := f"ipc://{daemon.folder}/lossy")
        library.connect(endpoint=daemon.listen, publish=endpoint)
        library.join(world="arena")
        library.subscribe()
        assert lossy.recv() == b"\1arena/contacts/"
        live, drained = rally(daemon, 9), []
        for copies in (1, 2, 0, 0, 1, 1, 0, 1, 0):
            frames = source.recv_multipart()
            for _ in range(copies):
                lossy.send_multipart(frames)
        wait_for(lambda: drained.extend(library.drain()) or len(drained) >= len(live))
    assert drained == live


def test_a_marks_data_is_only_data(daemon, watcher):
    watcher.subscribe()
    data = {"__proto__": {"admin": True}, "text": "<b>é</b>", "big": 2**63 - 1}
    daemon.call(op="step", world="arena", mark=[{"type": "chat", "data": data | {7: 8}}])
    assert watcher.drain(until=2) == watcher.events() == [[2, "mark", "chat", data | {"7": 8}]]


def test_whole_numbers_in_a_mark_are_logged_as_integers(daemon, client):
    numbers = [2**32 - 1, 2**32, 1_790_000_000_000, 2**53 - 1, 2**63 - 1, -(2**31) - 1, 2**32 + 0.5]
    data = {"list": numbers, "__proto__": {"score": 2**40}}
    client.step(mark=[{"type": "score", "data": data}])
    (tick,) = daemon.call(op="ticks", world="arena")["ticks"]
    assert repr(tick["marks"][0]["data"]) == repr(data)


def test_a_bad_filter_is_refused_at_once(client):
    assert client.error("subscribe", layer=32)["code"] == "invalid"


def test_it_carries_on_through_a_restart(daemon, watcher):
    watcher.subscribe()
    before = rally(daemon, 6)
    assert watcher.drain(until=7) == before
    daemon.stop(signal.SIGKILL)
    assert watcher.drain() == []
    daemon.start()
    after = rally(daemon, 6)
    assert watcher.drain(until=13) == after


def test_it_is_told_of_undone_ticks_and_goes_on(daemon, watcher):
    back_up(daemon)
    watcher.subscribe()
    rally(daemon, 6)
    watcher.drain(until=7)
    restore(daemon)
    error = watcher.error("drain", until=8)
    assert (error["code"], error["tick"]) == ("undone", 1)
    again = rally(daemon, 3)
    assert watcher.drain(until=4) == again


def test_it_gets_the_ticks_that_replaced_undone_ones_before_it_looked(daemon, watcher):
    watcher.subscribe()
    rally(daemon, 3)
    back_up(daemon)
    rally(daemon, 3)
    watcher.drain(until=7)
    watcher.process.send_signal(signal.SIGSTOP)
    restore(daemon)
    daemon.call(op="step", world="arena", move=[[2, 0, 1]])
    again = rally(daemon, 6)
    watcher.process.send_signal(signal.SIGCONT)
    error = watcher.error("drain", until=11)
    assert (error["code"], error["tick"]) == ("undone", 4)
    assert watcher.drain(until=11) == again


@pytest.mark.parametrize("undone", [6, 1101], ids=["few", "more than it remembers"])
def test_it_gets_the_ticks_that_replaced_undone_ones_with_the_same_hashes(daemon, watcher, undone):
    watcher.subscribe()
    rally(daemon, 3)
    back_up(daemon)
    rally(daemon, undone)
    watcher.drain(until=4 + undone)
    watcher.process.send_signal(signal.SIGSTOP)
    daemon.call(op="restore", world="arena", name="saved")
    again = rally(daemon, 9, "again")
    watcher.process.send_signal(signal.SIGCONT)
    error = watcher.error("drain", until=5000)
    assert (error["code"], error["tick"]) == ("undone", 4)
    assert watcher.drain(until=13) == again


def fall_behind(daemon, watcher):
    """Gives the events of ticks 2 to 100, of which the log keeps only the last."""
    watcher.subscribe()
    watcher.process.send_signal(signal.SIGSTOP)
    daemon.restart()
    daemon.call(op="open", world="arena", keep_ticks=30)
    events = rally(daemon, 99)
    watcher.process.send_signal(signal.SIGCONT)
    return events


def test_it_is_told_of_pruned_ticks_and_gets_all_that_are_kept(daemon, watcher):
    events = fall_behind(daemon, watcher)
    first = daemon.call(op="state", world="arena", ids=[])["first_tick"]
    error = watcher.error("drain", until=100)
    assert (error["code"], error["tick"]) == ("not_recorded", first - 1)
    assert 2 < first < 100
    assert watcher.drain(until=100) == [event for event in events if event[0] >= first]


def test_it_catches_up_though_every_frame_prunes_a_tick(daemon, watcher):
    fall_behind(daemon, watcher)

    def frame():
        rally(daemon, 1)
        watcher.send("drain")
        return watcher.receive().get("value")

    wait_for(frame, "a tick")


@pytest.mark.parametrize("only", [{"body": 2}, {"layer": 2}, {"pair": pair_hash(1, 2)}])
def test_a_filter_holds_for_the_log_and_the_stream(daemon, watcher, only):
    others = [PLAYER | {"id": id, "pos": [0, 500], "kind": "sensor"} for id in (7, 8)]
    daemon.call(op="step", world="arena", spawn=others)
    events = rally(daemon, 3)
    watcher.subscribe(from_tick=1, **only)
    events += rally(daemon, 3)
    drained = [event for event in watcher.drain(until=8) if event[1] != "mark"]
    assert drained == [event for event in events if event[2:] == [1, 2]]


def test_callbacks_reach_both_bodies_with_the_normal_facing_each(daemon, watcher):
    watcher.subscribe()
    watcher.on(body=1)
    watcher.on(body=2)
    rally(daemon, 3)
    watcher.drain(until=4)
    assert watcher.touched() == [
        [2, "begin", 1, 2, 2, [1, 0]],
        [2, "begin", 2, 1, 4, [-1, 0]],
        [3, "continue", 1, 2, 2, [1, 0]],
        [3, "continue", 2, 1, 4, [-1, 0]],
        [4, "end", 1, 2, 2, [0, 0]],
        [4, "end", 2, 1, 4, [0, 0]],
    ]

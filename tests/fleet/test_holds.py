"""The daemon's side: positions in a log, and holds on what a relay has yet to deliver."""

import http.client
import socket
from contextlib import closing

from fleet.relaying import Match, holds, relay_once
from support import collidectl, wait_for


def names(daemon):
    return [entry["name"] for entry in daemon.call(op="worlds")["worlds"]]


def shared(match, position):
    return int(match.call("log", after=position, limit=0)["shared"].split(",")[0])


def test_a_position_tells_histories_apart_after_restarts_and_pruning(daemon, start_daemon):
    match = Match(daemon).play(10)
    match.call("backup")
    early = match.call("log", limit=0)["latest"]
    lost = match.play(10).call("log", limit=0)["latest"]
    assert (shared(match, early), shared(match, lost)) == (10, 20)
    match.call("restore")
    assert shared(match, lost) == 10
    for _ in range(3):
        match.play(100).call("open", keep_ticks=20)
        daemon.restart()
    assert match.call("state", ids=[])["first_tick"] > 20
    assert (shared(match, early), shared(match, lost)) == (10, 10)

    other = start_daemon()
    collidectl("export", "arena", "-e", daemon.listen, "--output", other.data / "arena.db")
    assert shared(Match(other), match.call("log", limit=0)["latest"]) == 310
    for position in ("", "x", "5,1@6", "5,1@2,1@2", "05", "5,A@1", "-1", "5,1@1,", 5):
        assert daemon.refusal(op="log", world="arena", after=position)["path"] == "after"


def test_retention_waits_for_every_hold_through_restarts(start_daemon, place, tmp_path):
    daemon = start_daemon()
    for flags in (["--archive", place], ["--archive", tmp_path / "second", "--name", "second"]):
        relay_once(daemon, *flags)
    Match(daemon).play(3).call("finish")
    daemon.flags += ["--max-data-bytes", "1"]
    daemon.restart()
    wait_for(lambda: "none is finished and free to be deleted" in daemon.log())
    relay_once(daemon, "--archive", place)
    daemon.restart()
    wait_for(lambda: daemon.log().count("none is finished and free to be deleted") == 2)
    assert names(daemon) == ["arena"]
    assert {name: hold["backlog"] for name, hold in holds(daemon).items()} == {
        "archive": 0,
        "second.archive": 1,
    }
    assert "second.archive" in collidectl("status", "-e", daemon.listen).stdout

    collidectl("release", "second.archive", "-e", daemon.listen)
    wait_for(lambda: not names(daemon))
    assert "gap" not in relay_once(daemon, "--archive", place)
    assert "no hold" in collidectl("release", "other", "-e", daemon.listen, status=1).stderr
    collidectl("release", "archive", "-e", daemon.listen)
    assert not list(daemon.data.glob("holds*"))


def test_a_damaged_file_of_holds_lets_nothing_expire(daemon, place):
    relay_once(daemon, "--archive", place)
    Match(daemon).play(3).call("finish")
    daemon.stop()
    (daemon.data / "holds.sqlite").write_bytes(b"spoilt" * 1000)
    daemon.flags += ["--max-data-bytes", "1"]
    daemon.start()
    wait_for(lambda: "none is finished and free to be deleted" in daemon.log())
    assert "No world expires" in daemon.log() and names(daemon) == ["arena"]
    relay_once(daemon, "--archive", place)
    wait_for(lambda: not names(daemon))
    assert list(place.glob("*/*.db"))


def test_a_file_that_went_while_the_daemon_was_stopped_counts_as_dropped(daemon):
    gone, kept = Match(daemon, "gone").play(3), Match(daemon, "kept").play(3)
    fields = ("world", "uid", "position", "labels_hash")
    backlog = daemon.call(op="hold", name="mine")["backlog"]
    delivered = [{name: entry[name] for name in fields} for entry in backlog]
    assert [entry["uid"] for entry in backlog] == [gone.uid, kept.uid]
    assert daemon.call(op="hold", name="mine", delivered=delivered)["backlog"] == []
    daemon.stop()
    (daemon.data / "gone.db").unlink()
    daemon.start()
    (entry,) = daemon.call(op="hold", name="mine")["backlog"]
    assert (entry["uid"], entry["dropped"]) == (gone.uid, True)


def test_another_place_gets_everything(daemon, place, tmp_path):
    match = Match(daemon).play(3)
    relay_once(daemon, "--archive", place)
    relay_once(daemon, "--archive", f"{tmp_path}/./archive/")
    assert daemon.log().count("has taken the hold") == 1
    relay_once(daemon, "--archive", tmp_path / "other")
    assert list((tmp_path / "other" / match.uid).glob("*-1-3-*.log"))


def test_the_later_of_two_relays_takes_the_hold(daemon, start_relay, place):
    first = start_relay(daemon, "--archive", place)
    wait_for(lambda: holds(daemon))
    relay_once(daemon, "--archive", place)
    first.wait_to_say("give each a --name")
    assert first.process.wait() == 1


def test_the_lag_of_a_relay_that_has_died_is_a_metric(start_daemon, place):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    daemon = start_daemon("--http", f"127.0.0.1:{port}")

    def metric(name):
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", "/metrics")
            lines = connection.getresponse().read().decode().splitlines()
        (line,) = (line for line in lines if line.startswith(f'collided_{name}{{hold="archive"}}'))
        return float(line.split()[1])

    match = Match(daemon).play(3)
    relay_once(daemon, "--archive", place)
    assert metric("relay_lag_seconds") == metric("relay_backlog_worlds") == 0
    match.play(1)
    wait_for(lambda: metric("relay_lag_seconds") > 0.2)
    assert metric("relay_backlog_worlds") == 1
    match.call("drop")
    (daemon.data / f"arena.{match.uid}.dropped").unlink()
    relay_once(daemon, "--archive", place)
    assert (metric("relay_lag_seconds"), metric("relay_gap_ticks_total")) == (0, 1)


def test_bad_requests_take_no_hold(daemon):
    note = {"world": "arena", "uid": "0" * 32, "position": "nowhere"}
    assert daemon.refusal(op="hold", name="a", delivered=[note])["path"] == "delivered[0].position"
    assert daemon.refusal(op="hold", name="../a")["path"] == "name"
    assert not holds(daemon)
    for number in range(16):
        daemon.call(op="hold", name=f"hold-{number}")
    assert daemon.refusal(op="hold", name="more")["code"] == "limit"

"""Labels, times, `finish`, the list of worlds, and the topic that tells of them."""

import os
import shutil
import signal
import sqlite3
import time
from contextlib import closing

import msgpack
import pytest
import zmq

from service.talk import Subscriber, World, box
from support import ROOT, wait_for


def now_ms():
    return time.time_ns() // 1_000_000


def pages(daemon, **selection):
    page = daemon.call(op="worlds", **selection)
    yield page
    while "next" in page:
        page = daemon.call(op="worlds", cursor=page["next"], **selection)
        yield page


def names(daemon, **selection):
    return [world["name"] for page in pages(daemon, **selection) for world in page["worlds"]]


def edit(path, sql, *values):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(sql, values)


def test_labels_are_added_changed_and_removed_and_outlast_a_kill(daemon):
    odd = {"名前": "'; DROP TABLE labels; --\n\x1b[2J/../", "empty": ""}
    world = World(daemon, labels={"map": "cave", "mode": "duel"} | odd)
    labels = {"map": "ice", "players": "ann bob"} | odd
    changes = {"map": "ice", "mode": False, "players": "ann bob", "absent": False, "empty": None}
    assert world.call("open", labels=changes)["labels"] == labels
    assert world.call("open", labels=[])["labels"] == world.entry()["labels"] == labels
    daemon.restart()
    assert world.entry()["labels"] == world.call("open")["labels"] == labels


@pytest.mark.parametrize(
    ("labels", "code", "path"),
    [
        ("cave", "invalid", "labels"),
        ({"": "x"}, "invalid", "labels"),
        ({"a=b": "x"}, "invalid", "labels"),
        ({"n" * 65: "x"}, "invalid", "labels"),
        ({"map": "ice", "round": 3}, "invalid", "labels.round"),
        ({"map": "x" * 513}, "invalid", "labels.map"),
        ({"map": "a\0b"}, "invalid", "labels.map"),
        ({str(n): "x" for n in range(33)}, "limit", "labels"),
    ],
)
def test_bad_labels_change_nothing(daemon, labels, code, path):
    world = World(daemon, labels={"map": "cave"})
    for name in ("arena", "new"):
        error = daemon.refusal(op="open", world=name, labels=labels, keep_ticks=5)
        assert (error["code"], error["path"]) == (code, path)
    assert (world.entry()["labels"], world.entry()["keep_ticks"]) == ({"map": "cave"}, None)
    assert names(daemon) == ["arena"]


def test_the_limit_on_labels_counts_those_that_the_world_has(daemon):
    full = {f"{n:064}": "x" * 512 for n in range(32)}
    world = World(daemon, labels=full)
    assert world.refusal("open", labels={"more": "x"})["code"] == "limit"
    swapped = world.call("open", labels={"more": "x", f"{0:064}": False})["labels"]
    assert len(swapped) == 32 and swapped["more"] == "x"


def test_times_follow_the_ticks_and_copies_keep_what_they_should(daemon, tmp_path):
    before = now_ms()
    world = World(daemon, labels={"map": "cave"})
    started = world.opened["started_ms"]
    assert before <= started == world.opened["last_ms"] <= now_ms()
    wait_for(lambda: now_ms() > started)
    world.step()
    last = world.step(want=["time_ms"])["time_ms"]
    finished = world.call("finish")
    assert started < last == finished["last_ms"] <= finished["finished_ms"]

    shutil.copy(world.call("backup")["path"], daemon.data / "backup.db")
    (daemon.data / "whole.db").write_bytes(world.call("export")["data"])
    (daemon.data / "part.db").write_bytes(world.call("export", to=1)["data"])
    wait_for(lambda: now_ms() > last)
    world.call("fork", name="fork")
    listed = {entry["name"]: entry for entry in daemon.call(op="worlds")["worlds"]}
    facts = ("uid", "labels", "started_ms", "last_ms", "finished", "finished_ms")
    for name in ("arena", "backup", "whole"):
        assert [listed[name][fact] for fact in facts] == [finished[fact] for fact in facts]
        assert listed[name]["bytes"] == (daemon.data / f"{name}.db").stat().st_size
    assert (listed["part"]["labels"], listed["part"]["finished"]) == ({"map": "cave"}, False)
    fork = listed["fork"]
    assert (fork["labels"], fork["finished"]) == ({}, False)
    assert last < fork["started_ms"] == fork["last_ms"]
    assert daemon.call(op="step", world="fork")["tick"] == 3


def test_a_format_1_file_starts_at_its_oldest_tick(daemon):
    shutil.copy(ROOT / "tests/store/format-1.db", daemon.data / "old.db")
    (entry,) = daemon.call(op="worlds")["worlds"]
    ticks = daemon.call(op="ticks", world="old", want=["time_ms"])["ticks"]
    times = (ticks[0]["time_ms"], ticks[-1]["time_ms"])
    assert (entry["started_ms"], entry["last_ms"], entry["labels"]) == (*times, {})
    opened = daemon.call(op="open", world="old", labels={"from": "1.0.0"})
    assert (opened["started_ms"], opened["last_ms"]) == times


@pytest.mark.parametrize("closes", [False, True])
def test_finish_undoes_nothing_and_so_keeps_the_epoch(daemon, closes):
    world = World(daemon)
    epoch = world.step(spawn=[box(1)])["epoch"]
    if closes:
        world.call("close")
    assert world.call("finish")["epoch"] == world.call("state")["epoch"] == epoch


@pytest.mark.parametrize("before", ["nothing", "close", "kill"])
@pytest.mark.parametrize("waiting", [0, 1])
def test_finish_applies_what_waits_and_is_final(daemon, before, waiting):
    world = World(daemon, labels={"map": "cave"})
    world.step(spawn=[box(1)])
    world.call("backup")
    if waiting:
        world.call("submit", move=[[1, 5, 0]])
    if before == "close":
        world.call("close")
    if before == "kill":
        daemon.restart()
    finished = world.call("finish")
    assert (finished["tick"], finished["finished"]) == (1 + waiting, True)
    assert [path.name for path in daemon.data.glob("arena*")] == ["arena.db"]
    final = (daemon.data / "arena.db").read_bytes()

    for _ in range(2):
        assert world.call("finish") | {"epoch": 0} == finished | {"epoch": 0}
        for op, fields in [
            ("step", {}),
            ("step", {"tick": 1, "spawn": [box(1)]}),
            ("submit", {}),
            ("restore", {}),
            ("open", {"keep_ticks": 1}),
            ("open", {"clock": "auto"}),
            ("open", {"labels": {"map": "ice"}}),
        ]:
            error = world.refusal(op, **fields)
            assert error["code"] == "conflict" and "is finished" in error["message"]
        assert world.call("open", labels={"map": "cave"}, tick_rate=60)["finished"]
        state = world.call("state")
        assert (state["finished"], state["bodies"][0]["pos"]) == (True, [5 * waiting, 0])
        assert world.call("state", ids=[])["finished"] and not world.entry()["loaded"]
        world.call("close")
        daemon.restart()
    assert (daemon.data / "arena.db").read_bytes() == final
    world.call("drop")
    assert not world.call("open")["finished"]


def test_finish_stops_an_auto_clock_for_good(daemon):
    world = World(daemon, clock="auto", tick_rate=1000)
    applied_by = world.call("submit", spawn=[box(1)])["tick"]
    last = world.call("finish")["tick"]
    assert last >= applied_by
    daemon.restart()
    assert world.call("open", clock="auto")["tick"] == last
    assert (world.entry()["running"], len(world.call("state")["bodies"])) == (False, 1)


def test_finish_needs_no_place_among_the_loaded_worlds(start_daemon):
    daemon = start_daemon("--max-worlds", 1)
    world = World(daemon)
    world.call("close")
    World(daemon, "other")
    assert world.call("finish")["finished"]
    assert daemon.refusal(op="finish", world="none")["code"] == "no_world"


def test_finished_times_rise_though_the_clock_was_set_back(daemon):
    World(daemon, "a").call("finish")
    future = now_ms() + 10**9
    daemon.stop()
    edit(daemon.data / "a.db", "UPDATE world SET finished_ms = ?", future)
    daemon.start()
    assert daemon.call(op="worlds")["finished_through_ms"] == future
    assert [World(daemon, name).call("finish")["finished_ms"] - future for name in "bc"] == [1, 2]
    World(daemon, "d")
    assert names(daemon, finished_after_ms=future + 1) == ["c", "d"]
    assert daemon.call(op="worlds")["finished_through_ms"] == future + 2


def test_worlds_are_selected_by_label_time_and_state(daemon):
    for name, start, labels in [
        ("a", 1000, {"map": "cave", "players": "ann bob"}),
        ("b", 2000, {"map": "ice cave", "players": "joanna ann"}),
        ("c", 3000, {"map": "cave", "players": "anna"}),
    ]:
        World(daemon, name, labels=labels).call("close")
        edit(daemon.data / f"{name}.db", "UPDATE world SET started_ms = ?", start)
    daemon.call(op="step", world="a")
    daemon.call(op="finish", world="b")
    assert names(daemon, labels={"map": "cave"}) == ["a", "c"]
    assert names(daemon, labels={"map": "cave", "players": "anna"}) == ["c"]
    assert names(daemon, labels={"mode": ""}) == []
    assert [names(daemon, name=name) for name in ("b", "bb", "z")] == [["b"], [], []]
    assert "next" not in daemon.call(op="worlds", name="a")
    assert names(daemon, label_words={"players": "ann"}) == ["a", "b"]
    assert names(daemon, since_ms=2000, until_ms=2000) == ["a", "b"]
    assert names(daemon, since_ms=2001, until_ms=2999) == ["a"]
    assert names(daemon, until_ms=999) == []
    assert (names(daemon, loaded=True), names(daemon, loaded=False)) == (["a"], ["b", "c"])
    assert (names(daemon, finished=True), names(daemon, finished=False)) == (["b"], ["a", "c"])
    assert daemon.refusal(op="worlds", since_ms=2, until_ms=1)["path"] == "until_ms"

    (daemon.data / "junk.db").write_text("not a world")
    assert names(daemon, labels={"map": "ice cave"}) == ["b", "junk"]


def test_pages_hold_each_world_once(daemon):
    World(daemon, "m000", labels={"map": "cave"}).call("finish")
    everything = [f"m{number:03}" for number in range(250)]
    for name in everything[1:]:
        os.link(daemon.data / "m000.db", daemon.data / f"{name}.db")
    assert names(daemon, labels={"map": "cave"}, limit=7) == everything
    assert [len(page["worlds"]) for page in pages(daemon)] == [100, 100, 50]


@pytest.mark.parametrize("reader", ["the daemon", "one that serves its folder"])
def test_the_list_follows_what_others_do_to_the_folder(daemon, start_daemon, tmp_path, reader):
    asked = daemon if reader == "the daemon" else start_daemon("--file", daemon.data)
    versions = []

    def listed():
        page = asked.call(op="worlds")
        versions.append(page["version"])
        return {
            w["name"]: w["labels"]["is"] if "uid" in w else "unreadable" for w in page["worlds"]
        }

    assert listed() == {}
    for name in "ab":
        World(daemon, name, labels={"is": name}).call("close")
    assert listed() == {"a": "a", "b": "b"}
    shutil.copy(daemon.data / "b.db", daemon.data / "a.db")
    assert listed() == {"a": "b", "b": "b"}
    (daemon.data / "b.db").rename(daemon.data / "c.db")
    assert listed() == {"a": "b", "c": "b"}
    (daemon.data / "c.db").write_text("not a world")
    assert listed() == {"a": "b", "c": "unreadable"}
    daemon.data.rename(tmp_path / "moved")
    assert listed() == {}
    shutil.copytree(tmp_path / "moved", daemon.data)
    assert listed() == {"a": "b", "c": "unreadable"}
    assert len(set(versions)) == len(versions)
    listed()
    assert versions[-1] == versions[-2]


def test_a_served_folder_is_read_only_and_follows_a_running_match(daemon, start_daemon):
    world = World(daemon)
    reader = start_daemon("--file", daemon.data, "--keep-days", 1e-6)
    for tick in range(1, 20):
        world.step()
        assert [entry["tick"] for entry in reader.call(op="worlds")["worlds"]] == [tick]
    assert reader.refusal(op="drop", world="arena")["code"] == "forbidden"


def test_the_topic_tells_of_each_match_once(daemon):
    heard = Subscriber(daemon, b"@worlds/", b"arena/changes/")
    world = World(daemon, labels={"map": "cave"})
    world.call("close")
    world.call("open", labels={"map": "ice"})
    world.call("backup")
    world.call("restore")
    world.call("submit", mark=[{"type": "last"}])
    world.call("finish")
    world.call("finish")
    world.call("fork", name="fork")
    world.call("drop")
    fork = daemon.call(op="step", world="fork")["uid"]
    daemon.call(op="restore", world="fork", name="arena")

    def event(name, world, uid, tick, **labels):
        told = {"event": name, "world": world, "uid": uid, "tick": tick, "labels": labels}
        return ("@worlds/", told)

    uid = world.opened["uid"]
    assert heard.next() == event("opened", "arena", uid, 0, map="cave")
    assert heard.next()[1]["marks"] == [{"type": "last"}]
    assert [heard.next() for _ in range(5)] == [
        event("finished", "arena", uid, 1, map="ice"),
        event("opened", "fork", fork, 1),
        event("dropped", "arena", uid, 1, map="ice"),
        event("dropped", "fork", fork, 2),
        event("opened", "fork", uid, 0, map="ice"),
    ]


def test_a_subscriber_to_every_tick_is_sent_no_other_kind_of_message(daemon):
    heard = Subscriber(daemon, b"")
    World(daemon).step()
    assert heard.next()[0].startswith("arena/")


def test_the_list_is_right_while_matches_come_and_go(daemon):
    """Requests for many worlds are in flight at once, so readers race with every change."""
    game = daemon.connect(zmq.DEALER, daemon.listen)
    ends = ["finish", "drop", "close"]
    for number in range(30):
        for op in ("open", "step", "submit", ends[number % 3]):
            game.send(msgpack.packb({"op": op, "world": f"m{number:02}"}))
    for _ in range(120):
        for entry in daemon.call(op="worlds")["worlds"]:
            assert entry["tick"] == 2 or not entry["finished"]
        assert daemon.receive(game)["ok"]
    listed = daemon.call(op="worlds")["worlds"]
    assert [(w["tick"], w["finished"]) for w in listed] == [(2, True), (1, False)] * 10
    daemon.restart(signal.SIGTERM)
    assert daemon.call(op="worlds")["worlds"] == listed

"""Opening, retrying, submitting, copying, closing and dropping."""

import signal
import time
from pathlib import Path

import msgpack
import pytest
import zmq

from service.talk import WALL, World, box, crowd, packed_moves, without
from support import wait_for


def files(daemon):
    return sorted(file.name for file in daemon.data.iterdir() if file.name != ".reserve")


def test_open_makes_a_world_and_then_joins_it(daemon):
    settings = {"tick_rate": 30, "precision": 16, "down": [0, 1], "keep_ticks": 50}
    world = World(daemon, **settings)
    assert world.opened.items() >= (settings | {"created": True, "tick": 0}).items()
    last = world.step(spawn=[box(2)])

    joined = world.call("open", tick_rate=30.0, cell_size=32, keep_ticks=False, keep_bytes=10**6)
    changed = {"created": False, "tick": 1, "hash": last["hash"], "epoch": last["epoch"]}
    changed |= {"keep_ticks": None, "keep_bytes": 10**6, "cell_size": 32}
    assert joined.items() >= (settings | changed).items()
    daemon.restart()
    assert without(world.call("open"), "epoch") == without(joined, "epoch")


@pytest.mark.parametrize("change", [{"tick_rate": 30}, {"precision": 1}, {"down": [0, 1]}])
def test_fixed_settings_cannot_change(daemon, change):
    world = World(daemon)
    error = world.refusal("open", keep_ticks=5, **change)
    assert (error["code"], error["path"]) == ("conflict", *change)
    assert world.call("open")["keep_ticks"] is None


def test_bad_settings_make_no_file(daemon):
    for bad in ({"precision": 3}, {"tick_rate": 0}, {"clock": "fast"}, {"keep_ticks": 0}):
        error = daemon.refusal(op="open", world="arena", **bad)
        assert (error["code"], error["path"]) == ("invalid", *bad)
    assert files(daemon) == []


@pytest.mark.parametrize("between", ["nothing", "a refusal", "a kill", "a close"])
def test_the_last_step_can_be_sent_again(daemon, between):
    world = World(daemon)
    world.step(spawn=[WALL, box(2), box(3, 90, 30)])
    ray = {"type": "ray", "from": [0, 0], "to": [200, 0]}
    step = {"tick": 2, "spawn": [box(4, 0, 200)], "queries": [ray], "mark": [{"type": "m"}]}
    first = world.step(move=[[2, 200, 0]], **step)
    assert first["hits"] and first["continue"] and first["results"][0]
    {
        "nothing": lambda: None,
        "a refusal": lambda: world.refusal("step", spawn=[box(2)]),
        "a kill": daemon.restart,
        "a close": lambda: world.call("close"),
    }[between]()

    again = world.step(move=packed_moves([(2, 200, 0)]), dt=1 / 60, **step)
    assert without(again, "epoch") == without(first, "epoch") | {"repeated": True}
    assert (again["epoch"] == first["epoch"]) == (between != "a kill")
    assert world.step(move=[[2, 200, 0]], want=["marks"], **step)["marks"] == [{"type": "m"}]
    for other in ({"move": [[2, 201, 0]]}, {"push": [[2, 200, 0]]}, {"tick": 1}, {"tick": 4}):
        error = world.refusal("step", **step | other)
        assert (error["code"], error["tick"]) == ("wrong_tick", 2)
    assert world.step(tick=3)["moved"] == []


def test_pipelined_steps_keep_their_order_in_every_world(daemon):
    worlds = [World(daemon, f"room{n}") for n in range(8)]
    for tick in range(1, 101):
        for world in worlds:
            daemon.socket.send(msgpack.packb({"op": "step", "world": world.name, "tick": tick}))
    assert all(daemon.receive(daemon.socket)["ok"] for _ in range(800))
    assert [world.tick() for world in worlds] == [100] * 8


def test_submits_apply_in_order_before_the_step(daemon):
    world = World(daemon)
    assert world.call("submit", spawn=[box(2)], mark=[{"type": "a"}])["tick"] == 1
    world.call("submit", despawn=[2], spawn=[box(2, 50)], move=[[2, 1, 0]])
    assert world.refusal("submit", spawn=[box(2)], move=[[2, 100, 0]])["code"] == "conflict"
    assert world.refusal("step", spawn=[box(2)])["path"] == "spawn[0].id"
    assert world.entry()["queued"] == 2

    daemon.restart()
    reply = world.step(move=[[2, 2, 0]], mark=[{"type": "b", "data": [1]}], want=["moved", "marks"])
    assert reply["moved"] == [[2, 53, 0]]
    assert reply["marks"] == [{"type": "a"}, {"type": "b", "data": [1]}]
    assert world.step()["moved"] == []


def test_a_submit_is_applied_once_for_its_source_and_seq(daemon):
    world = World(daemon)
    world.step(spawn=[box(2)])

    def submit(source, seq):
        return world.call("submit", source=source, seq=seq, move=[[2, 1, 0]]).get("repeated", False)

    assert [submit("a", 0), submit("a", 0), submit("b", 0), submit("a", 5)] == [0, 1, 0, 0]
    assert world.step()["moved"] == [[2, 3, 0]]
    daemon.restart()
    assert world.call("open")["sources"] == {"a": 5, "b": 0}
    assert submit("a", 4)
    assert world.refusal("submit", seq=9)["path"] == "source"
    assert world.refusal("submit", source="a")["path"] == "seq"


def test_an_auto_clock_runs_from_open_until_close(daemon):
    world = World(daemon, clock="auto", tick_rate=200)
    assert world.refusal("step")["code"] == "conflict"
    due = world.call("submit", spawn=[box(2)], mark=[{"type": "go"}])["tick"]
    wait_for(lambda: world.tick() >= due)
    assert world.call("ticks", **{"from": due, "to": due})["ticks"][0]["marks"] == [{"type": "go"}]

    for how in (signal.SIGKILL, signal.SIGTERM):
        daemon.restart(how)
        wait_for(lambda: daemon.call(op="status")["ticks"] > 0, "the clock to start by itself")

    world.call("close")
    daemon.restart()
    stopped_at = world.tick()
    time.sleep(0.05)
    assert (world.tick(), world.entry()["running"]) == (stopped_at, False)
    world.call("open")
    wait_for(lambda: world.tick() > stopped_at)
    stopped_at = world.call("open", clock="manual")["tick"]
    assert world.step()["tick"] == stopped_at + 1


def test_a_stalled_clock_says_why_and_can_be_freed(daemon):
    world = World(daemon, clock="auto")
    world.call("submit", spawn=[box(id) for id in range(5000)])
    assert wait_for(lambda: world.entry().get("stalled"))["code"] == "limit"
    stalled_at = world.tick()
    world.call("open", discard_queue=True)
    wait_for(lambda: world.tick() > stalled_at)
    assert "stalled" not in world.entry()


def test_queries_reach_past_the_rewind_window(start_daemon):
    world = World(start_daemon("--rewind-seconds", 0.05))
    world.step(spawn=[box(2)])
    for _ in range(9):
        world.step(move=[[2, 20, 0]])
    moments = [1, 2.5, 7.5, 9, 10]
    queries = [{"type": "nearest", "pos": [-105, 0], "at": at} for at in moments]
    expected = [[{"id": 2, "distance": 80 + 20 * at}] for at in moments]
    assert world.call("query", queries=queries)["results"] == expected
    assert world.call("query", queries=queries[3:])["results"] == expected[3:]
    assert world.step(queries=queries)["results"] == expected
    assert world.refusal("query", queries=[queries[0] | {"at": 12}])["code"] == "not_recorded"


def test_many_moments_give_the_same_answers_live_loaded_again_and_unloaded(daemon):
    world = World(daemon)
    world.step(spawn=[WALL, box(2), box(3, 0, 40)])
    for tick in range(2, 151):
        edits = {"despawn": [3], "spawn": [box(3, -tick, 40)]} if tick % 17 == 0 else {}
        world.step(move=[[2, 30 if tick % 20 < 10 else -25, 0], [3, 1, 0]], **edits)
        if tick == 90:
            early = [
                {"type": "nearest", "pos": [-300, 0], "count": 3, "at": at / 2}
                for at in range(180, 70, -1)
            ]
            early_answers = world.call("query", queries=early)["results"]
    late = [query | {"at": query["at"] + 60} for query in early]
    late_answers = world.call("query", queries=late)["results"]
    daemon.restart()
    for op in ("open", "close"):
        world.call(op)
        assert world.call("query", queries=late)["results"] == late_answers
        assert world.call("query", queries=early)["results"] == early_answers


def test_a_large_state_comes_in_pages_of_one_tick(daemon):
    world = World(daemon)
    world.step(spawn=[body | {"tag": "x" * 64} for body in crowd(45_000)], want=[])
    page = world.call("state")
    ids = [body["id"] for body in page["bodies"]]
    assert "next" in page
    while "next" in page:
        world.step(despawn=[44_999])
        page = world.call("state", cursor=page["next"])
        assert page["tick"] == 1
        ids += [body["id"] for body in page["bodies"]]
    assert ids == list(range(45_000))


def test_close_leaves_one_file_and_drop_none(daemon):
    world = World(daemon)
    before = world.step(spawn=[WALL, box(2, 90)])
    for op in ("verify", "ticks", "close"):
        daemon.socket.send(msgpack.packb({"op": op, "world": "arena"}))
    assert all(daemon.receive(daemon.socket)["ok"] for _ in range(3))
    entry = world.entry()
    assert (entry["loaded"], entry["tick"], entry["hash"]) == (False, 1, before["hash"])
    assert world.call("ticks")["epoch"] == before["epoch"]
    assert files(daemon) == ["arena.db"]
    assert len(world.step()["continue"]) == 1

    world.call("drop")
    assert files(daemon) == []
    assert daemon.call(op="worlds")["worlds"] == []
    again = world.call("open")
    assert again["created"] and again["epoch"] != before["epoch"]


def test_starting_sweeps_away_the_drafts_that_a_kill_left(daemon):
    names = ["a.db.draft-123", "a.db.draft-123456"]
    for name in names:
        World(daemon, name).call("backup", name=name)
    drafts = [
        folder / f"w.db.draft-Ab3xYz{ending}"
        for folder in (daemon.data, daemon.data / "backups")
        for ending in ("", "-wal", "-shm", "-journal")
    ]
    for draft in drafts:
        draft.write_bytes(b"half a world")
    daemon.restart()
    assert [draft for draft in drafts if draft.exists()] == []
    for name in names:
        assert not World(daemon, name).opened["created"]
        assert (daemon.data / "backups" / f"{name}.db").exists()


def test_an_idle_world_is_unloaded_and_comes_back(start_daemon):
    daemon = start_daemon("--idle-seconds", 0.05)
    world = World(daemon)
    before = world.step(spawn=[box(2)])
    world.call("submit", move=[[2, 1, 0]])
    wait_for(lambda: not world.entry()["loaded"])
    assert files(daemon) == ["arena.db"]
    after = world.step()
    assert (after["moved"], after["epoch"]) == ([[2, 1, 0]], before["epoch"])


def test_a_fork_goes_on_with_its_contacts_open(daemon):
    world = World(daemon)
    first = world.step(spawn=[WALL, box(2, 90)])
    second = world.step(move=[[2, -20, 0]])
    assert world.call("fork", name="whatif", at=1)["hash"] == first["hash"]
    assert world.refusal("fork", name="whatif")["code"] == "conflict"
    assert world.refusal("fork", name="other", at=3)["code"] == "not_recorded"
    forked = World(daemon, "whatif").step(move=[[2, -20, 0]])
    assert without(forked, "epoch", "uid") == without(second, "epoch", "uid")
    assert forked["uid"] != second["uid"]


def test_a_backup_restores_under_a_new_epoch(daemon):
    world = World(daemon)
    saved = world.step(spawn=[box(2)])
    copy = daemon.data / "backups/noon.db"
    assert world.call("backup", name="noon")["path"] == str(copy)
    assert world.refusal("backup", name="../x")["path"] == "name"
    world.step(move=[[2, 1, 0]])
    world.call("close")
    copy.rename(daemon.data / "arena.db")
    restored = world.call("open")
    assert (restored["tick"], restored["hash"]) == (1, saved["hash"])
    assert restored["epoch"] != saved["epoch"]


def test_file_serves_a_live_world_read_only(daemon, start_daemon, tmp_path):
    world = World(daemon)
    last = world.step(spawn=[box(2)])
    odd = tmp_path / "_my match.DB"
    Path(world.call("backup")["path"]).rename(odd)
    before = odd.read_bytes()

    viewer = start_daemon("--file", daemon.data / "arena.db", "--file", odd)
    assert [entry["name"] for entry in viewer.call(op="worlds")["worlds"]] == ["arena", "my_match"]
    assert viewer.call(op="hello")["read_only"]
    assert viewer.call(op="state", world="my_match")["hash"] == last["hash"]
    last = world.step(move=[[2, 1, 0]])
    assert viewer.call(op="state", world="arena")["hash"] == last["hash"]
    point = {"type": "overlap", "pos": [0, 0]}
    assert viewer.call(op="query", world="arena", queries=[point])["results"] == [[{"id": 2}]]
    for op in ("open", "step", "submit", "close", "drop", "backup"):
        assert viewer.refusal(op=op, world="arena")["code"] == "forbidden"
    assert not viewer.data.exists()
    assert (odd.read_bytes(), list(tmp_path.iterdir())) == (before, [odd])


def test_a_heavy_world_does_not_hold_up_another(daemon):
    heavy, light = World(daemon, "heavy"), World(daemon, "light")
    heavy.step(spawn=[body | {"velocity": [60, 0]} for body in crowd(20_000)], want=[])
    game = daemon.connect(zmq.DEALER, daemon.listen)
    for _ in range(5000):
        game.send(msgpack.packb({"op": "step", "world": "heavy", "want": []}))
    daemon.receive(game)
    for _ in range(20):
        light.step()
    assert heavy.entry()["tick"] < 2500


@pytest.mark.parametrize("threads", [1, 5])
def test_results_do_not_depend_on_threads(daemon, start_daemon, threads):
    moves = packed_moves((id, id % 7 - 3, id % 5 - 2) for id in range(12_000))
    hashes = []
    for world in (World(daemon), World(start_daemon("--threads", threads))):
        world.step(spawn=crowd(12_000, spacing=16), want=[])
        hashes.append([world.step(move=moves, want=[])["hash"] for _ in range(4)])
    assert hashes[0] == hashes[1]


@pytest.mark.parametrize("threads", [1, 2])
def test_a_large_packed_reply_is_what_the_log_holds(start_daemon, threads):
    world = World(start_daemon("--threads", threads))
    world.step(spawn=crowd(15_000, spacing=12), want=[])
    lists = ["moved", "begin", "end"]
    for way in (1, -1):
        moves = packed_moves((id, way * (id % 3 - 0.5), 0.25) for id in range(15_000))
        reply = world.step(move=moves, packed=True, want=lists)
        range_of_one = {"from": reply["tick"], "to": reply["tick"]}
        (logged,) = world.call("ticks", **range_of_one, packed=True, want=lists)["ticks"]
        assert len(reply["moved"]) == 15_000 * 16 and reply["begin"] + reply["end"]
        assert [reply[name] == logged[name] for name in lists] == [True] * 3

import csv
import io
import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing

import msgpack
import pytest
import zmq

from support import PATIENCE_S, program, wait_for

TABLES = ["ticks", "bodies", "positions", "intents", "contacts", "hits", "marks"]


def test_fork_backup_close_and_drop(ctl, daemon, arena):
    assert ctl("fork", "twin", "--at", 6).stdout == "twin goes on from tick 6 of arena.\n"
    assert "arena, twin" in ctl("state", status=2).stderr
    assert ctl.rows("state", env={"COLLIDE_WORLD": "twin"})[0]["hash"] == arena[5]["hash"]
    ctl("backup", "arena", "kept")
    assert ctl.rows("state", daemon.data / "backups/kept.db")[0]["tick"] == 10
    ctl("close", "twin")
    assert [world["loaded"] for world in ctl.rows("worlds")] == [True, False]
    ctl("drop", status=2, env={"COLLIDE_WORLD": "twin"})
    ctl("drop", "twin")
    assert [world["name"] for world in ctl.rows("worlds")] == ["arena"]


def test_diff_names_the_first_parting_though_they_meet_again(ctl, daemon, arena):
    ctl("fork", "twin", "--at", 7)
    assert ctl("diff", "arena", "twin").stdout.startswith("They agree")
    for dx in (-7, 2, 0):
        last = daemon.call(op="step", world="twin", move=[[2, dx, 0]])
    assert last["hash"] == arena[-1]["hash"]
    [result] = ctl.rows("diff", "arena", daemon.data / "twin.db", status=1)
    assert result["tick"] == 8
    assert result["differences"] == [
        {"what": "body 2", "tag": "player", "field": "pos", "first": [85, 0], "second": [83, 0]}
    ]
    assert "They part at tick 8" in ctl("diff", "arena", "twin", status=1).stdout
    ctl("diff", "arena", "twin", "--from", 9)


def test_export_as_json_lines_and_csv(ctl, daemon, arena, tmp_path):
    ctl("export", "--from", 3, "--to", 5, "-o", "PART.JSONL")
    lines = (tmp_path / "PART.JSONL").read_text().splitlines()
    wanted = daemon.call(op="ticks", world="arena", to=5, **{"from": 3})["ticks"]
    assert [json.loads(line) for line in lines] == wanted
    events = list(csv.DictReader(io.StringIO(ctl("export", "--csv", "--from", 5).stdout)))
    assert [event["event"] for event in events] == ["begin", "hit", "hit", "end"]
    assert (events[0]["normal_x"], events[0]["x"], events[0]["b_tag"]) == ("-1", "95", "player")
    positions = ctl("export", "--csv", "--table", "positions", "--from", 6).stdout
    assert positions == "tick,body,x,y,teleported\n8,2,85,0,0\n"


def test_exported_tables_hold_what_sql_shows(ctl, daemon, arena, tmp_path):
    for tick in range(300):
        daemon.call(op="step", world="arena", move=[[2, 9 if tick % 7 < 5 else -9, 0]])
    ctl("export", "-o", "file:all.sqlite")
    ctl("export", "-o", "late.sqlite", "--from", 6, "--to", 7)
    with closing(sqlite3.connect(tmp_path / "file:all.sqlite")) as database:
        for table in TABLES:
            wanted = daemon.call(op="sql", world="arena", sql=f"SELECT * FROM {table}")["rows"]
            assert list(map(list, database.execute(f"SELECT * FROM {table}"))) == wanted != []
    with closing(sqlite3.connect(tmp_path / "late.sqlite")) as database:
        assert database.execute("SELECT a, b, begin_tick FROM contacts").fetchall() == [(1, 2, 5)]


def test_exported_tables_hold_bodies_that_are_gone_by_the_end(ctl, daemon, arena, tmp_path):
    daemon.call(op="open", world="arena", labels={"map": "cave"})
    ctl("export", "-o", "range.sqlite", "--from", 2, "--to", 9)
    with closing(sqlite3.connect(tmp_path / "range.sqlite")) as database:
        coin = database.execute("SELECT tick, tag FROM bodies WHERE id = 3").fetchall()
        assert coin == [(2, "coin"), (3, "coin")]
        assert database.execute("SELECT * FROM labels").fetchall() == [("map", "cave")]


def test_an_exported_world_file_stands_alone(ctl, daemon, arena):
    ctl("export", "--from", 4, "--to", 7, "-o", "bug report.db")
    assert ctl("diff", "arena", "bug report.db").stdout.startswith("They agree from tick 4 to 7")
    daemon.stop()
    assert ctl.rows("verify", "bug report.db")[0]["difference"] is None
    assert (
        ctl.rows("explain", "bug report.db", "player", "wall", "--at", 5)[0]["verdict"] == "begin"
    )


@pytest.mark.parametrize("how", [signal.SIGHUP, signal.SIGKILL])
def test_a_killed_export_leaves_nothing_past_the_next(ctl, daemon, arena, tmp_path, how):
    # Only the requests that come before the file is made are passed on.
    relay = zmq.Context.instance().socket(zmq.ROUTER)
    daemon.sockets.append(relay)
    relay.linger = 0
    relay.bind(endpoint := f"ipc://{daemon.folder}/relay")
    command = [program("collidectl"), "export", "-e", endpoint, "-o", "out.csv"]
    with subprocess.Popen(["env", "--default-signal=HUP", *command], cwd=tmp_path) as export:
        while relay.poll(PATIENCE_S * 1000) and not (drafts := os.listdir(tmp_path)):
            *envelope, request = relay.recv_multipart()
            relay.send_multipart([*envelope, msgpack.packb(daemon.send(request))])
        ctl("export", "-o", "out.csv")
        assert sorted(os.listdir(tmp_path)) == ["out.csv", *drafts]
        export.send_signal(how)
    assert len(os.listdir(tmp_path)) == 1 + (how == signal.SIGKILL)
    ctl("export", "-o", "out.csv", "--force")
    assert os.listdir(tmp_path) == ["out.csv"]


def test_a_daemon_deletes_the_export_that_a_killed_one_was_building(start_daemon, tmp_path):
    daemon = start_daemon(env={"TMPDIR": str(tmp_path)})
    daemon.call(op="open", world="arena")
    for _ in range(50):
        daemon.call(op="step", world="arena", mark=[{"type": "x", "data": bytes(4000)}] * 20)
    (tmp_path / "collided-export.mine").touch()

    def is_caught_building():
        daemon.socket.send(msgpack.packb({"op": "export", "world": "arena"}))
        while not daemon.socket.poll(1):
            with daemon.paused():
                if any(tmp_path.glob("*-wal")):
                    daemon.process.kill()
                    return True
        daemon.receive(daemon.socket)
        return False

    wait_for(is_caught_building, "an export to be under way")
    daemon.restart()
    assert os.listdir(tmp_path) == ["collided-export.mine"]


def test_export_replaces_nothing_by_accident(ctl, daemon, arena, tmp_path):
    (tmp_path / "old.csv").write_text("precious")
    assert "--force" in ctl("export", "-o", "old.csv", status=1).stderr
    ctl("export", "-o", "old.csv", "--force", "--table", "nope", status=2)
    assert (tmp_path / "old.csv").read_text() == "precious"
    assert os.listdir(tmp_path) == ["old.csv"]
    ctl("export", "-o", "old.csv", "--force")
    assert (tmp_path / "old.csv").read_text().startswith("tick,event")
    live = daemon.data / "arena.db"
    assert "being read" in ctl("export", live, "-o", live, "--force", status=2).stderr
    assert "in use" in ctl("export", "-o", live, "--force", status=1).stderr
    ctl("export", "-o", "out.xyz", status=2)


def test_verify_finds_damage_and_salvage_copies_what_is_sound(ctl, daemon, arena):
    assert ctl.rows("verify")[0]["verified"] == 10
    daemon.stop()
    file = daemon.data / "arena.db"
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE log SET checksum = ~checksum WHERE tick = 7")
    damaged = file.read_bytes()
    assert "Tick 7 is damaged" in ctl("verify", file, status=1).stdout
    assert "1 to 6" in ctl("salvage", file, "-o", "sound.db").stderr
    assert ctl.rows("state", "sound.db")[0]["hash"] == arena[5]["hash"]
    assert ctl.rows("verify", "sound.db")[0]["verified"] == 6
    assert file.read_bytes() == damaged


@pytest.mark.parametrize("content", [None, b"", b"not a database" * 100])
def test_a_file_that_is_no_world_is_named(ctl, tmp_path, content):
    if content is not None:
        (tmp_path / "junk.db").write_bytes(content)
    assert "junk.db" in ctl("state", "junk.db", status=1).stderr


def test_replay_publishes_on_the_daemon(ctl, daemon, arena):
    subscriber = daemon.connect(zmq.SUB, daemon.publish)
    subscriber.subscribe("@replay/arena/changes/")
    wait_for(lambda: daemon.call(op="status")["subscriptions"])
    ctl("replay", "--publish", "--from", 3, "--to", 6, "--speed", "max")
    assert [daemon.receive(subscriber)["hash"] for _ in range(4)] == [t["hash"] for t in arena[2:6]]


def test_replay_of_a_file_waits_for_a_subscriber(daemon, arena):
    endpoint = f"ipc://{daemon.folder}/again"
    file = daemon.data / "arena.db"
    command = [program("collidectl"), "replay", file, "--publish", "--bind", endpoint]
    with subprocess.Popen([*command, "--speed", "max"], stderr=subprocess.PIPE) as replay:
        try:
            assert b"Waiting" in replay.stderr.readline()
            subscriber = daemon.connect(zmq.SUB, endpoint)
            subscriber.subscribe("@replay/arena/changes/")
            for tick in arena:
                assert subscriber.poll(60000)
                assert msgpack.unpackb(subscriber.recv_multipart()[1])["hash"] == tick["hash"]
            assert replay.wait() == 0
        finally:
            replay.kill()


def test_restore_takes_a_name_or_a_path_and_says_what_it_kept(ctl, daemon, arena, tmp_path):
    ctl("backup", "arena", "early")
    daemon.call(op="step", world="arena")
    said = ctl("restore", "arena", "early").stdout
    assert said.startswith("Restored arena to tick 10.\nWhat it replaced is kept as ")
    kept = said.split()[-1].removesuffix(".")
    assert ctl.rows("restore", "arena", kept)[0]["tick"] == 11
    for spelling in ("early.db", "backups/early.db"):
        assert ctl.rows("restore", "arena", spelling)[0]["tick"] == 10
    (tmp_path / "early.db").write_text("another file of that name")
    assert "copy it to" in ctl("restore", "arena", "early.db", status=1).stderr
    assert "no backup" in ctl("restore", "arena", status=1).stderr
    ctl("restore", status=2, env={"COLLIDE_WORLD": "arena"})

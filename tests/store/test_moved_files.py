"""Files that are removed, replaced, copied and restored behind the daemon's back, or through it."""

import fcntl
import os
import random
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import msgpack
import pytest
import zmq
from witness import verify
from world_file import FIXTURE, connect

from support import collidectl, wait_for

NOISE = random.Random(1)


def start(daemon, world="w", **settings):
    daemon.call(op="open", world=world, **settings)
    return daemon.call(op="step", world=world, spawn=[{"id": 1, "pos": [0, 0], "size": [2, 2]}])


def play(daemon, ticks, world="w", marks=0):
    """With a few marks a tick, a hundred ticks reach a checkpoint."""
    for _ in range(ticks):
        mark = [{"type": "noise", "data": NOISE.randbytes(4000)} for _ in range(marks)]
        last = daemon.call(op="step", world=world, move=[[1, 1, 0]], mark=mark)
    return standing(last)


def standing(reply):
    return reply["tick"], reply["hash"]


def opened(daemon, path, name):
    shutil.copy(path, daemon.data / f"{name}.db")
    return standing(daemon.call(op="open", world=name))


def backups(daemon):
    return sorted(path.name for path in (daemon.data / "backups").iterdir())


def remove_all(path, copy):
    for file in path.parent.glob("w.db*"):
        file.unlink()


def remove_wal_and_write_over(path, copy):
    os.unlink(f"{path}-wal")
    shutil.copyfile(copy, path)


LOSSES = {
    "removed": lambda path, copy: path.unlink(),
    "removed with its WAL": remove_all,
    "moved": lambda path, copy: path.rename(path.with_name("elsewhere")),
    "replaced": lambda path, copy: os.rename(copy, path),
    "WAL removed": lambda path, copy: os.unlink(f"{path}-wal"),
    "WAL's index removed": lambda path, copy: os.unlink(f"{path}-shm"),
    "written over": lambda path, copy: shutil.copyfile(copy, path),
    "written over with no WAL": remove_wal_and_write_over,
    "written over by emptiness": lambda path, copy: os.truncate(path, 0),
}


def lose_file(daemon, how):
    start(daemon)
    copy = daemon.call(op="backup", world="w", name="early")["path"]
    last = play(daemon, 120, marks=10)
    LOSSES[how](daemon.data / "w.db", copy)
    return last


@pytest.mark.parametrize("how", LOSSES)
def test_a_lost_file_refuses_the_next_write_and_backup_rescues_the_match(daemon, how):
    last = lose_file(daemon, how)
    for request in ({"op": "step"}, {"op": "submit"}, {"op": "open", "keep_ticks": 5}):
        error = daemon.refusal(world="w", **request)
        assert error["code"] == "storage" and "w.db" in error["message"]
    assert daemon.refusal(op="ticks", world="w")["code"] == "storage"

    assert opened(daemon, daemon.call(op="backup", world="w")["path"], "saved") == last
    assert standing(daemon.call(op="state", world="saved")) == last
    play(daemon, 2, "saved")
    checked = verify(daemon, "saved")
    assert "difference" not in checked
    assert checked["verified"] == (2 if "written over" in how else last[0] + 2)
    daemon.call(op="close", world="w")
    assert "w-rescued.db" not in backups(daemon)


@pytest.mark.parametrize("ending", ["close", "stop"])
@pytest.mark.parametrize("how", ["removed", "replaced", "written over"])
def test_letting_go_of_a_lost_file_rescues_it_and_spares_what_took_its_place(daemon, how, ending):
    last = lose_file(daemon, how)
    if ending == "close":
        daemon.call(op="close", world="w")
    else:
        assert daemon.stop() == 0
        daemon.start()
    assert opened(daemon, daemon.data / "backups/w-rescued.db", "saved") == last
    assert daemon.call(op="open", world="w")["tick"] == (0 if how == "removed" else 1)


def test_a_world_that_cannot_be_rescued_stays_until_it_is_dropped(daemon):
    last = standing(start(daemon))
    (daemon.data / "backups").write_text("in the way")
    (daemon.data / "w.db").unlink()
    assert daemon.refusal(op="close", world="w")["code"] == "storage"
    assert standing(daemon.call(op="state", world="w")) == last
    daemon.call(op="drop", world="w")
    assert not list(daemon.data.glob("w*"))


@pytest.mark.parametrize("how", LOSSES)
def test_drop_spares_what_took_the_place_of_a_lost_file(daemon, how):
    last = lose_file(daemon, how)
    assert [standing(world) for world in daemon.call(op="worlds")["worlds"]] == [last]
    daemon.call(op="drop", world="w")
    if how == "replaced" or "written over" in how:
        assert "emptiness" in how or daemon.call(op="state", world="w")["tick"] == 1
        daemon.call(op="drop", world="w")
    assert not (daemon.data / "w.db").exists()


def test_worlds_are_rescued_when_the_whole_folder_was_removed(daemon):
    last = standing(start(daemon))
    shutil.rmtree(daemon.data)
    assert [standing(world) for world in daemon.call(op="worlds")["worlds"]] == [last]
    assert daemon.stop() == 0
    daemon.start()
    assert standing(daemon.call(op="restore", world="w", name="w-rescued")) == last


def test_a_folder_that_is_made_again_is_locked_and_has_its_reserve(daemon):
    start(daemon)
    shutil.rmtree(daemon.data)
    daemon.call(op="backup", world="w", name="saved")
    daemon.call(op="restore", world="w", name="saved")
    play(daemon, 1)
    assert (daemon.data / ".reserve").stat().st_size > 0
    folder = os.open(daemon.data, os.O_RDONLY)
    with pytest.raises(BlockingIOError):
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    os.close(folder)


def test_no_world_is_loaded_from_a_new_folder_that_another_daemon_has(daemon):
    shutil.rmtree(daemon.data)
    daemon.data.mkdir()
    folder = os.open(daemon.data, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    assert "another collided" in daemon.refusal(op="open", world="w")["message"]
    os.close(folder)
    start(daemon)


@pytest.mark.parametrize("ending", ["close", "kill"])
@pytest.mark.parametrize(
    "statement",
    ["SELECT 1 FROM ticks", "CREATE TABLE z (a)", "PRAGMA wal_checkpoint(TRUNCATE)", "VACUUM"],
)
def test_no_tick_is_lost_to_a_program_that_gets_in_by_a_removed_index(daemon, statement, ending):
    start(daemon)
    last = play(daemon, 20)
    (daemon.data / "w.db-shm").unlink()
    with closing(sqlite3.connect(daemon.data / "w.db")) as other:
        other.execute(statement).fetchall()
    assert daemon.refusal(op="step", world="w")["code"] == "storage"
    if ending == "close":
        daemon.call(op="close", world="w")
    else:
        daemon.restart()
    assert standing(daemon.call(op="open", world="w")) == last
    play(daemon, 2)
    assert verify(daemon, "w")["verified"] == last[0] + 2


def test_a_removed_wal_is_folded_in_once_it_is_missed(daemon):
    last = lose_file(daemon, "WAL removed")
    daemon.refusal(op="step", world="w")
    daemon.call(op="state", world="w")  # a turn later
    daemon.restart()
    assert standing(daemon.call(op="open", world="w")) == last


def test_a_file_that_is_touched_or_put_back_goes_on(daemon):
    start(daemon)
    path = daemon.data / "w.db"
    os.utime(path, (1, 1))
    play(daemon, 1)
    path.rename(daemon.data / "away")
    daemon.refusal(op="step", world="w")
    (daemon.data / "away").rename(path)
    last = play(daemon, 1)
    daemon.restart()
    assert standing(daemon.call(op="open", world="w")) == last


def test_each_world_misses_its_own_file_however_often_it_was_loaded(daemon):
    for _ in range(3):
        for world in "abc":
            daemon.call(op="open", world=world)
            daemon.call(op="step", world=world)
        daemon.call(op="close", world="b")
    daemon.call(op="step", world="b")
    for lost in "bc":
        (daemon.data / f"{lost}.db").unlink()
        daemon.call(op="step", world="a")
        for _ in range(2):
            assert daemon.refusal(op="step", world=lost)["code"] == "storage"


def test_a_renamed_folder_refuses_the_next_tick_until_it_is_put_back(daemon):
    start(daemon)
    away = daemon.data.rename(daemon.data.with_name("away"))
    assert daemon.refusal(op="step", world="w")["code"] == "storage"
    away.rename(daemon.data)
    assert play(daemon, 1)[0] == 2


def test_another_program_cannot_hold_up_a_tick_by_writing(daemon):
    start(daemon)
    with closing(sqlite3.connect(daemon.data / "w.db", timeout=0)) as other:
        for ticks in (1, 120):
            last = play(daemon, ticks, marks=10)
            with pytest.raises(sqlite3.OperationalError, match="locked"):
                other.execute("BEGIN IMMEDIATE")
            assert other.execute("SELECT max(tick) FROM ticks").fetchall() == [(last[0],)]
        daemon.call(op="close", world="w")
        other.execute("BEGIN IMMEDIATE")


def test_an_auto_clock_stops_at_a_removed_file(daemon):
    daemon.call(op="open", world="w", clock="auto", tick_rate=200)
    (daemon.data / "w.db").unlink()
    stalled = wait_for(lambda: daemon.call(op="status")["worlds"][0].get("stalled"))
    assert "removed" in stalled["message"]


# ---- A WAL beside another file ----


def copy_alone(daemon, world, path):
    """Of the main file only. Returns where that stands."""
    shutil.copy(daemon.data / f"{world}.db", path)
    with connect(path) as db:
        tick, hash = db.execute("SELECT tick, hash FROM ticks ORDER BY tick DESC").fetchone()
    return tick, hash


@pytest.mark.parametrize("kind", ["backup", "closed", "in use", "another match", "format 1"])
def test_a_stale_wal_is_never_applied_and_never_deleted(daemon, tmp_path, kind):
    copy = tmp_path / "copy.db"
    start(daemon)
    saved = play(daemon, 120, marks=10)
    if kind == "backup":
        copy = daemon.call(op="backup", world="w")["path"]
    elif kind == "format 1":
        copy = FIXTURE
        saved = opened(daemon, FIXTURE, "old")
    elif kind == "another match":
        start(daemon, "other")
        play(daemon, 120, "other", marks=10)
        saved = copy_alone(daemon, "other", copy)
    else:
        if kind == "closed":
            daemon.call(op="close", world="w")
        saved = copy_alone(daemon, "w", copy)
    play(daemon, 150, marks=10)
    daemon.stop(signal.SIGKILL)
    wal = (daemon.data / "w.db-wal").read_bytes()
    shutil.copyfile(copy, daemon.data / "w.db")

    assert saved[1] in collidectl("state", daemon.data / "w.db").stdout
    daemon.start()
    assert standing(daemon.call(op="state", world="w")) == saved
    assert standing(daemon.call(op="open", world="w")) == saved
    play(daemon, 1)
    assert "difference" not in verify(daemon, "w")
    assert (daemon.data / "w.db-wal-stale-1").read_bytes() == wal


def test_a_file_copied_with_its_wal_is_whole_and_without_it_says_so(daemon, tmp_path):
    start(daemon)
    copy = tmp_path / "copy.db"
    for marks in (0, 10):
        last = play(daemon, 120, marks=marks)
        daemon.stop(signal.SIGKILL)
        for file in tmp_path.iterdir():
            file.unlink()
        shutil.copy(daemon.data / "w.db", copy)
        for _ in range(2):
            assert "are missing" in collidectl("verify", copy, status=1).stdout
        assert "are missing" in collidectl("state", copy).stderr
        shutil.copy(daemon.data / "w.db-wal", f"{copy}-wal")
        done = collidectl("verify", copy)
        assert f"{last[0]} ticks" in done.stdout and "missing" not in done.stderr
        daemon.start()

    daemon.stop(signal.SIGKILL)
    (daemon.data / "w.db-wal").unlink()
    daemon.start()
    assert daemon.call(op="open", world="w")["lacks_wal"]
    assert "are missing" in daemon.log()


def test_ticks_stay_missing_through_backup_restore_and_close(daemon):
    start(daemon)
    play(daemon, 5)
    shutil.copy(daemon.data / "w.db", daemon.data / "copy.db")
    path = daemon.call(op="backup", world="copy")["path"]
    assert "are missing" in collidectl("verify", path, status=1).stdout
    assert "are missing" in collidectl("restore", "again", "copy", "-e", daemon.listen).stderr
    daemon.call(op="close", world="again")
    assert verify(daemon, "again")["difference"]["field"] == "wal"

    daemon.call(op="step", world="again")
    daemon.call(op="close", world="again")
    assert "difference" not in verify(daemon, "again")


def test_every_read_says_that_ticks_are_missing_until_the_match_goes_on(daemon):
    def notes():
        commands = [["state"], ["state", "--at", 0], ["sql", "SELECT 1"], ["verify"]]
        said = [collidectl(*c, "-w", "copy", "-e", daemon.listen, status=None) for c in commands]
        return {done.stderr.count("copy lacks its -wal") for done in said}

    start(daemon)
    shutil.copy(daemon.data / "w.db", daemon.data / "copy.db")
    assert notes() == {1}
    daemon.call(op="open", world="copy")
    assert notes() == {1}
    path = daemon.call(op="backup", world="copy")["path"]
    assert "are missing" in collidectl("verify", path, status=1).stdout
    daemon.restart(signal.SIGKILL)
    assert notes() == {1}
    daemon.call(op="step", world="copy")
    assert notes() == {0}
    daemon.restart(signal.SIGKILL)
    assert notes() == {0}


def test_a_format_1_file_in_wal_mode_with_no_wal_says_so(tmp_path):
    copy = shutil.copy(FIXTURE, tmp_path / "copy.db")
    with connect(copy) as db:
        db.execute("PRAGMA journal_mode = WAL")
    for _ in range(2):
        assert "are missing" in collidectl("verify", copy, status=1).stdout


def test_the_wal_that_a_killed_1_0_0_left_is_applied(daemon, tmp_path):
    with connect(shutil.copy(FIXTURE, tmp_path / "old.db")) as db:
        db.executescript("PRAGMA journal_mode = WAL; UPDATE sources SET seq = 99")
        for ending in ("", "-wal"):
            shutil.copy(tmp_path / f"old.db{ending}", daemon.data)
    reply = daemon.call(op="open", world="old")
    assert reply["sources"]["late"] == 99 and "lacks_wal" not in reply


@pytest.mark.parametrize("give_name", [os.rename, os.link, os.symlink])
def test_a_loaded_file_under_a_second_name_waits_for_the_first_to_close(daemon, give_name):
    start(daemon)
    last = play(daemon, 20)
    give_name(daemon.data / "w.db", daemon.data / "second.db")
    # SQLite follows a symbolic link to the right WAL, so reading through one is safe.
    for op in ["open", "close", "step"] + ["state", "ticks"] * (give_name is not os.symlink):
        error = daemon.refusal(op=op, world="second")
        assert error["code"] == "storage" and "loaded as w.db" in error["message"]
    daemon.call(op="close", world="w")
    assert standing(daemon.call(op="open", world="second")) == last
    play(daemon, 1, "second")
    assert "difference" not in verify(daemon, "second")


# ---- backup and restore ----


def test_backup_replaces_only_an_earlier_copy_of_the_same_match(daemon):
    start(daemon)
    daemon.call(op="backup", world="w")
    first = play(daemon, 5)
    assert "kept" not in daemon.call(op="backup", world="w")
    daemon.call(op="drop", world="w")
    start(daemon)
    second = play(daemon, 9)
    reply = daemon.call(op="backup", world="w")
    assert (opened(daemon, reply["kept"], "a"), opened(daemon, reply["path"], "b")) == (
        first,
        second,
    )

    Path(reply["path"]).write_text("somebody's notes")
    assert Path(daemon.call(op="backup", world="w")["kept"]).read_text() == "somebody's notes"


@pytest.mark.parametrize("world", ["w", "twin"])
@pytest.mark.parametrize("settings", [{}, {"keep_ticks": 50}])
def test_backup_keeps_a_copy_from_which_the_match_has_parted(daemon, world, settings):
    start(daemon, **settings)
    daemon.call(op="backup", world="w", name="early")
    first = play(daemon, 5, marks=1)
    daemon.call(op="backup", world="w", name="nightly")
    daemon.call(op="restore", world=world, name="early")
    play(daemon, 9, world)  # to the same hashes, but with no marks
    assert (
        opened(daemon, daemon.call(op="backup", world=world, name="nightly")["kept"], "a") == first
    )


def test_backup_lets_retention_shorten_the_history_and_nothing_else(daemon):
    start(daemon, "pruned", keep_ticks=5)
    for ticks in (3, 4, 40):
        play(daemon, ticks, "pruned")
        assert "kept" not in daemon.call(op="backup", world="pruned")

    lose_file(daemon, "written over")
    daemon.call(op="close", world="w")
    daemon.call(op="restore", world="w", name="w-rescued")
    play(daemon, 2)
    assert opened(daemon, daemon.call(op="backup", world="w", name="early")["kept"], "a")[0] == 1


def test_restore_keeps_what_it_replaces_and_can_be_undone(daemon):
    start(daemon)
    saved = play(daemon, 5)
    daemon.call(op="backup", world="w")
    last = play(daemon, 7)
    epoch = daemon.call(op="state", world="w")["epoch"]

    reply = daemon.call(op="restore", world="w")
    assert standing(reply) == saved and reply["epoch"] != epoch
    assert play(daemon, 1)[0] == saved[0] + 1
    assert standing(daemon.call(op="restore", world="w", name=Path(reply["kept"]).stem)) == last
    assert "difference" not in verify(daemon, "w")


@pytest.mark.parametrize("left", ["killed", "damaged", "dropped", "removed"])
def test_restore_works_however_the_world_was_left(daemon, left):
    saved = standing(start(daemon))
    daemon.call(op="backup", world="w")
    last = play(daemon, 7)
    if left == "dropped":
        daemon.call(op="drop", world="w")
    elif left == "removed":
        (daemon.data / "w.db").unlink()
    else:
        daemon.restart()
    if left == "damaged":
        (daemon.data / "w.db").write_text("scribble")
    reply = daemon.call(op="restore", world="w")
    assert standing(reply) == saved
    if left == "killed":
        assert opened(daemon, reply["kept"], "alone") == last
    if left == "damaged":
        assert Path(reply["kept"]).read_text() == "scribble"
    elif left != "dropped":
        name = Path(reply["kept"]).stem if left == "killed" else "w-rescued"
        assert standing(daemon.call(op="restore", world="again", name=name)) == last


def test_restore_from_a_bad_backup_disturbs_nothing(daemon, tmp_path):
    start(daemon)
    path = daemon.call(op="backup", world="w")["path"]
    epoch = daemon.call(op="step", world="w")["epoch"]
    elsewhere = str(shutil.copy(path, tmp_path))
    assert daemon.refusal(op="restore", world="w", path=elsewhere)["path"] == "path"
    assert daemon.refusal(op="restore", world="w", name="none")["path"] == "name"
    with connect(path) as db:
        db.execute("UPDATE log SET checksum = 0")
    assert daemon.refusal(op="restore", world="w")["code"] == "storage"
    reply = daemon.call(op="step", world="w")
    assert (reply["tick"], reply["epoch"]) == (3, epoch)
    assert backups(daemon) == ["w.db"] and not list(daemon.data.glob("*draft*"))


def test_a_restored_auto_clock_goes_on(daemon):
    daemon.call(op="open", world="w", clock="auto", tick_rate=200)
    daemon.call(op="backup", world="w")
    tick = daemon.call(op="restore", world="w")["tick"]
    wait_for(lambda: daemon.call(op="state", world="w")["tick"] > tick)


def test_close_tidies_what_a_kill_left_without_loading_it(start_daemon):
    daemon = start_daemon("--max-worlds", 1)
    last = standing(start(daemon))
    daemon.restart()
    start(daemon, "other")
    daemon.call(op="close", world="w")
    assert [file.name for file in daemon.data.glob("w*")] == ["w.db"]
    assert standing(daemon.call(op="state", world="w")) == last


def test_a_live_wal_is_never_taken_for_a_stale_or_missing_one(daemon, start_daemon):
    start(daemon)
    files = start_daemon("--file", daemon.data / "w.db")
    game = daemon.connect(zmq.DEALER, daemon.listen)
    mark = [{"type": "noise", "data": NOISE.randbytes(4000)} for _ in range(50)]
    answered = 1
    for turn in range(300):
        request = {"op": "close"} if turn % 70 == 69 else {"op": "step", "mark": mark, "want": []}
        game.send(msgpack.packb(request | {"world": "w"}))
        for _ in range(3):
            (seen,) = files.call(op="worlds")["worlds"]
            if seen.get("error", {}).get("code") != "busy":
                assert seen["tick"] >= answered and "lacks_wal" not in seen
        answered = daemon.receive(game).get("tick", answered)
    assert answered > 290

"""collidectl relay and fetch, with a folder for the archive."""

import json
import os
import shutil

import pytest

from fleet.relaying import Match, fetch, holds, relay_once, ticks_in, wait_until_level
from support import ROOT, collidectl, wait_for

WHOLE = ["commands", "moved", "begin", "end", "hits", "spawned", "changed", "marks", "time_ms"]


def objects(place, match, ending):
    """By their first ticks, or for descriptions by name."""
    found = (place / match.uid).glob(f"*{ending}")
    return sorted(found, key=lambda path: (len(path.name.split("-")[1]), path.name[17:]))


def archive(daemon, place, **options):
    return relay_once(daemon, "--archive", place, **options)


def carry_on(place, match, daemon, *flags, seed=2):
    """The match on another daemon, from the archive."""
    fetch(place, match.uid, daemon.data / f"{match.name}.db", *flags)
    return Match(daemon, match.name, match.bodies, seed)


def refusal(place, name, tmp_path):
    done = collidectl("fetch", place, name, "--output", tmp_path / "refused.db", status=1)
    assert not list(tmp_path.glob("refused.db*"))
    return done.stderr


def test_a_running_match_comes_back_whole_and_goes_on(daemon, start_daemon, place, tmp_path):
    labels = {"map": "../$(cave) \n*", "players": "ann bob"}
    match = Match(daemon, labels=labels, tick_rate=30, precision=16, down=[0, 1]).play(40)
    archive(daemon, place)
    match.call("submit", source="lobby", seq=7, mark=[{"type": "joined", "data": "ann"}])
    match.play(700)
    daemon.restart()
    match.play(30).call("open", labels={"mode": "duel"})
    archive(daemon, place)

    other = start_daemon()
    fetched = fetch(place, "arena", other.data / "arena.db")
    assert (fetched["uid"], fetched["tick"], fetched["finished"]) == (match.uid, 770, False)
    ours, theirs = match.call("open"), other.call(op="open", world="arena")
    assert ours | {"epoch": ""} == theirs | {"epoch": ""} and theirs["sources"] == {"lobby": 7}
    assert Match(other).ticks(want=WHOLE) == match.ticks(want=WHOLE)
    assert Match(other).call("contacts", body=3) | {"epoch": ""} == (
        match.call("contacts", body=3) | {"epoch": ""}
    )
    assert fetch(place, "arena", tmp_path / "early.db", "--to", 55)["tick"] == 55
    assert ticks_in(tmp_path / "early.db", start_daemon) == match.ticks(to=55)


def test_a_finished_match_is_one_file_and_was_uploaded_about_twice(daemon, start_daemon, place):
    match = Match(daemon, bodies=100)
    for _ in range(4):
        match.play(150)
        archive(daemon, place)
    uploaded = sum(path.stat().st_size for path in objects(place, match, ".*"))
    match.call("finish")
    archive(daemon, place)

    description, world = sorted((place / match.uid).iterdir(), key=lambda path: path.suffix)[::-1]
    assert (description.suffix, world.suffix) == (".json", ".db")
    assert json.loads(description.read_text())["name"] == "arena"
    assert uploaded + world.stat().st_size <= 2.2 * (daemon.data / "arena.db").stat().st_size
    assert ticks_in(world, start_daemon, want=WHOLE) == match.ticks(want=WHOLE)
    assert world.stat().st_mode & 0o007 == 0

    other = start_daemon()
    assert fetch(place, match.uid, other.data / "arena.db")["finished"]
    assert other.refusal(op="step", world="arena")["code"] == "conflict"
    archive(other, place)
    assert sorted((place / match.uid).iterdir()) == sorted([description, world])


def test_a_round_is_archived_within_five_seconds(daemon, start_relay, place):
    match = Match(daemon, clock="auto")
    relay = start_relay(daemon, "--archive", place)

    def has_a_prompt_round():
        """A busy machine may delay some rounds, but not every one."""
        for log in objects(place, match, ".log")[2:]:
            (first,) = match.ticks(**dict.fromkeys(("from", "to"), int(log.name.split("-")[1])))
            if log.stat().st_mtime - first["time_ms"] / 1000 < 5:
                return True

    wait_for(has_a_prompt_round)
    tick = match.call("state", ids=[])["tick"]
    assert relay.stop() == 0
    assert fetch(place, "arena", relay.folder / "arena.db")["tick"] >= tick


def test_empty_forked_and_format_1_worlds(daemon, start_daemon, place, tmp_path):
    empty, parent = Match(daemon, "empty"), Match(daemon).play(30)
    parent.call("fork", name="fork", at=20)
    fork = Match(daemon, "fork", seed=3).play(5)
    shutil.copy(ROOT / "tests/store/format-1.db", daemon.data / "old.db")
    assert "gap" not in archive(daemon, place)
    assert fetch(place, "empty", tmp_path / "empty.db")["tick"] == 0
    old = Match(daemon, "old")
    old.call("step")
    for match in (old, fork, empty):
        for finished in (False, True):
            if finished:
                match.call("finish")
            assert "gap" not in archive(daemon, place)
            path = tmp_path / f"{match.name}-{finished}.db"
            assert fetch(place, match.name, path)["finished"] == finished
            assert ticks_in(path, start_daemon) == match.ticks()


def test_a_name_that_several_matches_had_is_refused(daemon, place, tmp_path):
    uids = []
    for ticks in (3, 4):
        match = Match(daemon, "a.b-1.").play(ticks)
        uids.append(match.uid)
        archive(daemon, place)
        match.call("drop")
    said = refusal(place, "a.b-1.", tmp_path)
    assert all(uid in said for uid in uids)
    assert fetch(place, uids[1], tmp_path / "second.db")["tick"] == 4
    assert "no match" in refusal(place, "../a", tmp_path)
    assert "cannot list" in refusal(tmp_path / "nowhere", "arena", tmp_path)


def test_lost_ticks_are_not_spliced_in_though_the_state_is_the_same(
    daemon, start_daemon, place, tmp_path
):
    match = Match(daemon).play(10)
    archive(daemon, place)
    other = start_daemon()
    successor = carry_on(place, match, other)
    archive(other, place)
    for history, word in ((match, "lost"), (successor, "kept")):
        history.call("step", mark=[{"type": word}])
        for _ in range(5 if history is match else 2):
            history.call("step")
    assert match.ticks()[12]["hash"] == successor.ticks()[12]["hash"]

    archive(other, place)
    archive(daemon, place)  # the first daemon was only cut off, and its relay comes back
    assert fetch(place, "arena", tmp_path / "running.db")["tick"] == 13
    assert ticks_in(tmp_path / "running.db", start_daemon) == successor.ticks()
    successor.call("finish")
    archive(other, place)
    (world,) = objects(place, match, ".db")
    assert not objects(place, match, ".log")
    assert ticks_in(world, start_daemon) == successor.ticks()


def test_a_copy_that_goes_on_after_the_match_has_finished_is_a_rival(
    daemon, start_daemon, place, tmp_path
):
    match = Match(daemon).play(20)
    archive(daemon, place)
    other = start_daemon()
    successor = carry_on(place, match, other)
    archive(other, place)
    match.play(9).call("finish")
    archive(daemon, place)
    successor.play(4)
    archive(other, place)
    assert fetch(place, "arena", tmp_path / "arena.db")["finished"]
    assert ticks_in(tmp_path / "arena.db", start_daemon) == match.ticks()
    successor.call("finish")
    archive(other, place)
    (rival,) = objects(place, match, ".rival")
    assert ticks_in(rival, start_daemon) == successor.ticks()


def test_a_restore_and_many_loads(daemon, start_daemon, place, tmp_path):
    match = Match(daemon).play(5)
    for _ in range(12):
        match.play(2).call("close")
    match.call("backup")
    match.play(10)
    archive(daemon, place)
    match.call("restore")
    match.play(3)
    assert "has gone on from tick 29" in archive(daemon, place)
    for last in (32, 6):
        fetch(place, "arena", tmp_path / f"{last}.db", "--to", last)
        assert ticks_in(tmp_path / f"{last}.db", start_daemon) == match.ticks(to=last)


def test_a_match_that_moves_is_not_uploaded_again(daemon, start_daemon, place):
    match = Match(daemon)
    for _ in range(35):
        match.step(mark=[{"type": "noise", "data": os.urandom(4000)} for _ in range(3)])
    archive(daemon, place)
    other = start_daemon()
    successor = carry_on(place, match, other)
    match.play(5)
    archive(daemon, place)
    successor.play(1)
    archive(other, place)
    assert [log.name.split("-")[1:3] for log in objects(place, match, ".log")] == [
        ["1", "35"],
        ["36", "36"],
        ["36", "40"],
    ]


@pytest.mark.parametrize("spoil", [lambda data: data[:-9], lambda data: data[:-1] + b"?"])
def test_damage_is_noticed(daemon, start_daemon, place, tmp_path, spoil):
    match = Match(daemon)
    for _ in range(3):
        match.play(10)
        archive(daemon, place)
    _, middle, last = objects(place, match, ".log")
    last.write_bytes(spoil(last.read_bytes()))
    fetched = fetch(place, "arena", tmp_path / "short.db")
    assert fetched["tick"] == 20 and last.name in fetched["notes"]

    match.play(10)
    archive(daemon, place)
    said = refusal(place, "arena", tmp_path)
    assert last.name in said and "ticks 21 to 30; --to 20" in said
    middle.unlink()
    assert fetch(place, "arena", tmp_path / "first.db", "--to", 10)["tick"] == 10

    match.call("finish")
    archive(daemon, place)
    (world,) = objects(place, match, ".db")
    assert ticks_in(world, start_daemon) == match.ticks()
    world.write_bytes(spoil(world.read_bytes()))
    assert "damaged" in refusal(place, "arena", tmp_path)
    collidectl("release", "archive", "--endpoint", daemon.listen)
    archive(daemon, place)
    assert fetch(place, "arena", tmp_path / "again.db")["finished"]
    assert len(objects(place, match, ".db")) == 1


def test_the_archive_keeps_what_the_world_prunes_and_reports_what_it_missed(
    daemon, place, tmp_path
):
    kept, missed = (Match(daemon, name, keep_ticks=60) for name in ("kept", "missed"))
    for _ in range(6):
        kept.play(40)
        missed.play(2)
        assert "gap" not in archive(daemon, place)
    missed.play(400)
    assert "gap: ticks 13 to " in archive(daemon, place)
    for match in (kept, missed):
        match.call("finish")
    archive(daemon, place)
    assert kept.call("state", ids=[])["first_tick"] > 100
    assert fetch(place, "kept", tmp_path / "kept.db")["from"] == 1

    fetched = fetch(place, "missed", tmp_path / "missed.db")
    assert fetched["finished"] and "--to 12 " in fetched["notes"]
    assert holds(daemon)["archive"]["gap_ticks"] == fetched["from"] - 13
    assert fetch(place, "missed", tmp_path / "before.db", "--to", 12)["tick"] == 12


def test_a_dropped_file_that_was_deleted_is_a_gap_after_a_restart(daemon, place, tmp_path):
    early, late = Match(daemon, "early").play(10), Match(daemon, "late", labels={"a": "b"}).play(7)
    archive(daemon, place)
    early.play(5).call("drop")
    late.call("finish")
    late.call("drop")
    for kept in daemon.data.glob("*.dropped"):
        kept.unlink()
    daemon.restart()
    said = archive(daemon, place)
    assert f"gap: ticks 11 to 15 of early ({early.uid}) were dropped" in said
    assert holds(daemon)["archive"] | {"lag_ms": 0} == {
        "name": "archive",
        "backlog": 0,
        "lag_ms": 0,
        "gap_ticks": 5,
    }
    assert fetch(place, "late", tmp_path / "late.db")["finished"]
    assert "gap" not in archive(daemon, place)


def test_the_relay_waits_for_its_daemon_and_its_folder(start_daemon, start_relay, place, tmp_path):
    daemon = start_daemon(start=False)
    relay = start_relay(daemon, "--archive", place)
    relay.wait_to_say("cannot reach the daemon")
    away = place.rename(tmp_path / "unmounted")
    daemon.start()
    match = Match(daemon).play(20)
    relay.wait_to_say("cannot write to the archive")
    match.play(20).call("finish")
    assert not place.exists() and holds(daemon)["archive"]["backlog"] == 1
    away.rename(place)
    wait_until_level(daemon, "archive")
    assert "can write to the archive" in relay.log()
    assert fetch(place, "arena", tmp_path / "arena.db")["tick"] == 40

    place.rename(away)
    match = Match(daemon, "late").play(1)
    hasty = start_relay(daemon, "--archive", "./unused", "--name", "other", "--drain-seconds", 0)
    hasty.wait_to_say("under the hold other.archive")
    with daemon.paused():
        assert hasty.stop() == 1
    assert "stopped before the archive had everything" in hasty.log()


@pytest.mark.parametrize(
    "flags, status, said",
    [
        ([], 2, "say where to"),
        (["--archive", ""], 2, "say where to"),
        (["--archive", "/dev/null"], 1, "not a folder"),
        (["--archive", "x", "--json"], 2, "need --nats"),
        (["--archive", "x", "--name", "a/b"], 2, "--name takes"),
    ],
)
def test_bad_options_are_refused(daemon, flags, status, said):
    assert said in relay_once(daemon, *flags, status=status)
    assert not holds(daemon)

"""A finished match stays finished, and what was played reaches the archive."""

import json
import re
import shutil

import pytest

from fleet.relaying import Match, consume, fetch, holds, relay_once, ticks_in, wait_until_level
from support import ROOT, collidectl, wait_for


def listed(place):
    return collidectl("worlds", "--archive", place, "--csv").stdout


def kept_files(daemon):
    return list(daemon.data.glob("*.dropped*"))


@pytest.fixture
def flags(place, nats):
    return ["--archive", place, "--nats", nats.urls]


@pytest.fixture
def moved(daemon, start_daemon, place, flags):
    """A match, and its successor on another daemon."""
    match = Match(daemon, labels={"map": "cave"}).play(10)
    relay_once(daemon, *flags)
    other = start_daemon()
    relay_once(other, *flags)
    fetch(place, "arena", other.data / "arena.db")
    return match, Match(other, seed=2).play(6)


@pytest.mark.parametrize("is_dropped", [False, True])
def test_a_daemon_that_comes_back_does_not_undo_a_finished_match(
    moved, start_daemon, place, nats, flags, tmp_path, is_dropped
):
    old, successor = moved
    successor.call("finish")
    ticks, changes = successor.ticks(), successor.changes()
    if is_dropped:
        successor.call("drop")
    relay_once(successor.daemon, *flags)
    before, told = listed(place), nats.messages()
    assert consume(told)[0] == changes

    old.daemon.restart()
    old.play(20).call("open", labels={"map": "other"})
    said = relay_once(old.daemon, *flags)
    assert re.search("warn .* rival history", said) and re.search("warn .* not published", said)
    assert fetch(place, "arena", tmp_path / "early.db", "--to", 14)["tick"] == 14
    assert ticks_in(tmp_path / "early.db", start_daemon) == ticks[:14]
    old.call("finish")
    rival_ticks = old.ticks()
    old.call("drop")
    assert re.search(r"warn .*\.rival", relay_once(old.daemon, *flags))

    assert nats.messages() == told
    assert "cave" in listed(place) and len(listed(place).splitlines()) == len(before.splitlines())
    assert fetch(place, "arena", tmp_path / "arena.db")["finished"]
    assert ticks_in(tmp_path / "arena.db", start_daemon) == ticks
    (rival,) = place.glob("*/*.rival")
    assert ticks_in(rival, start_daemon) == rival_ticks
    assert not kept_files(old.daemon)


def test_a_finish_beats_a_clock_that_resumed_and_still_runs(
    moved, start_relay, start_daemon, place, nats, flags, tmp_path
):
    old, successor = moved
    relay_once(successor.daemon, *flags)
    old.daemon.restart()
    start_relay(old.daemon, *flags)
    old.play(5)
    wait_until_level(old.daemon, "archive", "nats")
    successor.play(5).call("finish")
    relay_once(successor.daemon, *flags)
    old.play(20)
    wait_until_level(old.daemon, "archive", "nats")

    ticks, events = consume(nats.messages())
    assert (ticks, events[-1]) == (successor.changes(), ("finished", 21))
    assert fetch(place, "arena", tmp_path / "arena.db")["finished"]
    assert ticks_in(tmp_path / "arena.db", start_daemon) == successor.ticks()


def test_a_relay_that_outlives_its_daemon_learns_of_the_finish(
    daemon, start_daemon, start_relay, place, nats, flags
):
    old = Match(daemon).play(10)
    start_relay(daemon, *flags)
    wait_until_level(daemon, "archive", "nats")
    daemon.stop()
    other = start_daemon()
    fetch(place, "arena", other.data / "arena.db")
    Match(other).call("finish")
    relay_once(other, *flags)
    told = nats.messages()
    daemon.start()
    old.play(10)
    wait_until_level(daemon, "nats")
    assert nats.messages() == told


def test_a_copy_that_was_only_left_behind_does_not_end_the_match(moved, place, flags, tmp_path):
    old, successor = moved
    relay_once(successor.daemon, *flags)
    old.call("finish")
    relay_once(old.daemon, *flags)
    successor.play(1).call("finish")
    relay_once(successor.daemon, *flags)
    assert fetch(place, "arena", tmp_path / "arena.db")["tick"] == 17


@pytest.mark.parametrize("is_finished", [False, True])
def test_a_copy_that_was_cut_short_is_a_fork(daemon, place, nats, flags, tmp_path, is_finished):
    match = Match(daemon, labels={"map": "cave"}).play(10)
    if is_finished:
        match.call("finish")
    relay_once(daemon, *flags)
    files, told = set((place / match.uid).iterdir()), nats.messages(match.uid)
    assert fetch(place, "arena", tmp_path / "whole.db", "--to", 10)["uid"] == match.uid

    fetched = fetch(place, "arena", daemon.data / "what-if.db", "--to", 4)
    what_if = Match(daemon, "what-if", seed=2).play(1)
    assert fetched["uid"] == what_if.uid != match.uid and "fork" in fetched["notes"]
    assert what_if.call("finish")["labels"] == {}
    relay_once(daemon, *flags)
    assert (set((place / match.uid).iterdir()), nats.messages(match.uid)) == (files, told)
    assert fetch(place, "what-if", tmp_path / "what-if.db")["tick"] == 5


def test_a_name_is_reused_at_once(daemon, start_daemon, start_relay, place, nats, flags, tmp_path):
    relay = start_relay(daemon, *flags)
    wait_until_level(daemon, "archive", "nats")
    played = []
    for number in range(6):
        match = Match(daemon, "room", seed=number).play(4 + number)
        if number != 3:
            match.call("finish")
        played.append((match, match.ticks(), match.changes(), number != 3))
        match.call("drop")
    assert relay.stop() == 0 and "warn" not in relay.log()
    assert not kept_files(daemon)

    for match, ticks, changes, is_finished in played:
        path = tmp_path / f"{match.uid}.db"
        assert fetch(place, match.uid, path)["finished"] == is_finished
        assert ticks_in(path, start_daemon) == ticks
        ends = [("finished", match.tick)] * is_finished + [("dropped", match.tick)]
        assert consume(nats.messages(match.uid)) == (changes, [("opened", 0), *ends])


def test_a_dropped_file_is_kept_through_a_kill_until_every_hold_has_it(daemon, place, tmp_path):
    Match(daemon).play(1).call("drop")
    assert not kept_files(daemon)
    for name in ("first", "second"):
        relay_once(daemon, "--archive", place / name, "--name", name)
    match = Match(daemon).play(7)
    daemon.restart()
    match.call("drop")
    daemon.restart()
    assert daemon.call(op="worlds")["worlds"] == []
    assert daemon.refusal(op="dropped_log", name="arena", uid="../" + "0" * 29)["path"] == "uid"

    assert "gap" not in relay_once(daemon, "--archive", place / "first", "--name", "first")
    assert fetch(place / "first", "arena", tmp_path / "arena.db")["tick"] == 7
    assert kept_files(daemon)
    for name in ("first", "second"):
        collidectl("release", f"{name}.archive", "-e", daemon.listen)
    assert not kept_files(daemon)


@pytest.mark.parametrize("lost", ["*", "*.json", "*-11-20-*.log"])
def test_what_the_archive_loses_of_a_running_match_is_sent_again(
    daemon, start_daemon, place, tmp_path, lost
):
    match = Match(daemon, labels={"map": "cave"})
    for _ in range(3):
        match.play(10)
        assert "warn" not in relay_once(daemon, "--archive", place)
    for path in (place / match.uid).glob(lost):
        path.unlink()
    match.play(1)
    assert "sent again" in relay_once(daemon, "--archive", place)
    assert fetch(place, "arena", tmp_path / "arena.db")["notes"] == ""
    assert ticks_in(tmp_path / "arena.db", start_daemon) == match.ticks()


def test_a_relay_starts_without_its_folder(daemon, start_relay, place, nats, flags):
    place.write_text("in the way")
    match = Match(daemon).play(5)
    match.call("finish")
    relay = start_relay(daemon, *flags)
    relay.wait_to_say("cannot write to the archive")
    wait_until_level(daemon, "nats")
    wait_for(lambda: "archive" in holds(daemon))
    assert holds(daemon)["archive"]["backlog"] == 1
    place.unlink()
    wait_until_level(daemon, "archive")
    assert list(place.glob("*/*.db")) and relay.stop() == 0


def test_sql_counts_the_copies_of_a_match_once(daemon):
    match = Match(daemon).play(3)
    match.call("close")
    shutil.copy(daemon.data / "arena.db", daemon.data / "again.db")
    match.play(2)
    done = collidectl("sql", "-e", daemon.listen, "--all", "--csv", "SELECT max(tick) FROM ticks")
    assert done.stdout.splitlines()[1:] == [f"arena,{match.uid},5"]
    assert "copy of arena" in done.stderr


def test_then_answers_when_no_match_is_selected(daemon):
    first, then = "SELECT count(*) AS n FROM marks", "SELECT count(*), total(n) FROM rows"
    done = collidectl("sql", "-e", daemon.listen, "--all", "--json", first, "--then", then)
    assert list(json.loads(done.stdout).values()) == [0, 0]


def test_the_manual_names_players_who_have_left(daemon):
    def ask(marker, *params):
        page = (ROOT / "docs/history.md").read_text().replace("\n>", "\n")
        (sql,) = (sql for sql in re.findall(r'"(\n[^"]*)" --then', page) if marker in sql)
        return daemon.call(op="sql", world="arena", sql=sql, params=params)["rows"]

    def player(id, tag):
        return {"id": id, "pos": [0, 50 * id], "radius": 2, "tag": tag}

    match = Match(daemon)
    match.call("step", spawn=[player(1, "cheat"), player(2, "honest")])
    match.call("step", move=[[1, 9, 0], [2, 3, 0]])
    match.call("step", despawn=[1, 2], mark=[{"type": "death", "bodies": [1, 2]}])
    match.call("step", spawn=[player(1, "newcomer")])
    match.call("step", move=[[1, 1, 0]])
    assert ask("intents") == [["cheat", 9]]
    assert ask("killer", "cheat") == [[3, "honest"]]


def test_a_label_with_a_nul_is_refused_for_that(daemon):
    assert "NUL" in daemon.refusal(op="open", world="arena", labels={"a": "b\0"})["message"]

"""Selecting matches, and one statement across them."""

import datetime
import os
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from service.talk import World, box
from support import program, wait_for

MIDNIGHT = datetime.datetime.combine(
    datetime.datetime.now(datetime.UTC).date(), datetime.time(), datetime.UTC
)
ODD = "'; DROP TABLE rows; --\x1b[2J"


@pytest.fixture
def matches(daemon):
    """Their uids. They began in the order c, a, b, and have 1, 2 and 3 ticks by name."""
    labels = {
        "c": {"map": "cave", "players": "ann bob"},
        "a": {"map": "cave", "players": "joanna"},
        "b": {"map": ODD, "players": "ann"},
    }
    uids = {}
    for name in labels:
        world = World(daemon, name, labels=labels[name])
        for tick in range("abc".index(name) + 1):
            world.step(spawn=[box(1)] * (tick == 0), move=[[1, 3, 0]])
        uids[name] = world.opened["uid"]
        wait_for(
            lambda w=world: datetime.datetime.now().timestamp() * 1000 > w.opened["started_ms"] + 2
        )
    daemon.call(op="finish", world="c")
    return uids


@pytest.fixture(params=["daemon", "folder", "archive"])
def source(request, daemon, matches, ctl, tmp_path):
    """The options that name where the matches are."""
    if request.param == "archive":
        ctl("relay", "--once", "--archive", tmp_path / "archive")
        return ["--archive", tmp_path / "archive"]
    return [] if request.param == "daemon" else ["--folder", daemon.data]


def test_matches_are_selected_by_label_state_and_order(ctl, source):
    def names(*selection):
        listed = [world["name"] for world in ctl.rows("worlds", *source, *selection)]
        asked = ctl.rows("sql", *source, "--all", *selection, "SELECT 1")
        assert sorted(row["world"] for row in asked) == sorted(listed)
        return listed

    assert names() == ["a", "b", "c"]
    assert names("--label", "map=cave") == ["a", "c"]
    assert names("--label", f"map={ODD}") == ["b"]
    assert names("--label", "players~=ann") == ["b", "c"]
    assert names("--label", "players~=ann", "--label", "map=cave") == ["c"]
    assert names("--finished") == ["c"]
    assert names("--last", 2) == ["a", "b"]
    assert names("--since", "1h", "ago") == ["a", "b", "c"]
    assert names("--until", "1h ago") == []
    table = ctl("worlds", *source).stdout
    assert "map=cave, players=ann bob" in table and "finished" in table and "\x1b" not in table


def test_a_statement_runs_on_each_match_and_then_on_all(ctl, source, matches):
    each = ["sql", *source, "--since", "1h ago", "SELECT max(x) AS x FROM positions WHERE body = ?"]
    each += ["--param", 1]
    assert ctl.rows(*each) == [
        {"world": name, "uid": matches[name], "x": x} for name, x in [("c", 9), ("a", 3), ("b", 6)]
    ]
    # A whole REAL must not divide as an integer would.
    then = "SELECT count(DISTINCT uid) AS matches, sum(x) / 4 AS share FROM rows"
    assert ctl.rows(*each, "--then", then) == [{"matches": 3, "share": 4.5}]


def test_then_keeps_names_and_values_as_they_are(ctl, matches):
    odd = f"SELECT value AS \"{ODD}\", 1 AS world, x'00ff' AS blob, NULL AS absent FROM labels"
    rows = ctl.rows("sql", "--last", 1, odd, "--then", "SELECT * FROM rows LIMIT 1")
    assert rows == [
        {
            "world": "b",
            "uid": matches["b"],
            ODD: ODD,
            "world:2": 1,
            "blob": [0, 255],
            "absent": None,
        }
    ]
    none = ["sql", "--all", "SELECT * FROM marks", "--then", "SELECT count(*) AS n FROM rows"]
    assert ctl.rows(*none) == [{"n": 0}]
    assert ctl.rows("sql", "b", "SELECT tick FROM ticks", "--then", none[-1]) == [{"n": 2}]


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["--label", "cave"], 2, "NAME=VALUE"),
        (["--label", "a=1", "--label", "a=2"], 2, "twice"),
        (["--since", "someday"], 2, "--since takes a time"),
        (["--since", "today", "--until", "today"], 2, "must be after"),
        (["--all", "--world", "a"], 2, "not both"),
        (["--folder", "missing"], 1, "cannot read missing"),
        (["--folder", ".", "--endpoint", "ipc://none"], 2, "choose one"),
        (["--all", "--then", "SELECT nonsense FROM rows"], 1, "--then: no such column"),
        (["--all", "--then", "DELETE FROM rows"], 2, "one SELECT"),
        (["--all", "--then", "SELECT 1; SELECT 2"], 2, "one SELECT"),
    ],
)
def test_mistakes_are_named(ctl, matches, arguments, status, complaint):
    done = ctl("sql", "SELECT 1", *arguments, status=status)
    assert complaint in done.stderr and done.stdout == ""


def test_days_are_named_as_people_name_them(ctl, daemon):
    for days_ago in range(1, 10):
        World(daemon, f"d{days_ago}").call("close")
        noon = MIDNIGHT + datetime.timedelta(days=-days_ago, hours=12)
        with closing(sqlite3.connect(daemon.data / f"d{days_ago}.db", isolation_level=None)) as db:
            db.execute("UPDATE world SET started_ms = ?", [int(noon.timestamp() * 1000)])

    def names(since, until, zone="UTC"):
        listed = ctl.rows("worlds", "--since", since, "--until", until, env={"TZ": zone})
        return [world["name"] for world in listed]

    def day(days_ago):
        return (MIDNIGHT - datetime.timedelta(days=days_ago)).strftime("%A")

    if datetime.datetime.now(datetime.UTC) - MIDNIGHT > datetime.timedelta(hours=23, minutes=57):
        pytest.skip("the day may change during the test")
    for days_ago in range(1, 7):
        assert names(day(days_ago).lower(), day(days_ago - 1)[:3]) == [f"d{days_ago}"]
    assert names(day(0), day(-1)) == []
    assert names(f"last {day(0)}", day(-1)) == ["d7"]
    assert names("yesterday", "today") == names("yesterday 11:59", "yesterday 12:01") == ["d1"]
    assert names("yesterday 12:01", "now") == []
    assert len(names("2 weeks ago", "now")) == 9


def test_a_match_that_cannot_be_read_is_left_out_and_fails_the_command(ctl, daemon, matches):
    (daemon.data / "junk.db").write_text("not a world")
    with closing(sqlite3.connect(daemon.data / "c.db", isolation_level=None)) as db:
        db.execute("UPDATE log SET checksum = ~checksum WHERE tick = 2")
    count = "SELECT count(*) FROM positions"
    done = ctl("sql", "--all", count, "--then", "SELECT world FROM rows", "--csv", status=1)
    assert done.stdout.split() == ["world", "a", "b"]
    assert "Leaving out junk" in done.stderr and "Leaving out c" in done.stderr
    assert "leaves out 2 matches" in done.stderr


SLOW = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {})
          SELECT (SELECT max(i) FROM n) + count(*) AS n FROM ticks"""


def test_a_match_that_outlasts_the_daemons_deadline_is_asked_as_a_copy(
    ctl, daemon, matches, tmp_path
):
    daemon.flags = ["--sql-seconds", "0.001"]
    daemon.restart()
    (scratch := tmp_path / "scratch").mkdir()
    done = ctl(
        "sql", "--label", "map=cave", SLOW.format(100_000), "--csv", env={"TMPDIR": str(scratch)}
    )
    assert done.stdout.split()[1:] == [f"c,{matches['c']},100003", f"a,{matches['a']},100001"]
    assert "is being copied" in done.stderr and os.listdir(scratch) == []


def test_an_endless_statement_on_a_folder_can_be_interrupted(daemon, matches):
    command = [program("collidectl"), "sql", "--folder", daemon.data, SLOW.format("1e18")]
    with subprocess.Popen(command, env=os.environ | {"COLLIDED": program("collided")}) as asking:
        try:
            with pytest.raises(subprocess.TimeoutExpired):
                asking.wait(2.5)  # past a shared daemon's deadline
            asking.send_signal(signal.SIGTERM)
            assert asking.wait(60) == -signal.SIGTERM
        finally:
            asking.kill()

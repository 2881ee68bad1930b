import sqlite3
import subprocess

import pytest
from witness import gather, sql

from support import SANITIZE, pair_hash, program

WALL, HERO, COIN, GHOST, SHOT = 1, 2, 3, 4, 5


@pytest.fixture
def ask(daemon):
    """A hero runs into a wall in tick 2, just past a coin. A shot lives for ticks 3 and 4."""
    daemon.call(op="open", world="w")
    for commands in [
        {
            "spawn": [
                {"id": WALL, "kind": "wall", "pos": [100, 0], "size": [10, 100], "tag": "door"},
                {"id": HERO, "pos": [0, 0], "size": [10, 10], "tag": "hero"},
                {"id": COIN, "kind": "sensor", "pos": [50, 10], "radius": 2},
                {"id": GHOST, "pos": [30, 0], "size": [10, 10], "layer": 2, "mask": 2},
            ]
        },
        {"move": [[HERO, 200, 0]], "mark": [{"type": "dash", "data": {"by": 'a "b"\n', "n": 0.1}}]},
        {"spawn": [{"id": SHOT, "pos": [0, 50], "radius": 1, "ttl": 2, "tag": "shot"}]},
        {},
        {"move": [[HERO, -1, 0]]},
    ]:
        daemon.call(op="step", world="w", **commands)
    return lambda op, **request: daemon.ask(op=op, world="w", **request)


def test_explain_says_what_blocked_and_when(ask):
    told = ask("explain", a=HERO, b=WALL, at=2)
    assert (told["verdict"], told["begin"][0]["time"], told["gap"]) == ("begin", 0.45, 0)
    assert told["a"]["requested"] == [200, 0]
    assert told["a"]["path"] == [[0, 0, 0], [0.45, 90, 0], [1, 90, 0]]
    assert "2 (hero) was blocked by 1 at time 0.45" in told["summary"]
    assert [ask("explain", a=HERO, b=WALL, at=at)["verdict"] for at in (3, 5)] == [
        "continue",
        "end",
    ]


def test_explain_measures_a_miss_along_the_way(ask):
    told = ask("explain", a=HERO, b=COIN, at=2)
    assert (told["verdict"], told["closest"]["distance"]) == ("missed", 3)
    assert 0.22 <= told["closest"]["time"] <= 0.28


def test_explain_tells_filtered_absent_and_not_recorded_apart(ask):
    told = ask("explain", a=HERO, b=GHOST, at=2)
    assert (told["verdict"], told["filter"]) == ("filtered", "mask")
    assert "The mask of 4, 0x2" in told["summary"]
    assert [ask("explain", a=HERO, b=SHOT, at=at)["verdict"] for at in (0, 2, 5)] == ["absent"] * 3
    assert ask("explain", a=HERO, b=WALL, at=6)["error"]["code"] == "not_recorded"


def test_resolve_finds_bodies_that_are_gone_and_ticks_by_time(ask):
    assert ask("resolve", tag="shot")["ids"] == [SHOT]
    assert ask("resolve", tag="shot", at=5)["ids"] == []
    assert ask("resolve", ids=[SHOT, COIN, HERO, 99])["tags"] == [[HERO, "hero"], [SHOT, "shot"]]
    times = [tick["time_ms"] for tick in ask("ticks")["ticks"]]
    assert ask("resolve", time_ms=times[2])["tick"] == sum(time <= times[2] for time in times)
    assert ask("resolve", time_ms=times[0] - 1)["error"]["code"] == "not_recorded"


def test_logged_commands_make_the_same_world_again(daemon, ask):
    daemon.call(op="open", world="again")
    for tick in ask("ticks", want=["commands"])["ticks"]:
        commands = tick["commands"]
        edits = commands["batches"][0] if commands["batches"] else {}
        reply = daemon.call(op="step", world="again", move=commands["move"], **edits)
        assert reply["hash"] == tick["hash"]
    assert ask("ticks", want=["paths"], body=HERO)["ticks"][0]["paths"] == [[HERO, 0.45, 90, 0]]


def test_pages_keep_to_the_first_pages_range(daemon, ask):
    first = ask("ticks", limit=3)
    daemon.call(op="step", world="w")
    last = ask("ticks", limit=3, cursor=first["next"])
    assert (first["progress"], [t["tick"] for t in last["ticks"]]) == (0.6, [4, 5])
    assert "next" not in last


def test_a_world_with_no_ticks_has_an_empty_history(daemon):
    daemon.call(op="open", world="new")
    for op, key in [("ticks", "ticks"), ("contacts", "contacts"), ("timeline", "buckets")]:
        assert gather(daemon, key, op=op, world="new") == []
    assert daemon.call(op="verify", world="new")["verified"] == 0
    for table in (
        "ticks",
        "bodies",
        "latest_bodies",
        "positions",
        "intents",
        "contacts",
        "contact_ticks",
        "hits",
        "ground",
        "marks",
    ):
        assert sql(daemon, "new", f"SELECT * FROM {table}") == []
    daemon.call(op="fork", world="new", name="newer")
    assert daemon.call(op="step", world="newer")["tick"] == 1


@pytest.mark.parametrize(
    ("op", "fields", "code", "path"),
    [
        ("ticks", {"from": 6}, "not_recorded", "from"),
        ("ticks", {"from": 3, "to": 2}, "invalid", "to"),
        ("ticks", {"cursor": "1.2"}, "invalid", "cursor"),
        ("ticks", {"cursor": "0.0.0.0.0"}, "invalid", "cursor"),
        ("contacts", {"cursor": "1.99.1.0.0"}, "not_recorded", "cursor"),
        ("contacts", {"body": 1, "pair": "0" * 16}, "invalid", "pair"),
        ("track", {"body": 1, "limit": 0}, "invalid", "limit"),
        ("track", {"body": 1, "every": 0}, "invalid", "every"),
        ("export", {"cursor": "7.0.0.0.0"}, "invalid", "cursor"),
        ("explain", {"a": 1, "b": 1}, "invalid", "b"),
        ("sql", {"sql": "SELEC 1"}, "invalid", "sql"),
        ("sql", {"sql": "SELECT modifier"}, "invalid", "sql"),
        ("sql", {"sql": 'SELECT * FROM "not authorized"'}, "invalid", "sql"),
        ("sql", {"sql": "SELECT json_extract('1', 'cannot modify')"}, "invalid", "sql"),
        ("sql", {"sql": "/* DELETE */ SELECT replace(nope, ') DELETE', '')"}, "invalid", "sql"),
        ("sql", {"sql": "WITH a AS (SELECT 1), replace AS (SELECT 2) SELECT b"}, "invalid", "sql"),
        ("sql", {"sql": " -- nothing"}, "invalid", "sql"),
        ("sql", {"sql": "SELECT 1; SELECT 2"}, "invalid", "sql"),
        ("sql", {"sql": "SELECT ?"}, "invalid", "params"),
        ("sql", {"sql": "SELECT ?", "params": [[1]]}, "invalid", "params[0]"),
        ("sql", {"sql": "SELECT printf('%.2000000000c', 'x')"}, "invalid", "sql"),
        ("sql", {"sql": "SELECT zeroblob(1e9)"}, "limit", "sql"),
        ("sql", {"sql": "SELECT printf('%2000000000d', 1)"}, "limit", "sql"),
        ("sql", {"sql": "SELECT 1 FROM hits" + ", hits" * 20}, "limit", ""),
    ],
)
def test_a_bad_question_is_named(ask, op, fields, code, path):
    error = ask(op, **fields)["error"]
    assert (error["code"], error.get("path", "")) == (code, path)


def test_sql_cannot_write_attach_or_load(daemon, ask, tmp_path):
    for statement in [
        "DELETE FROM log",
        "DELETE FROM ticks",
        "UPDATE bodies SET x = 0",
        "-- why not\n; update ticks SET nope = 0",
        "WITH t (x) AS (SELECT ')'), u AS (SELECT 2) DELETE FROM marks",
        "ALTER TABLE ticks ADD x",
        "CREATE INDEX i ON hits (x)",
        "SELECT 1; DELETE FROM ticks",
        "DROP TABLE snapshots",
        "CREATE TEMP TABLE t (x)",
        "WITH t AS (SELECT 1) INSERT INTO queue (seq) SELECT * FROM t",
        "PRAGMA journal_mode = OFF",
        "COMMIT",
        f"ATTACH '{tmp_path}/other.db' AS other",
        f"VACUUM INTO '{tmp_path}/copy.db'",
        f"SELECT load_extension('{program('collide')}')",
        "SELECT 1; DELETE FROM log",
    ]:
        assert ask("sql", sql=statement)["error"]["code"] == "forbidden", statement
    assert not [*tmp_path.iterdir()]
    assert ask("verify")["verified"] == 5


def test_endless_sql_runs_out_of_time(ask):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    assert ask("sql", sql=endless.format("max(i)"))["error"]["code"] == "busy"
    assert ask("sql", sql=endless.format("i"), limit=2)["rows"] == [[1], [2]]


@pytest.mark.parametrize(
    ("statement", "rows"),
    [
        ("SELECT tick FROM positions WHERE body = '2' AND tick > 1.5", [[2], [5]]),
        ("SELECT tick FROM positions WHERE body = 2 AND tick < 'x' AND tick > -4", [[1], [2], [5]]),
        ("SELECT tick FROM positions WHERE body = NULL OR tick = 2.5 OR tick < 0", []),
        ("SELECT count(*) FROM positions WHERE tick = 1 OR body = 2", [[6]]),
        ("SELECT tick FROM positions WHERE body = 2 ORDER BY tick DESC", [[5], [2], [1]]),
        (
            "SELECT tick, id FROM bodies WHERE tick IN (4, 3) AND id > 4 ORDER BY 1",
            [[3, 5], [4, 5]],
        ),
        ("SELECT a, b FROM contacts WHERE end_tick = 5", [[WALL, HERO]]),
        ("SELECT a FROM contacts WHERE end_tick IS NULL OR tick = 5", []),
        ("SELECT a FROM contacts WHERE body = 2 AND tick = 4", [[WALL]]),
        ("SELECT a FROM contacts WHERE body = 3 AND a = 1", []),
        (
            "SELECT x FROM bodies JOIN contacts ON bodies.tick = begin_tick AND id = b",
            [[90]],
        ),
        ("SELECT data ->> 'by', data ->> 'n' FROM marks", [['a "b"\n', 0.1]]),
        ("SELECT key FROM marks, json_each(data)", [["by"], ["n"]]),
        ("SELECT printf('%5.2f%% %s %04x', 1.5, 'of', 255)", [[" 1.50% of 00ff"]]),
        ("SELECT CAST(x'ff' AS TEXT), ''", [[b"\xff", ""]]),
    ],
)
def test_conditions_mean_what_sql_says(ask, statement, rows):
    reply = ask("sql", sql=statement)
    assert reply.get("rows") == rows, reply


def test_plain_sqlite_shows_the_ticks(daemon, ask):
    db = sqlite3.connect(f"file:{daemon.data}/w.db?mode=ro", uri=True)
    rows = db.execute("SELECT tick, hash, bodies, begins, time FROM ticks").fetchall()
    db.close()
    assert rows[1][:4] == (2, ask("state", at=2)["hash"], 4, 1)
    assert rows[1][4].endswith("Z")


@pytest.mark.skipif(bool(SANITIZE), reason="a sanitised library needs a sanitised host")
def test_the_extension_loads_in_the_shell_and_in_python(daemon, ask):
    statement = "SELECT * FROM contacts WHERE body = 2"
    path = daemon.data / "w.db"
    shell = ["sqlite3", "-readonly", path, f".load {program('collide')}", statement]
    assert subprocess.check_output(shell, text=True) == f"{pair_hash(1, 2)}|1|2|2|5\n"

    db = sqlite3.connect(f"file:{path}?mode=ro", uri=True)
    db.enable_load_extension(True)
    db.load_extension(program("collide"))
    assert db.execute(statement).fetchall() == [(pair_hash(1, 2), 1, 2, 2, 5)]
    db.close()
    db = sqlite3.connect(":memory:")
    db.enable_load_extension(True)
    db.load_extension(program("collide"))
    with pytest.raises(sqlite3.OperationalError, match="no such table: settings"):
        db.execute(statement)
    db.close()

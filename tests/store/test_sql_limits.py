"""A statement stops at its deadline whatever it does, and its pages make one answer."""

import itertools
import os
import sqlite3
import threading
from contextlib import closing

import msgpack
import pytest
import zmq
from witness import sql

from support import collidectl


@pytest.fixture
def ask(daemon):
    daemon.call(op="open", world="w")
    return lambda statement, *params, **request: daemon.ask(
        op="sql", world="w", sql=statement, params=params, **request
    )


def processor_seconds(daemon):
    with open(f"/proc/{daemon.process.pid}/stat") as status:
        user, system = status.read().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


LETTERS = "a" * 65000
OBJECT = "{" + ",".join(f'"{key}":1' for key in range(6000)) + "}"


@pytest.mark.parametrize(
    ("call", "first", "second"),
    [
        ("ltrim(x, y)", LETTERS, "b" * 64999 + "a"),
        ("trim(x, y)", "é" * 32000, "è" * 31999 + "é"),
        ("instr(x, y)", LETTERS, "a" * 32000 + "b"),
        ("replace(x, y, 1)", LETTERS, "a" * 32000 + "b"),
        ("(x LIKE y)", LETTERS, "%" + "a" * 250 + "b"),
        ("(x GLOB y)", LETTERS, "*" + "[a]" * 80 + "b"),
        ("json_patch(x, y)", OBJECT, OBJECT),
        ("strftime(x, y)", "%d" * 32000, "2020-01-01"),
        ("printf(x, y)", "%d" * 32000, 1),
    ],
    ids=lambda value: str(value)[:12],
)
def test_thousands_of_slow_calls_in_one_row_stop_at_the_deadline(daemon, ask, call, first, second):
    """Unchecked, these take up to hours. A busy machine adds no processor time."""
    total = "+".join([f"({'+'.join([call] * 60)})"] * 30)
    source = "WITH t (x) AS MATERIALIZED (SELECT ?), u (y) AS MATERIALIZED (SELECT ?)"
    reply = ask(f"{source} SELECT {total} FROM t, u", first, second)
    assert reply["ok"] or reply["error"]["code"] == "busy", reply
    assert processor_seconds(daemon) < 8


@pytest.mark.parametrize(
    "step",
    ["SELECT (SELECT x FROM t{0}) + (SELECT x FROM t{0})", "SELECT x + x FROM t{0}"],
)
def test_a_statement_that_doubles_as_it_compiles_is_stopped(ask, step):
    tables = [f"t{n + 1} (x) AS ({step.format(n)})" for n in range(40)]
    first = "t0 (x) AS (SELECT column1 FROM (VALUES (1), (2)))"
    reply = ask(f"WITH {first}, {', '.join(tables)} SELECT x FROM t40")
    assert reply["error"]["code"] in ("limit", "busy")
    assert ask("SELECT 1")["rows"] == [[1]]


def test_replaced_functions_answer_as_sqlites_own(ask):
    values = [None, "", "a", "aab ba", "Éa_é%", "é", "ab", "%a_", "*[a-b]", "_é%%", "a\\_%", 121, 1]
    calls = ["ltrim(?1, ?2)", "rtrim(?1, ?2)", "trim(?1, ?2)", "instr(?1, ?2)", "?1 GLOB ?2"]
    calls += ["?1 LIKE ?2", "?1 LIKE ?2 ESCAPE '\\'", "?1 LIKE ?2 ESCAPE 'é'", "trim(?1)"]
    calls += ["instr(CAST(?1 AS BLOB), CAST(?2 AS BLOB))", "instr(?1, CAST(?2 AS BLOB))"]
    statement = f"SELECT {', '.join(calls)}"
    with closing(sqlite3.connect(":memory:")) as plain:
        for pair in itertools.product(values, repeat=2):
            assert ask(statement, *pair)["rows"] == [[*plain.execute(statement, pair).fetchone()]]


def play(daemon, ticks):
    """Body 2 steps onto body 1 and off again."""
    for _ in range(ticks):
        tick = daemon.call(op="resolve", world="w")["last_tick"]
        spawn = [{"id": 1, "kind": "sensor", "pos": [0, 0], "radius": 1}]
        spawn += [{"id": id, "pos": [9 * id, 0], "radius": 1} for id in (2, 3)]
        place = [{"id": 2, "pos": [0 if tick % 4 < 2 else 18, 0]}]
        daemon.call(op="step", world="w", **({"set": place} if tick else {"spawn": spawn}))


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT tick, id, x FROM latest_bodies",
        "SELECT tick FROM ticks ORDER BY tick DESC",
        "SELECT body, count(*) FROM positions GROUP BY body ORDER BY body DESC",
        "SELECT * FROM contacts",
    ],
)
def test_pages_are_one_answer_while_the_match_goes_on(daemon, ask, statement):
    play(daemon, 9)
    right, reply = ask(statement)["rows"], ask(statement, limit=1)
    rows = reply["rows"]
    while "next" in reply:
        play(daemon, 3)
        reply = ask(statement, limit=1, cursor=reply["next"])
        rows += reply["rows"]
    assert rows == right and len(rows) > 1


def test_a_page_that_would_not_follow_the_last_is_refused(daemon, ask):
    daemon.call(op="open", world="w", keep_ticks=10)
    play(daemon, 10)
    statements = [f"SELECT tick FROM ticks WHERE tick > {tick}" for tick in (0, 5)]
    cursors = [ask(statement, limit=2)["next"] for statement in statements]
    play(daemon, 3)
    error = ask(statements[0], cursor=cursors[0])["error"]
    assert (error["code"], error["path"]) == ("conflict", "cursor")
    assert ask(statements[1], cursor=cursors[1])["rows"] == [[8], [9], [10]]


def export_meanwhile(daemon, before_request, happen, *arguments, status, busy=()):
    """Runs collidectl through a relay, which calls `happen` just before its nth `sql` request, and
    refuses those whose numbers are in `busy`."""
    relay = zmq.Context.instance().socket(zmq.ROUTER)
    relay.bind(f"ipc://{daemon.folder}/relay")
    finished = threading.Event()

    def serve():
        count = 0
        while not finished.is_set():
            if relay.poll(20):
                *envelope, frame = relay.recv_multipart()
                count += (is_sql := msgpack.unpackb(frame)["op"] == "sql")
                if is_sql and count == before_request:
                    happen()
                reply = daemon.send(frame)
                if is_sql and count in busy:
                    reply |= {"ok": False, "error": {"code": "busy", "message": "out of time"}}
                relay.send_multipart([*envelope, msgpack.packb(reply)])

    server = threading.Thread(target=serve)
    server.start()
    try:
        where = ["--endpoint", f"ipc://{daemon.folder}/relay"]
        return collidectl("export", "w", *where, *arguments, status=status)
    finally:
        finished.set()
        server.join()
        relay.close(0)


def test_an_export_that_retention_overtakes_has_no_gap(daemon, tmp_path):
    daemon.call(op="open", world="w", keep_ticks=40)
    play(daemon, 40)
    path = tmp_path / "w.sqlite"
    said = export_meanwhile(daemon, 2, lambda: play(daemon, 3), "--output", path, status=0).stderr
    with closing(sqlite3.connect(path)) as db:
        ticks = [tick for (tick,) in db.execute("SELECT tick FROM ticks")]
        assert db.execute("SELECT count(*) FROM bodies").fetchone() == (3 * len(ticks),)
    assert ticks == [*range(ticks[0], 41)] and f"ticks {ticks[0]} to 40" in said

    path.unlink()
    said = export_meanwhile(daemon, 11, lambda: play(daemon, 5), "--output", path, status=1).stderr
    assert "was pruned" in said and not path.exists()


def test_an_export_asks_again_for_what_ran_out_of_time(daemon, ask, tmp_path):
    play(daemon, 40)
    path = tmp_path / "w.sqlite"
    said = export_meanwhile(daemon, 0, None, "--output", path, status=1, busy=range(9, 999)).stderr
    assert said.count("out of time") == 1 and not path.exists()

    export_meanwhile(daemon, 0, None, "--output", path, status=0, busy={2, 3, *range(30, 36)})
    statement = "SELECT tick, id, x FROM bodies ORDER BY tick, id"
    with closing(sqlite3.connect(path)) as db:
        assert [*map(list, db.execute(statement))] == sql(daemon, "w", statement) != []


def test_an_export_never_joins_two_matches_of_one_name(daemon, ask, tmp_path):
    def start_again():
        daemon.call(op="drop", world="w")
        daemon.call(op="open", world="w")
        play(daemon, 9)

    play(daemon, 9)
    said = export_meanwhile(daemon, 11, start_again, "--output", tmp_path / "w.sqlite", status=1)
    assert "is now" in said.stderr and not [*tmp_path.iterdir()]


def test_a_step_sent_after_a_statement_does_not_show_in_it(daemon, ask):
    play(daemon, 1)
    statement = "SELECT max(tick), (SELECT max(tick) FROM ticks) FROM latest_bodies"
    for tick in range(1, 30):
        daemon.socket.send(msgpack.packb({"op": "sql", "world": "w", "sql": statement}))
        replies = [daemon.ask(op="step", world="w"), daemon.receive(daemon.socket)]
        assert [reply["rows"] for reply in replies if "rows" in reply] == [[[tick, tick]]]


def test_an_export_follows_a_world_that_grows_suddenly(daemon, ask, tmp_path):
    for _ in range(140):
        daemon.call(op="step", world="w")
    walls = [{"id": id, "kind": "wall", "pos": [3 * id, 0], "radius": 1} for id in range(1500)]
    for spawn in [walls] + [[]] * 49:
        daemon.call(op="step", world="w", spawn=spawn)
    collidectl("export", daemon.data / "w.db", "--output", tmp_path / "w.sqlite")
    statement = "SELECT tick, count(*) FROM bodies GROUP BY tick"
    with closing(sqlite3.connect(tmp_path / "w.sqlite")) as db:
        assert [*map(list, db.execute(statement))] == sql(daemon, "w", statement) != []

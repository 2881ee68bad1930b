import csv
import io
import json
import subprocess
import time
from datetime import UTC, datetime

import pytest

from support import pair_hash, program

BIG = 2**53 + 1
EVENTS = [
    (3, "begin", "player", "coin"),
    (4, "end", "player", "coin"),
    (4, "mark", None, None),
    (5, "begin", "wall", "player"),
    (8, "end", "wall", "player"),
]


def brief(events):
    return [(e["tick"], e["event"], e.get("a_tag"), e.get("b_tag")) for e in events]


def test_call_keeps_large_ids_whole_and_prints_refusals(ctl, arena):
    request = json.dumps({"op": "state", "world": "arena", "ids": [BIG]})
    assert json.loads(ctl("call", request).stdout)["bodies"][0]["id"] == BIG
    assert ctl("call", input="\ufeff" + request + "\r\n").stdout == ctl("call", request).stdout
    refused = ctl("call", '{"op": "step", "world": "arena", "tick": 99}', status=1)
    assert json.loads(refused.stdout)["error"]["code"] == "wrong_tick"
    assert "column" in ctl("call", "{op: 1}", status=2).stderr


def test_worlds_and_status(ctl, arena):
    assert [(w["name"], w["tick"]) for w in ctl.rows("worlds")] == [("arena", 10)]
    assert ctl("worlds").stdout.splitlines()[1].split()[:2] == ["arena", "10"]
    assert ctl.rows("status")[0]["ticks"] == 10
    assert "Ticks       10, mean" in ctl("status").stdout


def test_state_at_any_tick(ctl, daemon, arena):
    [state] = ctl.rows("state", "--at", 6)
    wanted = daemon.call(op="state", world="arena", at=6)
    assert state == {key: wanted[key] for key in ("tick", "hash", "bodies", "contacts")}
    assert "wall#1  player#2" in ctl("state", "arena", "--at", 6).stdout
    coins = csv.DictReader(io.StringIO(ctl("state", "--at=1", "-b", "coin", "--csv").stdout))
    assert [int(row["id"]) for row in coins] == [3, BIG]
    assert "99" in ctl("state", "--at", 99, status=1).stderr


def test_contacts_by_body_pair_and_range(ctl, arena):
    def spans(*arguments):
        return [(c["begin"], c["end"], c["b_tag"]) for c in ctl.rows("contacts", *arguments)]

    assert spans("--body", "player") == [(3, 4, "coin"), (5, 8, "player")]
    assert spans("--body", "player#2", "--body", 1) == [(5, 8, "player")]
    assert spans("--pair", pair_hash(2, 3)) == [(3, 4, "coin")]
    assert spans("--from", 4, "--to", 5) == [(5, 8, "player")]
    assert ctl("contacts", "--from", 9).stderr == "No contacts.\n"
    assert ctl("contacts", "--from", 9, "--csv").stdout == "begin,end,a,a_tag,b,b_tag,pair\n"


def test_track_and_ticks(ctl, arena):
    assert ctl("track", "player", "--from", 5, "--csv").stdout == "tick,x,y\n5,90,0\n8,85,0\n"
    assert [t["hash"] for t in ctl.rows("ticks")] == [tick["hash"] for tick in arena]
    [tick] = ctl.rows("ticks", "--from", 8, "--to", 8, "--want", "commands")
    assert tick["commands"]["move"] == [[2, -5, 0]]
    rows = csv.DictReader(io.StringIO(ctl("ticks", "--csv", "--body", 1).stdout))
    assert [row["tick"] for row in rows if row["begin"] == "1"] == ["5"]


def test_a_tag_must_name_one_body(ctl, arena):
    assert f"3, {BIG}" in ctl("track", "coin", status=2).stderr
    assert "'ghost'" in ctl("track", "ghost", status=1).stderr
    assert ctl.rows("explain", "player", "coin", "--at", 9)[0]["b"]["id"] == BIG


def test_explain_tells_a_miss_from_a_tick_not_recorded(ctl, arena):
    told = ctl("explain", "player", "wall", "--at", 5).stdout
    assert told.startswith("Tick 5: begin")
    assert "asked for  20,0" in told and "blocked by wall#1 at 95,0, time 0.5" in told
    assert ctl("explain", 2, 1, "--at", 2).stdout.startswith("Tick 2: missed")
    assert "not in the world" in ctl("explain", 2, 3, "--at", 9).stdout
    assert ctl("explain", 2, 1, "--at", 11, status=1).stdout == ""


def test_sql(ctl, arena):
    statement = "SELECT id, tag FROM latest_bodies WHERE tag = ? AND id > ?"
    assert ctl.rows("sql", statement, "--param", "coin", "--param", 3) == [
        {"id": BIG, "tag": "coin"}
    ]
    assert ctl("sql", "SELECT 1 AS n, NULL AS m, 2.5 AS x").stdout == "n  m    x\n1     2.5\n"
    ctl("sql", "DELETE FROM marks", status=1)
    assert "nope" in ctl("sql", "SELECT nope FROM ticks", status=1).stderr


def test_moments_as_times(ctl, daemon):
    daemon.call(op="open", world="arena")
    for _ in range(4):
        daemon.call(op="step", world="arena")
        time.sleep(0.005)
    stamps = [t["time_ms"] for t in daemon.call(op="ticks", world="arena")["ticks"]]
    third = datetime.fromtimestamp(stamps[2] / 1000, UTC)
    tokyo = {"TZ": "JST-9"}

    def ticks(*arguments):
        return [tick["tick"] for tick in ctl.rows("ticks", *arguments, env=tokyo)]

    shown = list(csv.DictReader(io.StringIO(ctl("ticks", "--csv", env=tokyo).stdout)))[2]["time"]
    iso = third.isoformat(timespec="milliseconds")
    for moment in (shown, shown.split()[1], iso, iso.replace("+00:00", "Z")):
        assert ticks("--from", moment) == [3, 4]
        assert ticks("--to", moment) == [1, 2, 3]
    assert ticks("--from", "5m ago") == ticks("--from", "1h30m", "ago") == [1, 2, 3, 4]
    assert ticks("--from", "2 minutes ago", "--to", "first") == [1]
    assert ticks("--from", "0s ago") == []
    assert ticks("--from", "last") == [4]
    ctl("state", "--at", "2d ago", status=1)
    for moment in ("soon", "5 ago", "-3", "25:00", "2026-02-30 10:00", ""):
        assert "--from takes a tick" in ctl("ticks", "--from", moment, status=2).stderr
    assert "0 to 4" in ctl("ticks", "--from", 5, status=1).stderr
    ctl("ticks", "--from", 3, "--to", 2, status=2)


def test_replay_prints_events_at_the_speed_asked(ctl, arena):
    assert brief(ctl.rows("replay")) == EVENTS
    assert ctl.rows("replay")[2]["data"] == {"by": BIG}
    assert brief(ctl.rows("replay", "--body", "wall")) == EVENTS[3:]
    phases = [e["event"] for e in ctl.rows("replay", "--from", 6, "--hits", "--continues")]
    assert phases == ["continue", "hit", "continue", "end"]
    started = time.monotonic()
    assert "\033" not in ctl("replay", "--speed", 0.25).stdout
    assert time.monotonic() - started >= 9 / 15


def test_tail_runs_from_the_past_into_the_present_through_a_restart(daemon, arena):
    command = [program("collidectl"), "tail", "-e", daemon.listen, "--from", "1", "--json"]
    with subprocess.Popen([*command, "--to", "12"], stdout=subprocess.PIPE, text=True) as tail:
        try:
            assert brief(json.loads(tail.stdout.readline()) for _ in EVENTS) == EVENTS
            daemon.restart()
            # The coin's id now belongs to something else.
            trap = {"id": 3, "kind": "sensor", "pos": [85, 0], "radius": 2, "tag": "trap"}
            daemon.call(op="step", world="arena", spawn=[trap])
            daemon.call(op="step", world="arena")
            assert brief(map(json.loads, tail.stdout)) == [(11, "begin", "player", "trap")]
            assert tail.wait() == 0
        finally:
            tail.kill()


@pytest.mark.parametrize(
    "question",
    [
        ["state"],
        ["contacts"],
        ["track", "player"],
        ["explain", "1", "2"],
        ["ticks"],
        ["replay"],
        ["verify"],
        ["export"],
        ["sql", "SELECT * FROM hits"],
    ],
    ids=lambda question: question[0],
)
def test_a_file_answers_as_its_daemon_did(ctl, daemon, arena, question):
    live = ctl(*question).stdout
    file = daemon.data / "arena.db"
    assert ctl("--file", file, *question).stdout == live != ""
    daemon.stop()
    before = sorted((path, path.read_bytes()) for path in daemon.data.iterdir() if path.is_file())
    assert ctl(question[0], file, *question[1:]).stdout == live
    assert before == sorted((p, p.read_bytes()) for p in daemon.data.iterdir() if p.is_file())

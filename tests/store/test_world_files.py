"""Files from this format's first release, from other rules, and in every kind of bad shape."""

import ctypes
import gzip
import json
import os
import shutil

import pytest
from witness import Witness, export, gather, sql, state, verify
from world_file import FIXTURE, connect, join, replace_row, reseal, row_bytes, sections

from support import collidectl


def facts_of(fixture):
    return json.loads(gzip.decompress(fixture.with_suffix(".json.gz").read_bytes()))


FACTS = facts_of(FIXTURE)
LAST = len(FACTS["ticks"])


def within(value, model):
    """`value` as JSON has it, less any field that a later release has added."""
    if isinstance(model, dict) and isinstance(value, dict):
        return {key: within(value.get(key, []), model[key]) for key in model}
    if isinstance(model, list) and isinstance(value, list | bytes) and len(value) == len(model):
        return [within(*both) for both in zip(value, model, strict=True)]
    return value


def assert_opens_whole(daemon, world, facts=FACTS):
    want = sorted({key for tick in facts["ticks"] for key in tick})
    ticks = gather(daemon, "ticks", op="ticks", world=world, want=want)
    assert within(ticks, facts["ticks"]) == facts["ticks"]
    for seen in facts["states"]:
        assert within(state(daemon, world, at=seen["tick"]), seen) == seen
    contacts = gather(daemon, "contacts", op="contacts", world=world)
    assert within(contacts, facts["contacts"]) == facts["contacts"]
    assert sql(daemon, world, "SELECT count(*) FROM contacts") == [[len(contacts)]]


@pytest.fixture
def path(daemon):
    """Of a copy of the fixture, which is the daemon's world `old`."""
    return shutil.copy(FIXTURE, daemon.data / "old.db")


def test_the_fixture_uses_every_field():
    bodies = [body for tick in FACTS["ticks"] for body in tick["spawned"] + tick["changed"]]
    fields = (
        "id pos kind size radius boxes tiles offset velocity response bounciness mass solid ghost "
        "one_way ttl remainder push_remainder layer mask group parent enabled tag"
    )
    assert {key for body in bodies for key in body} == set(fields.split())
    for records in (FACTS["ticks"], [tick["commands"] for tick in FACTS["ticks"]]):
        for key in {key for record in records for key in record}:
            assert any(record.get(key) for record in records), key
    with connect(f"{FIXTURE}") as db:
        for (table,) in db.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
        ).fetchall():
            assert db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] > 0, table


def test_the_fixture_of_format_2_uses_what_that_added():
    ticks = facts_of(FIXTURE.with_name("format-2.db"))["ticks"]

    def keys(entries):
        return {key for entry in entries for key in entry}

    bodies = [body for tick in ticks for body in tick["spawned"]]
    added = {"polygon", "chain", "angle", "max_slope", "step_height", "nudge", "stopped_by"}
    assert keys(bodies) >= added
    assert "shapes" in keys(body.get("tiles", {}) for body in bodies)
    assert any({"size", "radius"} <= set(body) for body in bodies)
    assert "cell" in keys(on for tick in ticks for on in tick["ground"])
    assert "cover" in keys(query for tick in ticks for query in tick["queries"])
    results = [one for tick in ticks for found in tick.get("results", []) for one in found]
    assert keys(results) >= {"cell", "cells"}


@pytest.mark.parametrize("name", ["format-1.db", "format-2.db"])
def test_a_file_of_each_format_opens_whole_and_goes_on(daemon, name):
    facts = facts_of(FIXTURE.with_name(name))
    shutil.copy(FIXTURE.with_name(name), daemon.data / "old.db")
    assert_opens_whole(daemon, "old", facts)
    opened = daemon.call(op="open", world="old")
    assert (opened["hash"], opened["sources"]["late"]) == (facts["ticks"][-1]["hash"], 7)
    assert_opens_whole(daemon, "old", facts)
    assert daemon.call(op="step", world="old", want=["marks"])["marks"][0]["type"] == "queued"


def test_ticks_of_other_rules_answer_everything_and_are_only_checksummed(daemon, path):
    with connect(path) as db:
        db.execute("UPDATE log SET rules = 77")
        for tick in range(1, LAST + 1):
            reseal(db, tick)
    assert_opens_whole(daemon, "old")
    for _ in range(3):
        daemon.call(op="step", world="old", move=[[1, 5, 5]])
    checked = verify(daemon, "old")
    assert "difference" not in checked
    assert (checked["checksummed"], checked["verified"], checked["other_rules"]) == (LAST, 3, [77])


def test_a_match_of_rules_1_goes_on_and_verify_says_what_rules_2_make_of_it(daemon, path):
    for _ in range(3):
        daemon.call(op="step", world="old", move=[[1, 5, 5]])
    rules = sql(daemon, "old", "SELECT rules, count(*) FROM ticks GROUP BY rules")
    assert rules == [[1, LAST], [2, 3]]
    checked = verify(daemon, "old")
    assert "difference" not in checked
    assert (checked["checksummed"], checked["verified"], checked["other_rules"]) == (LAST, 3, [1])
    alone = [verify(daemon, "old", **{"from": n, "to": n}) for n in range(1, LAST + 1)]
    changes = [one["first_change"] for one in alone if one["first_change"]]
    assert 0 < checked["unchanged"] == LAST - len(changes)
    assert checked["first_change"] == (changes[0] if changes else None)


def test_a_wall_that_1_0_0_gave_a_velocity_keeps_it_and_its_world_goes_on(daemon):
    """1.0.0 wrote the file: tick 1 spawns the wall with body 2 on top, and tick 2 moves that."""
    shutil.copy(FIXTURE.with_name("format-1-wall-velocity.db"), daemon.data / "old.db")
    daemon.call(op="step", world="old", set=[{"id": 1, "tag": "belt"}])
    daemon.call(op="fork", world="old", name="twin")
    for world in ("old", "twin"):
        assert daemon.call(op="step", world=world, move=[[2, 0, 5]])["moved"] == []
        assert state(daemon, world)["bodies"][0]["velocity"] == [60, 0]
    error = daemon.refusal(op="step", world="old", set=[{"id": 1, "velocity": [9, 0]}])
    assert error["path"] == "set[0].velocity"
    daemon.call(op="step", world="old", set=[{"id": 1, "velocity": [0, 0]}])

    checked = verify(daemon, "old")
    assert "difference" not in checked
    assert [checked[key] for key in ("checksummed", "unchanged", "verified")] == [2, 1, 3]
    assert checked["first_change"] == {"tick": 1, "body": None, "field": "commands"}
    daemon.call(op="close", world="old")
    assert collidectl("verify", daemon.data / "old.db").stdout.splitlines()[1:] == [
        "2 could only be checksummed: they were made under rules version 1, and this is version 2.",
        "1 of those come out the same under this version. The first that does not is tick 1, in "
        "`commands`. That is no fault of the log.",
    ]


def test_verify_names_the_first_tick_and_body_that_resolve_otherwise(daemon):
    daemon.call(op="open", world="w")
    spawn = [{"id": id, "pos": [id * 50, 0], "size": [4, 4]} for id in (1, 2, 3)]
    daemon.call(op="step", world="w", spawn=spawn)
    daemon.call(op="step", world="w", set=[{"id": 2, "group": 0x55}])
    daemon.call(op="step", world="w")
    daemon.call(op="close", world="w")
    with connect(daemon.data / "w.db") as db:
        head, *rest = sections(row_bytes(db, 2))
        at = head.index(b"\x04\x55") + 1  # the end of the field mask, and the group in the command
        replace_row(db, 2, join([head[:at] + b"\x56" + head[at + 1 :], *rest]))
    checked = verify(daemon, "w")
    found = checked["difference"]
    assert (checked["verified"], found["tick"], found["body"], found["field"]) == (
        1,
        2,
        2,
        "changed",
    )


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE log SET hits = hits + 1 WHERE tick = 20",
        "UPDATE log SET data = x'00' WHERE tick = 20",
        "DELETE FROM log WHERE tick = 20",
    ],
)
def test_a_damaged_row_is_named_and_both_sides_of_it_can_be_salvaged(
    daemon, start_daemon, path, tmp_path, damage
):
    with connect(path) as db:
        db.execute("UPDATE log SET rules = 77")  # so that verify does not depend on today's rules
        for tick in range(1, LAST + 1):
            reseal(db, tick)
        db.execute(damage)
        (snapshot,) = db.execute("SELECT min(tick) FROM snapshots WHERE tick > 20").fetchone()
    error = daemon.refusal(op="state", world="old", at=25)
    assert error["code"] == "storage"
    assert "old.db is damaged: cannot read tick 20" in error["message"]
    found = verify(daemon, "old")["difference"]
    assert (found["tick"], found["field"]) == (20, "row")
    assert daemon.refusal(op="export", world="old")["code"] == "storage"

    before = export(daemon, "old", tmp_path / "before.db", salvage=True)
    after = export(daemon, "old", tmp_path / "after.db", salvage=True, **{"from": 21})
    assert (before["from"], before["to"], after["from"], after["to"]) == (1, 19, snapshot + 1, LAST)
    assert "tick 20" in before["damage"] and "damage" not in after
    files = start_daemon("--file", tmp_path / "before.db", "--file", tmp_path / "after.db")
    for world, tick in [("before", 19), ("after", LAST)]:
        assert state(files, world)["hash"] == FACTS["ticks"][tick - 1]["hash"]


@pytest.mark.parametrize("table", ["snapshots", "spans"])
def test_verify_finds_damage_in_what_is_derived(daemon, table):
    Witness(daemon, "w", 2, keep_ticks=100).play(40)
    daemon.call(op="close", world="w")
    with connect(daemon.data / "w.db") as db:
        db.execute(f"UPDATE {table} SET checksum = 1 WHERE length(data) > 50")
    assert daemon.refusal(op="contacts", world="w")["code"] == "storage"
    assert "checksum" in verify(daemon, "w")["difference"]["message"]


def edit(statement):
    def apply(path):
        with connect(path) as db:
            db.execute(statement)

    return apply


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: os.truncate(path, path.stat().st_size - 5000), "cut short"),
        (lambda path: os.truncate(path, 0), "not a world's file"),
        (lambda path: path.write_text("id,x,y\n" * 999), "not a world's file"),
        (edit("PRAGMA application_id = 0"), "not a world's file"),
        (edit("PRAGMA user_version = 3"), "format 3, which is newer"),
        (edit("UPDATE settings SET precision = 3"), "settings"),
        (edit("DELETE FROM snapshots"), "no snapshot"),
        (edit(f"UPDATE log SET hash = 0 WHERE tick = {LAST}"), f"tick {LAST}"),
    ],
)
def test_a_bad_file_is_named_and_left_untouched(daemon, path, spoil, words):
    spoil(path)
    before = path.read_bytes()
    for op in ("open", "step", "state"):
        error = daemon.refusal(op=op, world="old")
        assert error["code"] == "storage"
        assert "old.db" in error["message"] and words in error["message"]
    assert daemon.call(op="open", world="other")["created"]
    daemon.stop()
    assert path.read_bytes() == before
    assert [file.name for file in daemon.data.glob("old*")] == ["old.db"]


def test_a_file_cut_anywhere_gives_up_only_true_ticks(daemon, start_daemon, path, tmp_path):
    salvaged = []
    for size in range(path.stat().st_size - 1000, 0, -4096):
        os.truncate(path, size)
        reply = daemon.ask(op="export", world="old", salvage=True)
        if reply["ok"]:
            salvaged.append(tmp_path / f"{reply['to']}.db")
            salvaged[-1].write_bytes(reply["data"])
        else:
            assert reply["error"]["code"] == "storage"
    assert len(set(salvaged)) > 3
    files = start_daemon(*(word for file in set(salvaged) for word in ("--file", file)))
    for file in salvaged:
        assert state(files, file.stem)["hash"] == FACTS["ticks"][int(file.stem) - 1]["hash"]


def test_a_flipped_byte_anywhere_gives_the_truth_or_a_refusal(daemon, path):
    whole = path.read_bytes()
    hashes = [tick["hash"] for tick in FACTS["ticks"]]
    refusals = 0
    for at in range(0, len(whole), 211):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :])
        reply = daemon.ask(op="ticks", world="old", want=["end"], to=LAST)
        if reply["ok"]:
            assert [tick["hash"] for tick in reply["ticks"]] == hashes[: len(reply["ticks"])], at
        refusals += not reply["ok"]
        daemon.ask(op="contacts", world="old")
    assert refusals > 50


def obey_permissions():
    """Takes from root its right to write anywhere. For anyone else it does nothing."""
    drop_from_bounding_set, override_permissions = 24, 1
    ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0)


@pytest.mark.parametrize("left", ["closed", "with its WAL", "without its empty WAL"])
def test_a_file_is_read_in_a_read_only_folder_however_it_was_left(
    daemon, start_daemon, path, tmp_path, left
):
    last = daemon.call(op="step", world="old")
    if left != "with its WAL":
        daemon.call(op="close", world="old")
    if left == "without its empty WAL":
        edit("PRAGMA journal_mode = WAL")(path)
    folder = tmp_path / "odd ?#% name"
    folder.mkdir()
    for file in daemon.data.glob("old.db*"):
        if not file.name.endswith("-shm"):
            (folder / file.name).write_bytes(file.read_bytes())
            (folder / file.name).chmod(0o444)
    before = {file: file.read_bytes() for file in folder.iterdir()}
    folder.chmod(0o555)
    archive = start_daemon("--file", folder / "old.db", before_exec=obey_permissions)
    assert state(archive, "old")["hash"] == last["hash"]
    assert sql(archive, "old", "SELECT max(tick) FROM marks") == [[LAST + 1]]
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    folder.chmod(0o755)

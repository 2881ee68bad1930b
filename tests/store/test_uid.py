"""Which files share a uid, and which do not."""

import re
import shutil

from witness import export
from world_file import FIXTURE, connect, make_format_1

FIXTURE_UID = "0d67a70fe168821de3bbd07d06a13482"


def uid_in(path):
    with connect(path) as db:
        return db.execute("SELECT uid FROM world").fetchone()[0]


def test_backups_and_exports_keep_the_uid_and_other_matches_have_their_own(daemon, tmp_path):
    daemon.call(op="open", world="w")
    daemon.call(op="step", world="w")
    uid = uid_in(daemon.data / "w.db")
    assert re.fullmatch("[0-9a-f]{32}", uid)
    export(daemon, "w", tmp_path / "export.db")
    assert uid_in(tmp_path / "export.db") == uid
    assert uid_in(daemon.call(op="backup", world="w", name="copy")["path"]) == uid

    daemon.call(op="fork", world="w", name="fork")
    daemon.call(op="drop", world="w")
    daemon.call(op="open", world="w")
    assert len({uid, uid_in(daemon.data / "fork.db"), uid_in(daemon.data / "w.db")}) == 3


def test_a_format_1_file_has_one_uid_however_it_is_read_grown_or_pruned(daemon, tmp_path):
    path = shutil.copy(FIXTURE, daemon.data / "old.db")
    export(daemon, "old", tmp_path / "export.db", **{"from": 50})
    backup = daemon.call(op="backup", world="old")["path"]
    assert path.read_bytes() == FIXTURE.read_bytes()
    assert uid_in(tmp_path / "export.db") == uid_in(backup) == FIXTURE_UID

    daemon.call(op="open", world="old", keep_ticks=5)
    for _ in range(100):
        daemon.call(op="step", world="old")
    daemon.call(op="close", world="old")
    with connect(path) as db:
        assert db.execute("SELECT min(tick) FROM log").fetchone()[0] > 2
    assert uid_in(path) == FIXTURE_UID


def test_format_1_forks_and_empty_worlds_are_told_apart(daemon):
    for name in ("a", "b"):
        daemon.call(op="open", world=name)
    daemon.call(op="open", world="parent")
    daemon.call(op="step", world="parent")
    daemon.call(op="fork", world="parent", name="fork")
    daemon.call(op="step", world="parent")
    daemon.call(op="step", world="fork", mark=[{"type": "other"}])
    uids = set()
    for name in ("a", "b", "parent", "fork"):
        daemon.call(op="close", world=name)
        make_format_1(daemon.data / f"{name}.db")
        daemon.call(op="open", world=name)
        uids.add(uid_in(daemon.data / f"{name}.db"))
    assert len(uids) == 4

"""An archive in S3, through rclone, with SeaweedFS as the server."""

import json

from fleet.relaying import Match, environment, fetch, holds, relay_once, ticks_in
from support import collidectl


def test_a_match_goes_through_s3(daemon, start_daemon, s3, tmp_path):
    place = f"{s3.place}/one"

    def archive():
        return relay_once(daemon, COLLIDE_ARCHIVE=place, TMPDIR=scratch, **s3.variables)

    def names():
        return s3.rclone("lsf", f"{place}/{match.uid}").stdout.split()

    scratch = tmp_path / "scratch"
    scratch.mkdir()
    match = Match(daemon, labels={"map": "cave"}).play(30)
    archive()
    match.play(30)
    archive()
    assert fetch(place, "arena", tmp_path / "running.db", **s3.variables)["tick"] == 60
    (last,) = (name for name in names() if "-31-60-" in name)
    s3.rclone("rcat", f"{place}/{match.uid}/{last}", input="half an upload", check=True)
    fetched = fetch(place, match.uid, tmp_path / "short.db", **s3.variables)
    assert fetched["tick"] == 30 and "damaged" in fetched["notes"]

    match.call("finish")
    archive()
    assert sorted(name.rpartition(".")[2] for name in names()) == ["db", "json"]
    assert fetch(place, "arena", tmp_path / "finished.db", **s3.variables)["finished"]
    assert ticks_in(tmp_path / "finished.db", start_daemon) == match.ticks()
    assert not list(scratch.iterdir())


def test_keys_stay_out_of_messages(daemon, s3, tmp_path):
    def remote(**changed):
        settings = ",".join(f"{name}='{value}'" for name, value in (s3.settings | changed).items())
        return f":s3,{settings}:bucket/matches/two"

    Match(daemon).play(3)
    wrong = "a-wrong-secret-key"
    for changed in ({"secret_access_key": wrong}, {"chunk_size": "huge"}):
        said = relay_once(daemon, "--archive", remote(**changed), status=1)
        arguments = ["fetch", remote(**changed), "arena", "--output", tmp_path / "arena.db"]
        said += collidectl(*arguments, status=1, env=environment()).stderr
        assert "cannot write to the archive :s3:bucket/matches/two: rclone says" in said
        assert wrong not in said and s3.secret not in said
    assert holds(daemon)["archive"]["backlog"] == 1

    said = relay_once(daemon, "--archive", remote())
    assert s3.secret not in said + daemon.log() + json.dumps(holds(daemon))
    assert s3.secret.encode() not in b"".join(f.read_bytes() for f in daemon.data.glob("holds*"))
    assert fetch(remote(), "arena", tmp_path / "arena.db")["tick"] == 3


def test_a_missing_rclone_is_named(daemon, s3):
    assert "no rclone" in relay_once(daemon, "--archive", s3.place, status=1, PATH="/nonexistent")

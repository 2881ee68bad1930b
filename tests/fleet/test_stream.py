"""collidectl relay --nats, with a real nats-server."""

import json
import subprocess
import time

import pytest

from fleet.relaying import Match, Nats, consume, fetch, holds, relay_once, wait_until_level
from service.talk import Subscriber
from support import collidectl, wait_for


def publish(daemon, nats, *flags, **options):
    return relay_once(daemon, "--nats", nats.urls, *flags, **options)


def test_a_payload_is_the_topic_with_its_world(daemon, nats, start_relay):
    topic = Subscriber(daemon, "arena/changes/")
    relay = start_relay(daemon, "--nats", nats.urls)
    match = Match(daemon, labels={"map": "a.b > *"}).play(20)
    wait_until_level(daemon, "nats")
    for _ in range(5):
        match.call("step")
        match.step(mark=[{"type": "goal", "data": {"by": "ann"}}])
    match.play(200).call("finish")
    wait_until_level(daemon, "nats")
    match.call("drop")
    assert relay.stop() == 0

    messages = nats.messages()
    expected, prev = [], None
    for message in topic.take(230):
        if message["begin"] or message["end"] or message["marks"]:
            expected.append(("changes", message | {"world": "arena", "prev": prev}))
            prev = message["tick"]
    about = {"world": "arena", "uid": match.uid, "labels": {"map": "a.b > *"}}
    assert messages == [
        ("world", about | {"event": "opened", "tick": 0}),
        *expected,
        ("world", about | {"event": "finished", "tick": 230}),
        ("world", about | {"event": "dropped", "tick": 230}),
    ]


def test_running_matches_are_followed_by_their_topics_and_not_by_their_logs(
    daemon, nats, start_relay
):
    matches = [Match(daemon, f"m{i}").play(2) for i in range(40)]
    start_relay(daemon, "--nats", nats.urls)
    for _ in range(3):
        for match in matches:
            match.play(1)
        wait_until_level(daemon, "nats")

    before, rounds = daemon.call(op="status")["requests"], 30
    for _ in range(rounds):
        time.sleep(0.1)
        for match in matches:
            match.step()
    by_relay = daemon.call(op="status")["requests"] - before - rounds * len(matches)
    assert by_relay < len(matches)


def test_nothing_repeats_without_the_hold_or_the_duplicate_window(daemon, nats, start_relay):
    nats.make_stream(duplicate_window=100_000_000)
    match = Match(daemon).play(300)
    publish(daemon, nats)
    relay = start_relay(daemon, "--nats", nats.urls)
    match.play(10)
    wait_until_level(daemon, "nats")
    nats.nodes[0].stop()
    match.play(100)
    relay.wait_to_say("cannot publish to NATS")
    assert holds(daemon)["nats"]["backlog"] == 1
    nats.nodes[0].start()
    match.play(10).call("finish")
    assert relay.stop() == 0
    collidectl("release", "nats", "-e", daemon.listen)
    publish(daemon, nats)
    assert consume(nats.messages()) == (match.changes(), [("opened", 0), ("finished", 420)])


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_large_tick_goes_in_parts_and_resumes_between_them(daemon, nats, form):
    nats.make_stream(max_msg_size=4000, max_msgs=5, discard="new")
    match = Match(daemon, bodies=60).play(3)
    assert "maximum messages exceeded" in publish(daemon, nats, *form, status=1)
    config = {"name": "COLLIDED", "subjects": ["collided.>"], "max_msg_size": 6000}
    assert "error" not in nats.ask("$JS.API.STREAM.UPDATE.COLLIDED", config)
    publish(daemon, nats, *form)
    messages = nats.messages(decode=json.loads) if form else nats.messages()
    assert messages[5][1]["part"] == 5
    assert consume(messages) == (match.changes(), [("opened", 0)])


def test_the_match_that_went_on_undoes_the_one_that_was_left(daemon, start_daemon, nats, place):
    match = Match(daemon).play(30)
    publish(daemon, nats, "--archive", place)
    match.play(20)
    publish(daemon, nats)
    other = start_daemon()
    fetch(place, "arena", other.data / "arena.db")
    publish(other, nats)
    assert consume(nats.messages()) == (match.changes(), [("opened", 0)])

    successor = Match(other, seed=2).play(10)
    publish(other, nats)
    match.play(10)
    assert "has gone on from tick 30 in a later history" in publish(daemon, nats)
    match.call("drop")
    publish(daemon, nats)
    successor.play(5).call("finish")
    publish(other, nats)
    events = [("opened", 0), ("undone", 30), ("finished", 45)]
    assert consume(nats.messages()) == (successor.changes(), events)


def test_a_restore_under_a_running_relay(daemon, nats, start_relay):
    start_relay(daemon, "--nats", nats.urls)
    match = Match(daemon).play(10)
    match.call("backup")
    for ticks in (30, 1):
        match.play(20)
        wait_until_level(daemon, "nats")
        match.call("restore")
        match.play(ticks)
    match.call("finish")
    wait_until_level(daemon, "nats")
    events = [("opened", 0), ("undone", 10), ("undone", 10), ("finished", 11)]
    assert consume(nats.messages()) == (match.changes(), events)


def test_an_abandoned_match_is_finished_as_the_archive_has_it(daemon, start_daemon, nats, place):
    match = Match(daemon).play(10)
    publish(daemon, nats, "--archive", place)
    match.play(10)
    publish(daemon, nats)
    other = start_daemon()
    fetch(place, "arena", other.data / "arena.db")
    copy = Match(other)
    publish(other, nats)
    copy.call("finish")
    publish(other, nats)
    events = [("opened", 0), ("undone", 10), ("finished", 10)]
    assert consume(nats.messages()) == (copy.changes(), events)


def test_the_end_of_a_copy_that_was_left_does_not_end_the_match(daemon, start_daemon, nats, place):
    left = Match(daemon).play(10)
    publish(daemon, nats, "--archive", place)
    other = start_daemon()
    fetch(place, "arena", other.data / "arena.db")
    successor = Match(other, seed=2).play(10)
    publish(other, nats)
    left.call("finish")
    assert "in a later history" in publish(daemon, nats)
    assert consume(nats.messages()) == (successor.changes(), [("opened", 0)])


def test_gaps_are_reported_and_quiet_ticks_are_not_gaps(daemon, nats):
    pruned, quiet = (Match(daemon, name, keep_ticks=40).play(5) for name in ("pruned", "quiet"))
    dropped = Match(daemon, "dropped").play(5)
    for _ in range(3):
        for _ in range(30):
            quiet.call("step")
        publish(daemon, nats)
    pruned.play(100)
    dropped.play(4).call("drop")
    unseen = Match(daemon, "unseen").play(2)
    unseen.call("finish")
    unseen.call("drop")
    for kept in daemon.data.glob("*.dropped"):
        kept.unlink()
    publish(daemon, nats)

    def events(match):
        told = (message for subject, message in nats.messages(match.uid) if subject == "world")
        return [(event["event"], event.get("from"), event["tick"]) for event in told][1:]

    assert events(quiet) == []
    assert events(pruned) == [("gap", 6, 65)]
    assert events(dropped) == [("gap", 6, 9), ("dropped", None, 9)]
    assert events(unseen) == [("gap", 1, 2), ("finished", None, 2), ("dropped", None, 2)]
    assert holds(daemon)["nats"]["gap_ticks"] == 60 + 4 + 2


def test_messages_that_have_expired_are_not_sent_again(daemon, nats, start_relay):
    start_relay(daemon, "--nats", nats.urls)
    match = Match(daemon).play(20)
    wait_until_level(daemon, "nats")
    assert nats.ask("$JS.API.STREAM.PURGE.COLLIDED")["success"]
    match.play(20)
    wait_until_level(daemon, "nats")
    later = [tick["tick"] for tick in match.changes() if tick["tick"] > 20]
    assert [message["tick"] for _, message in nats.messages()] == later


def test_a_stream_that_forgets_what_is_read_is_refused(daemon, nats):
    nats.make_stream(retention="workqueue")
    assert "retention policy `limits`" in publish(daemon, nats, status=1)


def test_a_password_and_tls(daemon, start, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subprocess.run(
        [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
        ]
        + ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"]
        + ["-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    files = f'cert_file: "{certificate}", key_file: "{key}", ca_file: "{certificate}"'
    config = f"tls {{{files}, verify: true, timeout: 30}}\n"
    config += "authorization {user: relay, password: open-sesame, timeout: 30}"
    (port,) = Nats(start, tmp_path / "nats", config=config).ports
    trust = ["--nats-ca", certificate]
    identity = ["--nats-cert", certificate, "--nats-key", key]
    Match(daemon).play(5)

    def said(password, *flags, status):
        url = f"tls://relay:{password}@localhost:{port}"
        log = relay_once(daemon, *flags, status=status, COLLIDE_NATS=url)
        assert password not in log + daemon.log()
        return log

    assert "uthorization" in said("shut-sesame", *trust, *identity, status=1)
    assert "SSL" in said("open-sesame", *identity, status=1)
    said("open-sesame", *trust, status=1)
    assert holds(daemon)["nats"]["backlog"] == 1
    said("open-sesame", *trust, *identity, status=0)
    assert holds(daemon)["nats"]["backlog"] == 0


def test_a_broker_that_is_down_holds_up_neither_ticks_nor_the_archive(
    daemon, nats, start_relay, place
):
    nats.nodes[0].stop()
    relay = start_relay(daemon, "--nats", nats.urls, "--archive", place, "--drain-seconds", 1)
    Match(daemon).play(20).call("finish")
    wait_for(lambda: list(place.glob("*/*.db")))
    assert relay.stop() == 1
    assert "cannot publish to NATS" in relay.log()

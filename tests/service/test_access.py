"""Who can reach the daemon and its files."""

import os
import stat
import subprocess

import msgpack
import pytest
import zmq
from zmq.utils.monitor import recv_monitor_message

from service.talk import Subscriber, World, box
from support import wait_for

SERVER, WRITER, READER, STRANGER = (zmq.curve_keypair() for _ in range(4))
REFUSALS = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_DISCONNECTED


def keyed(pair):
    if pair is None:
        return {}
    return {"curve_serverkey": SERVER[0], "curve_publickey": pair[0], "curve_secretkey": pair[1]}


def make_socket(daemon, kind, pair):
    socket = zmq.Context.instance().socket(kind)
    daemon.sockets.append(socket)
    for name, value in ({"linger": 0, "reconnect_ivl": 5} | keyed(pair)).items():
        setattr(socket, name, value)
    return socket


def speak_as(daemon, pair):
    daemon.socket = make_socket(daemon, zmq.DEALER, pair)
    daemon.socket.connect(daemon.listen)


def key_flags(folder, allowed):
    (folder / "server.key").write_bytes(b"public %s\nsecret %s\n" % SERVER)
    (folder / "server.key").chmod(0o600)
    (folder / "allowed").write_bytes(allowed)
    return "--secret-key", folder / "server.key", "--allow", folder / "allowed"


@pytest.fixture
def guarded(start_daemon, tmp_path):
    allowed = b"# clients\r\n%s read-write the game\r\n\r\n%s read-only" % (WRITER[0], READER[0])
    daemon = start_daemon(*key_flags(tmp_path, allowed), start=False)
    daemon.start(hello=False)
    daemon.socket.close()
    wait_for(lambda: "listening" in daemon.log())
    speak_as(daemon, WRITER)
    return daemon


def refused_start(daemon):
    done = subprocess.run(daemon.command(), capture_output=True, text=True, timeout=60)
    assert done.returncode != 0
    return done.stderr


@pytest.mark.parametrize("pair", [STRANGER, None], ids=["a wrong key", "no key"])
@pytest.mark.parametrize("kind", [zmq.DEALER, zmq.SUB], ids=["requests", "events"])
def test_only_listed_keys_connect(guarded, kind, pair):
    socket = make_socket(guarded, kind, pair)
    monitor = socket.get_monitor_socket(REFUSALS | zmq.EVENT_HANDSHAKE_SUCCEEDED)
    guarded.sockets.append(monitor)
    socket.connect(guarded.listen if kind == zmq.DEALER else guarded.publish)
    if kind == zmq.DEALER:
        socket.send(msgpack.packb({"op": "open", "world": "intruder"}))
    else:
        socket.subscribe("")
    assert monitor.poll(30_000)
    assert recv_monitor_message(monitor)["event"] & REFUSALS
    socket.disable_monitor()

    status = guarded.call(op="status")
    assert (status["worlds"], status["subscriptions"], socket.poll(0)) == ([], 0, 0)
    assert pair is None or pair[0].decode() in guarded.log()


def test_a_read_only_key_reads_and_follows_but_cannot_write(guarded):
    world = World(guarded)
    subscriber = Subscriber(guarded, "arena/bodies/", **keyed(READER))
    last = world.step(spawn=[box(2)])
    assert subscriber.next()[1]["hash"] == last["hash"]
    assert not guarded.call(op="hello")["read_only"]

    speak_as(guarded, READER)
    assert guarded.call(op="hello")["read_only"]
    for op in ("open", "step", "submit", "close", "drop", "backup"):
        assert world.refusal(op)["code"] == "forbidden"
    assert world.refusal("fork", name="copy")["code"] == "forbidden"
    assert world.call("state")["hash"] == world.call("ticks")["ticks"][0]["hash"] == last["hash"]


@pytest.mark.parametrize(
    ("allowed", "words"),
    [
        (b"", "lists no key"),
        (WRITER[0], "line 1: expected a public key"),
        (b"\nshort read-only", "line 2"),
        (b"%s read-only\n%s read-write" % (WRITER[0], WRITER[0]), "twice"),
    ],
    ids=["empty", "no access", "short key", "repeated key"],
)
def test_a_bad_allow_list_stops_the_start(start_daemon, tmp_path, allowed, words):
    assert words in refused_start(start_daemon(*key_flags(tmp_path, allowed), start=False))


@pytest.mark.parametrize(
    ("flag", "address", "fix"),
    [
        ("--listen", "tcp://0.0.0.0:*", "--insecure"),
        ("--publish", "tcp://*:*", "--insecure"),
        ("--listen", "tcp://[::]:*", "--insecure"),
        ("--http", "0.0.0.0:*", "--http-public"),
    ],
)
def test_nothing_binds_beyond_loopback_unasked(start_daemon, flag, address, fix):
    assert fix in refused_start(start_daemon(flag, address, start=False))


def test_loopback_tcp_needs_no_keys_and_reports_its_port(start_daemon):
    daemon = start_daemon("--publish", "tcp://localhost:*")
    daemon.publish = daemon.call(op="hello")["publish"]
    assert daemon.publish.startswith("tcp://127.0.0.1:")
    subscriber = Subscriber(daemon, "arena/changes/")
    assert World(daemon).step()["hash"] == subscriber.next()[1]["hash"]


@pytest.mark.parametrize("shared", [False, True])
def test_files_and_sockets_are_private_unless_a_group_is_given(start_daemon, shared):
    group = 4242 if os.geteuid() == 0 else os.getgid()
    daemon = start_daemon(*["--group", group] * shared, before_exec=lambda: os.umask(0))
    World(daemon).call("backup")
    paths = [daemon.folder / "requests", daemon.folder / "events", daemon.data]
    paths += daemon.data.rglob("*")
    assert len(paths) >= 7
    for path in paths:
        facts = path.stat()
        for_group = 0o60 if path.is_socket() else 0o50 if path.is_dir() else 0o40
        assert stat.S_IMODE(facts.st_mode) & 0o77 == for_group * shared, path
        assert not shared or facts.st_gid == group, path


def test_worlds_and_backups_follow_the_group_as_it_comes_and_goes(daemon):
    group = 4242 if os.geteuid() == 0 else os.getgid()
    World(daemon).call("backup")
    for flags, mode in ((["--group", str(group)], 0o640), ([], 0o600)):
        daemon.flags = flags
        daemon.restart()
        daemon.call(op="step", world="arena")
        daemon.call(op="backup", world="arena", name=f"made-{mode}")
        files = [path.stat() for path in daemon.data.rglob("*.db*")]
        assert len(files) >= 5
        assert {(stat.S_IMODE(file.st_mode), file.st_gid) for file in files} == {(mode, group)}
    assert (daemon.data / "backups").stat().st_mode & 0o77 == 0o50


def test_a_group_can_read_the_worlds_that_were_there_before_it(daemon):
    World(daemon).step()
    (daemon.data / "notes.txt").touch(0o600)
    daemon.flags = ["--group", str(os.getegid())]
    daemon.restart()
    assert stat.S_IMODE(daemon.data.stat().st_mode) == 0o750  # no set-group bit for its own group
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in daemon.data.glob("[an]*")}
    assert modes.pop("notes.txt") == 0o600
    assert set(modes.values()) == {0o640}

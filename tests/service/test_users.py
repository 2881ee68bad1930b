"""Which of the machine's users a daemon admits on loopback."""

import contextlib
import pwd
import re
import socket
import subprocess
import sys
from pathlib import Path

import msgpack
import pytest
import zmq

from service.talk import Subscriber, World
from support import PATIENCE_S, wait_for
from support.users import NOBODY, OWNER, STRANGER, as_user, need_root

HOSTS = ["127.0.0.1", "127.0.0.2", "[::1]"]

# Prints how the handshake ended, having sent a request or a subscription in any case.
KNOCK = """
import sys, msgpack, zmq
from zmq.utils.monitor import recv_monitor_message
kind, endpoint, *keys = sys.argv[1:]
socket = zmq.Context().socket(getattr(zmq, kind))
socket.linger, socket.ipv6 = 0, True
if keys:
    socket.curve_serverkey, socket.curve_publickey, socket.curve_secretkey = map(str.encode, keys)
monitor = socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_HANDSHAKE_FAILED_AUTH)
socket.connect(endpoint)
if kind == "SUB":
    socket.subscribe("")
else:
    socket.send(msgpack.packb({"op": "open", "world": "knocked"}))
admitted = recv_monitor_message(monitor)["event"] == zmq.EVENT_HANDSHAKE_SUCCEEDED
assert not admitted or kind == "SUB" or msgpack.unpackb(socket.recv())["ok"]
socket.disable_monitor()
print(admitted)
"""


def admits(daemon, user, *keys):
    """Both sockets must agree."""
    (verdict,) = {
        subprocess.check_output(
            [*as_user(user), sys.executable, "-c", KNOCK, kind, endpoint, *keys], timeout=PATIENCE_S
        )
        for kind, endpoint in [("DEALER", daemon.listen), ("SUB", daemon.publish)]
    }
    return verdict == b"True\n"


def need_address(host):
    try:
        socket.create_server((host.strip("[]"), 0), family=family_of(host)).close()
    except OSError:
        pytest.skip(f"this machine has no address {host}")


def family_of(host):
    return socket.AF_INET6 if "[" in host else socket.AF_INET


def need_namespaces(*kinds):
    if subprocess.run(["unshare", *kinds, "true"], capture_output=True).returncode != 0:
        pytest.skip(f"`unshare {' '.join(kinds)}` is not allowed here")


@pytest.mark.parametrize("host", HOSTS)
def test_its_own_user_needs_nothing(start_daemon, host):
    need_address(host)
    daemon = start_daemon(host=host)
    subscriber = Subscriber(daemon, "arena/changes/", ipv6=True)
    assert World(daemon).step()["hash"] == subscriber.next()[1]["hash"]


@pytest.mark.parametrize("host", HOSTS)
def test_only_its_own_user_and_root_are_admitted(start_daemon, host):
    need_address(host)
    daemon = start_daemon(host=host, prefix=as_user(OWNER))
    assert not admits(daemon, STRANGER)
    assert not admits(daemon, NOBODY)
    status = daemon.call(op="status")
    assert (status["worlds"], status["subscriptions"]) == ([], 0)
    assert f"user {STRANGER} is neither its own user ({OWNER}) nor root" in daemon.log()
    assert "give --group" in daemon.log()
    assert admits(daemon, OWNER)
    assert admits(daemon, 0)


def test_a_group_admits_those_whose_main_group_it_is(start_daemon):
    need_root()
    daemon = start_daemon("--group", pwd.getpwuid(NOBODY).pw_gid, host="127.0.0.1")
    assert admits(daemon, NOBODY)
    assert not admits(daemon, STRANGER)


def test_a_group_admits_its_listed_members_from_the_moment_they_join(start_daemon, tmp_path):
    need_root()
    need_namespaces("--mount")
    groups, others = tmp_path / "group", Path("/etc/group").read_text()
    groups.write_text(f"{others}players:x:4242:\n")
    mount = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/group && exec "$@"', groups]
    daemon = start_daemon("--group", "players", host="127.0.0.1", prefix=mount)
    assert not admits(daemon, NOBODY)
    groups.write_text(f"{others}players:x:4242:{pwd.getpwuid(NOBODY).pw_name}\n")
    assert admits(daemon, NOBODY)


def test_insecure_admits_everyone_and_says_so(start_daemon):
    daemon = start_daemon("--insecure", host="127.0.0.1")
    assert "open to every user of this machine" in daemon.log()
    assert admits(daemon, STRANGER)


def test_a_key_admits_any_user_and_root_needs_one_too(start_daemon, tmp_path):
    server, listed, unlisted = (zmq.curve_keypair() for _ in range(3))
    (tmp_path / "secret").write_bytes(server[1])
    (tmp_path / "allowed").write_bytes(b"%s read-write" % listed[0])
    flags = ["--secret-key", tmp_path / "secret", "--allow", tmp_path / "allowed"]
    daemon = start_daemon(*flags, host="127.0.0.1", start=False)
    daemon.start(hello=False)
    assert admits(daemon, STRANGER, server[0], *listed)
    assert not admits(daemon, 0, server[0], *unlisted)


def test_a_container_admits_no_user_from_outside_its_user_namespace(start_daemon):
    need_root()
    need_namespaces("--map-root-user")
    contained = ["unshare", "--map-root-user"]
    daemon = start_daemon(host="127.0.0.1", prefix=contained)
    assert not admits(daemon, STRANGER)
    assert "outside this user namespace" in daemon.log()
    assert admits(daemon, 0)


def test_it_will_not_listen_where_it_cannot_tell_its_own_user_from_others(start_daemon):
    as_nobody = ["unshare", f"--map-user={NOBODY}", f"--map-group={NOBODY}"]
    need_namespaces(*as_nobody[1:])
    daemon = start_daemon(host="127.0.0.1", prefix=as_nobody, start=False)
    done = subprocess.run(daemon.command(), capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.returncode == 2
    assert "cannot tell who connects" in done.stderr and "use ipc://" in done.stderr
    start_daemon(prefix=as_nobody)


def test_a_socket_closed_before_it_was_accepted_is_not_taken_for_roots(start_daemon):
    daemon = start_daemon(host="127.0.0.1")
    with daemon.paused():
        daemon.dial(daemon.listen).close()
    wait_for(lambda: "did not name the peer's user" in daemon.log(), "the refusal")


SCRAPE = """
import http.client, sys
server = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
server.request("GET", "/metrics")
print(server.getresponse().read().decode())
"""


@pytest.mark.parametrize("public", [False, True])
def test_metrics_name_worlds_only_to_those_admitted(start_daemon, public):
    need_root()
    group = pwd.getpwuid(NOBODY).pw_gid
    daemon = start_daemon("--http", "127.0.0.1:*", "--group", group, *["--http-public"] * public)
    port = wait_for(lambda: re.search(r"on port (\d+)", daemon.log()))[1]
    World(daemon).step()
    daemon.call(op="open", world="quiet")
    for user, sees_names in [(0, True), (NOBODY, True), (STRANGER, public)]:
        command = [*as_user(user), sys.executable, "-c", SCRAPE, port]
        text = subprocess.check_output(command, text=True, timeout=PATIENCE_S)
        assert ("arena" in text) == sees_names
        assert ("\ncollided_world_tick 1\n" in text) != sees_names


REQUEST = msgpack.packb({"op": "open", "world": "knocked"})
OPENINGS = {
    "ZMTP 1.0": b"\x01\x00" + bytes([len(REQUEST) + 1, 0]) + REQUEST,
    "ZMTP 2.0": b"\xff" + bytes(8) + b"\x7f\x01\x05\x00\x00" + bytes([0, len(REQUEST)]) + REQUEST,
    # As ZMTP 1.0, the P is the length of an identity, and the body is a request.
    "HTTP": b"POST / HTTP/1.1\r\nX: ".ljust(77, b"x")
    + b"\r\n\r\n"
    + bytes([len(REQUEST) + 1, 0])
    + REQUEST,
}


@pytest.mark.parametrize("host", ["127.0.0.1", None], ids=["tcp", "ipc"])
@pytest.mark.parametrize("opening", OPENINGS)
def test_a_peer_that_makes_no_handshake_is_cut_off(start_daemon, host, opening):
    daemon = start_daemon(host=host)
    for endpoint in (daemon.listen, daemon.publish):
        with daemon.dial(endpoint) as peer:
            peer.sendall(OPENINGS[opening])
            with contextlib.suppress(ConnectionResetError):
                while peer.recv(4096):
                    pass
    status = daemon.call(op="status")
    assert (status["worlds"], status["subscriptions"]) == ([], 0)

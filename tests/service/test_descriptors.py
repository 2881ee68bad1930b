"""Neither worlds nor connections can use up the daemon's file descriptors."""

import contextlib
import errno
import os
import re
import resource
import subprocess

import msgpack
import pytest
import zmq

from service.talk import World, box
from support import PATIENCE_S, wait_for
from support.web import fetch_past_idle_connections

LIMIT = 400
TRANSPORTS = pytest.mark.parametrize("host", ["127.0.0.1", None], ids=["tcp", "ipc"])


def limited(most):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def is_served(peer):
    """A connection that is taken gets the start of a greeting, and any other is closed."""
    with contextlib.suppress(ConnectionResetError):
        return peer.recv(1) == b"\xff"
    return False


@TRANSPORTS
def test_the_promised_worlds_fit_however_many_connections_come(start_daemon, host):
    daemon = start_daemon("--threads=2", host=host, before_exec=limited(LIMIT))
    promised = daemon.call(op="hello")["limits"]["worlds"]
    assert f"only {promised} worlds fit" in daemon.log()

    peers = [daemon.dial(place) for place in [daemon.listen, daemon.publish] * (LIMIT // 2)]
    assert LIMIT // 5 < sum(map(is_served, peers)) < LIMIT // 2
    assert "cannot take another connection" in daemon.log()

    worlds = [World(daemon, f"w{number}") for number in range(promised)]
    assert promised > 20
    assert daemon.refusal(op="open", world="one-more")["code"] == "limit"
    for world in worlds:
        world.step(spawn=[box(1)])
        reads = [{"op": op, "world": world.name} for op in ["verify", "ticks", "backup"] * 3]
        for number, read in enumerate(reads):
            named = {"name": f"{world.name}-{number}"} if read["op"] == "backup" else {}
            daemon.socket.send(msgpack.packb(read | named))
        assert [daemon.receive(daemon.socket).get("error") for _ in reads] == [None] * len(reads)
        assert world.step()["tick"] == 2

    for peer in peers:
        peer.close()
    daemon.socket = daemon.connect(zmq.DEALER, daemon.listen)
    assert daemon.call(op="status")["worlds_loaded"] == promised


def test_the_limit_that_the_warning_names_is_enough(start_daemon):
    short = start_daemon("--max-worlds=200", before_exec=limited(LIMIT))
    enough = int(re.search(r"raise it to (\d+)", short.log())[1])
    ample = start_daemon("--max-worlds=200", before_exec=limited(enough))
    assert ample.call(op="hello")["limits"]["worlds"] == 200


@TRANSPORTS
def test_it_outlives_having_no_descriptor_at_all(start_daemon, host):
    daemon = start_daemon(host=host)
    world = World(daemon)
    before = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (3, before[1]))
    waiting = daemon.dial(daemon.listen)
    wait_for(lambda: os.strerror(errno.EMFILE) in daemon.log(), "the warning")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, before)
    assert is_served(waiting)
    assert world.step()["tick"] == 1


def test_a_limit_with_no_room_for_a_world_stops_the_start(start_daemon):
    command = start_daemon(start=False).command()
    done = subprocess.run(
        command, preexec_fn=limited(16), capture_output=True, text=True, timeout=PATIENCE_S
    )
    assert done.returncode == 1 and "ulimit -n" in done.stderr


def test_idle_connections_do_not_block_healthz(start_daemon):
    daemon = start_daemon("--http", "127.0.0.1:*")
    port = int(wait_for(lambda: re.search(r"on port (\d+)", daemon.log()))[1])
    assert fetch_past_idle_connections(port, "/healthz") == b"ok\n"

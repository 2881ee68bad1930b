"""Restarts, undone ticks, keys and private daemons."""

import os
import random
import shutil
import signal
import time
from pathlib import Path

import msgpack
import zmq
from arena import PLAYER, back_up, restore

from support import wait_for

NUDGE = [[2, 1, 0]]


def test_a_step_waits_out_a_restart(daemon, client):
    client.step(spawn=[PLAYER])
    daemon.stop(signal.SIGKILL)
    client.send("step", move=NUDGE)
    time.sleep(0.05)
    daemon.start()
    assert client.value()["moved"] == [[2, 1, 0]]
    assert client.step(move=NUDGE)["tick"] == 3


def test_kills_at_random_moments_lose_and_repeat_nothing(daemon, client):
    dice, pairs = random.Random(7), 5
    client.step(spawn=[PLAYER])
    client.subscribe()
    kills = int(os.environ.get("LIBRARY_KILLS", 8))
    for _ in range(kills):
        for _ in range(pairs):
            client.send("submit", move=NUDGE)
            client.send("step", move=NUDGE, mark=[{"type": "stepped", "data": 0}])
        time.sleep(dice.uniform(0, 0.01))
        daemon.restart()
        for _ in range(2 * pairs):
            last = client.value()
    assert (last["tick"], last["moved"]) == (1 + kills * pairs, [[2, 2 * kills * pairs, 0]])
    assert [tick for tick, *_ in client.drain(until=last["tick"])] == [*range(2, last["tick"] + 1)]


class Relay:
    """Stands between a library and the daemon, so that a reply can be lost."""

    def __init__(self, daemon):
        self.daemon, self.endpoint = daemon, f"ipc://{daemon.folder}/relay"
        self.bind()

    def bind(self):
        self.socket = zmq.Context().socket(zmq.ROUTER)
        self.socket.linger = 0
        self.socket.bind(self.endpoint)

    def serve(self, library, op, **request):
        reply = self.attempt(library, op, **request)
        assert "error" not in reply, reply
        return reply["value"]

    def attempt(self, library, op, lose=None, withhold=None, **request):
        """Relays until the library returns.

        Loses the first reply to `lose`, with a restart, and every reply to `withhold`.
        """
        library.send(op, **request)
        output = library.process.stdout.fileno()
        while zmq.select([self.socket, output], [], [], 60)[0] == [self.socket]:
            *envelope, frame = self.socket.recv_multipart()
            reply = self.daemon.send(frame)
            if msgpack.unpackb(frame)["op"] == lose:
                lose = None
                self.socket.context.destroy()
                self.daemon.restart()
                self.bind()
            elif msgpack.unpackb(frame)["op"] != withhold:
                self.socket.send_multipart([*envelope, msgpack.packb(reply)])
        assert lose is None
        return library.receive()


def test_a_lost_reply_applies_nothing_twice(daemon, library):
    relay = Relay(daemon)
    relay.serve(library, "connect", endpoint=relay.endpoint)
    relay.serve(library, "open", world="arena")
    relay.serve(library, "step", spawn=[PLAYER])
    assert relay.serve(library, "step", lose="step", move=NUDGE)["moved"] == [[2, 1, 0]]
    assert relay.serve(library, "submit", lose="submit", move=NUDGE) == 3
    last = relay.serve(library, "step")
    assert (last["tick"], last["moved"]) == (3, [[2, 2, 0]])
    relay.socket.context.destroy()


def test_a_step_with_no_number_is_not_sent_twice(daemon, library):
    relay = Relay(daemon)
    relay.serve(library, "connect", endpoint=relay.endpoint)
    relay.serve(library, "open", world="arena")
    reply = relay.attempt(library, "call", lose="step", name="step", fields={})
    assert reply["code"] == "unreachable"
    assert daemon.call(op="state", world="arena")["tick"] == 1
    relay.socket.context.destroy()


def test_a_submit_that_timed_out_can_be_finished(daemon, library):
    relay = Relay(daemon)
    relay.serve(library, "connect", endpoint=relay.endpoint, timeout=3)
    relay.serve(library, "open", world="arena")
    relay.serve(library, "step", spawn=[PLAYER])
    assert relay.attempt(library, "submit", withhold="submit", move=NUDGE)["code"] == "unreachable"
    relay.socket.context.destroy()
    relay.bind()
    # The C library keeps the commands itself.
    relay.serve(library, "submit", move=[] if library.language == "csharp" else NUDGE)
    relay.serve(library, "submit", move=NUDGE)
    assert relay.serve(library, "step")["moved"] == [[2, 2, 0]]
    relay.socket.context.destroy()


def test_undone_ticks_are_reported_once(daemon, client):
    client.step(spawn=[PLAYER])
    back_up(daemon)
    client.step(move=NUDGE)
    client.step(move=NUDGE)
    restore(daemon)
    error = client.error("step", move=NUDGE)
    assert (error["code"], error["tick"]) == ("undone", 1)
    assert client.state()["bodies"][0]["pos"] == [0, 0]
    assert client.step()["tick"] == 2


def test_another_history_of_the_same_length_is_noticed(daemon, client):
    client.step(spawn=[PLAYER])
    back_up(daemon)
    client.step(move=NUDGE)
    restore(daemon)
    daemon.call(op="step", world="arena", move=[[2, 0, 7]])
    error = client.error("step")
    assert (error["code"], error["tick"]) == (
        "undone",
        daemon.call(op="state", world="arena")["tick"],
    )


def test_a_second_stepper_is_shut_out_until_it_opens_the_world_again(daemon, client):
    daemon.call(op="step", world="arena", spawn=[PLAYER])
    daemon.call(op="step", world="arena")
    error = client.error("step", move=NUDGE)
    assert (error["code"], error["tick"]) == ("wrong_tick", 2)
    assert client.error("step")["code"] == "wrong_tick"
    client.open(world="arena")
    assert client.step()["tick"] == 3


def test_no_daemon_is_an_error_that_names_the_endpoint(start_daemon, library):
    stopped = start_daemon(start=False)
    error = library.error("connect", endpoint=stopped.listen, timeout=0.1)
    assert error["code"] == "unreachable"
    assert stopped.listen in error["error"]


def serving(endpoint):
    """The process ids of the private daemon that a test's own library started."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if endpoint.encode() in path.read_bytes().split(b"\0"):
                found.append(int(path.parent.name))
        except OSError:
            continue
    return found


def test_a_private_daemon_is_revived_and_cleaned_up(library):
    endpoint = library.start()
    library.open(world="arena")
    library.step(spawn=[PLAYER])
    (pid,) = serving(endpoint)
    os.kill(pid, signal.SIGKILL)
    assert library.step(move=NUDGE)["moved"] == [[2, 1, 0]]
    library.close()
    assert not serving(endpoint)
    assert not Path(endpoint.removeprefix("ipc://")).parent.exists()


def test_a_private_daemon_dies_with_its_game_and_keeps_its_data(library, tmp_path):
    endpoint = library.start(data=str(tmp_path / "my worlds"))
    library.open(world="arena")
    library.process.kill()
    library.process.wait()
    wait_for(lambda: not serving(endpoint), "the daemon to exit")
    assert (tmp_path / "my worlds/arena.db").exists()
    shutil.rmtree(Path(endpoint.removeprefix("ipc://")).parent)


def test_a_private_daemon_that_cannot_start_says_why(library, tmp_path):
    assert "missing" in library.error("start", program=str(tmp_path / "missing"))["error"]
    (tmp_path / "a-file").touch()
    assert "a-file" in library.error("start", data=str(tmp_path / "a-file"))["error"]


def key_pair():
    return dict(zip(("public", "secret"), map(bytes.decode, zmq.curve_keypair()), strict=True))


def test_each_key_gets_what_the_allow_list_gives_it(start_daemon, library, tmp_path):
    server, writer, reader, stranger = (key_pair() for _ in range(4))
    (tmp_path / "server.key").write_text(server["secret"])
    (tmp_path / "server.key").chmod(0o600)
    allowed = f"{writer['public']} read-write\n{reader['public']} read-only\n"
    (tmp_path / "allow").write_text(allowed)
    flags = ("--secret-key", tmp_path / "server.key", "--allow", tmp_path / "allow")
    daemon = start_daemon(*flags, start=False)
    daemon.start(hello=False)

    def access(keys):
        return {"endpoint": daemon.listen, "keys": keys | {"server": server["public"]}}

    library.connect(**access(writer))
    library.open(world="arena")
    library.step(mark=[{"type": "hello", "data": 1}])
    library.close()
    assert "does not allow" in library.error("connect", **access(stranger))["error"]
    library.connect(**access(reader))
    library.join(world="arena")
    library.subscribe(from_tick=1)
    assert library.drain(until=1) == [[1, "mark", "hello", 1]]
    assert library.error("step")["code"] == "forbidden"

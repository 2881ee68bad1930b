"""Starts a private collided and talks to it with nothing but ZeroMQ and msgpack."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import signal
import socket as bsd
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgpack
import zmq

Message = dict[str, Any]
T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("COLLIDED_BUILD", "build")
SANITIZE = os.environ.get("COLLIDED_SANITIZE", "")
PATIENCE_S = 60
MASK = 2**64 - 1


def program(name: str) -> str:
    """The path of something that make built."""
    return str(BUILD / name)


def pair_hash(a: int, b: int) -> str:
    def mix(x: int) -> int:
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & MASK
        x = (x ^ x >> 27) * 0x94D049BB133111EB & MASK
        return x ^ x >> 31

    a, b = sorted((a, b))
    low = a << 32 & MASK | b & 0xFFFFFFFF
    high = a >> 32 << 32 | b >> 32
    return f"{mix(low ^ mix(high)):016x}"


def wait_for(condition: Callable[[], T], what: str = "a condition") -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {PATIENCE_S} s for {what}"
        time.sleep(0.01)
    return value


def collidectl(
    *arguments: object, status: int | None = 0, **options: Any
) -> subprocess.CompletedProcess[str]:
    """Runs collidectl, which must exit with `status` unless that is None."""
    command = [program("collidectl"), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, **options)
    assert status in (None, done.returncode), f"exit {done.returncode}: {done.stderr}"
    return done


class Daemon:
    """Runs collided with any extra flags on a temporary folder and ipc sockets.

    With a `host` it listens on free TCP ports there. A `prefix` goes before its command.
    Leaving a `with` block stops it cleanly, so a crash or a sanitizer's report fails the test.
    """

    def __init__(
        self,
        *flags: object,
        env: dict[str, str] | None = None,
        before_exec: Callable[[], None] | None = None,
        start: bool = True,
        host: str | None = None,
        prefix: Sequence[object] = (),
    ) -> None:
        # Not pytest's tmp_path: a socket's path holds only 107 bytes.
        self.folder = Path(tempfile.mkdtemp(prefix="collided-"))
        self.data = self.folder / "data"
        self.listen = f"ipc://{self.folder}/requests"
        self.publish = f"ipc://{self.folder}/events"
        if host:
            self.listen = self.publish = f"tcp://{host}:*"
        self.prefix = [str(word) for word in prefix]
        self.flags = [str(flag) for flag in flags]
        self.env = env or {}
        self.running = False
        self.sockets: list[zmq.Socket[bytes] | bsd.socket] = []
        if start:
            self.start(before_exec)

    def command(self) -> list[str]:
        places = ["--data", str(self.data), "--listen", self.listen, "--publish", self.publish]
        return [*self.prefix, program("collided"), *places, *self.flags]

    def start(self, before_exec: Callable[[], None] | None = None, hello: bool = True) -> None:
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                self.command(),
                stdout=log,
                stderr=log,
                env=os.environ | self.env,
                preexec_fn=before_exec,
            )
        self.running = True
        if self.listen.endswith(":*"):
            ready = re.compile(r"listening on (\S+), publishing on (\S+),")
            wait_for(lambda: ready.search(self.log()) or self.process.poll() is not None)
            found = ready.search(self.log())
            assert found, self.log()
            self.listen, self.publish = found.groups()
        self.socket = self.connect(zmq.DEALER, self.listen)
        try:
            if hello:
                self.call(op="hello")
        except BaseException:
            self.stop(signal.SIGKILL)
            raise

    def stop(self, how: int = signal.SIGTERM) -> int:
        """Returns the exit status."""
        self.running = False
        self.process.send_signal(how)
        self.socket.close()
        try:
            return self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()

    def restart(self, how: int = signal.SIGKILL) -> None:
        self.stop(how)
        self.start()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def connect(self, kind: int, endpoint: str) -> zmq.Socket[bytes]:
        """A socket that is closed with the daemon."""
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
        socket.linger = 0
        socket.reconnect_ivl = 5
        socket.ipv6 = "[" in endpoint
        socket.connect(endpoint)
        self.sockets.append(socket)
        return socket

    def dial(self, endpoint: str) -> bsd.socket:
        """A plain connection, with no ZeroMQ, that is closed with the daemon."""
        scheme, place = endpoint.split("://")
        if scheme == "ipc":
            peer = bsd.socket(bsd.AF_UNIX)
            peer.connect(place)
        else:
            host, port = place.rsplit(":", 1)
            peer = bsd.create_connection((host.strip("[]"), int(port)))
        peer.settimeout(PATIENCE_S)
        self.sockets.append(peer)
        return peer

    def receive(self, socket: zmq.Socket[bytes], timeout_s: float = PATIENCE_S) -> Message:
        """The last frame of the socket's next message."""
        deadline = time.monotonic() + timeout_s
        while not socket.poll(50):
            status = self.process.poll()
            assert status is None, f"collided exited with {status}: {self.log()[-4000:]}"
            assert time.monotonic() < deadline, f"no message in {timeout_s} s"
        message: Message = msgpack.unpackb(socket.recv_multipart()[-1])
        return message

    def send(self, frame: bytes, timeout_s: float = PATIENCE_S) -> Message:
        """The reply to one raw frame, whether it is a refusal or not."""
        self.socket.send(frame)
        return self.receive(self.socket, timeout_s)

    def ask(self, **request: Any) -> Message:
        return self.send(msgpack.packb(request))

    def call(self, **request: Any) -> Message:
        reply = self.ask(**request)
        assert reply.get("ok"), f"{request['op']} was refused: {reply.get('error')}"
        return reply

    def refusal(self, **request: Any) -> Message:
        """The error of a request that must be refused."""
        reply = self.ask(**request)
        assert reply.get("ok") is False, f"{request.get('op')} was accepted"
        error: Message = reply["error"]
        return error

    def __enter__(self) -> Daemon:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            status = self.stop() if self.running else 0
            assert failure or status == 0, f"collided exited with {status}: {self.log()[-4000:]}"
        finally:
            for socket in self.sockets:
                socket.close()
            shutil.rmtree(self.folder)

"""Requests and replies, sent again whenever the daemon goes away before it answers."""

from __future__ import annotations

import functools
import threading
import time
import uuid
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import msgpack
import zmq
from zmq.utils.monitor import recv_monitor_message

from . import errors
from ._exchange import Exchange, Wait, holding, pause, readable
from ._forks import PerProcess, finalize
from ._private import PrivateDaemon
from .outcomes import Message
from .packed import INTENT_DTYPE

_MAX_LINES = 32
_RECONNECT_S = 0.01
_DAEMON_CHECK_S = 0.1
_BUSY_PAUSES_S = (0.01, 0.05, 0.25)
_USER_REFUSED = (
    "refused this user: collided admits only its own user, root and members of its --group."
    " Run as one of those, or join that group"
)


class Keys(NamedTuple):
    """CURVE keys, each as 40 characters of Z85."""

    server: str
    secret: str


def _plain(value: Any) -> Any:
    """What msgpack should send for a NumPy array or number, a set or a generator."""
    if getattr(getattr(value, "dtype", None), "names", None) == ("id", "dx", "dy"):
        return value.astype(INTENT_DTYPE, copy=False).tobytes()
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    if isinstance(value, int):
        raise errors.InvalidError(f"{value} is wider than 64 bits")
    raise errors.InvalidError(f"cannot send {value!r}: use numbers, text, bytes, lists and dicts")


def encode(request: Mapping[str, Any]) -> bytes:
    frame: bytes = msgpack.packb(request, default=_plain)
    return frame


def _is_repeatable(request: Mapping[str, Any]) -> bool:
    """A step or a submit with no number would be applied twice."""
    number = {"step": "tick", "submit": "seq"}.get(request["op"])
    return number is None or request.get(number) is not None


def decode(frame: bytes, use_list: bool = True) -> Message:
    # A mark may have integer keys.
    message: Message = msgpack.unpackb(frame, use_list=use_list, strict_map_key=False)
    return message


def _close_line(socket: zmq.Socket[bytes], monitor: zmq.Socket[bytes]) -> None:
    if not socket.closed:
        socket.disable_monitor()  # first, or ZeroMQ's thread blocks on the closed reader
    monitor.close(0)
    socket.close(0)


class _Line:
    """A socket with at most one request out, and a monitor that says when its peer has gone."""

    def __init__(self, socket: zmq.Socket[bytes]) -> None:
        self.socket = socket
        events = zmq.EVENT_DISCONNECTED | zmq.EVENT_HANDSHAKE_FAILED_AUTH
        self.monitor = socket.get_monitor_socket(events, f"inproc://collide-{uuid.uuid4()}")
        self.close = finalize(self, functools.partial(_close_line, self.socket, self.monitor))


class Connection:
    """Each request borrows a line, so threads and tasks never see each other's replies."""

    def __init__(
        self, endpoint: str, timeout: float, keys: Keys | None, daemon: PrivateDaemon | None
    ) -> None:
        self.endpoint = endpoint
        self.timeout = timeout
        self.max_request_bytes: int | None = None
        self.closed = False
        self._keys = keys
        self._daemon = daemon
        self._idle = PerProcess(list[_Line])
        self._lines = PerProcess(lambda: threading.Semaphore(_MAX_LINES))
        self._stop_daemon = finalize(self, daemon.stop) if daemon else None

    def close(self) -> None:
        self.closed = True
        while idle := self._idle.get():
            idle.pop().close()
        if self._stop_daemon:
            self._stop_daemon()

    def socket(self, kind: int) -> zmq.Socket[bytes]:
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
        socket.linger = 0
        socket.reconnect_ivl = int(_RECONNECT_S * 1000)
        socket.reconnect_ivl_max = 200
        socket.tcp_keepalive = 1
        socket.ipv6 = "[" in self.endpoint
        if self._keys:
            try:
                socket.curve_secretkey = self._keys.secret.encode()
                socket.curve_publickey = zmq.curve_public(self._keys.secret.encode())
                socket.curve_serverkey = self._keys.server.encode()
            except (zmq.ZMQError, ValueError):
                socket.close()
                raise errors.InvalidError("a key is 40 characters of Z85", "keys") from None
        return socket

    def _borrow(self) -> _Line:
        while True:
            try:
                line = self._idle.get().pop()
            except IndexError:
                break
            if line.socket.closed:
                self.closed = True
                raise errors.UnreachableError("the client is closed, as the program is exiting")
            if not readable(line.monitor):
                return line
            line.close()
        line = _Line(self.socket(zmq.DEALER))
        try:
            attach(line.socket, self.endpoint)
        except errors.InvalidError:
            line.close()
            raise
        return line

    def _await_reply(self, line: _Line, deadline: float) -> Exchange[bytes | None]:
        """None if the daemon went away."""
        while not readable(line.socket):
            if readable(line.monitor):
                if recv_monitor_message(line.monitor)["event"] != zmq.EVENT_DISCONNECTED:
                    why = "does not allow this key" if self._keys else _USER_REFUSED
                    raise errors.UnreachableError(f"{self.endpoint} {why}")
                return None
            if self.closed:
                raise errors.UnreachableError("the client is closed")
            if self._daemon:
                self._daemon.keep_running()
            if (left := deadline - time.monotonic()) <= 0:
                return None
            yield Wait((line.socket, line.monitor), min(left, _DAEMON_CHECK_S))
        return line.socket.recv()

    def _ask(self, frame: bytes, is_repeatable: bool) -> Exchange[Message]:
        deadline = time.monotonic() + self.timeout
        while not self.closed:
            line, reply = self._borrow(), None
            try:
                line.socket.send(frame)
                reply = yield from self._await_reply(line, deadline)
            finally:
                # Closing an unanswered line drops its queued request and any late reply.
                if reply is None or self.closed:
                    line.close()
                else:
                    self._idle.get().append(line)
            if reply is not None:
                return decode(reply)
            if time.monotonic() >= deadline:
                raise errors.UnreachableError(
                    f"no answer from {self.endpoint} in {self.timeout:g} s:"
                    " is collided listening there, and does it need keys?"
                )
            if not is_repeatable:
                raise errors.UnreachableError(
                    f"the connection to {self.endpoint} broke:"
                    " the request may or may not have been applied"
                )
            yield from pause(_RECONNECT_S)
        raise errors.UnreachableError("the client is closed")

    def call(self, request: Mapping[str, Any]) -> Exchange[Message]:
        frame, is_repeatable = encode(request), _is_repeatable(request)
        # Far enough past its limit the daemon hangs up, which would look like a restart.
        if self.max_request_bytes and len(frame) > self.max_request_bytes:
            raise errors.LimitError(
                f"the request is {len(frame)} bytes and the limit is {self.max_request_bytes}:"
                " split it over several ticks"
            )
        with (yield from holding(self._lines.get())):
            reply = yield from self._ask(frame, is_repeatable)
            for seconds in _BUSY_PAUSES_S:
                if reply["ok"] or reply["error"]["code"] != "busy" or request["op"] == "sql":
                    break
                yield from pause(seconds)
                reply = yield from self._ask(frame, is_repeatable)
        if not reply["ok"]:
            raise errors.from_reply(reply["error"])
        return reply


def attach(socket: zmq.Socket[bytes], endpoint: str) -> None:
    try:
        socket.connect(endpoint)
    except zmq.ZMQError as error:
        raise errors.InvalidError(
            f"cannot use {endpoint!r} ({error.strerror}): give tcp://HOST:PORT or ipc://PATH"
        ) from None

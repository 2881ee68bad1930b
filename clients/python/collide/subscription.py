"""Follows a world: every tick once and in order, from the stream or else from the log."""

from __future__ import annotations

import time
import weakref
from collections import deque
from typing import Literal, Self

import zmq

from . import errors
from ._connection import Connection, attach, decode
from ._exchange import (
    Exchange,
    Stream,
    Wait,
    awaitable,
    blocking,
    iterating,
    iterating_async,
    pause,
    readable,
)
from ._timeline import Timeline
from .callbacks import Callbacks
from .commands import Filter
from .outcomes import Message, Tick

StreamName = Literal["contacts", "changes", "bodies"]

_FIELDS = {
    "contacts": ["begin", "continue", "end", "hits", "crushed", "marks"],
    "changes": ["begin", "end", "hits", "crushed", "marks"],
    "bodies": ["spawned", "changed", "cells", "despawned", "moved"],
}
# A dropped message with none after it shows no gap, so after this much silence we ask.
_SILENCE_S = 0.25
# How long a tick that is known to exist may take to arrive before we read it from the log.
_FLIGHT_S = 0.002
_MAX_DRAIN_TICKS = 1024


def _topic(world: str, stream: StreamName, only: Filter) -> str:
    if stream not in _FIELDS:
        raise errors.InvalidError(f"use one of {', '.join(_FIELDS)}, not {stream!r}", "stream")
    if not only:
        return f"{world}/{stream}/"
    (kind, value), *others = only.items()
    if others or stream != "contacts":
        raise errors.InvalidError("give only one of stream, body, pair and layer")
    return f"{world}/{kind}/{value}/"


class BaseSubscription(Callbacks):
    """What Subscription and AsyncSubscription share. One thread or task reads at a time."""

    def __init__(
        self, connection: Connection, world: str, stream: StreamName, only: Filter
    ) -> None:
        super().__init__()
        topic = _topic(world, stream, only)
        self._connection = connection
        self._request = {"op": "ticks", "world": world, "want": _FIELDS[stream], **only}
        self._filtered = bool(only)
        self._timeline = Timeline(connection, world)
        self._queue: deque[Message | errors.CollideError] = deque()
        self._ask_at = 0.0
        self._tick = 0
        self._socket = connection.socket(zmq.SUB)
        self._socket.subscribe(topic)
        self._close_socket = weakref.finalize(self, self._socket.close)
        self._pump = self._follow()

    def _start(self, publish: str, from_tick: int | None) -> Exchange[Self]:
        attach(self._socket, publish)
        self._timeline.jump((yield from self._timeline.head()))
        # Asked now, so that a bad filter or a pruned tick is refused now.
        first = self._timeline.tick if from_tick is None else min(from_tick, self._timeline.tick)
        yield from self._connection.call(self._request | {"from": first, "to": first, "want": []})
        if from_tick is None:
            self._ask_at = time.monotonic() + _SILENCE_S
        else:
            self._timeline.tick, self._timeline.hash = max(from_tick - 1, 0), None
        self._tick = self._timeline.tick
        return self

    @property
    def tick(self) -> int:
        """Everything up to this tick has been handed over."""
        return self._tick if self._queue else self._timeline.tick

    def close(self) -> None:
        self._pump.close()
        self._close_socket()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _accept(self, message: Message) -> None:
        if not self._queue:
            self._tick = self._timeline.tick
        self._timeline.advance(message)
        if not self._filtered or any(message.get(name) for name in _FIELDS["contacts"]):
            self._queue.append(message)

    def _fill(self, last: Message) -> Exchange[None]:
        """Reads the ticks up to `last` from the log, pausing after each page."""
        request = self._request | {"from": self._timeline.tick + 1, "to": last["tick"]}
        while True:
            page = yield from self._connection.call(request)
            if page["epoch"] != last["epoch"]:
                return  # restarted again: the next look at the head sorts it out
            for message in page["ticks"]:
                self._accept(message)
            if page.get("next") is None:
                return self._timeline.advance(last)
            request["cursor"] = page["next"]
            yield Wait((), 0)

    def _receive(self) -> Exchange[None]:
        """Takes one message, or after a silence the world's head, and all that came before it."""
        while not readable(self._socket) and (left := self._ask_at - time.monotonic()) > 0:
            yield Wait((self._socket,), left)
        live = decode(self._socket.recv_multipart()[-1]) if readable(self._socket) else None
        if live and live["epoch"] != self._timeline.epoch:
            live = None  # from before or after a restart: only the daemon can say which
        message = live or (yield from self._timeline.head())
        self._ask_at = time.monotonic() + _SILENCE_S
        yield from self._timeline.check(message)
        seen = self._timeline.tick
        if message["tick"] <= seen:
            return
        previous = message.get("prev")
        if live and (message["tick"] - 1 if previous is None else previous) <= seen:
            self._accept(message)
            return
        try:
            yield from self._fill(message)
        except errors.NotRecordedError:
            now = yield from self._timeline.head()
            if now["epoch"] == message["epoch"]:
                self._timeline.jump(now)
                raise

    def _follow(self) -> Exchange[None]:
        while True:
            try:
                yield from self._receive()
                yield Wait((), 0)
            except (errors.UnreachableError, errors.BusyError):
                yield from pause(_SILENCE_S)
            except errors.CollideError as error:
                self._queue.append(error)
                self._ask_at = time.monotonic() + _SILENCE_S
                yield Wait((), _SILENCE_S)

    @property
    def _closed(self) -> bool:
        return bool(self._socket.closed) or self._connection.closed

    def _take(self) -> Tick:
        entry = self._queue.popleft()
        if isinstance(entry, errors.CollideError):
            raise entry
        self._tick = entry["tick"]
        return self._dispatch(Tick._read(entry))

    def _failed(self) -> bool:
        return bool(self._queue) and isinstance(self._queue[-1], errors.CollideError)

    def _reach(self, tick: int, timeout: float) -> Exchange[None]:
        deadline = time.monotonic() + timeout
        self._ask_at = min(self._ask_at, time.monotonic() + _FLIGHT_S)
        while self._timeline.tick < tick and not self._failed() and not self._closed:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"tick {tick} did not come in {timeout:g} s")
            wait = next(self._pump)
            yield Wait(wait.sockets, min(wait.seconds, left))

    def _drain(
        self, *, until: int | None = None, timeout: float | None = None
    ) -> Exchange[list[Tick]]:
        """The ticks that have arrived, after running their callbacks.

        It does not wait, even for a daemon that is down, unless told to wait `until` a tick.
        """
        if until is not None:
            yield from self._reach(until, self._connection.timeout if timeout is None else timeout)
        while not (self._closed or self._failed() or len(self._queue) >= _MAX_DRAIN_TICKS):
            if not next(self._pump).is_over():
                break
        ticks: list[Tick] = []
        # An error waits for the next call, so that the ticks before it are not lost.
        while self._queue and not (ticks and isinstance(self._queue[0], errors.CollideError)):
            ticks.append(self._take())
        return ticks

    def _each(self) -> Stream[Tick]:
        """Each tick as it comes, until the subscription or its client is closed."""
        while not self._closed:
            yield self._take() if self._queue else next(self._pump)


class Subscription(BaseSubscription):
    """Drain it once a frame, or iterate over it."""

    drain = blocking(BaseSubscription._drain)
    __iter__ = iterating(BaseSubscription._each)


class AsyncSubscription(BaseSubscription):
    """Drain it once a frame, or use `async for`."""

    drain = awaitable(BaseSubscription._drain)
    __aiter__ = iterating_async(BaseSubscription._each)

"""Follows a world: every tick once and in order, from the stream or else from the log."""

from __future__ import annotations

import contextlib
import time
from collections import deque
from collections.abc import Callable
from typing import Literal, NamedTuple, Self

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
from ._forks import PerProcess, finalize
from ._timeline import Timeline
from .callbacks import Callbacks
from .commands import Filter
from .outcomes import Message, Tick

StreamName = Literal["contacts", "changes", "bodies", "ground", "exact"]

_FIELDS = {
    "contacts": ["begin", "continue", "end", "hits", "crushed", "marks"],
    "changes": ["begin", "end", "hits", "crushed", "marks"],
    "bodies": ["spawned", "changed", "cells", "despawned", "moved"],
    "ground": ["ground"],
    "exact": ["exact", "marks"],
}
# A dropped message with none after it shows no gap, so after this much silence we ask.
_SILENCE_S = 0.25
# How long a tick that is known to exist may take to arrive before we read it from the log.
_FLIGHT_S = 0.002
_MAX_DRAIN_TICKS = 1024
_REMEMBERED_TICKS = 1024


def lists_of(stream: StreamName) -> list[str]:
    if stream not in _FIELDS:
        raise errors.InvalidError(f"use one of {', '.join(_FIELDS)}, not {stream!r}", "stream")
    return _FIELDS[stream]


def _topic(world: str, stream: StreamName, only: Filter) -> str:
    if not only:
        return f"{world}/{stream}/"
    (kind, value), *others = only.items()
    if others or stream != "contacts":
        raise errors.InvalidError("give only one of stream, body, pair and layer")
    return f"{world}/{kind}/{value}/"


class _Feed(NamedTuple):
    """One process's socket, and the exchange that moves ticks from it and the log to the queue."""

    pump: Exchange[None]
    close_socket: Callable[[], object]


class BaseSubscription(Callbacks):
    """What Subscription and AsyncSubscription share. One thread or task reads at a time."""

    def __init__(
        self, connection: Connection, publish: str, world: str, stream: StreamName, only: Filter
    ) -> None:
        super().__init__()
        self._topic = _topic(world, stream, only)
        self._connection = connection
        self._publish = publish
        self._request = {"op": "ticks", "world": world, "want": lists_of(stream), **only}
        self._filtered = bool(only)
        self._timeline = Timeline(connection, world, _REMEMBERED_TICKS)
        # Each entry comes with the uid of its world.
        self._queue: deque[tuple[Message | errors.CollideError, str]] = deque()
        self._failed = False  # an error is in the queue
        self._has_all = False  # the world is finished, and its last tick has been queued
        self._is_open = True
        self._ask_at = 0.0
        self._tick, self._uid = 0, ""  # as handed over, while the queue is not empty
        self._feed = PerProcess(self._connect)
        self._feed.get()

    def _connect(self) -> _Feed:
        socket = self._connection.socket(zmq.SUB)
        close_socket = finalize(self, socket.close)
        socket.subscribe(self._topic)
        attach(socket, self._publish)
        return _Feed(self._follow(socket), close_socket)

    def _start(self, from_tick: int | None) -> Exchange[Self]:
        self._timeline.jump((yield from self._timeline.head()))
        # Asked now, so that a bad filter or a pruned tick is refused now.
        first = self._timeline.tick if from_tick is None else min(from_tick, self._timeline.tick)
        yield from self._connection.call(self._request | {"from": first, "to": first, "want": []})
        if from_tick is None:
            self._ask_at = time.monotonic() + _SILENCE_S
        else:
            self._timeline.start_after(max(from_tick - 1, 0))
        return self

    @property
    def tick(self) -> int:
        """Everything up to this tick has been handed over."""
        return self._tick if self._queue else self._timeline.tick

    @property
    def uid(self) -> str:
        """Of the world that `tick` is a tick of."""
        return self._uid if self._queue else self._timeline.uid

    @property
    def finished(self) -> bool:
        """The match is finished, and all of it has been handed over."""
        return self._has_all and not self._queue

    def close(self) -> None:
        self._is_open = False
        feed = self._feed.get()
        feed.pump.close()
        feed.close_socket()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _hold_place(self) -> None:
        """Comes before the timeline moves to something that has yet to be handed over."""
        self._tick, self._uid = self.tick, self.uid

    def _accept(self, message: Message) -> None:
        self._hold_place()
        self._timeline.advance(message)
        if not self._filtered or any(message.get(name) for name in _FIELDS["contacts"]):
            self._queue.append((message, self._timeline.uid))

    def _report(self, error: errors.CollideError) -> None:
        self._queue.append((error, self._timeline.uid))
        self._failed = True

    def _fill(self, last: Message) -> Exchange[None]:
        """Reads the ticks up to `last` from the log, pausing after each page."""
        request = self._request | {"from": self._timeline.tick + 1, "to": last["tick"]}
        while True:
            page = yield from self._connection.call(request)
            if not self._timeline.is_current(page):
                return  # the next look at the head sorts it out
            for message in page["ticks"]:
                self._accept(message)
            if page.get("next") is None:
                if self._timeline.tick < last["tick"]:
                    self._timeline.advance(last)
                return
            request["cursor"] = page["next"]
            yield Wait((), 0)

    def _fill_from_oldest(self) -> Exchange[None]:
        """The daemon picks the first tick, as any that we named might be pruned on the way."""
        page = yield from self._connection.call(self._request)
        if not self._timeline.is_current(page):
            return
        first, last = self._timeline.tick + 1, page["from"] - 1
        if first <= last:
            self._hold_place()
            self._timeline.start_after(last)
            message = f"ticks {first} to {last} were pruned before they could be read"
            self._report(errors.NotRecordedError(message, tick=last))
        for tick in page["ticks"]:
            if tick["tick"] > self._timeline.tick:
                self._accept(tick)
        if page.get("next") is None and self._timeline.tick < page["to"]:
            self._timeline.tick = page["to"]

    def _receive(self, socket: zmq.Socket[bytes]) -> Exchange[None]:
        """Takes one message, or after a silence the world's head, and all that came before it."""
        while not readable(socket) and (left := self._ask_at - time.monotonic()) > 0:
            yield Wait((socket,), left)
        live = decode(socket.recv_multipart()[-1]) if readable(socket) else None
        if live and not self._timeline.is_current(live):
            live = None  # from before or after a change: only the daemon can say which
        self._hold_place()
        message = live or (yield from self._timeline.head())
        self._ask_at = time.monotonic() + _SILENCE_S
        yield from self._timeline.rewind(message)
        seen = self._timeline.tick
        if message.get("finished"):
            self._has_all, self._ask_at = message["tick"] <= seen, 0.0
        if message["tick"] <= seen:
            return
        previous = message.get("prev")
        if live and (message["tick"] - 1 if previous is None else previous) <= seen:
            self._accept(message)
            return
        try:
            yield from self._fill(message)
        except errors.NotRecordedError:
            self._ask_at = 0.0
            with contextlib.suppress(errors.NotRecordedError):  # pruned in mid-read: ask again
                yield from self._fill_from_oldest()

    def _follow(self, socket: zmq.Socket[bytes]) -> Exchange[None]:
        while not self._has_all:
            try:
                yield from self._receive(socket)
                yield Wait((), 0)
            except (errors.UnreachableError, errors.BusyError):
                yield from pause(_SILENCE_S)
            except errors.CollideError as error:
                self._report(error)
                self._ask_at = time.monotonic() + _SILENCE_S
                yield Wait((), 0)
        while True:
            yield Wait((), _SILENCE_S)

    def _pump(self) -> Wait:
        return next(self._feed.get().pump)

    @property
    def _closed(self) -> bool:
        return not self._is_open or self._connection.closed

    def _take(self) -> Tick:
        entry, self._uid = self._queue.popleft()
        if isinstance(entry, errors.CollideError):
            self._failed = False
            self._tick = self._tick if entry.tick is None else entry.tick
            raise entry
        self._tick = entry["tick"]
        return self._dispatch(Tick._read(entry))

    def _reach(self, tick: int, timeout: float) -> Exchange[None]:
        deadline = time.monotonic() + timeout
        self._ask_at = min(self._ask_at, time.monotonic() + _FLIGHT_S)
        while self._timeline.tick < tick and not (self._failed or self._has_all or self._closed):
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"tick {tick} did not come in {timeout:g} s")
            wait = self._pump()
            yield Wait(wait.sockets, min(wait.seconds, left))

    def _drain(
        self, *, until: int | None = None, timeout: float | None = None
    ) -> Exchange[list[Tick]]:
        """The ticks that have arrived, after running their callbacks.

        It does not wait, even for a daemon that is down, unless told to wait `until` a tick.
        """
        if until is not None:
            yield from self._reach(until, self._connection.timeout if timeout is None else timeout)
        while not (self._closed or self._failed or len(self._queue) >= _MAX_DRAIN_TICKS):
            if not self._pump().is_over():
                break
        ticks: list[Tick] = []
        # An error waits for the next call, so that the ticks before it are not lost.
        while self._queue and not (ticks and isinstance(self._queue[0][0], errors.CollideError)):
            ticks.append(self._take())
        return ticks

    def _each(self) -> Stream[Tick]:
        """Each tick as it comes, until the match is finished or this or its client is closed."""
        while not (self._closed or self.finished):
            yield self._take() if self._queue else self._pump()


class Subscription(BaseSubscription):
    """Drain it once a frame, or iterate over it."""

    drain = blocking(BaseSubscription._drain)
    __iter__ = iterating(BaseSubscription._each)


class AsyncSubscription(BaseSubscription):
    """Drain it once a frame, or use `async for`."""

    drain = awaitable(BaseSubscription._drain)
    __aiter__ = iterating_async(BaseSubscription._each)

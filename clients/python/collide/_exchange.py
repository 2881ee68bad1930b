"""Lets one piece of logic serve both the blocking API and the asyncio one.

An Exchange is a generator that never blocks: where it would, it yields a Wait. `run` and
`run_async` do the waiting, and the decorators turn an exchange into a method of either kind.
"""

from __future__ import annotations

import asyncio
import contextlib
import functools
import math
import threading
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterator, Sequence
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import zmq

S = TypeVar("S")
T = TypeVar("T")
P = ParamSpec("P")

_LOCK_POLL_S = 0.001


def readable(socket: zmq.Socket[bytes]) -> bool:
    return bool(int(socket.get(zmq.EVENTS)) & zmq.POLLIN)


class Wait(NamedTuple):
    """Resume me when one of these sockets is readable, or the time is up. Sooner is harmless."""

    sockets: Sequence[zmq.Socket[bytes]]
    seconds: float

    def is_over(self) -> bool:
        return self.seconds <= 0 or any(map(readable, self.sockets))


Exchange = Generator[Wait, None, T]
# An exchange that yields its items between its waits.
Stream = Generator[Wait | T, None, None]


def _block(wait: Wait) -> None:
    seconds = max(wait.seconds, 0)
    if wait.sockets:
        zmq.select(list(wait.sockets), [], [], math.ceil(seconds * 1000) / 1000)
    else:
        time.sleep(seconds)


async def _suspend(wait: Wait) -> None:
    # ZeroMQ's descriptors signal only changes, so look before sleeping on them.
    if wait.is_over():
        return await asyncio.sleep(0)
    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    descriptors = [socket.fileno() for socket in wait.sockets]
    timer = loop.call_later(wait.seconds, woken.set)
    for descriptor in descriptors:
        loop.add_reader(descriptor, woken.set)
    try:
        await woken.wait()
    finally:
        timer.cancel()
        for descriptor in descriptors:
            loop.remove_reader(descriptor)


def pause(seconds: float) -> Exchange[None]:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        yield Wait((), left)


@contextlib.contextmanager
def _released(lock: threading.Semaphore) -> Iterator[None]:
    try:
        yield
    finally:
        lock.release()


def holding(lock: threading.Semaphore) -> Exchange[contextlib.AbstractContextManager[None]]:
    """Takes a lock without blocking an event loop: `with (yield from holding(lock)):`."""
    while not lock.acquire(blocking=False):
        yield Wait((), _LOCK_POLL_S)
    return _released(lock)


def run(exchange: Exchange[T]) -> T:
    with contextlib.closing(exchange):
        try:
            while True:
                _block(next(exchange))
        except StopIteration as done:
            result: T = done.value
            return result


async def run_async(exchange: Exchange[T]) -> T:
    with contextlib.closing(exchange):
        try:
            while True:
                await _suspend(next(exchange))
        except StopIteration as done:
            result: T = done.value
            return result


def blocking(logic: Callable[Concatenate[S, P], Exchange[T]]) -> Callable[Concatenate[S, P], T]:
    @functools.wraps(logic)
    def method(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run(logic(self, *args, **kwargs))

    return method


def awaitable(
    logic: Callable[Concatenate[S, P], Exchange[T]],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    @functools.wraps(logic)
    async def method(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await run_async(logic(self, *args, **kwargs))

    return method


def iterating(
    logic: Callable[Concatenate[S, P], Stream[T]],
) -> Callable[Concatenate[S, P], Iterator[T]]:
    @functools.wraps(logic)
    def method(self: S, /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        with contextlib.closing(logic(self, *args, **kwargs)) as stream:
            for item in stream:
                if isinstance(item, Wait):
                    _block(item)
                else:
                    yield item

    return method


def iterating_async(
    logic: Callable[Concatenate[S, P], Stream[T]],
) -> Callable[Concatenate[S, P], AsyncIterator[T]]:
    @functools.wraps(logic)
    async def method(self: S, /, *args: P.args, **kwargs: P.kwargs) -> AsyncIterator[T]:
        with contextlib.closing(logic(self, *args, **kwargs)) as stream:
            for item in stream:
                if isinstance(item, Wait):
                    await _suspend(item)
                else:
                    yield item

    return method

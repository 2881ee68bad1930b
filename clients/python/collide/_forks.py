"""Keeps a forked child away from its parent's sockets, which never wake there, and its locks."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class PerProcess(Generic[T]):
    """A value that each process makes for itself, when it first asks."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._by_pid: dict[int, T] = {}

    def get(self) -> T:
        pid = os.getpid()
        if pid in self._by_pid:
            return self._by_pid[pid]
        return self._by_pid.setdefault(pid, self._make())


# weakref registers its exit handler with its first finalizer. Making one now lets the exit handlers
# that the game registers run first, while their clients still work.
weakref.finalize(PerProcess, lambda: None)


def finalize(owner: object, clean_up: Callable[[], object]) -> Callable[[], object]:
    """As weakref.finalize, but it does nothing in a forked child."""
    pid = os.getpid()
    return weakref.finalize(owner, lambda: os.getpid() == pid and clean_up())

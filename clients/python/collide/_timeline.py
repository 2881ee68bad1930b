"""The ticks that a client saw, and the check that the world still has them."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from typing import Any

from ._connection import Connection
from ._exchange import Exchange
from .errors import ConflictError, NotRecordedError, TicksUndoneError
from .outcomes import Message


class Timeline:
    def __init__(self, connection: Connection, world: str, remembered: int = 1) -> None:
        self._connection = connection
        self._world = world
        self._epoch: str | None = None
        self._seen: deque[tuple[int, str]] = deque(maxlen=remembered)  # ticks and their hashes
        self.uid = ""
        self.tick = 0

    def advance(self, message: Message) -> None:
        self.tick = message["tick"]
        self._seen.append((self.tick, message["hash"]))

    def jump(self, message: Message) -> None:
        self._enter(message)
        self._seen.clear()
        self.advance(message)

    def start_after(self, tick: int) -> None:
        """Moves to a tick whose hash is not known."""
        self._seen.clear()
        self.tick = tick

    def _enter(self, message: Message) -> None:
        self._epoch, self.uid = message["epoch"], message.get("uid", "")

    def _is_of_our_world(self, message: Message) -> bool:
        return bool(message.get("uid", "") == self.uid)

    def is_current(self, message: Message) -> bool:
        return message["epoch"] == self._epoch and self._is_of_our_world(message)

    def head(self, at: int | None = None) -> Exchange[Message]:
        """The `epoch`, `uid`, `tick` and `hash` of whichever world has the name now."""
        return self._connection.call({"op": "state", "world": self._world, "ids": [], "at": at})

    def call(self, request: Mapping[str, Any]) -> Exchange[Message]:
        """A request for this world alone. If another has its name, moves to that and raises."""
        try:
            return (yield from self._connection.call({**request, "uid": self.uid or None}))
        except ConflictError as error:
            if error.path != "uid":
                raise
        now = yield from self.head()
        if not self._is_of_our_world(now):  # or another thread has moved us already
            self.jump(now)
        raise self._replaced()

    def check(self, message: Message) -> Exchange[None]:
        """For a game: if its last tick is gone, moves to the present and raises."""
        if self.is_current(message):
            return
        now, last = (yield from self.head()), self.tick
        if not self._is_of_our_world(now):
            self.jump(now)
            raise self._replaced()
        if (yield from self._last_standing(now)) < last:
            self.jump(now)
            raise self._undone(last)
        self._enter(now)

    def rewind(self, now: Message) -> Exchange[None]:
        """For a subscriber: if ticks are gone, goes back to the last that stands and raises."""
        if self.is_current(now):
            return
        last, is_ours = self.tick, self._is_of_our_world(now)
        self.tick = (yield from self._last_standing(now)) if is_ours else 0
        self._enter(now)
        while self._seen and self._seen[-1][0] > self.tick:
            self._seen.pop()
        if self.tick < last:
            raise self._undone(last) if is_ours else self._replaced()

    def _last_standing(self, now: Message) -> Exchange[int]:
        """Goes back through the remembered ticks to the newest that has kept its hash."""
        seen, most = list(self._seen), now["tick"]
        if not self.is_current(now):  # whatever came after the epoch began is not what we saw
            most = now.get("epoch_tick", most)
        for index, (tick, hash) in enumerate(reversed(seen)):
            if tick <= most and (yield from self._stands(tick, hash)):
                return int(tick if index else min(self.tick, most))
        return int(min(seen[0][0] - 1, most)) if seen else self.tick

    def _stands(self, tick: int, hash: str) -> Exchange[bool]:
        try:
            return tick == 0 or (yield from self.head(tick))["hash"] == hash
        except NotRecordedError:
            return True  # pruned, so the world has gone on far past it

    def _undone(self, lost: int) -> TicksUndoneError:
        return self._start_again(f"no longer has tick {lost} as this client saw it")

    def _replaced(self) -> TicksUndoneError:
        return self._start_again(f"was replaced by another of that name, with uid {self.uid}")

    def _start_again(self, why: str) -> TicksUndoneError:
        return TicksUndoneError(
            f"world {self._world} {why}: read its state at tick {self.tick} and go on from there",
            tick=self.tick,
        )

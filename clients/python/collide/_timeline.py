"""The last tick that a client saw, and the check that the world still has it."""

from __future__ import annotations

from ._connection import Connection
from ._exchange import Exchange
from .errors import NotRecordedError, TicksUndoneError
from .outcomes import Message


class Timeline:
    def __init__(self, connection: Connection, world: str) -> None:
        self._connection = connection
        self._world = world
        self.epoch: str | None = None
        self.tick = 0
        self.hash: str | None = None

    def advance(self, message: Message) -> None:
        self.tick, self.hash = message["tick"], message["hash"]

    def jump(self, message: Message) -> None:
        self.epoch = message["epoch"]
        self.advance(message)

    def head(self, at: int | None = None) -> Exchange[Message]:
        """The world's `epoch`, `tick` and `hash`, with no bodies."""
        return self._connection.call({"op": "state", "world": self._world, "ids": [], "at": at})

    def check(self, message: Message) -> Exchange[None]:
        """In a new epoch, raises TicksUndoneError and moves to the present if our tick is gone."""
        if message["epoch"] == self.epoch:
            return
        now = yield from self.head()
        if self.hash is None or (yield from self._survived(now)):
            self.epoch = now["epoch"]
            return
        lost = self.tick
        self.jump(now)
        raise TicksUndoneError(
            f"world {self._world} no longer has tick {lost} as this client saw it, and is at"
            f" tick {self.tick}: read its state and go on from there",
            tick=self.tick,
        )

    def _survived(self, now: Message) -> Exchange[bool]:
        if now["tick"] < self.tick:
            return False
        try:
            then = yield from self.head(self.tick)
        except NotRecordedError:
            return True  # pruned, so the world has gone on far past it
        return bool(then["hash"] == self.hash)

"""Turns a tick's pairs into calls on each of the two bodies."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .outcomes import Contact, Phase, Point, Tick


@dataclass(frozen=True, slots=True)
class Touch:
    """A contact as one of its bodies sees it. The normal points from `other` toward `body`."""

    tick: int
    body: int
    other: int
    other_layer: int
    normal: Point
    contact: Contact


Callback = Callable[[Touch], object]


class Callbacks:
    """The `on` and `off` of worlds and subscriptions."""

    def __init__(self) -> None:
        self._callbacks: dict[int, dict[Phase, Callback | None]] = {}

    def on(
        self,
        body: int,
        *,
        begin: Callback | None = None,
        continue_: Callback | None = None,
        end: Callback | None = None,
    ) -> None:
        """Sets a body's callbacks, in place of any that it had."""
        self._callbacks[body] = {"begin": begin, "continue": continue_, "end": end}

    def off(self, body: int) -> None:
        """Forgets a body's callbacks."""
        self._callbacks.pop(body, None)

    def _dispatch(self, tick: Tick) -> Tick:
        for contact in tick.events if self._callbacks else ():
            a, b, (x, y) = contact.a, contact.b, contact.normal
            if callback := self._callbacks.get(a, {}).get(contact.phase):
                callback(Touch(tick.tick, a, b, contact.layers[1], (0 - x, 0 - y), contact))
            if callback := self._callbacks.get(b, {}).get(contact.phase):
                callback(Touch(tick.tick, b, a, contact.layers[0], (x, y), contact))
        return tick

"""What a game gets back. Fields that a newer daemon adds are left in `raw`."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from .commands import Body, Mark

Message = dict[str, Any]
Point = tuple[float, float]
Cell = tuple[int, int, int]  # column, row, value
Phase = Literal["begin", "continue", "end"]


def _tuple(message: Message, name: str, default: Any = None) -> Any:
    value = message.get(name)
    return default if value is None else tuple(value)


@dataclass(frozen=True, slots=True)
class Contact:
    """One event of a pair, with a < b. The normal points from a to b, and is zero at an end."""

    phase: Phase
    pair: str
    a: int
    b: int
    layers: tuple[int, int]
    since: int
    normal: Point
    depth: float
    point: Point | None
    time: float | None
    reason: str | None

    @classmethod
    def _read(cls, event: Message, phase: Phase, tick: int) -> Contact:
        return cls(
            phase=phase,
            pair=event["pair"],
            a=event["a"],
            b=event["b"],
            layers=_tuple(event, "layers"),
            since=event.get("since", tick),
            normal=_tuple(event, "normal", (0, 0)),
            depth=event.get("depth", 0),
            point=_tuple(event, "point"),
            time=event.get("time"),
            reason=event.get("reason"),
        )


@dataclass(frozen=True, slots=True)
class Hit:
    """Body `id` was blocked by `other`, whose surface has this normal."""

    id: int
    other: int
    normal: Point
    point: Point
    time: float
    cell: Cell | None
    velocity: Point | None

    @classmethod
    def _read(cls, hit: Message) -> Hit:
        return cls(
            id=hit["id"],
            other=hit["other"],
            normal=_tuple(hit, "normal"),
            point=_tuple(hit, "point"),
            time=hit["time"],
            cell=_tuple(hit, "cell"),
            velocity=_tuple(hit, "velocity"),
        )


@dataclass(frozen=True, slots=True)
class Ground:
    """Actor `id` stands on `other`, whose surface has this normal."""

    id: int
    other: int
    normal: Point
    cell: Cell | None

    @classmethod
    def _read(cls, entry: Message) -> Ground:
        return cls(entry["id"], entry["other"], _tuple(entry, "normal"), _tuple(entry, "cell"))


@dataclass(frozen=True, slots=True)
class Result:
    """One body that a query found. Rays and casts give time, point and normal.

    On a tile map an overlap gives `cells`, and the others give `cell`.
    """

    id: int
    time: float | None
    point: Point | None
    normal: Point | None
    distance: float | None
    cell: Cell | None = None
    cells: tuple[Cell, ...] = ()
    has_more_cells: bool = False

    @classmethod
    def _read(cls, result: Message) -> Result:
        return cls(
            id=result["id"],
            time=result.get("time"),
            point=_tuple(result, "point"),
            normal=_tuple(result, "normal"),
            distance=result.get("distance"),
            cell=_tuple(result, "cell"),
            cells=tuple(map(tuple, result.get("cells", ()))),
            has_more_cells=result.get("has_more_cells", False),
        )


def read_results(message: Message) -> list[list[Result]]:
    return [[Result._read(result) for result in found] for found in message.get("results", ())]


@dataclass(frozen=True, slots=True)
class Span:
    """A contact in history. `end` is the tick of its end event, or None while it lasts."""

    pair: str
    a: int
    b: int
    begin: int
    end: int | None


@dataclass(frozen=True, slots=True)
class State:
    """A whole world at the end of one tick."""

    tick: int
    hash: str
    bodies: dict[int, Body]
    contacts: list[Contact]


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A state as bytes, for LocalWorld.restore."""

    tick: int
    hash: str
    data: bytes = field(repr=False)

    @classmethod
    def _read(cls, reply: Message) -> Snapshot:
        return cls(reply["tick"], reply["hash"], reply["data"])


@dataclass(frozen=True)
class Tick:
    """One tick's outcome. Each list is read on first use, and is empty if it was not sent."""

    tick: int
    hash: str
    raw: Message = field(repr=False)

    @classmethod
    def _read(cls, message: Message) -> Tick:
        return cls(message["tick"], message["hash"], message)

    def _list(self, name: str) -> list[Any]:
        return self.raw.get(name) or []

    def _contacts(self, phase: Phase) -> list[Contact]:
        return [Contact._read(event, phase, self.tick) for event in self._list(phase)]

    @cached_property
    def moved(self) -> dict[int, Point]:
        """The new position of each body that moved, by id."""
        return {body: (x, y) for body, x, y in self._list("moved")}

    @cached_property
    def hits(self) -> list[Hit]:
        return [Hit._read(hit) for hit in self._list("hits")]

    @cached_property
    def ground(self) -> dict[int, Ground]:
        """What each actor stands on, by id. It is sent only if `want` names it."""
        return {entry["id"]: Ground._read(entry) for entry in self._list("ground")}

    @cached_property
    def begin(self) -> list[Contact]:
        return self._contacts("begin")

    @cached_property
    def continue_(self) -> list[Contact]:
        return self._contacts("continue")

    @cached_property
    def end(self) -> list[Contact]:
        return self._contacts("end")

    @property
    def events(self) -> list[Contact]:
        """Every contact event, in the order in which to apply them."""
        return self.end + self.begin + self.continue_

    @cached_property
    def results(self) -> list[list[Result]]:
        """One list for each of the step's queries."""
        return read_results(self.raw)

    @property
    def despawned(self) -> list[int]:
        return self._list("despawned")

    @property
    def crushed(self) -> list[int]:
        return self._list("crushed")

    @property
    def at_edge(self) -> list[int]:
        return self._list("at_edge")

    @property
    def skipped(self) -> list[int]:
        return self._list("skipped")

    @property
    def marks(self) -> list[Mark]:
        return self._list("marks")

    @property
    def spawned(self) -> list[Body]:
        return self._list("spawned")

    @property
    def changed(self) -> list[Body]:
        return self._list("changed")

    @property
    def cells(self) -> list[list[int]]:
        """Tile edits, as [id, column, row, value]."""
        return self._list("cells")

    @property
    def time_ms(self) -> int | None:
        """When a tick from history was made, in milliseconds since 1970."""
        return self.raw.get("time_ms")

"""What a game sends: the protocol's own maps, typed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, Protocol, Required, TypedDict

Vector = Sequence[float]
Kind = Literal["wall", "platform", "actor", "projectile", "sensor"]
Response = Literal["slide", "slide_xy", "stop", "vanish", "bounce", "pass", "walk"]


class Array(Protocol):
    """A NumPy array, named without needing NumPy."""

    def tolist(self) -> Any: ...


# Rows of (id, dx, dy), the bytes from pack_intents(), or a NumPy array of INTENT_DTYPE.
Intents = Sequence[Sequence[float]] | bytes | Array


class TileShape(TypedDict, total=False):
    """The shape of every cell that has this value, relative to the cell's least corner."""

    value: Required[int]
    polygon: Sequence[Vector]
    boxes: Sequence[Sequence[float]]
    one_way: Vector


class Tiles(TypedDict):
    size: Vector
    columns: int
    cells: bytes | Sequence[int] | Array
    shapes: NotRequired[Sequence[TileShape]]


class _BodyFields(TypedDict, total=False):
    id: Required[int]
    kind: Kind
    size: Vector
    radius: float
    boxes: Sequence[Sequence[float]]
    tiles: Tiles
    polygon: Sequence[Vector]
    chain: Sequence[Vector]
    offset: Vector
    velocity: Vector
    response: Response
    bounciness: float
    mass: float
    solid: bool
    ghost: bool
    remainder: Vector
    push_remainder: Vector
    layer: int
    mask: int
    group: int
    enabled: bool
    angle: float
    max_slope: float
    step_height: float
    nudge: float
    stopped_by: int


class Body(_BodyFields, total=False):
    """One entry of `spawn`, or of a state's `bodies`."""

    pos: Required[Vector]
    one_way: Vector
    parent: int
    ttl: int
    tag: str


class Change(_BodyFields, total=False):
    """One entry of `set`. False clears a field."""

    pos: Vector
    one_way: Vector | Literal[False]
    parent: int | Literal[False]
    ttl: int | Literal[False]
    tag: str | Literal[False]
    cells: Sequence[Sequence[int]]


class Mark(TypedDict, total=False):
    """The game's own event, logged and published with the tick."""

    type: Required[str]
    bodies: Sequence[int]
    data: Any


Query = TypedDict(
    "Query",
    {
        "type": Required[Literal["ray", "cast", "overlap", "nearest"]],
        "from": Vector,
        "to": Vector,
        "pos": Vector,
        "size": Vector,
        "radius": float,
        "polygon": Sequence[Vector],
        "angle": float,
        "cover": int,
        "move": Vector,
        "all": bool,
        "count": int,
        "within": float,
        "mask": int,
        "ignore": Sequence[int],
        "at": float,
    },
    total=False,
)


class Commands(TypedDict, total=False):
    despawn: Sequence[int]
    spawn: Sequence[Body]
    set: Sequence[Change]
    move: Intents
    push: Intents
    drop_through: Sequence[int]
    mark: Sequence[Mark]


class Step(Commands, total=False):
    dt: float
    want: Sequence[str]
    queries: Sequence[Query]


class Settings(TypedDict, total=False):
    tick_rate: float
    clock: Literal["manual", "auto"]
    precision: int
    down: Vector
    keep_ticks: int
    keep_bytes: int
    cell_size: float
    labels: Mapping[str, str | Literal[False]]


class Selection(TypedDict, total=False):
    """Chooses among a daemon's matches. Times are milliseconds since 1970."""

    labels: Mapping[str, str]
    label_words: Mapping[str, str]
    since_ms: int
    until_ms: int
    finished: bool
    finished_after_ms: int
    loaded: bool


class Filter(TypedDict, total=False):
    """Narrows events to one body, one pair hash, or the bodies on one layer (bit 0 to 31)."""

    body: int
    pair: str
    layer: int

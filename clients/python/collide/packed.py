"""Packed lists, read in place as NumPy record arrays, or as named tuples without NumPy."""

from __future__ import annotations

import importlib
import itertools
import struct
from collections import namedtuple
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from .outcomes import Message, Result, read_results

INTENT_DTYPE = [("id", "<u8"), ("dx", "<f4"), ("dy", "<f4")]
_INTENT = struct.Struct("<Qff")

# The records of <collide/packed.h>: each field's name and struct code.
_PAIR = "pair:Q a:Q b:Q layers:2I"
_LAYOUTS = {
    "moved": "id:Q x:i y:i",
    "hits": "id:Q other:Q normal:2f point:2i time:f flags:H cell_value:H cell_column:I cell_row:I"
    " velocity:2f",
    "begin": f"{_PAIR} normal:2f depth:I time:f point:2i",
    "continue": f"{_PAIR} normal:2f depth:I reserved:I since:Q",
    "end": f"{_PAIR} since:Q reason:I",
    "ground": "id:Q other:Q normal:2f cell_column:I cell_row:I cell_value:I",
    "ids": "id:Q",
}


def pack_intents(intents: Iterable[tuple[int, float, float]]) -> bytes:
    """Turns rows of (id, dx, dy) into the packed form of `move` and `push`."""
    return b"".join(itertools.starmap(_INTENT.pack, intents))


@cache
def _numpy() -> Any:
    try:
        return importlib.import_module("numpy")
    except ImportError:
        return None


class _Layout:
    """One kind of record, at the size that the daemon states: a newer one may append fields."""

    def __init__(self, name: str, size: int | None) -> None:
        fields = [entry.split(":") for entry in _LAYOUTS[name].split()]
        self._names = [name for name, _ in fields]
        self._codes = [code for _, code in fields]
        known = "<" + "".join(self._codes)
        spare = size - struct.calcsize(known) if size else 0
        self._struct = struct.Struct(f"{known}{spare}x")
        make_type: Any = namedtuple
        self._record = make_type("Record", self._names)

    def array(self, data: bytes) -> Any:
        formats = [f"{code[:-1]}<{code[-1]}" for code in self._codes]
        dtype = {"names": self._names, "formats": formats, "itemsize": self._struct.size}
        return _numpy().frombuffer(data, dtype).view(_numpy().recarray)

    def tuples(self, data: bytes) -> list[Any]:
        rows = map(iter, self._struct.iter_unpack(data))
        return [
            self._record(*((next(row), next(row)) if "2" in c else next(row) for c in self._codes))
            for row in rows
        ]


_layout = cache(_Layout)


@dataclass(frozen=True)
class PackedTick:
    """One tick's outcome as fixed records. Lengths are steps: `precision` of them make a unit."""

    tick: int
    hash: str
    precision: int
    raw: Message = field(repr=False)

    def _records(self, name: str, layout_name: str | None = None) -> Any:
        layout = _layout(layout_name or name, self.raw["sizes"].get(name))
        data = self.raw.get(name, b"")
        return layout.array(data) if _numpy() else layout.tuples(data)

    def _ids(self, name: str) -> Any:
        records = self._records(name, "ids")
        return records.id if _numpy() else [record.id for record in records]

    @property
    def moved(self) -> Any:
        return self._records("moved")

    @property
    def hits(self) -> Any:
        return self._records("hits")

    @property
    def begin(self) -> Any:
        return self._records("begin")

    @property
    def continue_(self) -> Any:
        return self._records("continue")

    @property
    def end(self) -> Any:
        return self._records("end")

    @property
    def ground(self) -> Any:
        return self._records("ground")

    @property
    def despawned(self) -> Any:
        return self._ids("despawned")

    @property
    def crushed(self) -> Any:
        return self._ids("crushed")

    @property
    def at_edge(self) -> Any:
        return self._ids("at_edge")

    @property
    def skipped(self) -> Any:
        return self._ids("skipped")

    @property
    def results(self) -> list[list[Result]]:
        return read_results(self.raw)

"""The result of an SQL statement, as lists or as an Arrow table."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ._exchange import Exchange
from .outcomes import Message

if TYPE_CHECKING:
    import pyarrow

Value = int | float | str | bytes | None

_DECLARED: dict[str, type] = {"INTEGER": int, "REAL": float, "TEXT": str, "BLOB": bytes}
_ARROW_TYPES = {int: "int64", float: "float64", str: "string", bytes: "binary"}


def import_arrow(module: str = "pyarrow") -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            "Arrow and Parquet need pyarrow: install collide-client[arrow]"
        ) from error


def _arrow_column(values: Sequence[Value], declared: str) -> pyarrow.Array:
    """SQLite lets one column hold several types, and Arrow does not, so it takes the widest."""
    arrow = import_arrow()
    kinds: set[type] = {type(value) for value in values if value is not None}
    if not kinds and declared.upper() in _DECLARED:
        kinds = {_DECLARED[declared.upper()]}
    if kinds == {int, float} and all(float(v) == v for v in values if isinstance(v, int)):
        return arrow.array([v if v is None else float(v) for v in values], "float64")
    if len(kinds) > 1:
        return arrow.array(list(map(_as_text, values)), "string")
    return arrow.array(values, _ARROW_TYPES[kinds.pop()] if kinds else "null")


def _as_text(value: Value) -> str | None:
    return None if value is None else value.hex() if isinstance(value, bytes) else str(value)


@dataclass(frozen=True)
class Rows:
    """`types` has each column's declared type, or empty text for an expression."""

    columns: list[str]
    types: list[str]
    rows: list[list[Any]]

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def to_arrow(self) -> pyarrow.Table:
        """A column that mixes numbers, text or blobs becomes text, so that nothing is lost."""
        arrays = [
            _arrow_column([row[index] for row in self.rows], declared)
            for index, declared in enumerate(self.types)
        ]
        return import_arrow().Table.from_arrays(arrays, names=self.columns)

    def _of_match(self, match: Message) -> Rows:
        return Rows(
            ["world", "uid", *self.columns],
            ["TEXT", "TEXT", *self.types],
            [[match["name"], match["uid"], *row] for row in self.rows],
        )


def read_rows(call: Callable[[Message], Exchange[Message]], request: Message) -> Exchange[Rows]:
    """Every page of the answer to an `sql` request."""
    page = yield from call(request)
    rows = Rows(page["columns"], page["types"], page["rows"])
    while page.get("next") is not None:
        page = yield from call(request | {"cursor": page["next"]})
        rows.rows.extend(page["rows"])
    return rows

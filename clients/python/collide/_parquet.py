"""Writes matches as Parquet: a folder for each table, and in it a file for each match."""

from __future__ import annotations

import contextlib
import os
import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from . import errors
from ._connection import Connection
from ._exchange import run
from ._matches import ask, unless_lost
from .outcomes import Message
from .rows import Rows, import_arrow

if TYPE_CHECKING:
    import pyarrow

# ?1 to ?2 is a window of ticks, and ?3 to ?4 the whole match.
_IN_WINDOW = "tick BETWEEN ?1 AND ?2"
_SOURCES = {
    "ticks": f"ticks WHERE {_IN_WINDOW}",
    "bodies": f"bodies WHERE {_IN_WINDOW}",
    "latest_bodies": "bodies WHERE tick = ?2 AND tick = ?4",
    "positions": f"positions WHERE {_IN_WINDOW}",
    "intents": f"intents WHERE {_IN_WINDOW}",
    "contacts": f"contacts WHERE {_IN_WINDOW} AND begin_tick >= iif(?1 = ?3, 0, ?1)",
    "hits": f"hits WHERE {_IN_WINDOW}",
    "ground": f"ground WHERE {_IN_WINDOW}",
    "marks": f"marks WHERE {_IN_WINDOW}",
}
# The others have a row for each body at each tick, whether or not anything happened.
DEFAULT_TABLES = tuple(name for name in _SOURCES if name not in ("bodies", "ground"))

# A page of SQL runs its statement again from the start, so a window is kept near this size.
_WINDOW_ROWS = 32_768
_FIRST_WINDOW_TICKS = 16
_MAX_WINDOW_TICKS = 1024
_GROUP_ROWS = 131_072


def _windows(connection: Connection, match: Message, table: str) -> Iterator[Rows]:
    statement = f"SELECT * FROM {_SOURCES[table]} AND ?3 <= ?4"  # so that each takes all four
    first, last = match["first_tick"], match["tick"]
    start, length = last if table == "latest_bodies" else first, _FIRST_WINDOW_TICKS
    while start <= last:
        end = min(start + length - 1, last)
        try:
            rows = run(ask(connection, match, statement, [start, end, first, last]))
        except errors.BusyError:
            if start == end:
                raise
            length = (end - start + 1) // 2
            continue
        # Files of one table need one schema, and the only undeclared columns are text.
        yield replace(rows, types=[declared or "TEXT" for declared in rows.types])
        fitting = length * _WINDOW_ROWS // max(len(rows), 1)
        start, length = end + 1, max(min(fitting, 4 * length, _MAX_WINDOW_TICKS), 1)


def _row_groups(windows: Iterator[Rows]) -> Iterator[pyarrow.Table]:
    held: list[pyarrow.Table] = []
    count = 0
    for rows in windows:
        held.append(rows.to_arrow())
        if (count := count + len(rows)) >= _GROUP_ROWS:
            yield import_arrow().concat_tables(held)
            held, count = [], 0
    if held:
        yield import_arrow().concat_tables(held)


def _description(match: Message) -> pyarrow.Table:
    arrow = import_arrow()
    moment = arrow.timestamp("ms", tz="UTC")
    columns = {
        "world": (match["name"], "string"),
        "uid": (match["uid"], "string"),
        "labels": (list(match["labels"].items()), arrow.map_(arrow.string(), arrow.string())),
        "started": (match["started_ms"], moment),
        "last": (match["last_ms"], moment),
        "finished": (match["finished"], "bool"),
        "first_tick": (match["first_tick"], "int64"),
        "tick": (match["tick"], "int64"),
        "tick_rate": (float(match["tick_rate"]), "float64"),
    }
    return arrow.table({name: arrow.array([v], kind) for name, (v, kind) in columns.items()})


def _write_file(path: Path, groups: Iterator[pyarrow.Table]) -> None:
    first = next(groups)
    parquet = import_arrow("pyarrow.parquet")
    with open(path, "xb") as file:
        with parquet.ParquetWriter(file, first.schema, compression="zstd") as writer:
            writer.write_table(first)
            for group in groups:
                writer.write_table(group)
        file.flush()
        os.fsync(file.fileno())


def _write_match(
    connection: Connection, match: Message, folder: Path, tables: Sequence[str]
) -> None:
    """No file takes its name until all are whole, and that in `matches` comes last."""
    if not re.fullmatch("[0-9a-f]{32}", match["uid"]):
        raise errors.StorageError(f"{match['uid']!r} is not a uid")
    contents = {table: _row_groups(_windows(connection, match, table)) for table in tables}
    contents["matches"] = iter([_description(match)])
    drafts = {table: folder / table / f".{uuid.uuid4().hex}.part" for table in contents}
    try:
        for table, draft in drafts.items():
            draft.parent.mkdir(parents=True, exist_ok=True)
            _write_file(draft, contents[table])
        for draft in drafts.values():
            draft.replace(draft.with_name(f"{match['uid']}.parquet"))
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def write_matches(
    connection: Connection,
    matches: list[Message],
    folder: Path,
    tables: Sequence[str],
    skip_unreadable: bool,
) -> list[Message]:
    for table in tables:
        if table not in _SOURCES:
            raise errors.InvalidError(f"use some of {', '.join(_SOURCES)}, not {table!r}", "tables")
    written = []
    for match in matches:
        with unless_lost(match, skip_unreadable):
            _write_match(connection, match, folder, tables)
            written.append(match)
    return written

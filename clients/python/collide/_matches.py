"""Selects a daemon's matches, and asks questions across them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from . import errors
from ._connection import Connection
from ._exchange import Exchange
from .commands import Selection
from .outcomes import Message
from .rows import Rows, Value, read_rows

_PAGE_WORLDS = 1000


class Listing(NamedTuple):
    entries: list[Message]
    finished_through_ms: int


def list_worlds(connection: Connection, selection: Selection) -> Exchange[Listing]:
    request: Message = {**selection, "op": "worlds", "limit": _PAGE_WORLDS}
    page = yield from connection.call(request)
    listing = Listing(page["worlds"], page["finished_through_ms"])
    while page.get("next") is not None:
        page = yield from connection.call(request | {"cursor": page["next"]})
        listing.entries.extend(page["worlds"])
    return listing


def select(
    connection: Connection, selection: Selection, skip_unreadable: bool
) -> Exchange[list[Message]]:
    """In the order in which they began."""
    worlds = (yield from list_worlds(connection, selection)).entries
    for world in worlds:
        if "error" in world and not skip_unreadable:
            raise _unreadable(world, world["error"]["message"])
    readable = (world for world in worlds if "error" not in world)
    return sorted(readable, key=lambda world: world["started_ms"])


def _unreadable(match: Message, why: str) -> errors.StorageError:
    return errors.StorageError(
        f"cannot read {match['name']}, which skip_unreadable=True would leave out: {why}"
    )


@contextlib.contextmanager
def unless_lost(match: Message, skip_unreadable: bool) -> Iterator[None]:
    """Passes over a match that was dropped after it was listed."""
    try:
        yield
    except errors.NoWorldError:
        pass
    except errors.ConflictError as error:
        if error.path != "uid":
            raise
    except errors.StorageError as error:
        if not skip_unreadable:
            raise _unreadable(match, error.message) from error


def ask(
    connection: Connection, match: Message, statement: str, params: Sequence[Value]
) -> Exchange[Rows]:
    """The rows start with the match's `world` and `uid`."""
    request = {"op": "sql", "world": match["name"], "uid": match["uid"]}
    rows = yield from read_rows(connection.call, request | {"sql": statement, "params": params})
    return rows._of_match(match)

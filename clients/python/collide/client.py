"""A connection to one daemon, shared or private."""

from __future__ import annotations

import asyncio
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, Self, TypeVar, Unpack

from . import _matches, _parquet
from ._connection import Connection, Keys
from ._exchange import Exchange, awaitable, blocking, run
from ._private import PrivateDaemon, StrPath
from ._timeline import Timeline
from .commands import Selection, Settings
from .errors import InvalidError
from .follower import AsyncFollower, BaseFollower, Follower
from .outcomes import Message
from .rows import Rows, Value
from .subscription import StreamName
from .world import AsyncWorld, BaseWorld, World

DEFAULT_ENDPOINT = "tcp://127.0.0.1:7420"
DEFAULT_TIMEOUT = 10.0

W = TypeVar("W", bound=BaseWorld)
F = TypeVar("F", bound=BaseFollower)


def _as_seen_from_here(publish: str, endpoint: str) -> str:
    """A daemon bound to every interface names no host, so use the one that reached it."""
    wildcard = re.fullmatch(r"tcp://(?:\*|0\.0\.0\.0|\[::\]):(\d+)", publish)
    if not wildcard:
        return publish
    host = endpoint.rpartition(":")[0] if endpoint.startswith("tcp://") else "tcp://127.0.0.1"
    return f"{host}:{wildcard[1]}"


class BaseClient(Generic[W, F]):
    """What Client and AsyncClient share. Threads and tasks may share one."""

    _world: type[W]
    _follower: type[F]

    def __init__(self, connection: Connection, publish: str | None = None) -> None:
        self._connection = connection
        self._publish = publish

    @classmethod
    def connect(
        cls,
        endpoint: str | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        keys: Keys | None = None,
        publish: str | None = None,
    ) -> Self:
        """A client of a running daemon, which is first contacted by the first request.

        A request waits `timeout` seconds, through restarts too. Give `publish` only if the
        daemon's stream is not at the address that the daemon itself reports.
        """
        endpoint = endpoint or os.environ.get("COLLIDE_ENDPOINT") or DEFAULT_ENDPOINT
        return cls(Connection(endpoint, timeout, keys, None), publish)

    @classmethod
    def start(
        cls,
        data: StrPath | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        program: StrPath | None = None,
        files: StrPath | Sequence[StrPath] = (),
    ) -> Self:
        """A client with a daemon of its own. Without a `data` folder its worlds end with it.

        In place of `data`, `files` names world files or folders of them, to be served read-only.
        """
        if data and files:
            raise InvalidError("give `data` or `files`, but not both")
        paths = [files] if isinstance(files, str | os.PathLike) else files
        daemon = PrivateDaemon(data, program, paths, timeout)
        return cls(Connection(daemon.endpoint, timeout, None, daemon))

    @property
    def endpoint(self) -> str:
        """Where other clients and collidectl can reach the same daemon."""
        return self._connection.endpoint

    def _call(self, op: str, /, **fields: Any) -> Exchange[Message]:
        """Any operation, with its reply as the protocol gives it."""
        return self._connection.call({**fields, "op": op})

    def _find_stream(self) -> Exchange[str]:
        hello = yield from self._call("hello")
        self._connection.max_request_bytes = hello["limits"].get("request_bytes")
        return self._publish or _as_seen_from_here(hello["publish"], self.endpoint)

    def _open(self, name: str, **settings: Unpack[Settings]) -> Exchange[W]:
        """Makes a world, or takes up one that exists."""
        publish = yield from self._find_stream()
        opened = yield from self._call("open", world=name, **settings)
        return self._world(self._connection, publish, name, opened)

    def _join(self, name: str) -> Exchange[W]:
        """Takes up a world that exists. It writes nothing and starts no clock."""
        publish = yield from self._find_stream()
        head = yield from Timeline(self._connection, name).head()
        return self._world(self._connection, publish, name, head)

    def _follow(
        self,
        stream: StreamName = "changes",
        *,
        token: str | None = None,
        skip_finished: bool = False,
    ) -> Exchange[F]:
        """Follows every match from its start, or from where an earlier follower's token says.

        With no token, `skip_finished` leaves out the matches that are finished already.
        """
        publish = yield from self._find_stream()
        follower = self._follower(self._connection, publish, stream, token)
        if skip_finished and not token:
            yield from follower._skip_finished()
        return follower

    def _worlds(self, **selection: Unpack[Selection]) -> Exchange[list[Message]]:
        """The selected entries of `worlds`, by name."""
        return (yield from _matches.list_worlds(self._connection, selection)).entries

    def _sql(
        self,
        statement: str,
        *params: Value,
        skip_unreadable: bool = False,
        **selection: Unpack[Selection],
    ) -> Exchange[Rows]:
        """Runs a statement on each selected match. Each row starts with `world` and `uid`."""
        answer = Rows(["world", "uid"], ["TEXT", "TEXT"], [])
        for match in (yield from _matches.select(self._connection, selection, skip_unreadable)):
            with _matches.unless_lost(match, skip_unreadable):
                part = yield from _matches.ask(self._connection, match, statement, params)
                answer.rows.extend(part.rows)
                answer = Rows(part.columns, part.types, answer.rows)
        return answer


class Client(BaseClient[World, Follower]):
    """Made by connect() or start(). Closing it stops a private daemon."""

    _world, _follower = World, Follower
    open = blocking(BaseClient[World, Follower]._open)
    join = blocking(BaseClient[World, Follower]._join)
    follow = blocking(BaseClient[World, Follower]._follow)
    worlds = blocking(BaseClient[World, Follower]._worlds)
    sql = blocking(BaseClient[World, Follower]._sql)
    call = blocking(BaseClient[World, Follower]._call)

    def write_parquet(
        self,
        folder: StrPath,
        *,
        tables: Sequence[str] = _parquet.DEFAULT_TABLES,
        skip_unreadable: bool = False,
        **selection: Unpack[Selection],
    ) -> list[Message]:
        """Writes the selected matches as FOLDER/TABLE/UID.parquet, and gives their entries."""
        matches = run(_matches.select(self._connection, selection, skip_unreadable))
        return _parquet.write_matches(
            self._connection, matches, Path(folder), tables, skip_unreadable
        )

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(BaseClient[AsyncWorld, AsyncFollower]):
    """Client for asyncio. Made by AsyncClient.connect() or AsyncClient.start()."""

    _world, _follower = AsyncWorld, AsyncFollower
    open = awaitable(BaseClient[AsyncWorld, AsyncFollower]._open)
    join = awaitable(BaseClient[AsyncWorld, AsyncFollower]._join)
    follow = awaitable(BaseClient[AsyncWorld, AsyncFollower]._follow)
    worlds = awaitable(BaseClient[AsyncWorld, AsyncFollower]._worlds)
    sql = awaitable(BaseClient[AsyncWorld, AsyncFollower]._sql)
    call = awaitable(BaseClient[AsyncWorld, AsyncFollower]._call)

    async def close(self) -> None:
        await asyncio.to_thread(self._connection.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

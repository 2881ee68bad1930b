"""A connection to one daemon, shared or private."""

from __future__ import annotations

import asyncio
import os
import re
from typing import Any, Generic, Self, TypeVar, Unpack

from ._connection import Connection, Keys
from ._exchange import Exchange, awaitable, blocking
from ._private import PrivateDaemon
from ._timeline import Timeline
from .commands import Settings
from .outcomes import Message
from .world import AsyncWorld, BaseWorld, World

DEFAULT_ENDPOINT = "tcp://127.0.0.1:7420"
DEFAULT_TIMEOUT = 10.0

W = TypeVar("W", bound=BaseWorld)


def _as_seen_from_here(publish: str, endpoint: str) -> str:
    """A daemon bound to every interface names no host, so use the one that reached it."""
    wildcard = re.fullmatch(r"tcp://(?:\*|0\.0\.0\.0|\[::\]):(\d+)", publish)
    if not wildcard:
        return publish
    host = endpoint.rpartition(":")[0] if endpoint.startswith("tcp://") else "tcp://127.0.0.1"
    return f"{host}:{wildcard[1]}"


class BaseClient(Generic[W]):
    """What Client and AsyncClient share. Threads and tasks may share one."""

    _world: type[W]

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
        data: str | os.PathLike[str] | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        program: str | os.PathLike[str] | None = None,
    ) -> Self:
        """A client with a daemon of its own. Without a `data` folder its worlds end with it."""
        daemon = PrivateDaemon(data, program)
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


class Client(BaseClient[World]):
    """Made by connect() or start(). Closing it stops a private daemon."""

    _world = World
    open = blocking(BaseClient[World]._open)
    join = blocking(BaseClient[World]._join)
    call = blocking(BaseClient[World]._call)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(BaseClient[AsyncWorld]):
    """Client for asyncio. Made by AsyncClient.connect() or AsyncClient.start()."""

    _world = AsyncWorld
    open = awaitable(BaseClient[AsyncWorld]._open)
    join = awaitable(BaseClient[AsyncWorld]._join)
    call = awaitable(BaseClient[AsyncWorld]._call)

    async def close(self) -> None:
        await asyncio.to_thread(self._connection.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

"""One world: its steps, queries and history."""

from __future__ import annotations

import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar, Unpack

from . import errors
from ._connection import Connection, decode, encode
from ._exchange import Exchange, Stream, awaitable, blocking, holding, iterating, iterating_async
from ._forks import PerProcess
from ._timeline import Timeline
from .callbacks import Callbacks
from .commands import Commands, Filter, Query, Step
from .outcomes import Contact, Message, Result, Snapshot, Span, State, Tick, read_results
from .packed import PackedTick
from .rows import Rows, Value, read_rows
from .subscription import AsyncSubscription, BaseSubscription, StreamName, Subscription

S = TypeVar("S", bound=BaseSubscription)
T = TypeVar("T")


class _Producer:
    """Steps and submits are numbered, so each process sends its own one at a time."""

    def __init__(self) -> None:
        self.turn = threading.Semaphore()
        self.source = uuid.uuid4().hex
        self.seq = 0
        self.unanswered: bytes | None = None  # the commands of `seq`, if they may have been queued


class BaseWorld(Callbacks):
    """What World and AsyncWorld share."""

    def __init__(self, connection: Connection, publish: str, name: str, opened: Message) -> None:
        super().__init__()
        self.name = name
        self._connection = connection
        self._publish = publish
        self._timeline = Timeline(connection, name)
        self._timeline.jump(opened)
        self._producer = PerProcess(_Producer)

    @property
    def uid(self) -> str:
        """What tells this world from any other that has had its name."""
        return self._timeline.uid

    @property
    def tick(self) -> int:
        """The last tick that this object made, or else the one at which it joined."""
        return self._timeline.tick

    def _request(self, op: str, fields: Mapping[str, Any]) -> Message:
        return {**fields, "op": op, "world": self.name}

    def _call(self, op: str, /, **fields: Any) -> Exchange[Message]:
        """Any operation on this world, with its reply as the protocol gives it."""
        # `open` may make the world, and so cannot name its uid.
        through = self._connection if op == "open" else self._timeline
        reply = yield from through.call(self._request(op, fields))
        if op == "restore":
            self._timeline.jump(reply)
        elif op not in ("close", "drop", "fork") and "epoch" in reply:
            yield from self._timeline.check(reply)
        return reply

    def _pages(self, request: Message, name: str, read: Callable[[Any], T]) -> Stream[T]:
        """Every entry of the list `name`, over all of a reply's pages."""
        while True:
            reply = yield from self._timeline.call(request)
            yield from map(read, reply[name])
            if reply.get("next") is None:
                return
            request = request | {"cursor": reply["next"]}

    def _make_tick(self, fields: Mapping[str, Any]) -> Exchange[Message]:
        with (yield from holding(self._producer.get().turn)):
            try:
                reply = yield from self._call("step", **fields, tick=self.tick + 1)
            except errors.WrongTickError:
                yield from self._timeline.check((yield from self._timeline.head()))
                raise
            self._timeline.advance(reply)
            return reply

    def _step(self, **commands: Unpack[Step]) -> Exchange[Tick]:
        """Makes the next tick, exactly once, and runs the bodies' callbacks."""
        reply = yield from self._make_tick({**commands, "packed": False})
        return self._dispatch(Tick._read(reply))

    def _step_packed(self, **commands: Unpack[Step]) -> Exchange[PackedTick]:
        """Makes the next tick and gives its lists as arrays. It runs no callbacks."""
        reply = yield from self._make_tick({**commands, "packed": True})
        return PackedTick(reply["tick"], reply["hash"], reply["precision"], reply)

    def _submit(self, **commands: Unpack[Commands]) -> Exchange[int]:
        """Queues commands, exactly once, and gives the tick that will apply them."""
        producer, encoded = self._producer.get(), encode(commands)
        with (yield from holding(producer.turn)):
            producer.seq += encoded != producer.unanswered
            producer.unanswered = None
            # From the bytes, because encoding has used up any generator among the commands.
            fields = decode(encoded, use_list=False)
            fields |= {"source": producer.source, "seq": producer.seq}
            try:
                reply = yield from self._call("submit", **fields)
            except errors.UnreachableError:
                producer.unanswered = encoded
                raise
        return int(reply["tick"])

    def _finish(self) -> Exchange[int]:
        """Ends the match for good, and gives its last tick."""
        return int((yield from self._call("finish"))["tick"])

    def _sql(self, statement: str, *params: Value) -> Exchange[Rows]:
        """The whole result of one read-only statement over the history."""
        request = self._request("sql", {"sql": statement, "params": params})
        return read_rows(self._timeline.call, request)

    def _query(self, *queries: Query) -> Exchange[list[list[Result]]]:
        """One list of results for each query."""
        return read_results((yield from self._call("query", queries=queries)))

    def _state(self, *, at: int | None = None, ids: Sequence[int] | None = None) -> Exchange[State]:
        """The bodies and open contacts, now or at a recorded tick."""
        page = yield from self._call("state", at=at, ids=ids)
        state = State(page["tick"], page["hash"], {}, [])
        while True:
            state.bodies.update((body["id"], body) for body in page["bodies"])
            state.contacts.extend(
                Contact._read(c, "continue", state.tick) for c in page["contacts"]
            )
            if page.get("next") is None:
                return state
            page = yield from self._call("state", at=at, ids=ids, cursor=page["next"])

    def _snapshot(
        self,
        *,
        at: int | None = None,
        ids: Sequence[int] | None = None,
        area: Mapping[str, Sequence[float]] | None = None,
    ) -> Exchange[Snapshot]:
        """The state as bytes. With `ids` or an `area` (pos and size) it has only those bodies."""
        return Snapshot._read((yield from self._call("snapshot", at=at, ids=ids, area=area)))

    def _ticks(
        self,
        first: int | None = None,
        last: int | None = None,
        *,
        want: Sequence[str] | None = None,
        **only: Unpack[Filter],
    ) -> Stream[Tick]:
        """The recorded ticks from `first` to `last`, both included."""
        request = self._request("ticks", {"from": first, "to": last, "want": want, **only})
        return self._pages(request, "ticks", Tick._read)

    def _contacts(
        self,
        first: int | None = None,
        last: int | None = None,
        *,
        body: int | None = None,
        pair: str | None = None,
    ) -> Stream[Span]:
        """Each contact that held at some tick in the range."""
        request = self._request("contacts", {"from": first, "to": last, "body": body, "pair": pair})
        return self._pages(
            request, "contacts", lambda c: Span(c["pair"], c["a"], c["b"], c["begin"], c.get("end"))
        )

    def _track(
        self, body: int, first: int | None = None, last: int | None = None
    ) -> Stream[tuple[int, float, float]]:
        """A body's (tick, x, y) for the first tick and each that moved it."""
        request = self._request("track", {"from": first, "to": last, "body": body})
        return self._pages(request, "track", lambda row: (row[0], row[1], row[2]))


class _Subscriber(BaseWorld, Generic[S]):
    _subscription: type[S]

    def _subscribe(
        self,
        stream: StreamName = "contacts",
        *,
        from_tick: int | None = None,
        **only: Unpack[Filter],
    ) -> Exchange[S]:
        """Follows the world from its next tick, or from a recorded one."""
        subscription = self._subscription(self._connection, self._publish, self.name, stream, only)
        try:
            return (yield from subscription._start(from_tick))
        except BaseException:
            subscription.close()
            raise


class World(_Subscriber[Subscription]):
    """Made by Client.open or Client.join."""

    _subscription = Subscription
    step = blocking(BaseWorld._step)
    step_packed = blocking(BaseWorld._step_packed)
    submit = blocking(BaseWorld._submit)
    finish = blocking(BaseWorld._finish)
    sql = blocking(BaseWorld._sql)
    query = blocking(BaseWorld._query)
    state = blocking(BaseWorld._state)
    snapshot = blocking(BaseWorld._snapshot)
    ticks = iterating(BaseWorld._ticks)
    contacts = iterating(BaseWorld._contacts)
    track = iterating(BaseWorld._track)
    subscribe = blocking(_Subscriber[Subscription]._subscribe)
    call = blocking(BaseWorld._call)


class AsyncWorld(_Subscriber[AsyncSubscription]):
    """World for asyncio. Made by AsyncClient.open or AsyncClient.join."""

    _subscription = AsyncSubscription
    step = awaitable(BaseWorld._step)
    step_packed = awaitable(BaseWorld._step_packed)
    submit = awaitable(BaseWorld._submit)
    finish = awaitable(BaseWorld._finish)
    sql = awaitable(BaseWorld._sql)
    query = awaitable(BaseWorld._query)
    state = awaitable(BaseWorld._state)
    snapshot = awaitable(BaseWorld._snapshot)
    ticks = iterating_async(BaseWorld._ticks)
    contacts = iterating_async(BaseWorld._contacts)
    track = iterating_async(BaseWorld._track)
    subscribe = awaitable(_Subscriber[AsyncSubscription]._subscribe)
    call = awaitable(BaseWorld._call)

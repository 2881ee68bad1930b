"""Follows all of a daemon's matches as they come and go, from a place that a token records.

1. `worlds` and the logs are the truth. The streams only save asking for them.
2. Matches are finished here in the order of their `finished_ms` and name, so the last one stands
   for all that are over, and the token lists only those that are under way.
3. The place moves just before each event is handed over, so a token is right at any moment.
"""

from __future__ import annotations

import math
import re
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Self

import zmq

from . import errors
from ._connection import Connection, attach, decode
from ._exchange import (
    Exchange,
    Stream,
    Wait,
    awaitable,
    blocking,
    iterating,
    iterating_async,
    pause,
    readable,
)
from ._forks import PerProcess, finalize
from ._matches import list_worlds
from .outcomes import Message, Tick
from .subscription import StreamName, lists_of

EventType = Literal["opened", "tick", "undone", "pruned", "unreadable", "finished", "dropped"]

_WORLDS_TOPIC = "@worlds/"
_LIST_EVERY_S = 0.5
# However long the list of worlds is, at most a fifth of the time goes to reading it.
_REST_PER_LISTING = 4
_RETRY_S = 0.25
_PAGE_TICKS = 256
_MESSAGES_A_ROUND = 1024
_READS_A_ROUND = 16
_UNKNOWN = "0" * 16
_PLACE = r"[\w.-]{1,64}:[0-9a-f]{32}:[0-9a-f]{16}:\d{1,18}:[0-9a-f]{16}"
_TOKEN = re.compile(rf"1,\d{{1,18}}:[\w.-]{{0,64}}(,{_PLACE})*", re.ASCII)


@dataclass(frozen=True, slots=True)
class MatchEvent:
    """Something that happened to one match, which is now handed over up to `tick`."""

    type: EventType
    world: str
    uid: str
    labels: dict[str, str]
    tick: int
    outcome: Tick | None = None  # of a "tick"


@dataclass(slots=True, eq=False)
class _Match:
    name: str
    uid: str
    epoch: str = _UNKNOWN
    tick: int = 0
    hash: str = _UNKNOWN
    is_opened: bool = False

    labels: dict[str, str] = field(default_factory=dict)
    last_tick: int = 0  # that it is known to have
    final_tick: int | None = None  # if the stream has said that it is finished
    finished_ms: int = 0  # while it waits for its turn to finish
    is_listed: bool = True
    is_in_doubt: bool = False
    is_unreadable: bool = False

    @property
    def needs_reading(self) -> bool:
        return not self.is_opened or self.is_in_doubt or self.tick < self.last_tick

    def take_entry(self, entry: Message) -> None:
        self.labels, self.last_tick, self.is_listed = entry["labels"], entry["tick"], True
        self.is_in_doubt |= (
            self.is_unreadable
            or entry.get("epoch", self.epoch) != self.epoch
            or entry["tick"] < self.tick
            or (entry["tick"] == self.tick and self.hash not in (entry["hash"], _UNKNOWN))
        )

    def event(self, type: EventType, outcome: Tick | None = None) -> MatchEvent:
        return MatchEvent(type, self.name, self.uid, self.labels, self.tick, outcome)

    def advance(self, message: Message) -> MatchEvent:
        self.tick, self.hash = message["tick"], message["hash"]
        return self.event("tick", Tick._read(message))


class _Feed:
    """One process's socket, its topics, and the exchange that makes events."""

    def __init__(
        self, connection: Connection, publish: str, rounds: Callable[[], Stream[MatchEvent]]
    ) -> None:
        self.socket = connection.socket(zmq.SUB)
        self.close_socket = finalize(self, self.socket.close)
        self.pump = rounds()
        self._topics: set[str] = set()
        self.socket.subscribe(_WORLDS_TOPIC)
        attach(self.socket, publish)

    def choose(self, topics: set[str]) -> None:
        for topic in self._topics - topics:
            self.socket.unsubscribe(topic)
        for topic in topics - self._topics:
            self.socket.subscribe(topic)
        self._topics = topics


class BaseFollower:
    """What Follower and AsyncFollower share. One thread or task reads at a time."""

    def __init__(
        self, connection: Connection, publish: str, stream: StreamName, token: str | None
    ) -> None:
        self._connection = connection
        self._stream, self._lists = stream, lists_of(stream)
        self._last_finished = (0, "")
        self._matches: dict[tuple[str, str], _Match] = {}  # by name and uid
        self._behind: dict[_Match, None] = {}  # a queue with no repeats
        self._ending: deque[_Match] = deque()
        self._bad_files: set[str] = set()  # that have been reported
        self._list_at = self._rested_at = 0.0
        self._is_open = True
        if token:
            self._resume(token)
        self._feed = PerProcess(lambda: _Feed(connection, publish, self._rounds))
        self._feed.get()

    def _resume(self, token: str) -> None:
        if not _TOKEN.fullmatch(token):
            raise errors.InvalidError("this is not a follower's token", "token")
        _, (finished_ms, name), *places = (part.split(":") for part in token.split(","))
        self._last_finished = int(finished_ms), name
        for name, uid, epoch, tick, hash in places:
            self._matches[name, uid] = _Match(name, uid, epoch, int(tick), hash, is_opened=True)

    def _skip_finished(self) -> Exchange[None]:
        page = yield from self._connection.call({"op": "worlds", "limit": 1})
        self._last_finished = page["finished_through_ms"] + 1, ""

    @property
    def token(self) -> str:
        """A follower that is given this goes on after the last event that this one handed over."""
        opened = (match for match in self._matches.values() if match.is_opened)
        places = (f"{m.name}:{m.uid}:{m.epoch}:{m.tick}:{m.hash}" for m in opened)
        return ",".join(["1", "{}:{}".format(*self._last_finished), *places])

    def close(self) -> None:
        self._is_open = False
        feed = self._feed.get()
        feed.pump.close()
        feed.close_socket()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # ---- The list of worlds ----

    def _take_entries(self, entries: list[Message], finished_through_ms: int) -> None:
        ending = []
        for entry in entries:
            key, finished_ms = (entry["name"], entry["uid"]), entry.get("finished_ms", 0)
            if finished_ms and (finished_ms, entry["name"]) <= self._last_finished:
                continue
            match = self._matches.get(key) or _Match(*key)
            match.take_entry(entry)
            if not finished_ms:
                self._matches[key] = match
            elif finished_ms <= finished_through_ms:
                match.finished_ms = finished_ms
                ending.append(match)
        self._ending = deque(sorted(ending, key=lambda match: (match.finished_ms, match.name)))

    def _list(self) -> Stream[MatchEvent]:
        began, after_ms = time.monotonic(), max(self._last_finished[0] - 1, 0)
        listing = yield from list_worlds(self._connection, {"finished_after_ms": after_ms})
        bad_files = {entry["name"] for entry in listing.entries if "error" in entry}
        for match in self._matches.values():
            match.is_listed, match.finished_ms = match.name in bad_files, 0
        sound = [entry for entry in listing.entries if "error" not in entry]
        self._take_entries(sound, listing.finished_through_ms)
        for match in self._matches.values():
            match.is_in_doubt |= not match.is_listed or match.name in bad_files
            self._queue(match)
        self._feed.get().choose({f"{e['name']}/{self._stream}/" for e in sound if e["loaded"]})
        now = time.monotonic()
        self._rested_at = now + _REST_PER_LISTING * min(now - began, _LIST_EVERY_S)
        self._list_at = max(self._rested_at, now + _LIST_EVERY_S)

        self._bad_files &= bad_files
        for name in sorted(bad_files - self._bad_files - {name for name, _ in self._matches}):
            self._bad_files.add(name)
            yield MatchEvent("unreadable", name, "", {}, 0)

    def _queue(self, match: _Match) -> None:
        if match.needs_reading:
            self._behind[match] = None

    # ---- One match ----

    def _ask(self, match: _Match, op: str, fields: Message) -> Exchange[Message]:
        return self._connection.call({"op": op, "world": match.name, "uid": match.uid, **fields})

    def _still_stands(self, match: _Match, head: Message) -> Exchange[bool]:
        if match.tick > head["epoch_tick"]:
            return False
        if match.hash == _UNKNOWN or match.tick < head["first_tick"]:
            return True
        fields = {"from": match.tick, "to": match.tick, "want": []}
        page = yield from self._ask(match, "ticks", fields)
        return all(tick["hash"] == match.hash for tick in page["ticks"])

    def _read_page(self, match: _Match, head: Message) -> Stream[MatchEvent]:
        # The daemon picks the oldest tick, as any that we named might be pruned on the way.
        first = match.tick + 1 if match.tick + 1 >= head["first_tick"] else None
        fields = {"from": first, "limit": _PAGE_TICKS, "want": self._lists}
        page = yield from self._ask(match, "ticks", fields)
        if page["epoch"] != match.epoch:
            match.is_in_doubt = True
            return
        if page["from"] > match.tick + 1:
            match.tick, match.hash = page["from"] - 1, _UNKNOWN
            yield match.event("pruned")
        for message in page["ticks"]:
            if message["tick"] > match.tick:
                yield match.advance(message)

    def _end(self, match: _Match, how: EventType) -> MatchEvent:
        del self._matches[match.name, match.uid]
        self._behind.pop(match, None)
        if how == "finished":
            self._last_finished = max(self._last_finished, (match.finished_ms, match.name))
        match.finished_ms = 0
        return match.event(how)

    def _catch_up(self, match: _Match, is_next_to_finish: bool) -> Stream[MatchEvent]:
        head = yield from self._ask(match, "resolve", {})
        if head["epoch"] != match.epoch and not (yield from self._still_stands(match, head)):
            match.tick, match.hash, match.final_tick = 0, _UNKNOWN, None
            yield match.event("undone")
        match.epoch, match.last_tick, match.is_in_doubt = head["epoch"], head["last_tick"], False
        if match.tick < match.last_tick:
            yield from self._read_page(match, head)
        match.is_unreadable = False
        if not head["finished"]:
            match.finished_ms = 0
        elif match.tick >= match.last_tick and (is_next_to_finish or not match.is_listed):
            yield self._end(match, "finished")

    def _read(self, match: _Match, is_next_to_finish: bool = False) -> Stream[MatchEvent]:
        """Brings it forward by up to one page of its log."""
        if not match.is_opened:
            match.is_opened = True
            self._matches[match.name, match.uid] = match
            yield match.event("opened")
        try:
            yield from self._catch_up(match, is_next_to_finish)
        except errors.NotRecordedError:
            match.is_in_doubt = True  # pruned or replaced in mid-read
        except (errors.NoWorldError, errors.ConflictError):
            yield self._end(match, "finished" if match.tick == match.final_tick else "dropped")
        except errors.StorageError:
            # It holds up no other match, and is tried again after the next listing.
            match.last_tick, match.finished_ms, match.is_in_doubt = match.tick, 0, False
            if not match.is_unreadable:
                match.is_unreadable = True
                yield match.event("unreadable")

    # ---- All of them ----

    def _hear(self, socket: zmq.Socket[bytes]) -> Stream[MatchEvent]:
        for _ in range(_MESSAGES_A_ROUND):
            if not readable(socket):
                return
            name, payload = socket.recv_multipart()
            topic, message = name.decode(), decode(payload)
            match = self._matches.get((message.get("world", topic.split("/")[0]), message["uid"]))
            if topic == _WORLDS_TOPIC:
                self._list_at = self._rested_at
                if match and message["event"] == "finished":
                    match.final_tick = message["tick"]
            elif match and match.is_opened:
                match.last_tick = max(match.last_tick, message["tick"])
                match.is_in_doubt |= message["epoch"] != match.epoch
                if not match.is_in_doubt and message["tick"] == match.tick + 1:
                    yield match.advance(message)
                self._queue(match)

    def _round(self) -> Stream[MatchEvent]:
        socket = self._feed.get().socket
        if time.monotonic() >= self._list_at:
            yield from self._list()
        yield from self._hear(socket)
        for _ in range(min(len(self._behind), _READS_A_ROUND)):
            del self._behind[match := next(iter(self._behind))]
            if match.needs_reading:
                yield from self._read(match)
            if (match.name, match.uid) in self._matches:
                self._queue(match)
        while self._ending and not self._ending[0].finished_ms:
            self._ending.popleft()
        if self._ending:
            yield from self._read(self._ending[0], is_next_to_finish=True)
        is_busy = self._behind or self._ending
        yield Wait((socket,), 0 if is_busy else self._list_at - time.monotonic())

    def _rounds(self) -> Stream[MatchEvent]:
        while True:
            try:
                yield from self._round()
            except (errors.UnreachableError, errors.BusyError):
                yield from pause(_RETRY_S)

    def _next(self, timeout: float | None = None) -> Exchange[MatchEvent | None]:
        """The next event, or None after `timeout` seconds or once this or its client is closed."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while self._is_open and not self._connection.closed:
            feed = self._feed.get()
            try:
                item = next(feed.pump)
            except BaseException:
                feed.pump = self._rounds()  # as that has ended the generator
                raise
            if isinstance(item, MatchEvent):
                return item
            if (left := deadline - time.monotonic()) <= 0:
                break
            yield Wait(item.sockets, min(item.seconds, left))
        return None

    def _each(self) -> Stream[MatchEvent]:
        """Each event as it comes, until the follower or its client is closed."""
        while event := (yield from self._next()):
            yield event


class Follower(BaseFollower):
    """Made by Client.follow. Iterate over it, or call `next`."""

    next = blocking(BaseFollower._next)
    __iter__ = iterating(BaseFollower._each)


class AsyncFollower(BaseFollower):
    """Made by AsyncClient.follow. Use `async for`, or await `next`."""

    next = awaitable(BaseFollower._next)
    __aiter__ = iterating_async(BaseFollower._each)

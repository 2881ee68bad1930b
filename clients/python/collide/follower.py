"""Follows all of a daemon's matches as they come and go, from a place that a token records.

1. `worlds` and the logs are the truth. The streams only save asking for them.
2. Matches are finished here in the order of their `finished_ms`, so one number stands for all
   that are over, and the token names only those that are under way.
3. The place moves just before each event is handed over, so a token is right at any moment.
"""

from __future__ import annotations

import re
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Literal, Self

import zmq

from . import errors
from ._connection import Connection, attach, decode
from ._exchange import Exchange, Stream, Wait, iterating, iterating_async, pause, readable
from ._forks import PerProcess, finalize
from .outcomes import Message, Tick
from .subscription import StreamName, lists_of

EventType = Literal["opened", "tick", "undone", "pruned", "unreadable", "finished", "dropped"]

_WORLDS_TOPIC = "@worlds/"
_SURVEY_S = 0.5
# However long the list of worlds is, at most a fifth of the time goes to reading it.
_REST_FOR_A_SURVEY = 4
_RETRY_S = 0.25
_PAGE_WORLDS = 10_000
_PAGE_TICKS = 256
_MESSAGES_A_ROUND = 1024
_UNKNOWN = "0" * 16
_PLACE = r"[\w.-]{1,64}:[0-9a-f]{32}:[0-9a-f]{16}:\d{1,18}:[0-9a-f]{16}"
_TOKEN = re.compile(rf"1,\d{{1,18}}(,{_PLACE})*", re.ASCII)


@dataclass(frozen=True, slots=True)
class MatchEvent:
    """Something that happened to one match, which is now handed over up to `tick`."""

    type: EventType
    world: str
    uid: str
    labels: dict[str, str]
    tick: int
    outcome: Tick | None = None  # of a "tick"


@dataclass(slots=True)
class _Match:
    name: str
    uid: str
    epoch: str = _UNKNOWN
    tick: int = 0
    hash: str = _UNKNOWN
    is_opened: bool = False

    labels: dict[str, str] = field(default_factory=dict)
    last_tick: int = 0  # that it is known to have
    finished_ms: int = 0  # once its turn to finish can be told
    is_listed: bool = True
    is_in_doubt: bool = False
    is_unreadable: bool = False
    is_over: bool = False

    @property
    def needs_reading(self) -> bool:
        return not self.is_opened or self.is_in_doubt or self.tick < self.last_tick

    def event(self, type: EventType, outcome: Tick | None = None) -> MatchEvent:
        return MatchEvent(type, self.name, self.uid, self.labels, self.tick, outcome)

    def advance(self, message: Message) -> MatchEvent:
        self.tick, self.hash = message["tick"], message["hash"]
        return self.event("tick", Tick._read(message))


class _Streams:
    """One process's socket, and the topics that it has."""

    def __init__(self, connection: Connection, publish: str) -> None:
        self.socket = connection.socket(zmq.SUB)
        self.close = finalize(self, self.socket.close)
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
        self._finished_ms = 0  # every match that was finished by then has been handed over
        self._matches: dict[tuple[str, str], _Match] = {}  # by name and uid
        self._ending: deque[_Match] = deque()
        self._survey_at = self._rested_at = 0.0
        self._is_open = True
        if token:
            self._resume(token)
        self._streams = PerProcess(lambda: _Streams(connection, publish))
        self._streams.get()

    def _resume(self, token: str) -> None:
        if not _TOKEN.fullmatch(token):
            raise errors.InvalidError("this is not a follower's token", "token")
        _, finished_ms, *places = token.split(",")
        self._finished_ms = int(finished_ms)
        for name, uid, epoch, tick, hash in (place.split(":") for place in places):
            match = _Match(name, uid, epoch, int(tick), hash, is_opened=True, is_in_doubt=True)
            self._matches[name, uid] = match

    def _skip_finished(self) -> Exchange[None]:
        page = yield from self._connection.call({"op": "worlds", "limit": 1})
        self._finished_ms = page["finished_through_ms"]

    @property
    def token(self) -> str:
        """A follower that is given this goes on after the last event that this one handed over."""
        opened = (match for match in self._matches.values() if match.is_opened)
        places = (f"{m.name}:{m.uid}:{m.epoch}:{m.tick}:{m.hash}" for m in opened)
        return ",".join(["1", str(self._finished_ms), *places])

    def close(self) -> None:
        self._is_open = False
        self._streams.get().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # ---- The list of worlds ----

    def _list_worlds(self) -> Exchange[tuple[list[Message], int]]:
        request = {"op": "worlds", "finished_after_ms": self._finished_ms, "limit": _PAGE_WORLDS}
        page = yield from self._connection.call(request)
        entries, finished_through_ms = page["worlds"], page["finished_through_ms"]
        while page.get("next") is not None:
            page = yield from self._connection.call(request | {"cursor": page["next"]})
            entries += page["worlds"]
        return entries, finished_through_ms

    def _survey(self) -> Exchange[None]:
        began = time.monotonic()
        entries, finished_through_ms = yield from self._list_worlds()
        unreadable = {entry["name"] for entry in entries if "error" in entry}
        for match in self._matches.values():
            match.is_listed, match.finished_ms = match.name in unreadable, 0
        ending = []
        for entry in (entry for entry in entries if "error" not in entry):
            key = entry["name"], entry["uid"]
            match = self._matches.get(key) or _Match(*key)
            match.labels, match.last_tick, match.is_listed = entry["labels"], entry["tick"], True
            match.is_in_doubt |= match.last_tick < match.tick
            if 0 < entry.get("finished_ms", 0) <= finished_through_ms:
                match.finished_ms = entry["finished_ms"]
                ending.append(match)
            else:
                self._matches[key] = match
        for match in self._matches.values():
            match.is_in_doubt |= not match.is_listed or match.name in unreadable
        self._ending = deque(sorted(ending, key=lambda match: match.finished_ms))
        self._streams.get().choose({f"{e['name']}/{self._stream}/" for e in entries if e["loaded"]})
        now = time.monotonic()
        self._rested_at = now + _REST_FOR_A_SURVEY * (now - began)
        self._survey_at = max(self._rested_at, now + _SURVEY_S)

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
        first = match.tick + 1 if match.tick >= head["first_tick"] else None
        fields = {"from": first, "limit": _PAGE_TICKS, "want": self._lists}
        page = yield from self._ask(match, "ticks", fields)
        if page["epoch"] != match.epoch:
            return
        if page["from"] > match.tick + 1:
            match.tick, match.hash = page["from"] - 1, _UNKNOWN
            yield match.event("pruned")
        for message in page["ticks"]:
            if message["tick"] > match.tick:
                yield match.advance(message)
        if page.get("next") is None and match.tick < page["to"]:
            match.tick, match.hash = page["to"], _UNKNOWN

    def _end(self, match: _Match, how: EventType) -> MatchEvent:
        match.is_over = True
        del self._matches[match.name, match.uid]
        return match.event(how)

    def _catch_up(self, match: _Match, is_next_to_finish: bool) -> Stream[MatchEvent]:
        head = yield from self._ask(match, "resolve", {})
        if head["epoch"] != match.epoch and not (yield from self._still_stands(match, head)):
            match.tick, match.hash = 0, _UNKNOWN
            yield match.event("undone")
        match.epoch, match.last_tick, match.is_in_doubt = head["epoch"], head["last_tick"], False
        if match.tick < match.last_tick:
            yield from self._read_page(match, head)
        match.is_unreadable = False
        if not head["finished"]:
            match.finished_ms = 0
        elif match.tick >= match.last_tick and (is_next_to_finish or not match.is_listed):
            self._finished_ms = max(self._finished_ms, match.finished_ms)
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
            yield self._end(match, "dropped")
        except errors.StorageError:
            match.last_tick, match.is_in_doubt = match.tick, False  # until the next survey
            if not match.is_unreadable:
                match.is_unreadable = True
                yield match.event("unreadable")

    # ---- All of them ----

    def _hear(self, socket: zmq.Socket[bytes]) -> Stream[MatchEvent]:
        for _ in range(_MESSAGES_A_ROUND):
            if not readable(socket):
                return
            name, payload = socket.recv_multipart()
            if (topic := name.decode()) == _WORLDS_TOPIC:
                self._survey_at = self._rested_at
                continue
            message = decode(payload)
            match = self._matches.get((topic.partition("/")[0], message["uid"]))
            if not match or not match.is_opened:
                continue
            if message["epoch"] != match.epoch:
                match.is_in_doubt = True
            elif message["tick"] == match.tick + 1:
                yield match.advance(message)
            else:
                match.last_tick = max(match.last_tick, message["tick"])

    def _next_to_finish(self) -> _Match | None:
        while self._ending:
            match = self._ending[0]
            if match.finished_ms and not (match.is_over or match.is_unreadable):
                return match
            self._ending.popleft()
        return None

    def _round(self) -> Stream[MatchEvent]:
        socket = self._streams.get().socket
        if time.monotonic() >= self._survey_at:
            yield from self._survey()
        yield from self._hear(socket)
        behind = [match for match in self._matches.values() if match.needs_reading]
        for match in behind:
            yield from self._read(match)
        if ending := self._next_to_finish():
            yield from self._read(ending, is_next_to_finish=True)
        yield Wait((socket,), 0 if behind or ending else self._survey_at - time.monotonic())

    def _rounds(self) -> Stream[MatchEvent]:
        while True:
            try:
                yield from self._round()
            except (errors.UnreachableError, errors.BusyError):
                yield from pause(_RETRY_S)

    def _each(self) -> Stream[MatchEvent]:
        """Each event as it comes, until the follower or its client is closed."""
        rounds = self._rounds()
        try:
            while self._is_open and not self._connection.closed:
                yield next(rounds)
        finally:
            rounds.close()


class Follower(BaseFollower):
    """Made by Client.follow. Iterate over it."""

    __iter__ = iterating(BaseFollower._each)


class AsyncFollower(BaseFollower):
    """Made by AsyncClient.follow. Use `async for`."""

    __aiter__ = iterating_async(BaseFollower._each)

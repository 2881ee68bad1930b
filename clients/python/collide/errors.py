"""One exception for each of the protocol's error codes, and two of the client's own."""

from __future__ import annotations

from typing import Any


class CollideError(Exception):
    """`code` is the protocol's, and `path` names the field at fault, such as "spawn[1].size"."""

    code = "error"

    def __init__(self, message: str, path: str = "", tick: int | None = None) -> None:
        super().__init__(f"{path}: {message}" if path else message)
        self.message = message
        self.path = path
        self.tick = tick


class MalformedError(CollideError):
    """The request was not one msgpack map."""

    code = "malformed"


class InvalidError(CollideError, ValueError):
    """A bad value, or an unknown operation or field."""

    code = "invalid"


class NoWorldError(CollideError, LookupError):
    """There is no world of that name."""

    code = "no_world"


class ConflictError(CollideError):
    """An id or name is in use, or settings differ from the world's."""

    code = "conflict"


class WrongTickError(CollideError):
    """Someone else has stepped the world, which is now at `tick`."""

    code = "wrong_tick"


class NotRecordedError(CollideError, LookupError):
    """The tick has been pruned, or has not happened."""

    code = "not_recorded"


class LimitError(CollideError):
    """The request passes one of the daemon's limits."""

    code = "limit"


class BusyError(CollideError):
    """A queue is full, or a read passed its deadline."""

    code = "busy"


class StorageError(CollideError):
    """The daemon could not read or write the world's file."""

    code = "storage"


class ForbiddenError(CollideError):
    """A read-only key or daemon was asked to write."""

    code = "forbidden"


class UnreachableError(CollideError, ConnectionError):
    """No answer came in time. The request may have been carried out."""

    code = "unreachable"


class TicksUndoneError(CollideError):
    """Ticks that this client saw are gone, or their whole world is. It goes on from `tick`."""

    code = "undone"


def from_reply(error: dict[str, Any]) -> CollideError:
    kinds = {kind.code: kind for kind in CollideError.__subclasses__()}
    kind = kinds.get(error["code"], CollideError)
    exception = kind(error["message"], error.get("path") or "", error.get("tick"))
    exception.code = error["code"]
    return exception

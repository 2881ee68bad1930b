"""A world in this process, on the same core as the daemon's."""

from __future__ import annotations

import ctypes
import functools
import os
import shutil
import threading
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn, Unpack

from . import errors
from ._connection import decode, encode
from .callbacks import Callbacks
from .commands import Body, Query, Settings, Step
from .outcomes import Contact, Message, Result, Snapshot, State, Tick, read_results
from .packed import PackedTick

_LIBRARY = "libcollide-local.so.1"


def _find_library() -> str:
    """$COLLIDE_LOCAL_LIBRARY, or the copy that came with collided, or else the system's."""
    if named := os.environ.get("COLLIDE_LOCAL_LIBRARY"):
        return named
    program = shutil.which(os.environ.get("COLLIDED") or "collided")
    beside = [Path(program).absolute().parent / to for to in (".", "../lib")] if program else []
    return next((str(at / _LIBRARY) for at in beside if (at / _LIBRARY).is_file()), _LIBRARY)


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(_find_library())
    except OSError as error:
        raise OSError(
            f"{error}: install collided, or put the library's path in $COLLIDE_LOCAL_LIBRARY"
        ) from None
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    library.collide_local_create.restype = pointer
    library.collide_local_destroy.argtypes = [pointer]
    library.collide_local_call.argtypes = [pointer, ctypes.c_char_p, size, ctypes.POINTER(size)]
    library.collide_local_call.restype = pointer
    return library


class LocalWorld(Callbacks):
    """It has the calls of a World, with no daemon or log. `rewind_ticks` is 120 by default."""

    def __init__(self, *, rewind_ticks: int | None = None, **settings: Unpack[Settings]) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._handle = _library().collide_local_create()
        if not self._handle:
            raise errors.LimitError("out of memory")
        # Not at exit, when another thread may still be using it.
        finalizer = weakref.finalize(self, _library().collide_local_destroy, self._handle)
        finalizer.atexit = False  # type: ignore[misc]  # the stubs lack this property's setter
        self._tick, self._hash = 0, ""
        self._call("open", rewind_ticks=rewind_ticks, **settings)

    def __copy__(self) -> NoReturn:
        raise TypeError("a LocalWorld cannot be copied: restore its snapshot() in a new one")

    @property
    def tick(self) -> int:
        return self._tick

    @property
    def hash(self) -> str:
        return self._hash

    @property
    def first_tick(self) -> int:
        """The oldest tick that it can rewind to."""
        return int(self._call("state", ids=[])["first_tick"])

    def _call(self, op: str, /, **fields: Any) -> Message:
        request, size = encode({**fields, "op": op}), ctypes.c_size_t()
        with self._lock:
            address = _library().collide_local_call(self._handle, request, len(request), size)
            if not address:
                raise errors.LimitError("out of memory")
            reply = decode(ctypes.string_at(address, size.value))
            if "hash" in reply:
                self._tick, self._hash = reply["tick"], reply["hash"]
        if not reply["ok"]:
            raise errors.from_reply(reply["error"])
        return reply

    def step(self, **commands: Unpack[Step]) -> Tick:
        """Makes the next tick, and runs the bodies' callbacks."""
        return self._dispatch(Tick._read(self._call("step", **commands)))

    def step_packed(self, **commands: Unpack[Step]) -> PackedTick:
        """Makes the next tick and gives its lists as arrays. It runs no callbacks."""
        reply = self._call("step", **commands, packed=True)
        return PackedTick(reply["tick"], reply["hash"], reply["precision"], reply)

    def query(self, *queries: Query) -> list[list[Result]]:
        """One list of results for each query."""
        return read_results(self._call("query", queries=queries))

    def state(self, *, ids: Sequence[int] | None = None) -> State:
        """The bodies and open contacts."""
        reply = self._call("state", ids=ids)
        contacts = [Contact._read(c, "continue", reply["tick"]) for c in reply["contacts"]]
        return State(reply["tick"], reply["hash"], {b["id"]: b for b in reply["bodies"]}, contacts)

    def body(self, id: int) -> Body | None:
        """One body, at the cost of one look-up."""
        return self._call("body", id=id).get("body")

    def snapshot(self) -> Snapshot:
        """The whole state as bytes."""
        return Snapshot._read(self._call("snapshot"))

    def restore(self, data: bytes) -> None:
        """Takes on a snapshot's `data`, with its tick rate, precision and `down`."""
        self._call("restore", data=data)

    def rewind(self, tick: int) -> None:
        """Goes back to a recent tick, as if the later ones had never been."""
        self._call("rewind", tick=tick)

    def apply(self, tick: Tick | PackedTick | Mapping[str, Any] | bytes) -> None:
        """Makes the next tick from an exact one of another world, or its `raw` map or msgpack."""
        self._call("apply", outcome=tick.raw if isinstance(tick, Tick | PackedTick) else tick)

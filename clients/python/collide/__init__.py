"""Client for collided, the 2D collision service. Begin with connect() or start()."""

from ._connection import Keys
from .callbacks import Touch
from .client import AsyncClient, Client
from .commands import Body, Change, Commands, Mark, Query, Selection, Settings, Tiles, TileShape
from .errors import (
    BusyError,
    CollideError,
    ConflictError,
    ForbiddenError,
    InvalidError,
    LimitError,
    MalformedError,
    NotRecordedError,
    NoWorldError,
    StorageError,
    TicksUndoneError,
    UnreachableError,
    WrongTickError,
)
from .follower import AsyncFollower, Follower, MatchEvent
from .local import LocalWorld
from .outcomes import Contact, Ground, Hit, Result, Snapshot, Span, State, Tick
from .packed import INTENT_DTYPE, PackedTick, pack_intents
from .rows import Rows
from .subscription import AsyncSubscription, Subscription
from .world import AsyncWorld, World

connect = Client.connect
start = Client.start

__all__ = [
    "AsyncClient",
    "AsyncFollower",
    "AsyncSubscription",
    "AsyncWorld",
    "Body",
    "BusyError",
    "Change",
    "Client",
    "CollideError",
    "Commands",
    "ConflictError",
    "Contact",
    "Follower",
    "ForbiddenError",
    "Ground",
    "Hit",
    "INTENT_DTYPE",
    "InvalidError",
    "Keys",
    "LimitError",
    "LocalWorld",
    "MalformedError",
    "Mark",
    "MatchEvent",
    "NoWorldError",
    "NotRecordedError",
    "PackedTick",
    "Query",
    "Result",
    "Rows",
    "Selection",
    "Settings",
    "Snapshot",
    "Span",
    "State",
    "StorageError",
    "Subscription",
    "Tick",
    "TicksUndoneError",
    "TileShape",
    "Tiles",
    "Touch",
    "UnreachableError",
    "World",
    "WrongTickError",
    "connect",
    "pack_intents",
    "start",
]

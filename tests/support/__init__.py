"""What the end-to-end tests share."""

from .daemon import (
    BUILD,
    PATIENCE_S,
    ROOT,
    SANITIZE,
    Daemon,
    Message,
    collidectl,
    pair_hash,
    program,
    wait_for,
)
from .scenes import load_scenes, play

__all__ = [
    "BUILD",
    "PATIENCE_S",
    "ROOT",
    "SANITIZE",
    "Daemon",
    "Message",
    "collidectl",
    "load_scenes",
    "pair_hash",
    "play",
    "program",
    "wait_for",
]

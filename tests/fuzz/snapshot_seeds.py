"""Writes the format fixture's snapshots, as they are and uncompressed."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "store"))

from world_file import FIXTURE, connect, plain_snapshot  # noqa: E402

with connect(FIXTURE) as db:
    for tick, snapshot in db.execute("SELECT tick, data FROM snapshots").fetchall():
        Path(sys.argv[1], f"{tick}").write_bytes(snapshot)
        Path(sys.argv[1], f"{tick}-plain").write_bytes(plain_snapshot(snapshot))

"""Writes each snapshot of the format fixture with the rows after it, uncompressed."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "store"))

from world_file import (  # noqa: E402
    FIXTURE,
    connect,
    join,
    plain_snapshot,
    row_bytes,
    sections,
    varint,
)

with connect(FIXTURE) as db:
    for tick, snapshot in db.execute("SELECT tick, data FROM snapshots").fetchall():
        for count in (1, 2, 4, 12):
            rows = [join(sections(row_bytes(db, tick + 1 + i))) for i in range(count)]
            seed = b"".join(varint(len(part)) + part for part in [plain_snapshot(snapshot), *rows])
            Path(sys.argv[1], f"{tick}-{count}").write_bytes(seed)

"""Writes a world that uses every field, and what was seen as it was played.

Run it when the file format changes: PYTHONPATH=tests python3 tests/store/make_fixture.py format-N
The files of a format that has been released are never made again.
"""

import gzip
import json
import shutil
import sys
from pathlib import Path

from witness import Witness, gather

from support import Daemon


def main(name):
    stem = Path(__file__).with_name(name)
    with Daemon() as daemon:
        seen = Witness(daemon, "w", seed=1, keep_ticks=200)  # for a snapshot on the way
        seen.play(90)
        asked = gather(
            daemon, "ticks", op="ticks", world="w", want=["commands", "queries", "paths"]
        )
        daemon.call(op="submit", world="w", source="late", seq=7, mark=[{"type": "queued"}])
        daemon.call(op="close", world="w")
        shutil.copy(daemon.data / "w.db", stem.with_suffix(".db"))
    facts = {
        "ticks": [live | more for live, more in zip(seen.ticks[1:], asked, strict=True)],
        "states": seen.states[::10],
        "contacts": seen.spans,
    }
    text = json.dumps(facts, default=list)
    stem.with_suffix(".json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main(sys.argv[1])

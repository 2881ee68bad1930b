"""Writes the state that each scene ends in, as the daemon's `snapshot` gives it."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from support import Daemon, load_scenes  # noqa: E402

with Daemon() as daemon:
    for scene in load_scenes():
        name = scene["name"]
        daemon.call(op="open", world=name, **scene.get("world", {}))
        for entry in scene["ticks"]:
            daemon.call(op="step", world=name, **entry["send"])
        Path(sys.argv[1], name).write_bytes(daemon.call(op="snapshot", world=name)["data"])
        daemon.call(op="drop", world=name)

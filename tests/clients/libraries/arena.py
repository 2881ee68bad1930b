"""A small match, and what the daemon itself says happened in it."""

import shutil

WALL = {"id": 1, "kind": "wall", "pos": [100, 0], "size": [10, 100], "layer": 4}
PLAYER = {"id": 2, "pos": [0, 0], "size": [10, 10], "layer": 2}


def rally(daemon, ticks, ballast=""):
    """The player touches the wall for two ticks in every three. Gives the events, as drivers do."""
    events = []
    for turn in range(ticks):
        mark = [{"type": "turn", "data": f"{turn}{ballast}"}]
        move = [[2, -5 if turn % 3 == 2 else 200, 0]]
        reply = daemon.call(op="step", world="arena", move=move, mark=mark)
        for phase in ("end", "begin", "continue"):
            events += [[reply["tick"], phase, event["a"], event["b"]] for event in reply[phase]]
        events.append([reply["tick"], "mark", "turn", mark[0]["data"]])
    return events


def back_up(daemon):
    daemon.call(op="backup", world="arena", name="saved")


def restore(daemon):
    """Undoes every tick since the backup, as a power loss might."""
    daemon.stop()
    for file in daemon.data.glob("arena.db*"):
        file.unlink()
    shutil.copy(daemon.data / "backups/saved.db", daemon.data / "arena.db")
    daemon.start()

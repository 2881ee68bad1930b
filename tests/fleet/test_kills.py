"""Two daemons, their relays, three NATS nodes and S3, with kills at random.

COLLIDE_SEED picks the faults, and COLLIDE_TICKS how long they go on.
"""

import os
import random
import shutil
import signal
import time

from fleet.relaying import Match, Nats, consume, fetch, holds, ticks_in, wait_until_level

FAULTS = ["relay", "relay", "daemon", "nats", "machine"]


class Machine:
    def __init__(self, daemon, relay):
        self.daemon, self.relay = daemon, relay

    def destroy(self):
        self.relay.kill()
        self.daemon.stop(signal.SIGKILL)
        shutil.rmtree(self.daemon.data)
        self.daemon.start()
        self.relay.start()


def test_each_event_stands_once_and_each_world_comes_back(
    start, start_daemon, start_relay, s3, tmp_path
):
    chance = random.Random(int(os.environ.get("COLLIDE_SEED", "1")))
    rounds = max(1, int(os.environ.get("COLLIDE_TICKS", "0")) // 300)
    nats = Nats(start, tmp_path / "nats", nodes=3)
    place = f"{s3.place}/kills"
    flags = ["--archive", place, "--nats", nats.urls, "--drain-seconds", 50]
    machines = [
        Machine(daemon, start_relay(daemon, *flags, **s3.variables))
        for daemon in (start_daemon(), start_daemon())
    ]
    matches = [Match(machines[seed % 2].daemon, f"match-{seed}", seed=seed) for seed in range(4)]
    seen = {match: [] for match in matches}  # each tick's hash, as the game was told it
    went_on_from = {match: [] for match in matches}

    def play(ticks):
        for _ in range(ticks):
            for match in matches:
                seen[match].append(match.step()["hash"])
            time.sleep(0.01)

    def level():
        for machine in machines:
            wait_until_level(machine.daemon, "archive", "nats")

    def move_matches(lost, other):
        archived = {m: m.tick for m in matches if m.daemon is lost.daemon}
        wait_until_level(lost.daemon, "archive")
        play(chance.randrange(20, 60))
        lost.destroy()
        for match, tick in archived.items():
            path = other.daemon.data / f"{match.name}.db"
            match.tick = fetch(place, match.uid, path, **s3.variables)["tick"]
            match.daemon = other.daemon
            assert match.tick >= tick
            del seen[match][match.tick :]
            assert [each["hash"] for each in match.ticks(want=[])] == seen[match]
            went_on_from[match].append(match.tick)

    play(5)
    level()
    stream = nats.ask("$JS.API.STREAM.INFO.COLLIDED")
    assert stream["config"]["num_replicas"] == 3
    for fault in chance.sample(FAULTS * rounds, len(FAULTS) * rounds):
        play(chance.randrange(20, 80))
        busy = [each for each in machines if any(m.daemon is each.daemon for m in matches)]
        machine = chance.choice(busy)
        if fault == "relay":
            machine.relay.kill()
            play(chance.randrange(10))
            machine.relay.start()
        elif fault == "daemon":
            machine.daemon.restart()
        elif fault == "machine":
            move_matches(machine, next(each for each in machines if each is not machine))
        else:
            leader = nats.leader()
            play(3)
            leader.kill()
            play(chance.randrange(20, 80))
            leader.start()
    play(20)
    for match in matches:
        match.call("finish")
    level()
    assert [machine.relay.stop() for machine in machines] == [0, 0]

    for match in matches:
        ticks, events = consume(nats.messages(match.uid))
        assert ticks == match.changes()
        assert (events[0], events[-1]) == (("opened", 0), ("finished", match.tick))
        assert all(name == "undone" and tick in went_on_from[match] for name, tick in events[1:-1])
        path = tmp_path / f"{match.name}.db"
        assert fetch(place, match.uid, path, **s3.variables)["finished"]
        assert [tick["hash"] for tick in ticks_in(path, start_daemon, want=[])] == seen[match]
    assert all(hold["gap_ticks"] == 0 for m in machines for hold in holds(m.daemon).values())

"""A fleet on one machine: two daemons, their relays, an archive and a NATS server.

Bots race for coins in four matches. One daemon is destroyed with its folder, and its matches go on
from the archive on the other. Usage: fleet.py ARCHIVE, with the programs on PATH.
"""

import base64
import json
import math
import random
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import collide

TICK_RATE, SIDE, SPEED = 60, 200, 5
PLAYERS = {1: "ann", 2: "bob", 3: "cy"}
COIN = 9
PATIENCE_S = 60


def start(stack: ExitStack, log: Path, *command: str | Path) -> subprocess.Popen[bytes]:
    with log.open("w") as output:
        process = stack.enter_context(subprocess.Popen(command, stdout=output, stderr=output))
    stack.callback(process.kill)
    return process


def collidectl(*words: str | Path) -> None:
    print("\n$", shlex.join(["collidectl", *map(str, words)]))
    subprocess.run(["collidectl", *words], check=True)


class Nats:
    def __init__(self, stack: ExitStack, folder: Path) -> None:
        flags: list[str | Path] = ["-js", "-sd", folder, "--ports_file_dir", folder]
        server = start(stack, folder / "nats.log", "nats-server", "-a=127.0.0.1", "-p=-1", *flags)
        while not (ports := "".join(path.read_text() for path in folder.glob("*.ports"))):
            if server.poll() is not None:
                sys.exit((folder / "nats.log").read_text())
            time.sleep(0.05)
        self.url: str = json.loads(ports)["nats"][0]

    def request(self, subject: str, body: dict[str, Any]) -> Any:
        """A real consumer would use a NATS library. One request is four lines of its protocol."""
        text = json.dumps(body)
        with socket.create_connection(("127.0.0.1", int(self.url.rpartition(":")[2]))) as server:
            lines = ["CONNECT {}", "SUB reply 1", f"PUB {subject} reply {len(text)}", text, ""]
            server.sendall("\r\n".join(lines).encode())
            return json.loads(next(line for line in server.makefile() if line.startswith("{")))

    def messages(self, subject: str) -> Iterator[Any]:
        query: dict[str, Any] = {"seq": 1, "next_by_subj": subject}
        while found := self.request("$JS.API.STREAM.MSG.GET.COLLIDED", query).get("message"):
            yield json.loads(base64.b64decode(found["data"]))
            query["seq"] = found["seq"] + 1


class Machine:
    """A daemon and its relay."""

    def __init__(self, stack: ExitStack, folder: Path, archive: Path, nats: Nats) -> None:
        folder.mkdir()
        self.folder, self.data = folder, folder / "worlds"
        endpoint = f"ipc://{folder}/requests"
        sockets = ["--listen", endpoint, "--publish", f"ipc://{folder}/events"]
        self.daemon = start(stack, folder / "daemon.log", "collided", "--data", self.data, *sockets)
        self.client = stack.enter_context(collide.connect(endpoint, timeout=PATIENCE_S))
        flags = ["-e", endpoint, "--archive", str(archive), "--nats", nats.url, "--json"]
        flags += ["--drain-seconds", str(PATIENCE_S)]
        self.relay = start(stack, folder / "relay.log", "collidectl", "relay", *flags)

    def destroy(self) -> None:
        for process in (self.relay, self.daemon):
            process.kill()
            process.wait()
        shutil.rmtree(self.folder)

    def check_relay(self) -> None:
        if self.relay.poll():
            sys.exit((self.folder / "relay.log").read_text())

    def drain(self) -> None:
        self.relay.terminate()
        self.relay.wait()
        self.check_relay()


class Match:
    """All of its state is in the world, so it can go on wherever that is."""

    def __init__(self, machine: Machine, name: str) -> None:
        self.world = machine.client.open(name, labels={"players": " ".join(PLAYERS.values())})
        self.dice = random.Random(name)
        if self.world.tick == 0:
            bodies: list[collide.Body] = [
                {"id": id, "tag": tag, "pos": self.anywhere(), "size": (12, 12)}
                for id, tag in PLAYERS.items()
            ]
            bodies.append({"id": COIN, "kind": "sensor", "pos": self.anywhere(), "radius": 4})
            self.world.step(spawn=bodies)
        self.places = {id: tuple(body["pos"]) for id, body in self.world.state().bodies.items()}
        self.takers: list[int] = []

    def anywhere(self) -> tuple[float, float]:
        return self.dice.randrange(SIDE), self.dice.randrange(SIDE)

    def step(self) -> None:
        coin = self.anywhere() if self.takers else self.places[COIN]
        moves = []
        for id in PLAYERS:
            (x, y), share = self.places[id], SPEED / (math.dist(self.places[id], coin) or 1)
            moves.append((id, (coin[0] - x) * share, (coin[1] - y) * share))
        tick = self.world.step(
            move=moves,
            set=[{"id": COIN, "pos": coin}],
            mark=[{"type": "coin", "data": PLAYERS[id]} for id in self.takers[:1]],
        )
        self.places |= {**tick.moved, COIN: coin}
        self.takers = [e.a for e in tick.events if e.b == COIN and e.phase != "end"]


def play(matches: dict[str, Match], seconds: float) -> None:
    for _ in range(int(seconds * TICK_RATE)):
        for match in matches.values():
            match.step()
        time.sleep(1 / TICK_RATE)


def run(stack: ExitStack, folder: Path, archive: Path) -> None:
    nats = Nats(stack, folder)
    east, west = (Machine(stack, folder / name, archive, nats) for name in ("east", "west"))
    homes = {"cave": east, "docks": east, "mine": west, "tower": west}
    matches = {name: Match(machine, name) for name, machine in homes.items()}
    print("Two daemons, east and west, each play two matches. Their relays copy them out.")
    play(matches, 4)
    while not all(any(archive.glob(f"{m.world.uid}/*.log")) for m in matches.values()):
        east.check_relay()
        west.check_relay()
        play(matches, 1)

    east.destroy()
    print(f"At tick {matches['cave'].world.tick}, east is killed and its folder is deleted.")
    for name in ("cave", "docks"):
        collidectl("fetch", archive, name, "--output", west.data / f"{name}.db")
        lost, matches[name] = matches[name], Match(west, name)
        tick = matches[name].world.tick
        print(f"{name} goes on at west from tick {tick}; {lost.world.tick - tick} ticks were lost.")
    play(matches, 3)
    for match in matches.values():
        match.world.call("finish")
    west.drain()

    print("\nThe matches finish, and west's relay drains. NATS was told this of cave:")
    for message in nats.messages(f"collided.{matches['cave'].world.uid}.world"):
        print(f"  {message['event']} at tick {message['tick']}")
    collidectl("worlds", "--archive", archive)
    print("\nWho took the most coins, over all the matches?")
    each = "SELECT data ->> '$' AS player FROM marks WHERE type = 'coin'"
    then = "SELECT player, count(*) AS coins, count(DISTINCT uid) AS matches FROM rows"
    collidectl("sql", "--archive", archive, each, "--then", f"{then} GROUP BY 1 ORDER BY 2 DESC")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        run(stack, Path(folder), Path(sys.argv[1]))


if __name__ == "__main__":
    main()

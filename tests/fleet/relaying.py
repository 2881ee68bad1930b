"""Relays, matches for them to carry, and the servers that they deliver to, all on loopback."""

import contextlib
import json
import os
import random
import secrets
import signal
import socket
import subprocess
import time

import msgpack

from support import PATIENCE_S, collidectl, program, wait_for
from support.languages import need


def environment(**variables):
    """Nothing of the user's, so rclone finds no remote or key but those that it is given."""
    kept = ("PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")
    return {name: os.environ[name] for name in kept if name in os.environ} | {
        "HOME": "/nonexistent",
        "RCLONE_CONFIG": "/dev/null",
        "AWS_EC2_METADATA_DISABLED": "true",
        **{name: str(value) for name, value in variables.items()},
    }


def free_ports(count):
    """They are below the range that the system picks from, so they stay free through a restart."""
    ports = set()
    while len(ports) < count:
        with contextlib.suppress(OSError):
            port = 15000 + secrets.randbelow(15000)
            socket.create_server(("127.0.0.1", port)).close()
            ports.add(port)
    return list(ports)


class Process:
    """A program that can be killed and started again, with all its output in one file."""

    def __init__(self, folder, command, **variables):
        folder.mkdir(parents=True)
        self.folder, self.command = folder, [str(word) for word in command]
        self.variables = {"TMPDIR": folder} | variables
        self.start()

    def start(self):
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                self.command,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=environment(**self.variables),
                start_new_session=True,
            )

    def kill(self):
        """Its children go too, as they do with a container."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE_S)

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def wait_to_say(self, text):
        wait_for(lambda: text in self.log() or self.process.poll() is not None, repr(text))
        assert text in self.log(), self.log()


def relay_command(daemon, *flags):
    return [program("collidectl"), "relay", "--endpoint", daemon.listen, *flags]


def relay_once(daemon, *flags, status=0, **variables):
    """What it logged."""
    arguments = ["relay", "--once", "--endpoint", daemon.listen, *flags]
    return collidectl(*arguments, status=status, env=environment(**variables)).stderr


def fetch(place, match, output, *flags, **variables):
    """What it says that it fetched, once that has been verified."""
    arguments = ["fetch", place, match, "--output", output, "--json", *flags]
    done = collidectl(*arguments, env=environment(**variables))
    collidectl("verify", "--file", output)
    return json.loads(done.stdout) | {"notes": done.stderr}


def holds(daemon):
    return {hold["name"]: hold for hold in daemon.call(op="status")["holds"]}


def wait_until_level(daemon, *names):
    def is_level():
        found = holds(daemon)
        return all(name in found and found[name]["backlog"] == 0 for name in names)

    wait_for(is_level, "the relay to catch up")


class Match:
    """Sensors that wander over each other, so that most ticks have a begin or an end."""

    def __init__(self, daemon, name="arena", bodies=12, seed=1, **settings):
        self.daemon, self.name, self.bodies = daemon, name, bodies
        self.random = random.Random(seed)
        opened = daemon.call(op="open", world=name, **settings)
        self.uid, self.tick = opened["uid"], opened["tick"]

    def call(self, op, **fields):
        return self.daemon.call(op=op, world=self.name, uid=self.uid, **fields)

    def place(self, id):
        return {"id": id, "pos": [self.random.randrange(60), self.random.randrange(60)]}

    def step(self, **fields):
        if self.tick == 0:
            shape = {"kind": "sensor", "size": [12, 12]}
            fields["spawn"] = [self.place(id) | shape for id in range(self.bodies)]
        else:
            fields["set"] = [self.place(self.random.randrange(self.bodies))]
        outcome = self.call("step", **fields)
        self.tick = outcome["tick"]
        return outcome

    def play(self, ticks):
        for _ in range(ticks):
            self.step()
        return self

    def ticks(self, **fields):
        return read_ticks(self.daemon, self.name, **fields)

    def changes(self):
        wanted = self.ticks(want=["begin", "end", "hits", "crushed", "marks"])
        return [tick for tick in wanted if tick["begin"] or tick["end"] or tick["marks"]]


def read_ticks(daemon, name, **fields):
    found, page = [], {"next": None}
    while "next" in page:
        page = daemon.call(op="ticks", world=name, cursor=page["next"], **fields)
        found += page["ticks"]
    return found


def ticks_in(path, start_daemon, **fields):
    reader = start_daemon("--file", path)
    (listed,) = reader.call(op="worlds")["worlds"]
    return read_ticks(reader, listed["name"], **fields)


# ---- NATS ----


class Nats:
    """One server with JetStream, or a cluster of them."""

    def __init__(self, start, folder, nodes=1, config=""):
        need("nats-server", "the stream")
        ports = free_ports(2 * nodes)
        self.ports, routes = ports[:nodes], [f"nats://127.0.0.1:{port}" for port in ports[nodes:]]
        self.urls = ",".join(f"nats://127.0.0.1:{port}" for port in self.ports)
        folder.mkdir()
        (folder / "config").write_text(config)
        self.nodes = []
        for node, port in enumerate(self.ports):
            command = ["nats-server", "-c", folder / "config", "-js", "-sd", ".", "-n", f"n{node}"]
            command += ["-a", "127.0.0.1", "-p", port]
            if nodes > 1:
                command += ["--cluster_name", "test", "--cluster", routes[node]]
                command += ["--routes", ",".join(routes)]
            self.nodes.append(start(command))
        for node in self.nodes:
            node.wait_to_say("Server is ready")

    def ask(self, subject, body=None):
        """A reply of JetStream's API, from the first server that gives one without a 5xx error."""

        def attempt():
            with contextlib.suppress(OSError), NatsClient(random.choice(self.ports)) as client:
                reply = client.request(subject, body)
                return reply if reply and reply.get("error", {}).get("code", 0) < 500 else None

        return wait_for(attempt, subject)

    def leader(self):
        """The stream's, once every node has caught up with it. The cluster can lose only one."""

        def find():
            cluster = self.ask("$JS.API.STREAM.INFO.COLLIDED")["cluster"]
            return all(node["current"] for node in cluster["replicas"]) and cluster.get("leader")

        return self.nodes[int(wait_for(find, "a whole cluster").removeprefix("n"))]

    def make_stream(self, **settings):
        config = {"name": "COLLIDED", "subjects": ["collided.>"], **settings}
        assert "error" not in self.ask("$JS.API.STREAM.CREATE.COLLIDED", config)

    def messages(self, uid="*", decode=msgpack.unpackb):
        """All that a new consumer is given, as (the subject's last word, payload)."""

        def attempt():
            with contextlib.suppress(OSError), NatsClient(random.choice(self.ports)) as client:
                config = {"filter_subject": f"collided.{uid}.*"}
                config |= {"ack_policy": "none", "deliver_subject": client.inbox + "d"}
                client.send(f"SUB {client.inbox}d 3")
                request = {"stream_name": "COLLIDED", "config": config}
                made = client.request("$JS.API.CONSUMER.CREATE.COLLIDED", request)
                if not made or "error" in made:
                    return None
                while (
                    len(client.delivered) < made["num_pending"] + made["delivered"]["consumer_seq"]
                ):
                    client.receive()
                return [client.delivered]

        (found,) = wait_for(attempt, "the stream's messages")
        return [(subject.rpartition(".")[2], decode(payload)) for subject, payload in found]


class NatsClient(contextlib.AbstractContextManager):
    """Debian has no Python client, and what the tests need is a few lines of the protocol."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=5)
        self.lines = self.socket.makefile("rb")
        self.inbox, self.delivered = f"inbox.{secrets.token_hex(8)}", []
        self.send('CONNECT {"verbose": false, "headers": true, "no_responders": true}')
        self.send(f"SUB {self.inbox} 1")

    def __exit__(self, *_):
        self.lines.close()
        self.socket.close()

    def send(self, text):
        self.socket.sendall(text.encode() + b"\r\n")

    def receive(self):
        """The payload of a reply, or None for anything else."""
        line = self.lines.readline().decode()
        if not line:
            raise ConnectionError
        verb, *words = line.split()
        if verb == "PING":
            self.send("PONG")
        if verb not in ("MSG", "HMSG"):
            return None
        payload = self.lines.read(int(words[-1]) + 2)[int(words[-2]) if verb == "HMSG" else 0 : -2]
        if words[0] == self.inbox:
            return payload
        self.delivered.append((words[0], payload))
        return None

    def request(self, subject, body):
        text = json.dumps(body) if body else ""
        self.send(f"PUB {subject} {self.inbox} {len(text)}\r\n{text}")
        while (reply := self.receive()) is None:
            pass
        return json.loads(reply) if reply else None


def consume(messages):
    """What a careful consumer makes of one match's messages: standing ticks, and events."""
    ticks, events, prev, parts = [], [], None, []
    for subject, message in messages:
        if subject == "world":
            events.append(message)
            if message["event"] == "undone":
                ticks = [tick for tick in ticks if tick["tick"] <= message["tick"]]
                parts = []
            continue
        assert message["prev"] == prev
        prev = message["tick"]
        parts.append(message)
        assert message.get("part", 1) == len(parts)
        if message.get("part") == message.get("parts"):
            assert not ticks or ticks[-1]["tick"] < message["tick"]
            lists = ("begin", "end", "hits", "crushed", "marks")
            joined = {name: [entry for part in parts for entry in part[name]] for name in lists}
            ticks.append({"tick": message["tick"], "hash": message["hash"], **joined})
            parts = []
    return ticks, [(event["event"], event["tick"]) for event in events]


# ---- S3 ----


class S3:
    """SeaweedFS, with one bucket and one key."""

    place = "cloud:bucket/matches"

    def __init__(self, start, folder):
        need("weed", "an archive in S3")
        need("rclone", "an archive in S3")
        key, self.secret = "relay", secrets.token_hex(16)
        credentials = [{"accessKey": key, "secretKey": self.secret}]
        identity = {"name": key, "credentials": credentials, "actions": ["Admin"]}
        folder.mkdir()
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        parts = ("master", "volume", "filer", "s3")
        flags = [f"-{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        ports = dict(zip(flags, free_ports(len(flags)), strict=True))
        self.server = start(
            ["weed", "-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
            + ["-master.telemetry=false", "-master.raftHashicorp", "-master.electionTimeout=1s"]
            + ["-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0"]
            + ["-s3", f"-s3.config={folder}/s3.json", "-s3.port.iceberg=0"]
            + [f"{flag}={port}" for flag, port in ports.items()]
        )
        self.settings = {
            "provider": "Other",
            "env_auth": "false",
            "endpoint": f"http://127.0.0.1:{ports['-s3.port']}",
            "access_key_id": key,
            "secret_access_key": self.secret,
        }
        self.variables = {
            f"RCLONE_CONFIG_CLOUD_{name.upper()}": value
            for name, value in (self.settings | {"type": "s3"}).items()
        }

        def is_ready():
            assert self.server.process.poll() is None, self.server.log()
            time.sleep(0.2)
            with contextlib.suppress(OSError):
                socket.create_connection(("127.0.0.1", ports["-s3.port"])).close()
                return self.rclone("rcat", "cloud:bucket/ready", input="yes").returncode == 0

        # The first write makes a volume. A new master that has one then refuses writes for some
        # seconds, while it waits for more volume servers. So only a second write shows it ready.
        wait_for(is_ready, "SeaweedFS to start")
        wait_for(is_ready, "SeaweedFS to warm up")

    def rclone(self, *arguments, **options):
        command = ["rclone", "--retries=1", *map(str, arguments)]
        variables = environment(**self.variables)
        return subprocess.run(command, capture_output=True, text=True, env=variables, **options)

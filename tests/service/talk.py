"""Small things that the daemon's tests share."""

import struct

import msgpack
import zmq

from support import wait_for

WALL = {"id": 1, "kind": "wall", "pos": [100, 0], "size": [10, 100]}


def box(id, x=0, y=0, **fields):
    return {"id": id, "pos": [x, y], "size": [10, 10], **fields}


def crowd(count, spacing=30):
    side = int(count**0.5) + 1
    return [box(id, id % side * spacing, id // side * spacing) for id in range(count)]


def packed_moves(moves):
    return b"".join(struct.pack("<Qff", *move) for move in moves)


def without(message, *keys):
    return {key: value for key, value in message.items() if key not in keys}


class World:
    """A world on a daemon, opened with the given settings."""

    def __init__(self, daemon, name="arena", **settings):
        self.daemon, self.name = daemon, name
        self.opened = self.call("open", **settings)

    def call(self, op, **fields):
        return self.daemon.call(op=op, world=self.name, **fields)

    def refusal(self, op, **fields):
        return self.daemon.refusal(op=op, world=self.name, **fields)

    def step(self, **fields):
        return self.call("step", **fields)

    def tick(self):
        return self.call("state", ids=[])["tick"]

    def entry(self):
        listed = self.daemon.call(op="worlds")["worlds"]
        return next(entry for entry in listed if entry["name"] == self.name)


class Subscriber:
    """Returns once the daemon has seen its subscriptions, which nobody else may hold."""

    def __init__(self, daemon, *prefixes, **options):
        self.daemon = daemon
        before = self.held()
        self.socket = zmq.Context.instance().socket(zmq.SUB)
        daemon.sockets.append(self.socket)
        for name, value in {"linger": 0, "reconnect_ivl": 5, **options}.items():
            setattr(self.socket, name, value)
        for prefix in prefixes:
            self.socket.subscribe(prefix)
        self.socket.connect(daemon.publish)
        wait_for(lambda: self.held() == before + len(prefixes), "the subscriptions")

    def held(self):
        return self.daemon.call(op="status")["subscriptions"]

    def next(self):
        assert self.socket.poll(30_000), "nothing was published"
        topic, message = self.socket.recv_multipart()
        return topic.decode(), msgpack.unpackb(message, strict_map_key=False)

    def take(self, count):
        return [self.next()[1] for _ in range(count)]

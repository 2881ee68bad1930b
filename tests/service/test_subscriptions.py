"""A topic is published for exactly as long as some peer subscribes to it."""

import random

from service.talk import Subscriber, World
from support import wait_for

TOPIC = b"arena/changes/"
# A greeting and a READY command, so that a test can send cancels that ZeroMQ's SUB would hold back.
HANDSHAKE = (b"\xff" + bytes(8) + b"\x7f\x03\x00NULL").ljust(64, b"\0") + (
    b"\x04\x19\x05READY\x0bSocket-Type\0\0\0\x03SUB"
)


class RawSubscriber:
    def __init__(self, daemon):
        self.topics = set()
        self.peer = daemon.dial(daemon.publish)
        self.peer.sendall(HANDSHAKE)
        heard = b""
        while b"XPUB" not in heard:
            heard += (more := self.peer.recv(200))
            assert more

    def send(self, subscribes, topic):
        self.peer.sendall(bytes([0, len(topic) + 1, subscribes]) + topic)
        (self.topics.add if subscribes else self.topics.discard)(topic)


def await_count(daemon, count):
    wait_for(lambda: daemon.call(op="status")["subscriptions"] == count, f"{count} subscriptions")


def test_a_stray_cancel_silences_nobody(daemon):
    world, listener = World(daemon), Subscriber(daemon, TOPIC.decode())
    stray = RawSubscriber(daemon)
    for subscribes in (0, 1, 1, 0, 0):
        stray.send(subscribes, TOPIC)
    stray.send(1, b"marker/")
    await_count(daemon, 2)
    assert world.step()["hash"] == listener.next()[1]["hash"]
    listener.socket.unsubscribe(TOPIC)
    await_count(daemon, 1)


def test_the_daemon_holds_just_what_its_peers_do(daemon):
    dice = random.Random(1)
    peers = [RawSubscriber(daemon) for _ in range(3)]
    for turn in range(400):
        peer = dice.choice(peers)
        if dice.random() < 0.05:
            peer.peer.close()
            peers[peers.index(peer)] = peer = RawSubscriber(daemon)
        peer.send(dice.random() < 0.35, dice.choice([b"", b"a", b"a/", b"a/bodies/", b"b/"]))
        peer.send(1, b"marker/%d/" % turn)  # so that the count is not reached too early
        await_count(daemon, len(set().union(*(one.topics for one in peers))))
    for peer in peers:
        peer.peer.close()
    await_count(daemon, 0)

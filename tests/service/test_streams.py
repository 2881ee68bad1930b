"""Every topic, and replay."""

import random

from service.talk import WALL, Subscriber, World, box, crowd, without
from support import pair_hash, wait_for

STAMP = {"epoch", "uid", "prev", "tick", "hash"}
CHANGES = {"begin", "end", "hits", "crushed", "marks"}
LISTS = {
    "contacts": CHANGES | {"continue"},
    "changes": CHANGES,
    "bodies": {"spawned", "changed", "cells", "despawned", "moved"},
}
EVERYTHING = sorted(set().union(*LISTS.values()))
MAP = {
    "id": 3,
    "kind": "wall",
    "pos": [0, 90],
    "tiles": {"size": [8, 8], "columns": 1, "cells": [1]},
}
MATCH = [
    {"spawn": [WALL, box(2), MAP], "move": [[2, 200, 0]], "mark": [{"type": "go", "data": 1}]},
    {"set": [{"id": 2, "tag": "hero"}, {"id": 3, "cells": [[0, 0, 0]]}]},
    {"despawn": [2]},
]


def test_each_stream_tells_what_the_step_did(daemon):
    world = World(daemon)
    for packed in (False, True):
        stem = "arena/packed/" if packed else "arena/"
        subscribers = {name: Subscriber(daemon, f"{stem}{name}/") for name in LISTS}
        prev = None
        for commands in MATCH:
            reply = world.step(want=EVERYTHING, packed=packed, **commands) | {"prev": prev}
            for name, subscriber in subscribers.items():
                topic, message = subscriber.next()
                assert topic == f"{stem}{name}/"
                expected = {key: reply[key] for key in STAMP | LISTS[name]}
                assert without(message, "sizes", "precision") == expected
                assert ("sizes" in message) == packed
            prev = reply["tick"]
        world.step(despawn=[1, 3])


def test_only_what_has_a_subscriber_is_published(daemon):
    world = World(daemon)
    near_misses = ["arena/packed/", "arena/body/2", "arena/body/02/", "arena/layer/32/", "arenas/"]
    Subscriber(daemon, *near_misses)
    world.step(**MATCH[0])
    world.tick()
    assert daemon.call(op="status")["published"] == 0

    subscriber = Subscriber(daemon, "are")
    world.step()
    assert {subscriber.next()[0] for _ in LISTS} == {f"arena/{name}/" for name in LISTS}
    world.tick()
    assert daemon.call(op="status")["published"] == len(LISTS)


def test_prev_is_nil_after_a_time_with_no_subscriber(daemon):
    world = World(daemon)
    for _ in range(2):
        subscriber = Subscriber(daemon, "arena/changes/")
        tick = world.step()["tick"]
        world.step()
        assert [message["prev"] for message in subscriber.take(2)] == [None, tick]
        subscriber.socket.close()
        wait_for(lambda: daemon.call(op="status")["subscriptions"] == 0)
        world.step()


def test_filtered_topics_hold_their_share_of_every_tick(daemon):
    def named(entry):
        return [entry[key] for key in ("a", "b", "id", "other") if key in entry]

    layers = {id: 1 << id % 3 for id in range(16)}
    keeps = {
        **{f"body/{id}": lambda ids, id=id: id in ids for id in (0, 5, 15, 99)},
        **{f"pair/{pair_hash(5, b)}": lambda ids, b=b: set(ids) == {5, b} for b in (0, 6)},
        "layer/1": lambda ids: any(layers[id] == 2 for id in ids),
    }
    world = World(daemon, tick_rate=4)
    subscribers = {name: Subscriber(daemon, f"arena/{name}/") for name in keeps}
    dice = random.Random(1)
    bodies = [body | {"layer": layers[body["id"]], "solid": True} for body in crowd(16, 12)]
    replies = [world.step(spawn=bodies)]
    for _ in range(40):
        moves = [[id, dice.randint(-4, 4), dice.randint(-4, 4)] for id in range(16)]
        replies.append(world.step(move=moves, mark=[{"type": "noise"}]))

    for name, keep in keeps.items():
        prev, entries = None, 0
        for reply in replies:
            share = {
                key: [entry for entry in reply[key] if keep(named(entry))]
                for key in ("begin", "continue", "end", "hits")
            }
            entries += sum(map(len, share.values()))
            if any(share.values()) or reply["tick"] - (prev or 0) == 4:
                stamp = {key: reply.get(key, prev) for key in STAMP}
                assert subscribers[name].next()[1] == share | stamp | {"crushed": [], "marks": []}
                prev = reply["tick"]
        assert (entries > 0) == (name != "body/99")


def test_a_refused_or_repeated_step_publishes_nothing(daemon):
    world = World(daemon)
    subscriber = Subscriber(daemon, "arena/changes/")
    world.step(tick=1)
    world.step(tick=1)
    world.refusal("step", queries=[{"type": "overlap", "pos": [0, 0], "at": 9}])
    world.step(tick=2, mark=[{"type": "real"}])
    assert [(m["tick"], len(m["marks"])) for m in subscriber.take(2)] == [(1, 0), (2, 1)]


def test_a_slow_subscriber_sees_its_gap(daemon):
    world = World(daemon)
    slow = Subscriber(daemon, "arena/changes/", rcvhwm=1)
    mark = [{"type": "bulk", "data": b"x" * 4000}] * 2
    for _ in range(2500):
        last = world.step(mark=mark, want=[])["tick"]
    seen = 0
    while (message := slow.next()[1])["prev"] == (seen or None):
        seen = message["tick"]
        assert seen < last
        if not slow.socket.poll(20):
            world.step()
    assert message["prev"] > seen


def test_replay_repeats_the_stream_under_its_own_topics(daemon):
    world = World(daemon)
    live = Subscriber(daemon, "arena/contacts/")
    for commands in MATCH:
        world.step(**commands)
    original = live.take(3)

    again = Subscriber(daemon, "@replay/arena/contacts/")
    layer = Subscriber(daemon, "@replay/arena/layer/0/")
    page = world.call("replay", limit=2)
    assert (page["ticks"], page["tick"], page["topics"], page["to"]) == (2, 2, 2, 3)
    assert "next" not in world.call("replay", limit=2, cursor=page["next"])
    replayed = again.take(3)
    assert all(message["replay"] for message in replayed)
    assert [without(message, "replay", "time_ms") for message in replayed] == original
    assert [message["hits"] for message in layer.take(3)] == [m["hits"] for m in original]
    world.step()
    assert live.next()[1]["tick"] == 4

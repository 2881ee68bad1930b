"""Plays a random game that uses every field, and remembers all that the daemon said at the time."""

import copy
import random

from support import pair_hash

LIVE_LISTS = [
    "moved",
    "hits",
    "begin",
    "continue",
    "end",
    "despawned",
    "crushed",
    "at_edge",
    "skipped",
    "ground",
]
EDIT_LISTS = ["spawned", "changed", "cells", "marks"]
COUNTS = ("verified", "checksummed", "unchanged")
TAGS = ["player", "bat", "coin", "čaj 'x'"]
WEDGE = [[0, 10], [10, 0], [10, 10]]
TILE_SHAPES = [
    {"value": 7, "polygon": WEDGE},
    {"value": 5, "one_way": [0, -1]},
    {"value": 6, "boxes": [[5, 7.5, 10, 5]]},
]
MAP, COLUMNS = 0, 12
EDGE = 2**20  # of the range, at the default precision


def pages(daemon, **request):
    while True:
        reply = daemon.call(**request)
        yield reply
        if "next" not in reply:
            return
        request["cursor"] = reply["next"]


def gather(daemon, key, **request):
    return [entry for page in pages(daemon, **request) for entry in page[key]]


def sql(daemon, world, statement, *params, **request):
    return gather(daemon, "rows", op="sql", world=world, sql=statement, params=params, **request)


def state(daemon, world, **request):
    replies = list(pages(daemon, op="state", world=world, **request))
    whole = {key: sum((reply[key] for reply in replies), []) for key in ("bodies", "contacts")}
    return whole | {key: replies[-1][key] for key in ("tick", "hash")}


def export(daemon, world, path, **request):
    """Returns the last page."""
    replies = list(pages(daemon, op="export", world=world, **request))
    path.write_bytes(b"".join(reply["data"] for reply in replies))
    return replies[-1]


def verify(daemon, world, **request):
    replies = list(pages(daemon, op="verify", world=world, **request))
    counts = {key: sum(reply[key] for reply in replies) for key in COUNTS}
    changes = [reply["first_change"] for reply in replies if "first_change" in reply]
    return replies[-1] | counts | {"first_change": changes[0] if changes else None}


class Witness:
    def __init__(self, daemon, world, seed, **settings):
        self.daemon, self.world = daemon, world
        self.dice = random.Random(seed)
        self.ids = [*range(1, 17), 2**32 + 5, 2**53 + 1, 2**62 + 9, 2**63 - 1]
        self.headings = {}
        daemon.call(op="open", world=world, down=[0, 1], **settings)
        self.ticks = [None]  # each step's reply
        self.states = [state(daemon, world)]
        self.answers = []  # (query, results), from memory
        self.spans = []  # as `contacts` gives them

    @property
    def tick(self):
        return len(self.ticks) - 1

    def fork(self, at, name):
        self.daemon.call(op="fork", world=self.world, at=at, name=name)
        twin = copy.copy(self)
        twin.world, twin.dice = name, random.Random(at)
        twin.ticks, twin.states = self.ticks[: at + 1], self.states[: at + 1]
        twin.answers = [(query, found) for query, found in self.answers if query["at"] <= at]
        twin.spans = [
            span | {"end": span["end"] if (span["end"] or 0) <= at else None}
            for span in self.spans
            if span["begin"] <= at
        ]
        return twin

    def pair(self, most):
        return [self.dice.uniform(-most, most) for _ in "xy"]

    def place(self):
        return [self.dice.randint(12, 108) for _ in "xy"]

    def some_fields(self):
        dice = self.dice
        choices = {
            "velocity": self.pair(400),
            "offset": [1, -0.5],
            "response": dice.choice(["slide", "slide_xy", "stop", "vanish", "bounce", "pass"]),
            "bounciness": 0.75,
            "mass": 3.5,
            "solid": True,
            "ghost": True,
            "ttl": dice.randint(0, 30),
            "layer": dice.choice([1, 2, 6]),
            "mask": 3,
            "group": 9,
            "enabled": dice.random() < 0.6,
            "remainder": [2**-12, 0],
            "push_remainder": [0, -(2**-13)],
            "angle": dice.choice([90, -33.3]),
        }
        fields = {name: value for name, value in choices.items() if dice.random() < 0.12}
        return fields | ({"tag": dice.choice(TAGS)} if dice.random() < 0.5 else {})

    def some_body(self, id, parents):
        dice = self.dice
        kind = dice.choice(["actor"] * 5 + ["projectile", "sensor", "sensor", "wall", "platform"])
        shape = dice.choice(
            [{"size": [10, 12]}] * 3
            + [{"radius": 6}, {"boxes": [[0, 0, 14, 4], [2, 5, 4, 8]]}, {"boxes": []}]
            + [{"size": [8, 14], "radius": 4}, {"polygon": [[-6, -6], [0, -2], [6, -6], [0, 7]]}]
            + [{"chain": [[-15, 0], [0, -6], [15, 2]]}] * 3 * (kind in ("wall", "platform"))
        )
        body = {"id": id, "kind": kind, "pos": self.place(), **shape}
        if kind in ("wall", "platform") and "size" in shape and dice.random() < 0.5:
            body["one_way"] = [0, -1]
        if kind == "actor" and dice.random() < 0.4:
            body |= {"response": "walk", "velocity": [20, 300], "max_slope": 60}
            body |= {"step_height": 2.5, "nudge": 1}
        if kind == "projectile" and dice.random() < 0.5:
            body["stopped_by"] = 3
        if kind == "sensor" and parents and dice.random() < 0.7:
            return body | {"parent": dice.choice(parents), "pos": [7, 0]}
        return body if kind == "wall" else body | self.some_fields()

    def level(self):
        ends = (0, COLUMNS - 1)
        cells = [int(x in ends or y in ends) for y in range(COLUMNS) for x in range(COLUMNS)]
        cells[-2 * COLUMNS + 4 : -2 * COLUMNS + 7] = [7, 5, 6]
        tiles = {"size": [10, 10], "columns": COLUMNS, "cells": cells, "shapes": TILE_SHAPES}
        return [
            {"id": MAP, "kind": "wall", "pos": [0, 0], "tiles": tiles},
            {"id": 90, "pos": [EDGE - 20, 0], "size": [4, 4], "velocity": [200, 0], "ttl": 9},
            {"id": 91, "pos": [900, 900], "size": [2, 2], "ttl": 3},
            {"id": 92, "kind": "wall", "pos": [900, 900], "size": [99, 99], "ttl": 3},
        ]

    def edits(self):
        dice = self.dice
        bodies = {body["id"]: body for body in self.states[-1]["bodies"]}
        despawn = [id for id in self.ids if dice.random() < 0.015]
        lasting = [
            id
            for id, body in bodies.items()
            if id in self.ids and id not in despawn and body["kind"] == "actor"
            if body.get("ttl") != 0
        ]
        free = [id for id in self.ids if id not in bodies or id in despawn]
        spawn = [self.some_body(id, lasting) for id in free if dice.random() < 0.3]
        changes = [
            {
                "id": id,
                **self.some_fields(),
                **dice.choice([{}, {"pos": self.place()}, {"radius": 5}]),
            }
            for id in lasting
            if dice.random() < 0.04
        ]
        if bodies and dice.random() < 0.15:
            cell = [dice.randint(1, 10), dice.randint(1, 10), dice.choice([0, 0, 7])]
            changes.append({"id": MAP, "cells": [cell], **dice.choice([{}, {"tag": "map"}])})
        return {
            "despawn": despawn,
            "spawn": spawn + ([] if bodies else self.level()),
            "set": changes,
        }

    def queries(self):
        return [
            {"type": "ray", "from": self.place(), "to": self.place(), "all": True, "mask": 3},
            {
                "type": "cast",
                "pos": self.place(),
                "radius": 3,
                "move": self.pair(60),
                "ignore": [1],
            },
            {"type": "overlap", "pos": self.place(), "size": [40, 30]},
            {"type": "nearest", "pos": self.place(), "count": 4, "within": 70},
            {"type": "overlap", "pos": self.place(), "polygon": WEDGE, "angle": 200, "cover": 2},
        ]

    def commands(self):
        dice = self.dice
        for id in self.ids:
            if dice.random() < 0.2:
                self.headings = self.headings | {
                    id: dice.choice([self.pair(4), self.pair(30), None])
                }
        marks = [{"type": "score", "data": {"by": dice.choice(TAGS), "n": [1.5, None, -3]}}]
        return self.edits() | {
            "move": [[id, *heading] for id, heading in self.headings.items() if heading],
            "push": [[id, *self.pair(1)] for id in self.ids if dice.random() < 0.05],
            "drop_through": [id for id in self.ids if dice.random() < 0.03],
            "mark": marks * dice.choice([0, 0, 0, 0, 1, 2]),
            "dt": dice.choice([None, None, None, 0.05]),
            "queries": self.queries() if dice.random() < 0.2 else None,
        }

    def step(self):
        daemon, world = self.daemon, self.world
        if self.dice.random() < 0.1:
            source = f"ai-{self.tick % 2}"
            daemon.call(
                op="submit", world=world, source=source, seq=self.tick + 1, move=[[1, 1, 0]]
            )
        reply = daemon.call(op="step", world=world, want=LIVE_LISTS + EDIT_LISTS, **self.commands())
        self.ticks.append({key: reply[key] for key in reply if key not in ("ok", "epoch", "uid")})
        self.states.append(state(daemon, world))
        for end in reply["end"]:
            span = next(s for s in reversed(self.spans) if (s["a"], s["b"]) == (end["a"], end["b"]))
            span["end"] = self.tick
        for begin in reply["begin"]:
            a, b = begin["a"], begin["b"]
            self.spans.append(
                {"pair": pair_hash(a, b), "a": a, "b": b, "begin": self.tick, "end": None}
            )

    def ask_memory(self):
        at = self.tick - self.dice.choice([0, 0.5, 0.8125])
        queries = [query | {"at": at} for query in self.queries()]
        results = self.daemon.call(op="query", world=self.world, queries=queries)["results"]
        self.answers += zip(queries, results, strict=True)

    def play(self, ticks):
        for played in range(ticks):
            self.step()
            if played > 0 and self.dice.random() < 0.25:
                self.ask_memory()

    def world_pos(self, tick, id):
        """None if the body is not there."""
        body = next((body for body in self.states[tick]["bodies"] if body["id"] == id), None)
        if not body or "parent" not in body:
            return body and body["pos"]
        return [
            own + base
            for own, base in zip(body["pos"], self.world_pos(tick, body["parent"]), strict=True)
        ]

    def placed(self, tick):
        """The ids that a tick spawned or moved."""
        seen = self.ticks[tick]
        return sorted(
            {entry[0] for entry in seen["moved"]} | {body["id"] for body in seen["spawned"]}
        )

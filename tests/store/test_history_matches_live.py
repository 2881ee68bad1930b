"""Every answer from the log is held against what was seen live. COLLIDE_SEEDS plays more games."""

import json
import os
import signal

import pytest
from witness import EDIT_LISTS, LIVE_LISTS, TAGS, Witness, export, gather, sql, state, verify

from support import pair_hash

EVENTS = ["hits", "begin", "continue", "end", "ground"]


def subjects(entry):
    if isinstance(entry, dict):
        return {entry[key] for key in ("id", "other", "a", "b") if key in entry}
    return {entry[0] if isinstance(entry, list) else entry}


class Audit:
    """Asks `daemon` about `world`, which should hold the witness's ticks from `first` to `last`."""

    def __init__(self, seen, daemon, world):
        self.seen, self.daemon, self.world, self.dice = seen, daemon, world, seen.dice
        extent = daemon.call(op="resolve", world=world)
        self.first, self.last = max(extent["first_tick"], 1), extent["last_tick"]
        self.all = range(self.first, self.last + 1)

    def gather(self, op, key=None, ticks=None, **request):
        bounds = {"from": ticks[0], "to": ticks[-1]} if ticks else {}
        limit = self.dice.choice([None, None, 37])
        return gather(
            self.daemon, key or op, op=op, world=self.world, limit=limit, **bounds, **request
        )

    def sql(self, statement, *params):
        return sql(self.daemon, self.world, statement, *params, limit=self.dice.choice([None, 900]))

    def some_range(self):
        start, end = sorted(self.dice.choices(self.all, k=2))
        return self.dice.choice([self.all, range(start, end + 1)])

    def some_pair(self):
        span = self.dice.choice(self.seen.spans)
        return span["a"], span["b"]

    def states(self):
        for at in [self.first, self.last, *self.dice.choices(self.all, k=12)]:
            live = self.seen.states[at]
            assert state(self.daemon, self.world, at=at, limit=self.dice.choice([None, 7])) == live
            ids = {*self.some_pair(), 777}
            assert state(self.daemon, self.world, at=at, ids=list(ids), limit=2) == live | {
                key: [entry for entry in live[key] if subjects(entry) & ids]
                for key in ("bodies", "contacts")
            }
        for at in [self.last + 1] + [self.first - 1] * (self.first > 1):
            refusal = self.daemon.refusal(op="state", world=self.world, at=at)
            assert refusal["code"] == "not_recorded"

    def ticks(self):
        logged = self.gather("ticks", want=LIVE_LISTS + EDIT_LISTS + ["results"])
        assert logged == [{"results": []} | self.seen.ticks[tick] for tick in self.all]

    def filtered_ticks(self):
        ticks, (a, b) = self.some_range(), self.some_pair()
        for request, want, keeps in [
            ({"body": a}, LIVE_LISTS, lambda ids: a in ids),
            ({"body": b}, EVENTS, lambda ids: b in ids),
            ({"pair": pair_hash(a, b)}, EVENTS, lambda ids: ids == {a, b}),
        ]:
            expected = []
            for live in (self.seen.ticks[tick] for tick in ticks):
                lists = {key: [e for e in live[key] if keeps(subjects(e))] for key in want}
                if any(lists.values()):
                    expected.append(lists | {"tick": live["tick"], "hash": live["hash"]})
            assert self.gather("ticks", ticks=ticks, want=want, **request) == expected

    def contacts(self):
        ticks, (a, b) = self.some_range(), self.some_pair()
        held = [
            span
            for span in self.seen.spans
            if span["begin"] <= ticks[-1] and (span["end"] or 1e99) > ticks[0]
        ]
        held = [span | {"end": None} if (span["end"] or 0) > self.last else span for span in held]
        for request, condition, expected in [
            ({}, "1", held),
            ({"body": b}, f"body = {b}", [span for span in held if b in subjects(span)]),
            (
                {"pair": pair_hash(a, b)},
                f"pair = '{pair_hash(a, b)}'",
                [span for span in held if subjects(span) == {a, b}],
            ),
        ]:
            assert self.gather("contacts", ticks=ticks, **request) == expected
            statement = f"SELECT * FROM contacts WHERE {condition} AND tick BETWEEN ? AND ?"
            assert self.sql(statement, ticks[0], ticks[-1]) == [
                [*span.values()] for span in expected
            ]

    def tracks(self):
        ticks, body = self.some_range(), self.dice.choice(self.seen.ids)
        points = [[tick, *pos] for tick in ticks if (pos := self.seen.world_pos(tick, body))]
        placed = [point for point in points if body in self.seen.placed(point[0])]
        expected = points[:1] + [point for point in placed if point != points[0]]
        assert self.gather("track", ticks=ticks, body=body) == expected
        between = f"tick BETWEEN {ticks[0]} AND {ticks[-1]}"
        assert (
            self.sql(f"SELECT tick, x, y FROM positions WHERE body = ? AND {between}", body)
            == placed
        )
        assert self.sql(f"SELECT tick, x, y FROM bodies WHERE id = ? AND {between}", body) == points

    def tables(self):
        live = [self.seen.ticks[tick] for tick in self.all]
        counted = ["moved", "hits", "begin", "end", "marks"]
        assert self.sql("SELECT tick, hash, moved, hits, begins, ends, marks FROM ticks") == [
            [t["tick"], t["hash"], *(len(t[key]) for key in counted)] for t in live
        ]
        assert self.sql("SELECT tick, body, x, y FROM positions") == [
            [tick, id, *self.seen.world_pos(tick, id)]
            for tick in self.all
            for id in self.seen.placed(tick)
        ]
        assert self.sql("SELECT id, kind, tag, parent, ttl, radius FROM latest_bodies") == [
            [body.get(key) for key in ("id", "kind", "tag", "parent", "ttl", "radius")]
            for body in self.seen.states[self.last]["bodies"]
        ]
        marks = [
            [tick, type, json.loads(data)]
            for tick, type, data in self.sql("SELECT tick, type, data FROM marks")
        ]
        assert marks == [
            [t["tick"], mark["type"], mark["data"]] for t in live for mark in t["marks"]
        ]

        hits = [
            [t["tick"], h["id"], h["other"], pair_hash(h["id"], h["other"]), h["time"]]
            + [*h["normal"], *h["point"], *h.get("cell", [None] * 3)]
            for t in live
            for h in t["hits"]
        ]
        assert self.sql("SELECT * FROM hits") == hits
        for index, column in enumerate(["tick", "body", "other", "pair"] * 2 if hits else []):
            value = self.dice.choice(hits)[index % 4]
            found = self.sql(f"SELECT * FROM hits WHERE {column} = ?", value)
            assert found == [hit for hit in hits if hit[index % 4] == value]

        timeline = gather(self.daemon, "buckets", op="timeline", world=self.world, buckets=7)
        assert [[b["from"], b["begins"], b["marks"]] for b in timeline] == [
            [
                b["from"],
                *(
                    sum(len(t[key]) for t in live if b["from"] <= t["tick"] <= b["to"])
                    for key in ("begin", "marks")
                ),
            ]
            for b in timeline
        ]
        assert [tick for b in timeline for tick in range(b["from"], b["to"] + 1)] == [*self.all]

    def ground(self):
        rows = [
            [tick, on["id"], on["other"], *on["normal"], *on.get("cell", [None] * 3)]
            for tick in self.all
            for on in self.seen.ticks[tick]["ground"]
        ]
        assert self.sql("SELECT * FROM ground") == rows
        for index, column in enumerate(["tick", "body", "other"] if rows else []):
            value = self.dice.choice(rows)[index]
            found = self.sql(f"SELECT * FROM ground WHERE {column} = ?", value)
            assert found == [row for row in rows if row[index] == value]

    def shapes(self):
        at = self.dice.choice(self.all)
        usual = {"angle": 0, "max_slope": 50, "step_height": 0, "nudge": 0, "stopped_by": 0}
        statement = f"SELECT {', '.join(usual)}, width, points FROM bodies WHERE tick = ?"
        assert [
            [*row, json.loads(points or "null")] for *row, points in self.sql(statement, at)
        ] == [
            [
                *(body.get(key, value) for key, value in usual.items()),
                body.get("size", [None])[0],
                body.get("polygon") or body.get("chain"),
            ]
            for body in self.seen.states[at]["bodies"]
        ]

    def tags(self):
        def carriers(ticks, tag):
            bodies = (body for tick in ticks for body in self.seen.states[tick]["bodies"])
            return sorted({body["id"] for body in bodies if body.get("tag") == tag})

        at, tag = self.dice.choice(self.all), self.dice.choice(TAGS)
        assert self.gather("resolve", "ids", tag=tag) == carriers(self.all, tag)
        assert self.gather("resolve", "ids", tag=tag, at=at) == carriers([at], tag)

    def explanations(self):
        at, (a, b) = self.dice.choice(self.all), self.some_pair()
        told = self.daemon.call(op="explain", world=self.world, a=b, b=a, at=at)
        for phase in ("begin", "continue", "end"):
            events = [event for event in self.seen.ticks[at][phase] if subjects(event) == {a, b}]
            assert told.get(phase, []) == events
        assert told["b"].get("to") == self.seen.world_pos(at, a)

    def queries(self):
        known = [(q, found) for q, found in self.seen.answers if self.first <= q["at"] <= self.last]
        reply = self.daemon.call(op="query", world=self.world, queries=[q for q, _ in known])
        for (query, found), logged in zip(known, reply["results"], strict=True):
            assert logged == found, query

    def run(self):
        for check in (self.states, self.ticks, self.tables, self.queries):
            check()
        for check in (
            self.filtered_ticks,
            self.contacts,
            self.tracks,
            self.ground,
            self.shapes,
            self.tags,
            self.explanations,
        ) * 4:
            check()
        checked = verify(self.daemon, self.world)
        assert (checked.get("difference"), checked["verified"]) == (None, len(self.all))
        return self


@pytest.mark.parametrize("seed", range(int(os.environ.get("COLLIDE_SEEDS", 3))))
def test_across_snapshots_pruning_forks_restarts_and_exports(seed, daemon, start_daemon, tmp_path):
    # Retention is what makes a small world take snapshots often.
    keep = [150, 400, None][seed % 3]
    seen = Witness(daemon, "arena", seed, keep_ticks=keep)
    for how in (signal.SIGKILL, signal.SIGTERM):
        seen.play(seen.dice.randint(110, 150))
        daemon.restart(how)
    seen.play(20)
    audit = Audit(seen, daemon, "arena").run()
    assert (audit.first, audit.last) == (max(seen.tick - (keep or 999), 0) + 1, seen.tick)

    at = seen.dice.choice(audit.all)
    fork = seen.fork(at, "fork")
    fork.play(70)
    assert Audit(fork, daemon, "fork").run().all == range(at, at + 71)

    part = audit.some_range()
    export(daemon, "arena", tmp_path / "part.db", **{"from": part[0], "to": part[-1]})
    assert Audit(seen, start_daemon("--file", tmp_path / "part.db"), "part").run().all == part

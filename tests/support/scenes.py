"""Plays a scene and holds each tick against what it expects. docs/testing.md gives the format."""

from __future__ import annotations

import json
import math
from typing import Any

from .daemon import ROOT, Daemon, Message, pair_hash

TOLERANCE = 0.01
Pair = tuple[int, int]


def close(got: Any, want: Any) -> bool:
    if isinstance(want, list):
        return isinstance(got, list) and len(got) == len(want) and all(map(close, got, want))
    if isinstance(want, (int, float)) and isinstance(got, (int, float)):
        return abs(got - want) <= TOLERANCE
    return bool(got == want)


def check_fields(what: str, got: Message, want: Message) -> None:
    for field, value in want.items():
        assert close(got.get(field), value), (
            f"{what}: {field} is {got.get(field)}, expected {value}"
        )


def pairs(events: list[Message]) -> list[Pair]:
    return [(event["a"], event["b"]) for event in events]


def check_lifecycle(reply: Message, live: dict[Pair, int]) -> None:
    """Holds a tick's events against the contacts so far, and brings those up to date."""
    for phase in ("begin", "continue", "end"):
        listed = pairs(reply[phase])
        assert listed == sorted(set(listed)), f"{phase} is not in order, or repeats a pair"
        for event in reply[phase]:
            assert event["a"] < event["b"], f"{phase} has a >= b: {event}"
            assert event["pair"] == pair_hash(event["a"], event["b"]), f"wrong pair hash: {event}"
    for event in reply["end"]:
        assert live.pop((event["a"], event["b"]), None) == event["since"], (
            f"end without its begin: {event}"
        )
    going_on = {(event["a"], event["b"]): event["since"] for event in reply["continue"]}
    assert going_on == live, "continue differs from the open contacts"
    for pair in pairs(reply["begin"]):
        assert pair not in live, f"a second begin for {pair}"
        live[pair] = reply["tick"]


def check_contacts(phase: str, got: list[Message], want: list[list[Any]]) -> None:
    by_pair = dict(zip(pairs(got), got, strict=True))
    expected = sorted(tuple(sorted(entry[:2])) for entry in want)
    assert list(by_pair) == expected, f"{phase} is {list(by_pair)}, expected {expected}"
    for first, second, *fields in want:
        event = dict(by_pair[min(first, second), max(first, second)])
        if first > second and "normal" in event:
            event["normal"] = [-part for part in event["normal"]]
        check_fields(f"{phase} {first},{second}", event, fields[0] if fields else {})


def check_list(what: str, got: list[Message], want: list[Message]) -> None:
    assert len(got) == len(want), f"{what} is {got}, expected {want}"
    for got_entry, want_entry in zip(got, want, strict=True):
        check_fields(what, got_entry, want_entry)


def check(expect: Message, reply: Message, bodies: dict[int, Message]) -> None:
    for key, want in expect.items():
        if key in ("pos", "velocity"):
            for id, *value in want:
                check_fields(f"body {id}", {"velocity": [0, 0], **bodies[id]}, {key: value})
        elif key == "inside":
            for id, left, top, right, bottom in want:
                x, y = bodies[id]["pos"]
                assert left <= x <= right and top <= y <= bottom, f"body {id} is at {x}, {y}"
        elif key == "apart":
            for a, b, least, most in want:
                distance = math.dist(bodies[a]["pos"], bodies[b]["pos"])
                assert least - TOLERANCE <= distance <= most + TOLERANCE, (
                    f"{a} and {b} are {distance} apart"
                )
        elif key in ("begin", "continue", "end"):
            check_contacts(key, reply[key], want)
        elif key == "hits":
            check_list(key, reply[key], sorted(want, key=lambda hit: hit["id"]))
        elif key == "ground":
            check_list(key, reply[key], sorted(want, key=lambda entry: entry["id"]))
        elif key == "grounded":
            standing = [entry["id"] for entry in reply["ground"]]
            assert standing == sorted(want), f"{standing} stand, expected {want}"
        elif key == "still":
            moved = {entry[0] for entry in reply["moved"]} & set(want)
            assert not moved, f"{moved} moved"
        elif key == "results":
            assert len(reply[key]) == len(want), (
                f"{len(reply[key])} result lists, expected {len(want)}"
            )
            for index, (got, results) in enumerate(zip(reply[key], want, strict=True)):
                check_list(f"query {index}", got, results)
        else:
            assert reply[key] == sorted(want), f"{key} is {reply[key]}, expected {want}"


def play(daemon: Daemon, world: str, scene: Message) -> None:
    daemon.call(op="open", world=world, **scene.get("world", {}))
    live: dict[Pair, int] = {}
    for entry in scene["ticks"]:
        times = entry.get("times", 1)
        for turn in range(1, times + 1):
            reply = daemon.call(op="step", world=world, want=["default", "ground"], **entry["send"])
            state = daemon.call(op="state", world=world)
            bodies = {body["id"]: body for body in state["bodies"]}
            try:
                check_lifecycle(reply, live)
                check(entry.get("each", {}), reply, bodies)
                if turn == times:
                    check(entry.get("expect", {}), reply, bodies)
            except AssertionError as failure:
                raise AssertionError(f"tick {reply['tick']}: {failure}") from None


def load_scenes() -> list[Message]:
    files = sorted((ROOT / "tests/scenes").glob("*.json"))
    return [scene for file in files for scene in json.loads(file.read_text())]

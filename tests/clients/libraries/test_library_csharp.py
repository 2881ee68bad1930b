"""What only the C# library has, since it shares memory with the C client."""

import pytest
from arena import PLAYER

from support import ROOT
from support.languages import run

pytestmark = pytest.mark.parametrize("library", ["csharp"], indirect=True)

STRUCTS = {
    "error": "Native+Error",
    "client_options": "Native+ClientOptions",
    "daemon_options": "Native+DaemonOptions",
    "open_options": "Native+OpenOptions",
    "body_def": "Native+BodyDef",
    "query_def": "Native+QueryDef",
    "found": "Native+Found",
    "event": "Native+EventData",
    "step_options": "Native+StepOptions",
    "state": "Native+StateData",
    "range": "Native+Range",
    "subscribe_options": "Native+SubscribeOptions",
    "message": "Native+Message",
    "follow_options": "Native+FollowOptions",
    "match_event": "Native+MatchEventData",
    "span": "ContactSpan",
    "waypoint": "Waypoint",
    "packed_intent": "Intent",
    "packed_moved": "Moved",
    "packed_hit": "Hit",
    "packed_begin": "Begin",
    "packed_continue": "Continue",
    "packed_end": "End",
}


def test_its_structs_are_the_size_of_the_headers(library):
    source = "#include <collide/client.h>\n" + "".join(
        f'_Static_assert(sizeof(collide_{name}) == {library.size_of(type=twin)}, "{twin}");\n'
        for name, twin in STRUCTS.items()
    )
    folders = ["-Iproto/include", "-Iclients/c/include"]
    run("cc", "-fsyntax-only", *folders, "-xc", "-", input=source, cwd=ROOT)


def test_a_step_allocates_nothing(client):
    client.step(spawn=[PLAYER])
    client.allocated_by_steps(body=2)
    # Over 100 steps, where one object a step would be 2,400 bytes or more.
    assert client.allocated_by_steps(body=2) < 100


def test_spans_over_a_freed_reply_are_refused(client):
    client.step()
    client.step()
    assert client.error("read_previous_tick")["code"] == "InvalidOperationException"


def test_the_bodies_stream_comes_as_json(client):
    client.subscribe(stream="bodies")
    client.step(spawn=[PLAYER], move=[[2, 3, 0]])
    assert client.next_json()["moved"] == [[2, 3, 0]]

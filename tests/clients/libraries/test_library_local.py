"""Each library's LocalWorld: the scenes by its own rules, and then by the daemon's word."""

import pytest
from arena import PLAYER, WALL
from driver import play_scenes_locally

from support import load_scenes

each_library = pytest.mark.parametrize("library", ["python", "node", "csharp"], indirect=True)


@each_library
def test_scenes(library):
    play_scenes_locally(library)


@each_library
def test_it_follows_every_scene(daemon, library):
    library.connect(endpoint=daemon.listen)
    for scene in load_scenes():
        library.open(world=scene["name"], **scene.get("world", {}))
        first, *rest = scene["ticks"]
        library.step(**first["send"])
        library.copy_locally()
        for entry in rest:
            for _ in range(min(entry.get("times", 1), 3)):
                followed = library.step_both(**entry["send"])
            assert followed == library.state()["bodies"], scene["name"]
        daemon.call(op="drop", world=scene["name"])


@each_library
def test_it_follows_some_bodies(daemon, library):
    library.connect(endpoint=daemon.listen)
    library.open(world="arena")
    library.step(spawn=[WALL, PLAYER])
    library.copy_locally(ids=[PLAYER["id"]])
    (player,) = library.step_both(move=[[PLAYER["id"], 200, 0]])
    assert player["pos"] == [90, 0]


@each_library
def test_it_says_how_far_it_can_rewind(daemon, library):
    library.open_local(rewind_ticks=2)
    first_ticks = []
    for _ in range(4):
        library.step()
        first_ticks.append(library.first_tick())
    assert first_ticks == [0, 0, 1, 2]

    library.connect(endpoint=daemon.listen)
    library.open(world="arena")
    library.step(), library.step(), library.step()
    library.copy_locally()
    assert library.first_tick() == 3


@each_library
def test_it_answers_and_refuses_as_the_daemon_does(daemon, library):
    mark = {"type": "all", "data": {"k": [None, True, -1, -(2**40), 2**40, 0.5, "é" * 40]}}
    ray = {"type": "ray", "from": [-50, 0], "to": [150, 0], "at": 1.5}

    def transcript():
        library.step(spawn=[WALL, PLAYER], mark=[mark])
        tick = library.step(move=[[PLAYER["id"], 200, 0]])
        tick.pop("uid", None), tick.pop("epoch", None)
        bad = library.error("step", spawn=[{**PLAYER, "id": 3, "size": [10, -1]}])
        twice = library.error("step", spawn=[WALL])
        return tick, bad, twice, library.query(queries=[ray]), library.state()

    library.open_local(rewind_ticks=2)
    local = transcript()
    library.step(), library.step()
    assert library.error("query", queries=[ray])["code"] == "not_recorded"
    library.connect(endpoint=daemon.listen)
    library.open(world="arena")
    assert local == transcript()


@pytest.mark.parametrize("library", ["csharp"], indirect=True)
def test_what_needs_a_log_is_refused(library):
    library.open_local()
    for op in ("submit", "subscribe", "events"):
        assert "local world" in library.error(op)["error"]

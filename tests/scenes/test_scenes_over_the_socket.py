import pytest

from support import Daemon, load_scenes, play


@pytest.fixture(scope="module")
def shared_daemon():
    with Daemon() as daemon:
        yield daemon


@pytest.mark.parametrize("scene", load_scenes(), ids=lambda scene: scene["name"])
def test_scene(shared_daemon, scene):
    play(shared_daemon, scene["name"], scene)

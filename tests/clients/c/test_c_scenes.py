import json
import os
import subprocess

import pytest

from support import load_scenes, play, program


class ScenePlayer:
    """Stands in for a Daemon, with the C client between."""

    def __init__(self):
        self.process = subprocess.Popen(
            [program("tests/clients/c/scene_player")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"COLLIDED": program("collided")},
        )

    def call(self, **request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


@pytest.fixture(scope="module")
def player():
    player = ScenePlayer()
    yield player
    player.process.communicate()
    assert player.process.returncode == 0


@pytest.mark.parametrize("scene", load_scenes(), ids=lambda scene: scene["name"])
def test_scene_through_the_c_client(player, scene):
    play(player, scene["name"], scene)

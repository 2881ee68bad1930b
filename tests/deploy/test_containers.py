"""The Dockerfile and the Compose file, as far as they go without an engine."""

import json
import os
import re
import subprocess

import yaml
from dockerfile import build, read_stages, under

from support import ROOT, collidectl, program, wait_for
from support.languages import need, run, user_environment

COMPOSE = ROOT / "deploy/compose.yaml"


def test_the_image_builds_and_compose_plays_a_match(clone, tmp_path, short_folder, background):
    # Shares the clone's objects, so that the tests compile the whole program once more, not twice.
    build(clone, tmp_path, {"BUILD": str(clone / "build"), "CFLAGS": "-O0"})
    stages, services = read_stages(), yaml.safe_load(COMPOSE.read_text())["services"]
    volumes = {}

    def container(name, command=None):
        """The command and options that start a service, with its volumes under short_folder."""
        service = services[name]
        stage, root = stages[service["build"]["target"]], tmp_path / service["build"]["target"]
        assert stage.settings["USER"] == "10001:10001"
        for volume, path in (mount.split(":") for mount in service["volumes"]):
            assert volumes.setdefault(path, volume) == volume and (root / path[1:]).is_dir()
            (short_folder / path[1:]).mkdir(parents=True, exist_ok=True)
        variables = stage.env | service.get("environment", {})
        environment = user_environment() | {k: under(short_folder, v) for k, v in variables.items()}
        environment["PATH"] = f"{root}/usr/local/bin:{os.defpath}"
        entrypoint = service.get("entrypoint", stage.command("ENTRYPOINT"))
        words = command or entrypoint + service.get("command", [])
        words = [re.sub(r"\$\{\w+:-(.*)\}", r"\1", word) for word in words]
        return words, {"cwd": root / stage.workdir[1:], "env": environment}

    words, options = container("collided")
    daemon = background(*words, **options)
    words, options = container("collided", stages["collided"].command("HEALTHCHECK"))
    wait_for(lambda: subprocess.run(words, capture_output=True, **options).returncode == 0)
    words, options = container("relay")
    relay = background(*words, **options)
    words, options = container("score")
    score = background(*words, **options, stdout=subprocess.PIPE)
    words, options = container("game")
    assert "escaped" in run(*words, **options)
    assert "final score" in score.stdout.readline()
    assert "collided" in services["relay"]["depends_on"]
    assert int(services["relay"]["entrypoint"][-1]) < int(
        services["relay"]["stop_grace_period"][:-1]
    )
    for process in (relay, daemon):
        process.terminate()
        assert process.wait(60) == 0
    fetched = tmp_path / "dungeon.db"
    collidectl("fetch", short_folder / "srv/archive", "dungeon", "--output", fetched)
    collidectl("diff", fetched, short_folder / "var/lib/collided/dungeon.db")


def test_the_image_has_every_library_that_the_programs_need():
    need("dpkg-query", "the image's package list")
    packages = ["libc6", *read_stages()["collided"].packages]
    supplied = {os.path.basename(path) for path in run("dpkg-query", "-L", *packages).split()}
    for name in ("collided", "collidectl"):
        needed = set(re.findall(r"Shared library: \[(.*)\]", run("readelf", "-d", program(name))))
        assert needed and needed <= supplied


def test_compose_accepts_its_file():
    need("docker-compose", "the Compose file's syntax")
    config = json.loads(run("docker-compose", "-f", COMPOSE, "config", "--format", "json"))
    assert {service["build"]["context"] for service in config["services"].values()} == {str(ROOT)}

"""Carries out deploy/Dockerfile with no engine: each stage is a scratch folder on this machine.

Commands really run, with the image's own paths moved under that folder. The exception is
`apt-get`, whose packages are only noted, and `install`'s owners, which only root may set.
"""

import copy
import json
import re
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from support import ROOT
from support.languages import run, user_environment

IMAGE_PATHS = re.compile(r"(?<![\w.])/(src|out|game|srv|run/collided|var/lib/collided|usr/local)\b")


@dataclass
class Stage:
    workdir: str = "/"
    env: dict = field(default_factory=dict)
    packages: list = field(default_factory=list)
    settings: dict = field(default_factory=dict)  # USER, ENTRYPOINT and the like
    steps: list = field(default_factory=list)  # each COPY and RUN, with its working folder

    def command(self, name):
        return json.loads(self.settings.get(name, "[]").rpartition("CMD ")[2])


def read_stages():
    text = re.sub(r"(?m)^#.*|\\\n", "", (ROOT / "deploy/Dockerfile").read_text())
    stages = {}
    for verb, rest in (line.split(" ", 1) for line in text.splitlines() if line):
        if verb == "FROM":
            parent, _, name = rest.split()
            stage = stages[name] = copy.deepcopy(stages.get(parent, Stage()))
        elif verb == "WORKDIR":
            stage.workdir = rest
        elif verb == "ENV":
            stage.env |= dict(word.split("=", 1) for word in rest.split())
        elif verb == "RUN" and rest.startswith("apt-get"):
            stage.packages += re.search(r"--no-install-recommends ([^&]*)", rest)[1].split()
        elif verb in ("RUN", "COPY"):
            stage.steps.append((verb, rest, stage.workdir))
        else:
            assert verb in ("USER", "VOLUME", "HEALTHCHECK", "ENTRYPOINT", "CMD"), verb
            stage.settings[verb] = rest
    return stages


def under(root, text):
    return IMAGE_PATHS.sub(lambda path: f"{root}{path[0]}", text)


def _copy(words, context, folder, root, workdir):
    if words[0].startswith("--from="):
        context = folder / words.pop(0).removeprefix("--from=")
    patterns = (ROOT / ".dockerignore").read_text().split()
    ignored = {path for pattern in patterns for path in context.glob(pattern)}
    *sources, target = words
    to = root / str(Path(workdir, target)).lstrip("/")
    to.mkdir(parents=True, exist_ok=True)
    for source in (context / name.lstrip("/") for name in sources):
        if source.is_dir():
            shutil.copytree(
                source,
                to,
                dirs_exist_ok=True,
                ignore=lambda inside, names: [n for n in names if Path(inside, n) in ignored],
            )
        else:
            shutil.copy2(source, to)


def build(context, folder, build_environment):
    """Builds each stage into folder/STAGE."""
    for name, stage in read_stages().items():
        root = folder / name
        for verb, rest, workdir in stage.steps:
            cwd = root / workdir.lstrip("/")
            cwd.mkdir(parents=True, exist_ok=True)
            if verb == "COPY":
                _copy(shlex.split(rest), context, folder, root, workdir)
            else:
                command = under(root, re.sub(r" -[og] \d+", "", rest))
                run("sh", "-c", command, cwd=cwd, env=user_environment() | build_environment)

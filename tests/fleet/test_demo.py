"""What `make fleet-demo` runs."""

import os
import re
import subprocess
import sys

from fleet.relaying import environment, fetch
from support import BUILD, ROOT
from support.languages import need


def test_the_demo_loses_a_daemon_and_answers_for_every_match(place, tmp_path):
    need("nats-server", "the fleet's demo")
    variables = environment(
        PATH=f"{BUILD}:{os.environ['PATH']}", PYTHONPATH=ROOT / "clients/python"
    )
    command = [sys.executable, "-u", ROOT / "clients/examples/fleet.py", place]
    said = subprocess.check_output(command, env=variables, text=True)

    went_on_from = int(re.search(r"cave goes on at west from tick (\d+)", said)[1])
    cave = fetch(place, "cave", tmp_path / "cave.db")
    assert cave["finished"] and (cave["from"], cave["tick"]) == (1, went_on_from + 180)
    assert f"finished at tick {cave['tick']}\n" in said
    answer = re.findall(r"^(ann|bob|cy) +\d+ +(\d+)$", said, re.M)
    assert max(int(matches) for _, matches in answer) == 4

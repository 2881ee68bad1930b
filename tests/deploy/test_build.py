"""What the build asks of the machine, and how the tests are shared out."""

import os
import re
import sys

from support import ROOT
from support.languages import run, user_environment


def test_the_compiler_gets_the_flags_of_every_library_that_is_linked(tmp_path):
    """This pkg-config has every library in a folder of its own."""
    fake = tmp_path / "pkg-config"
    fake.write_text(
        '#!/bin/sh\nwanted=$1; shift\nfor name; do case "$wanted" in\n'
        '--cflags) printf -- "-I/opt/%s " "$name";; --libs) printf -- "-lfrom-%s " "$name";;\n'
        "esac; done\n"
    )
    fake.chmod(0o755)
    environment = user_environment() | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    targets = ["test-programs", f"{tmp_path}/build/bench"]
    plan = run("make", "-C", ROOT, "-n", f"BUILD={tmp_path}/build", *targets, env=environment)
    linked = set(re.findall(r"-lfrom-(\S+)", plan))
    assert {"libzmq", "sqlite3", "cmocka", "box2d"} <= linked
    compiles = re.findall(
        r"(?m)^.* -c (?!service/core/|proto/(?:base|model)/).*$", plan.replace("\\\n", "")
    )
    assert len(compiles) > 100
    for command in compiles:
        assert linked <= set(re.findall(r"-isystem /opt/(\S+)", command)), command


def test_the_two_parts_hold_every_test_once():
    def collect(part):
        command = [sys.executable, "-m", "pytest", "-c", "tests/pytest.ini", "--collect-only"]
        listing = run(*command, "tests", cwd=ROOT, env=os.environ | {"COLLIDED_TEST_PART": part})
        return re.findall(r"(?m)^\S+\.py::.*$", listing)

    basic, extra = collect("basic"), collect("extra")
    assert basic and extra and sorted(basic + extra) == sorted(collect(""))

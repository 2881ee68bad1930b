"""Options, signals, logs, systemd and metrics."""

import os
import re
import signal
import socket
import subprocess
import urllib.error
import urllib.request

import pytest

from service.talk import WALL, World, box
from support import program, wait_for


def run(*flags, **variables):
    command = [program("collided"), *flags]
    environment = os.environ | variables
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=60)


def test_help_and_version():
    assert re.fullmatch(r"collided \d+\.\d+\.\d+\n", run("--version").stdout)
    assert "--listen ENDPOINT" in run("--help", COLLIDED_THREADS="nonsense").stdout


@pytest.mark.parametrize(
    ("flags", "variables", "words"),
    [
        (["--lisen", "x"], {}, "did you mean --listen"),
        (["--threads", "0"], {}, "--threads must be a whole number from 1"),
        (["--sync=fast"], {}, "one of normal, full"),
        (["--group"], {}, "--group must have a value"),
        ([], {"COLLIDED_MAX_WORLDS": "many"}, "COLLIDED_MAX_WORLDS must be"),
        ([], {"COLLIDED_INSECURE": "maybe"}, "1 or 0"),
        (["--listen", "7420"], {}, "tcp://ADDRESS:PORT"),
        (["--listen", "ipc:///" + "x" * 120], {}, "107 bytes"),
        (["--allow", "keys"], {}, "go together"),
        (["--file", "/nowhere.db"], {}, "cannot read /nowhere.db"),
        (["--group", "no-such-group"], {}, "no group"),
    ],
)
def test_a_bad_option_is_named(start_daemon, flags, variables, words):
    daemon = start_daemon(start=False)
    done = run(*daemon.command()[1:], *flags, **variables)
    assert done.returncode == 2
    assert words in done.stderr
    assert not daemon.data.exists()


def test_a_flag_wins_over_its_variable(start_daemon):
    variables = {"COLLIDED_THREADS": "3", "COLLIDED_SYNC": "full"}
    status = start_daemon("--threads=1", env=variables).call(op="status")
    assert (status["threads"], status["sync"]) == (1, "full")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly(daemon, how):
    World(daemon).step()
    assert daemon.stop(how) == 0
    assert sorted(file.name for file in daemon.data.iterdir()) == [".reserve", "arena.db"]
    assert sorted(file.name for file in daemon.folder.iterdir()) == ["data", "log"]
    lines = daemon.log().splitlines()
    assert all(re.match(r"\d{4}-\d\d-\d\dT[\d:.]{12}Z info  \w", line) for line in lines)
    assert sum(f"listening on {daemon.listen}" in line for line in lines) == 1


def test_log_levels(start_daemon):
    for level, lines in (("warn", 0), ("debug", 1)):
        daemon = start_daemon("--log-level", level)
        daemon.refusal(op="bad\nop")
        daemon.stop()
        assert daemon.log().count("\n") == 3 * lines
        assert daemon.log().count("debug refused") == lines


def test_it_can_stop_with_its_parent(start_daemon):
    command = start_daemon("--exit-with-stdin", start=False).command()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"listening" in process.stderr.readline()
        assert b"standard input closed" in process.communicate(b"ignored", timeout=60)[1]
        assert process.returncode == 0


@pytest.mark.parametrize("prefix", ["", "@"], ids=["file", "abstract"])
def test_it_tells_systemd_when_it_is_ready(start_daemon, prefix):
    daemon = start_daemon(start=False)
    daemon.env["NOTIFY_SOCKET"] = f"{prefix}{daemon.folder}/notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(daemon.env["NOTIFY_SOCKET"].replace("@", "\0"))
        systemd.settimeout(60)
        daemon.start()
        assert systemd.recv(100) == b"READY=1"
        daemon.stop()
        assert systemd.recv(100) == b"STOPPING=1"


def test_metrics_agree_with_status(start_daemon):
    daemon = start_daemon("--http", "127.0.0.1:*")
    port = wait_for(lambda: re.search(r"on port (\d+)", daemon.log()))[1]

    def get(path):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return opener.open(f"http://127.0.0.1:{port}{path}", timeout=60).read().decode()

    world = World(daemon)
    world.step(spawn=[WALL, box(2, 90)])
    world.refusal("step", tick=7)
    assert get("/healthz") == "ok\n"
    with pytest.raises(urllib.error.HTTPError, match="404"):
        get("/")

    text, status = get("/metrics"), daemon.call(op="status")
    values = {
        name: float(value) for name, value in re.findall(r"^collided_(\S+) (\S+)", text, re.M)
    }
    assert values["ticks_total"] == values["tick_seconds_count"] == status["ticks"] == 1
    assert values['refusals_total{code="wrong_tick"}'] == status["refusals"]["wrong_tick"] == 1
    assert values['bodies{world="arena"}'] == status["bodies"] == 2
    assert values['contacts{world="arena"}'] == status["contacts"] == 1
    assert values['log_bytes{world="arena"}'] > 0
    for stage in ("decode", "pairs", "log", "encode"):
        seconds = values[f'stage_seconds_total{{stage="{stage}"}}']
        assert seconds == pytest.approx(status["stage_ns"][stage] / 1e9) and seconds > 0

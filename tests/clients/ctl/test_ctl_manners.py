import csv
import io
import json
import os
import pty
import signal
import subprocess
from contextlib import suppress

import pytest

from support import BUILD, program

NASTY = '\033[2J\x9b\u202e"a,b"\n'
FORMULA = "=1+1"


@pytest.fixture
def nasty(daemon):
    daemon.call(op="open", world="arena")
    daemon.call(
        op="step",
        world="arena",
        spawn=[
            {"id": 1, "kind": "sensor", "pos": [-1, 0], "radius": 5, "tag": NASTY},
            {"id": 2, "pos": [0, 0], "radius": 5, "tag": FORMULA},
            {"id": 3, "pos": [50, 0], "radius": 5, "tag": "宝箱"},
        ],
        mark=[{"type": NASTY, "data": {NASTY: NASTY}}],
    )


def on_a_terminal(daemon, *arguments, env=None):
    ours, theirs = pty.openpty()
    command = [program("collidectl"), "-e", daemon.listen, *arguments]
    with subprocess.Popen(command, stdout=theirs, env=env or {}):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while block := os.read(ours, 65536):
                shown += block
    os.close(ours)
    return shown.decode()


@pytest.mark.parametrize("style", [[], ["--json"], ["--csv"]], ids=["text", "json", "csv"])
def test_users_text_cannot_command_a_terminal(daemon, nasty, style):
    for question in (["state"], ["contacts"], ["replay"], ["sql", "SELECT * FROM marks"]):
        shown = on_a_terminal(daemon, *question, *style, env={"NO_COLOR": "1"})
        assert "\\u001b[2J" in shown
        assert not set(shown) & set("\033\x9b\u202e")


def test_explanations_and_errors_are_safe_too(ctl, nasty):
    assert "\033" not in ctl("explain", 1, 2).stdout
    assert "\033" not in ctl("track", "\033[2Jnobody", status=1).stderr


def test_files_keep_users_text_whole_but_never_as_a_formula(ctl, nasty):
    assert ctl.rows("state")[0]["bodies"][0]["tag"] == NASTY
    rows = list(csv.DictReader(io.StringIO(ctl("state", "--csv").stdout)))
    assert [(row["tag"], row["x"]) for row in rows[:2]] == [(NASTY, "-1"), ("'" + FORMULA, "0")]


def test_wide_characters_keep_columns_straight(ctl, nasty):
    table = ctl("sql", "SELECT tag, kind FROM latest_bodies WHERE id > 1").stdout
    assert table.splitlines() == ["tag   kind", "=1+1  actor", "宝箱  actor"]


def test_phases_are_coloured_on_a_terminal(daemon, arena):
    shown = on_a_terminal(daemon, "tail", "--from", "1", "--to", "10", "--continues")
    assert "\033[32mbegin" in shown and "\033[33mcontinue" in shown and "\033[31mend" in shown


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["stat"], "did you mean 'state'"),
        (["ticks", "--form", "1"], "did you mean --from"),
        (["track"], "track needs BODY"),
        (["state", "a", "b"], "too many"),
        (["state", "--at"], "needs its MOMENT"),
        (["state", "--json", "--csv"], "one of"),
        (["contacts", "-b", "1", "--pair", "0"], "choose one"),
        (["replay", "--speed", "0"], "--speed takes"),
        (["drop", "--file", "x.db"], "takes no --file"),
        (["--json"], "name a command"),
    ],
)
def test_mistakes_name_their_fix(ctl, arena, arguments, hint):
    assert hint in ctl(*arguments, status=2).stderr


def test_no_daemon_is_said_plainly(ctl, daemon):
    daemon.stop()
    assert "is collided running?" in ctl("worlds", "--timeout", 0.1, status=1).stderr


def test_an_interrupted_command_tidies_its_private_daemon(daemon, arena):
    scratch = daemon.folder / "t"
    scratch.mkdir()
    command = [program("collidectl"), "replay", daemon.data / "arena.db", "--speed", "0.001"]
    command += ["--from", "3"]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as replay:
        assert b"begin" in replay.stdout.readline()
        assert os.listdir(scratch)
        replay.send_signal(signal.SIGTERM)
        assert replay.wait() == -signal.SIGTERM
    assert not os.listdir(scratch)


def test_keys_from_keygen_open_a_daemon(ctl, start_daemon, tmp_path):
    ctl("keygen", "server")
    allowed = ctl("keygen", "game").stdout + ctl("keygen", "support", "--read-only").stdout
    ctl("keygen", "stranger")
    secret = (tmp_path / "game.key").read_text()
    assert "never replaced" in ctl("keygen", "game", status=1).stderr
    assert (tmp_path / "game.key").read_text() == secret
    assert (tmp_path / "game.key").stat().st_mode & 0o077 == 0

    (tmp_path / "allow").write_text(allowed)
    flags = ["--secret-key", tmp_path / "server.key", "--allow", tmp_path / "allow"]
    guarded = start_daemon(*flags, start=False)
    guarded.start(hello=False)

    def as_user(name, *arguments, **options):
        keys = ["--server-key", "server.pub", "--key", f"{name}.key", "--timeout", 60]
        return ctl("-e", guarded.listen, *keys, *arguments, **options)

    as_user("game", "call", json.dumps({"op": "open", "world": "arena", "clock": "auto"}))
    as_user("support", "tail", "--from", 1, "--to", 5)
    assert "read" in as_user("support", "drop", "arena", status=1).stderr
    assert "does not allow the key" in as_user("stranger", "worlds", status=1).stderr
    assert "CURVE" in ctl("-e", guarded.listen, "worlds", "--timeout", 2, status=1).stderr


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("sta", ["status", "state"]),
        ("--file x.db expl", ["explain"]),
        ("tail --con", ["--continues"]),
        ("ticks --from l", ["last"]),
        ("help ver", ["verify"]),
    ],
)
def test_bash_completes(line, wanted):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _collidectl; echo "${COMPREPLY[@]}" """
    words = [BUILD / "completion/collidectl", program("collidectl"), *line.split()]
    shown = subprocess.check_output(["bash", "-c", script, "bash", *words], text=True)
    assert shown.split() == wanted

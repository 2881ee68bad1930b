import json
import signal
import subprocess

from support import program


def play(daemon, word, ticks):
    """Every match has the same hashes."""
    uid = daemon.call(op="open", world="arena")["uid"]
    for _ in range(ticks):
        daemon.call(op="step", world="arena", mark=[{"type": word}])
    return uid


def test_tail_says_that_another_match_has_the_name_and_shows_its_start(daemon):
    play(daemon, "first", 2)
    command = [program("collidectl"), "tail", "arena", "-e", daemon.listen, "--from", "1", "--json"]
    with subprocess.Popen([*command, "--to", "3"], stdout=subprocess.PIPE, text=True) as tail:
        try:
            assert [json.loads(tail.stdout.readline())["type"] for _ in range(2)] == ["first"] * 2
            tail.send_signal(signal.SIGSTOP)
            daemon.call(op="drop", world="arena")
            uid = play(daemon, "second", 3)
            tail.send_signal(signal.SIGCONT)
            notice, *rows = map(json.loads, tail.stdout)
            assert notice == {"tick": 0, "event": "undone", "uid": uid}
            assert [(row["tick"], row["type"]) for row in rows] == [
                (n, "second") for n in (1, 2, 3)
            ]
        finally:
            tail.kill()

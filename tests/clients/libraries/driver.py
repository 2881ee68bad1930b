"""One set of tests for every library: a small program in each language obeys lines of JSON."""

import json
import select
import subprocess

from support import load_scenes, play
from support.daemon import PATIENCE_S
from support.languages import checkout_environment, csharp_program, node_program, python_program

PYTHON = python_program("tests/clients/python/python_driver.py")
COMMANDS = {
    "python": lambda: [*PYTHON, "sync"],
    "asyncio": lambda: [*PYTHON, "asyncio"],
    "python-without-numpy": lambda: [*PYTHON, "bare"],
    "node": lambda: node_program("tests/clients/node/driver.mts"),
    "csharp": lambda: csharp_program("Driver"),
}
LANGUAGES = ["python", "asyncio", "node", "csharp"]


class Driver:
    """`driver.step(move=...)` calls the library's own step, and gives what it returned."""

    def __init__(self, language, command=None, **options):
        self.language = language
        self.unread = b""
        self.process = subprocess.Popen(
            command or COMMANDS[language](),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            **{"env": checkout_environment(), **options},
        )

    def send(self, op, **request):
        self.process.stdin.write(f"{json.dumps({'op': op, **request})}\n".encode())

    def receive(self):
        while b"\n" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE_S)[0], "no answer"
            more = self.process.stdout.read(1 << 20)
            assert more, f"the driver exited with {self.process.wait()}"
            self.unread += more
        line, _, self.unread = self.unread.partition(b"\n")
        return json.loads(line)

    def value(self):
        reply = self.receive()
        assert "error" not in reply, reply
        return reply["value"]

    def error(self, op, **request):
        self.send(op, **request)
        reply = self.receive()
        assert "error" in reply, f"{op} gave {reply}"
        return reply

    def __getattr__(self, op):
        def call(**request):
            self.send(op, **request)
            return self.value()

        return call

    def finish(self):
        """Closing the client must be enough for the program to end."""
        try:
            if self.process.poll() is None:
                self.send("close")
                self.process.communicate(timeout=PATIENCE_S)
                assert self.process.returncode == 0
        finally:
            self.process.kill()
            self.process.wait()


class AsLocalDaemon:
    def __init__(self, library):
        self.library = library

    def call(self, op, world, **fields):
        return getattr(self.library, "open_local" if op == "open" else op)(**fields)


def play_scenes_locally(library):
    for scene in load_scenes():
        try:
            play(AsLocalDaemon(library), scene["name"], scene)
        except AssertionError as failure:
            raise AssertionError(f"{scene['name']}: {failure}") from None

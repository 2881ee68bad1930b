"""A daemon that belongs to one client, and ends with it."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

from .errors import UnreachableError

_EXIT_PATIENCE_S = 30
StrPath = str | os.PathLike[str]


def _find(program: StrPath | None) -> str:
    name = os.fspath(program or os.environ.get("COLLIDED") or "collided")
    if found := shutil.which(name):
        return os.path.abspath(found)
    raise UnreachableError(f"cannot find {name}: put collided on PATH, or its path in $COLLIDED")


class PrivateDaemon:
    """It exits when its standard input closes, so it cannot outlive this process."""

    def __init__(
        self,
        data: StrPath | None,
        program: StrPath | None,
        files: Sequence[StrPath],
        timeout: float,
    ) -> None:
        found = _find(program)
        self._folder = Path(tempfile.mkdtemp(prefix="collided-"))
        self.endpoint = f"ipc://{self._folder}/requests"
        worlds = [word for file in files for word in ("--file", os.path.abspath(file))]
        self._command = [
            *(found, "--exit-with-stdin"),
            *(worlds or ("--data", os.path.abspath(data or self._folder / "data"))),
            # Files have no game to hold up, so SQL on them may take most of the client's patience.
            *(("--sql-seconds", f"{min(timeout * 0.9, 1e6):.3f}") if files else ()),
            *("--listen", self.endpoint),
            *("--publish", f"ipc://{self._folder}/events"),
        ]
        self._owner = os.getpid()
        self._lock = threading.Lock()
        self._start()

    def _start(self) -> None:
        # Its options are ours alone, and Ctrl-C is the game's to handle.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("COLLIDED_")}
        with open(self._folder / "log", "wb") as log:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=environment,
                start_new_session=True,
            )

    def keep_running(self) -> None:
        """Starts it again if it was killed. If it gave up by itself, raises its reason."""
        if os.getpid() != self._owner:
            return  # in a forked child: only the parent can see it end
        with self._lock:
            status = self._process.poll()
            if status is None:
                return
            if status > 0:
                log = (self._folder / "log").read_text(errors="replace").strip()
                raise UnreachableError(f"collided exited with status {status}: {log[-1000:]}")
            self._process.communicate()
            self._start()

    def stop(self) -> None:
        self._process.terminate()
        try:
            self._process.communicate(timeout=_EXIT_PATIENCE_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

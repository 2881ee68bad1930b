"""Runs `collidectl view`."""

import contextlib
import re
import subprocess

from support import program


@contextlib.contextmanager
def serve(*flags, prefix=(), port=0, **options):
    """Gives the page's URL."""
    command = [*prefix, program("collidectl"), "view", "--port", str(port), *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
            assert process.poll() is None
        finally:
            process.terminate()

"""What the daemon asks of the system's memory, with malloc as it comes."""

import random
import statistics
import struct
from pathlib import Path

import pytest

from support import SANITIZE

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer has its own allocator")


def spawn_crowd(daemon, size):
    daemon.call(op="open", world="w")
    crowd = [
        {"id": i + 1, "pos": [i % 300 * 24, i // 300 * 24], "size": [10, 10]} for i in range(size)
    ]
    daemon.call(op="step", world="w", spawn=crowd, packed=True)


def page_faults(daemon):
    return int(Path(f"/proc/{daemon.process.pid}/stat").read_text().rsplit(")")[-1].split()[7])


def resident_bytes(daemon):
    return daemon.call(op="status")["memory_bytes"]


@pytest.mark.parametrize("size", [10_000, 100_000])
def test_a_steady_tick_reuses_its_pages(start_daemon, size):
    daemon = start_daemon("--rewind-seconds", 0.1, "--threads", 2)
    spawn_crowd(daemon, size)
    chance = random.Random(1)
    ways = [(chance.uniform(-1, 1), chance.uniform(-1, 1)) for _ in range(size)]
    there_and_back = [
        b"".join(struct.pack("<Qff", i + 1, sign * x, sign * y) for i, (x, y) in enumerate(ways))
        for sign in (1, -1)
    ]
    faults = []
    for tick in range(80):
        before = page_faults(daemon)
        daemon.call(op="step", world="w", move=there_and_back[tick % 2], packed=True)
        faults.append(page_faults(daemon) - before)

    # The log's file still grows, and now and then takes a snapshot.
    request_pages = len(there_and_back[0]) / 4096
    assert statistics.median(faults[40:]) < request_pages / 2, faults


def test_closing_a_large_world_gives_back_most_of_its_memory(daemon):
    empty = resident_bytes(daemon)
    spawn_crowd(daemon, 100_000)
    loaded = resident_bytes(daemon) - empty
    daemon.call(op="close", world="w")
    assert resident_bytes(daemon) - empty < loaded / 2

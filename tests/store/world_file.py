"""Takes a world's file apart as docs/file-format.md says, with none of the store's code."""

import ctypes
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

FIXTURE = Path(__file__).with_name("format-1.db")
PLAIN = "tick, time_ms, hash, bodies, contacts, moved, hits, begins, ends, marks, rules"

xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
xxh3.argtypes, xxh3.restype = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_int64], ctypes.c_int64
unzstd = ctypes.CDLL("libzstd.so.1").ZSTD_decompress
unzstd.argtypes, unzstd.restype = [ctypes.c_char_p, ctypes.c_size_t] * 2, ctypes.c_size_t


def connect(path):
    return closing(sqlite3.connect(path, isolation_level=None))


def make_format_1(path):
    with connect(path) as db:
        for table in ("world", "labels", "stamp", "clock_runs", "branches"):
            db.execute(f"DROP TABLE {table}")
        db.execute("PRAGMA user_version = 1")


def row_bytes(db, tick):
    parts = db.execute(
        "SELECT data FROM log WHERE tick = :t UNION ALL "
        "SELECT data FROM pieces WHERE id >= :t * 32 AND id < :t * 32 + 32",
        {"t": tick},
    )
    return b"".join(data for (data,) in parts)


def reseal(db, tick):
    """Gives an edited row the checksum that it now needs."""
    plain = struct.pack(
        "<11q", *db.execute(f"SELECT {PLAIN} FROM log WHERE tick = ?", [tick]).fetchone()
    )
    data = row_bytes(db, tick)
    checksum = xxh3(data, len(data), xxh3(plain, len(plain), 0))
    db.execute("UPDATE log SET checksum = ? WHERE tick = ?", [checksum, tick])


def replace_row(db, tick, data):
    db.execute("DELETE FROM pieces WHERE id / 32 = ?", [tick])
    db.execute("UPDATE log SET data = ? WHERE tick = ?", [data, tick])
    reseal(db, tick)


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def read_varint(data, at):
    """The value, and where it ends."""
    value = shift = 0
    while data[at] >= 128:
        value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def read_section(data, at):
    header, at = read_varint(data, at)
    size = header >> 1
    if not header & 1:
        return data[at : at + size], at + size
    stored, at = read_varint(data, at)
    if stored == 0:
        bitmap, at = read_section(data, at)
        kept, at = read_section(data, at)
        others = iter(kept)
        return bytes(next(others) if bitmap[i // 8] >> i % 8 & 1 else 0 for i in range(size)), at
    raw = ctypes.create_string_buffer(size)
    assert unzstd(raw, size, data[at : at + stored], stored) == size
    return raw.raw, at + stored


def sections(data, at=0):
    while at < len(data):
        section, at = read_section(data, at)
        yield section


def join(raw_sections):
    return b"".join(varint(len(raw) << 1) + raw for raw in raw_sections)


def plain_snapshot(data):
    """The same snapshot with nothing compressed."""
    at = 0
    for _ in range(5):
        _, at = read_varint(data, at)
    return data[:at] + join(sections(data, at))

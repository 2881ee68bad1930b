"""Keeps the score of every dungeon.py on a daemon, with nothing but the matches' events.

The scores and the follower's token are saved in one transaction. So it may be killed at any moment,
and started before, during or after a match, and the totals are the same.
"""

import argparse
import sqlite3

import collide

PLAYER, MONSTER, BULLET, COIN = (1 << bit for bit in range(3, 7))
PRIZES = {PLAYER | COIN: 10, BULLET | MONSTER: 25}
TABLES = """
    CREATE TABLE IF NOT EXISTS scores (uid TEXT PRIMARY KEY, world TEXT, score INTEGER);
    CREATE TABLE IF NOT EXISTS place (id INTEGER PRIMARY KEY, token TEXT);
"""


def count(db: sqlite3.Connection, event: collide.MatchEvent) -> bool:
    """Returns whether the event must be saved."""
    if event.type in ("opened", "undone"):
        db.execute("REPLACE INTO scores VALUES (?, ?, 0)", (event.uid, event.world))
    elif event.outcome:
        points = sum(PRIZES.get(c.layers[0] | c.layers[1], 0) for c in event.outcome.begin)
        if points == 0:
            return False
        db.execute("UPDATE scores SET score = score + ? WHERE uid = ?", (points, event.uid))
    return True


def announce(db: sqlite3.Connection, event: collide.MatchEvent) -> None:
    (score,) = db.execute("SELECT score FROM scores WHERE uid = ?", (event.uid,)).fetchone()
    matches, total = db.execute("SELECT count(*), sum(score) FROM scores").fetchone()
    print(f"{event.world}: final score {score}; all {matches} matches: {total}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="the SQLite file that holds the scores")
    db = sqlite3.connect(parser.parse_args().file)
    db.executescript(TABLES)
    (token,) = db.execute("SELECT max(token) FROM place").fetchone()
    with collide.connect() as client, client.follow(token=token) as follower:
        for event in follower:
            if event.labels.get("game") != "dungeon" or not count(db, event):
                continue
            db.execute("REPLACE INTO place VALUES (1, ?)", (follower.token,))
            db.commit()
            if event.type == "finished":
                announce(db, event)


if __name__ == "__main__":
    main()

import re
import sqlite3
import subprocess
from contextlib import closing, contextmanager

from support import wait_for
from support.languages import (
    checkout_environment,
    csharp_program,
    node_program,
    python_program,
    run,
)


def test_pong_is_played_to_three():
    *points, last = run(*csharp_program("Pong")).splitlines()
    assert re.fullmatch(r"(left|right) wins after \d+ ticks", last)
    scores = [re.fullmatch(r"(\d)-(\d) after (\d+) returns", point).groups() for point in points]
    assert max(scores[-1][:2]) == "3"
    assert all(int(returns) > 0 for *_, returns in scores)


def test_the_platformer_reaches_its_flag():
    lines = run(*node_program("clients/examples/platformer.mts")).splitlines()
    assert [line.split(": ")[1] for line in lines] == [
        "landed, on the hills at 20, 151",
        "climbed, on the hills at 96, 120",
        "walked up, on the stairs at 250, 136",
        "jumped, on the ledge at 250, 100",
        "dropped, on the stairs at 250, 135",
        "was carried, on the lift at 381, 136",
        "jumped, on the crate at 441, 111",
        "rode up, on the crate at 441, 48",
        "reached the flag, on the balcony at 533, 48",
    ]


def test_the_shot_hits_only_with_lag_compensation():
    assert run(*python_program("clients/examples/lag_shot.py")).splitlines() == [
        "against tick 34: a miss",
        "against tick 25.5: a hit at (102, 90)",
    ]


def test_dungeons_are_scored_by_a_service_that_is_killed(daemon, tmp_path):
    environment = checkout_environment() | {"COLLIDE_ENDPOINT": daemon.listen}
    dungeon = python_program("clients/examples/dungeon.py")
    scores = tmp_path / "scores.sqlite"

    @contextmanager
    def scorekeeper():
        command = [*python_program("clients/examples/score.py"), scores]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as kept:
            try:
                yield kept.stdout
            finally:
                kept.kill()

    def has_scored_in(world):
        with closing(sqlite3.connect(scores)) as db:
            return db.execute("SELECT score FROM scores WHERE world = ?", [world]).fetchone()

    with scorekeeper() as said:
        story = run(*dungeon, "first", env=environment)
        coins, shots = story.count("a coin"), story.count("is shot")
        score = 10 * coins + 25 * shots
        assert said.readline() == f"first: final score {score}; all 1 matches: {score}\n"
        second = subprocess.Popen([*dungeon, "second"], env=environment, stdout=subprocess.DEVNULL)
        wait_for(lambda: (has_scored_in("second") or [0])[0], "a score")
    assert second.wait() == 0
    daemon.call(op="open", world="another-game")
    run(*dungeon, "third", env=environment)
    with scorekeeper() as said:
        last = next(line for line in said if line.startswith("third"))
    assert last == f"third: final score {score}; all 3 matches: {3 * score}\n"

    assert re.search(r"(?s)holds a key.*door slides open.*escaped with health", story)
    assert coins == 4 and shots > 0
    bites = [int(tick) for tick in re.findall(r"(\d+): bitten", story)]
    assert len(bites) > 1
    assert min(later - earlier for earlier, later in zip(bites, bites[1:], strict=False)) == 45

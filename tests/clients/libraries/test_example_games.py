import re
import subprocess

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
        "landed on the floor, at 48, 152",
        "landed on the ledge, at 48, 116",
        "landed on the floor, at 48, 152",
        "rode the lift, at 160, 56",
        "reached the flag, at 294, 56",
    ]


def test_the_shot_hits_only_with_lag_compensation():
    assert run(*python_program("clients/examples/lag_shot.py")).splitlines() == [
        "against tick 34: a miss",
        "against tick 25.5: a hit at (102, 90)",
    ]


def test_the_dungeon_is_escaped_and_scored_from_another_process(daemon):
    environment = checkout_environment() | {"COLLIDE_ENDPOINT": daemon.listen}
    score = python_program("clients/examples/score.py")
    with subprocess.Popen(score, env=environment, stdout=subprocess.PIPE, text=True) as early:
        try:
            story = run(*python_program("clients/examples/dungeon.py"), env=environment)
            scored = early.communicate(timeout=60)[0]
        finally:
            early.kill()
    assert re.search(r"(?s)holds a key.*door slides open.*escaped with health", story)
    coins, shots = story.count("a coin"), story.count("is shot")
    assert coins == 4 and shots > 0
    bites = [int(tick) for tick in re.findall(r"(\d+): bitten", story)]
    assert len(bites) > 1
    assert min(later - earlier for earlier, later in zip(bites, bites[1:], strict=False)) == 45
    assert scored.endswith(f"final score {10 * coins + 25 * shots}\n")
    assert run(*score, env=environment) == scored

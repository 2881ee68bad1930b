"""A hitscan shot, judged against the world that the shooter was looking at when she fired."""

import collide

RUNNER = 1
TICK_RATE = 60
# Half her round trip to show her the world, half to bring her shot back, and her interpolation.
VIEW_DELAY_S = 0.125

with collide.start() as client:
    world = client.open("range", tick_rate=TICK_RATE)
    world.step(spawn=[{"id": RUNNER, "pos": (0, 100), "size": (10, 20), "velocity": (240, 0)}])
    for _ in range(32):
        world.step()

    # Her shot arrives now. On her screen the runner was passing x = 102, so she aimed there.
    # A real server takes this tick from her message, and refuses one that is too old.
    seen = world.tick - VIEW_DELAY_S * TICK_RATE
    shot: collide.Query = {"type": "ray", "from": (102, 0), "to": (102, 200)}
    rewound: collide.Query = {**shot, "at": seen}

    # Asked inside a step, the shots and their answers are logged, to settle any dispute.
    tick = world.step(queries=[shot, rewound])
    for at, found in zip((tick.tick, seen), tick.results, strict=True):
        print(f"against tick {at}:", f"a hit at {found[0].point}" if found else "a miss")

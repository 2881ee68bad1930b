"""Records an hour of 10,000 moving bodies, and times the viewer on it.

`hour.py FOLDER` records it there, going on from where it was stopped. With `hero`, `hit` or `death`
after the folder, it times that heat map, and the everyday jobs before and during it.
"""

import math
import random
import statistics
import sys
import time

from selenium.webdriver.common.keys import Keys
from serving import serve
from viewing import Page, open_browser

from support import Daemon

TICKS = 216_000
CROWD, HERO, FIRST_ID, SIDE = 10_000, 5, 10, 4000


def level():
    rng = random.Random(1)
    middle = SIDE / 2
    sides = [([middle, end], [SIDE, 40]) for end in (0, SIDE)]
    sides += [(pos[::-1], size[::-1]) for pos, size in sides]
    bodies = [
        {"id": 1 + i, "kind": "wall", "pos": pos, "size": size}
        for i, (pos, size) in enumerate(sides)
    ]
    bodies.append({"id": HERO, "pos": route(0), "radius": 8, "mass": 1000, "tag": "hero"})
    for i in range(CROWD - 1):
        pos = [70 + 39 * (i % 100), 70 + 39 * (i // 100)]
        velocity = [rng.randint(-90, 90), rng.randint(-90, 90)]
        bodies.append(
            {"id": FIRST_ID + i, "pos": pos, "size": [8, 8], "tag": f"grunt-{i}"}
            | {"velocity": velocity, "response": "bounce"}
        )
    return bodies


def route(tick):
    """The hero runs laps of a loop that grows, so each part of the hour has its own ground."""
    radius, angle = 300 + 1400 * tick / TICKS, tick / 1500
    return [SIDE / 2 + radius * math.cos(angle), SIDE / 2 + radius * math.sin(angle)]


def commands(tick):
    rng = random.Random(tick)
    marks = [
        {"type": name, "bodies": [FIRST_ID + rng.randrange(CROWD - 1)]}
        for name, every in [("hit", 6), ("death", 120)]
        if tick % every == 0
    ]
    move = [now - before for now, before in zip(route(tick), route(tick - 1), strict=True)]
    return {"spawn": level() if tick == 1 else [], "move": [[HERO, *move]], "mark": marks}


def record(daemon):
    for tick in range(daemon.call(op="open", world="hour")["tick"] + 1, TICKS + 1):
        daemon.call(op="step", world="hour", want=[], **commands(tick))
    daemon.call(op="finish", world="hour")


def wait_until(page, name, condition):
    """It asks seldom, to leave the processor to the page."""
    while not condition("".join(page.texts(f"#{name}"))):
        time.sleep(0.1)


def seconds(job, *arguments):
    began = time.monotonic()
    job(*arguments)
    return time.monotonic() - began


def time_everyday_jobs(page, rng):
    def jump(tick):
        page.press("t", str(tick), Keys.ENTER)
        page.wait(tick=tick)

    jumps = [seconds(jump, rng.randrange(TICKS - 1000)) for _ in range(5)]
    search = seconds(page.search, "hero")
    start = page.tick
    played = seconds(lambda: (page.press(" "), time.sleep(3), page.press(" ")))
    page.wait()
    rate = (page.tick - start) / played
    print(
        f"  jump {statistics.median(jumps):.2f} s, search {search:.2f} s, play {rate:.0f} ticks/s"
    )


def measure(page, url, subject):
    def report(what):
        print(f"{time.monotonic() - began:5.1f} s  {what}", flush=True)

    rng, began = random.Random(2), time.monotonic()
    page.open(url, tick=TICKS // 2)
    report("the first tick is drawn")
    page.search("hero")
    report("the first search is answered")
    page.rows("story")
    report("the hero's list is complete")
    time_everyday_jobs(page, rng)

    if subject != "hero":
        page.press("o")
        page.choose(f'#mark-type [value="{subject}"]')
    began = time.monotonic()
    page.choose("#heat" if subject == "hero" else "#mark-heat")
    for stage in ("Reading a larger sample", "Reading them all"):
        wait_until(page, "heat-key", lambda key, stage=stage: stage in key)
        report(*page.texts("#heat-key"))
    time_everyday_jobs(page, rng)
    wait_until(page, "heat-key", lambda key: "Reading" not in key)
    report(*page.texts("#heat-key"))


if __name__ == "__main__":
    folder, *subject = sys.argv[1:]
    with Daemon("--data", folder) as daemon:
        if subject:
            with open_browser() as driver, serve("hour", "--endpoint", daemon.listen) as url:
                measure(Page(driver), url, *subject)
        else:
            record(daemon)

"""The player says what is true, whatever the user and the daemon do."""

import random
import time

import pytest
from selenium.webdriver.common.keys import Keys
from serving import serve

from support import wait_for

RATE = 60
# Its x is the tick's number, so the picture tells which tick it is of.
CLOCK_HAND = {"id": 1, "pos": [0, 0], "size": [40, 40], "velocity": [RATE, 0], "tag": "hand"}

# The stage's camera follows nothing, so the hand's place is read from the drawing of its tag.
WATCH_TRUTH = """
window.lies = [];
window.framesSeen = 0;
const { fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    fillText.call(this, text, x, y);
    if (text !== "hand") return;
    const drawn = (x - this.canvas.clientWidth / 2) / zoom + middle;
    queueMicrotask(() => {
        const field = document.getElementById("tick");
        const behind = Number(field.value) - drawn;
        const isPaused = document.body.dataset.state === "paused";
        window.framesSeen++;
        if (behind < -0.01 || behind > (isPaused ? 0.01 : 1.01)) lies.push([field.value, drawn]);
    });
};
"""
VIEW = (2000, 0, 0.2)

# Plays random events through the machine alone, and gives the first rule that it breaks.
PLAY_MACHINE = """
const [seeds, done] = arguments;
import("viewer/machine.js").then(({ START, isReadable, next, statusOf }) => {
    const seen = new Set();
    for (let seed = 1; seed <= seeds; seed++) {
        let bits = seed;
        const below = (n) => ((bits = (Math.imul(bits, 1664525) + 1013904223) >>> 0) >>> 8) % n;
        const one = (...all) => all[below(all.length)];
        let [state, first, last] = [START, 1, 5];
        for (let step = 0; step < 200; step++) {
            last = Math.max(first, last + one(0, 0, 1, 9, -2));
            first = Math.min(last, first + one(0, 0, 0, 4));
            const match = one("running", "running", "stopped", "finished");
            const canGrow = match !== "finished";
            const described = { type: "described", match, oldest: first, first, last, canGrow };
            const canRead = isReadable(state);
            const onward = state.mode !== "paused" && state.shown < state.last;
            const asked = below(last + 9);
            const event = one(
                { ...described, isNewEpoch: below(9) === 0 },
                described,
                { type: "seek", goal: { tick: asked, asked } },
                { type: one("toggle", "toggle", "follow", "change speed") },
                below(4) ? described : { type: "lost", match: one("disconnected", "dropped") },
                canRead && state.goal
                    ? { type: "shown", tick: state.goal.tick, goal: state.goal }
                    : canRead && onward ? { type: "shown", tick: state.shown + 1 } : described,
            );
            const before = state;
            state = next(state, event);
            const { goal, shown, mode } = state;
            const status = statusOf(state);
            const isIn = (tick) => tick >= state.first && tick <= state.last;
            const rules = {
                "only a scene changes the tick": event.type === "shown" || shown === before.shown,
                "a goal is in the log": !isReadable(state) || !goal || isIn(goal.tick),
                "a lost match holds still": isReadable(state) || shown === undefined || !goal,
                "live means running": status !== "live" || state.match === "running",
                "paused means in the log": status !== "paused" || isIn(shown),
                "play is never stuck": status !== "playing" || !!goal || isIn(shown + 1),
                "only the user ends a pause":
                    before.mode !== "paused" || mode === "paused" ||
                    ["toggle", "follow"].includes(event.type),
                "a miss is told":
                    event.type !== "seek" || !canRead || isIn(event.goal.tick) || !!state.miss,
                "only a move ends a miss":
                    !before.miss || !!state.miss ||
                    ["seek", "toggle", "follow"].includes(event.type),
            };
            const broken = Object.keys(rules).find((name) => !rules[name]);
            if (broken) return done(`${broken}: ${JSON.stringify([seed, before, event, state])}`);
            seen.add(status);
        }
    }
    done([...seen].sort().join(" "));
}, (error) => done(String(error)));
"""


def start(daemon, **settings):
    daemon.call(op="open", world="w", tick_rate=RATE, **settings)
    daemon.call(op="step", world="w", spawn=[CLOCK_HAND])
    daemon.call(op="open", world="w", clock="auto")


def latest(daemon):
    return daemon.call(op="state", world="w", ids=[])


def wait_to_follow(page, daemon):
    """Until the page is live, and past where the world is now."""
    tick = latest(daemon)["tick"] + RATE
    wait_for(lambda: page.tick > tick and page.state == "live", "the page to follow the game")


def test_pausing_and_going_to_the_end_keep_following_a_live_game(page, daemon):
    start(daemon)
    with serve("w", "--endpoint", daemon.listen) as url:
        page.open(url, "live").press(" ")
        page.wait("paused")
        page.shows("match-state", "match running")
        page.press(" ")
        wait_to_follow(page, daemon)
        page.press(Keys.END)
        page.wait("paused")
        end = page.tick
        page.press(" ")
        assert page.tick >= end
        wait_to_follow(page, daemon)

        daemon.call(op="close", world="w")
        page.wait("stopped", latest(daemon)["tick"])
        daemon.call(op="open", world="w", clock="auto")
        wait_to_follow(page, daemon)
        page.wait("finished", daemon.call(op="finish", world="w")["tick"])
        held = page.tick
        daemon.call(op="drop", world="w")
        page.wait("dropped")
        page.press(Keys.LEFT, Keys.HOME, " ")
        page.wait("dropped", held)


def test_a_paused_tick_that_is_pruned_stays_on_show(page, daemon):
    daemon.call(op="open", world="w", keep_ticks=300)
    daemon.call(op="step", world="w", spawn=[CLOCK_HAND])
    picture = "return document.getElementById('stage').toDataURL()"
    with serve("w", "--endpoint", daemon.listen) as url:
        page.open(url, tick=1)
        before = page.driver.execute_script(picture)
        while latest(daemon)["first_tick"] < 2:
            daemon.call(op="step", world="w")
        page.wait("pruned", 1)
        page.shows("match-state", "match stopped")
        page.shows("notice", "This tick has been pruned")
        assert page.driver.execute_script(picture) == before
        page.press(Keys.HOME)
        page.wait("paused", latest(daemon)["first_tick"])
        page.search("hand")
        page.shows("inspector", "resolved 1, 0")


@pytest.mark.parametrize(
    ("asked", "miss"), [("5", "Tick 5 was not in the log"), ("five", "is not a number")]
)
def test_a_link_says_that_its_tick_is_not_on_show_until_the_user_moves(page, daemon, asked, miss):
    def prune(tick):
        while latest(daemon)["first_tick"] <= tick:
            daemon.call(op="step", world="w")

    daemon.call(op="open", world="w", keep_ticks=300)
    daemon.call(op="step", world="w", spawn=[CLOCK_HAND])
    prune(5)
    with serve("w", "--endpoint", daemon.listen) as url:
        page.open(url, tick=asked).shows("notice", miss)
        prune(page.tick)
        assert miss in page.shows("notice", "has since been pruned")
        page.press("]", "g", "c")
        assert miss in page.shows("notice", "Select a pair first")
        page.shows("notice", "This is not the tick that was asked for")
        wait_for(lambda: "follow" in page.address)
        assert page.address["tick"] == asked
        page.press(Keys.END)
        page.wait("paused", latest(daemon)["tick"])
        assert not page.element("notice").is_displayed()
        wait_for(lambda: page.address["tick"] == str(page.tick))


def test_entries_say_when_they_have_been_pruned(page, daemon):
    zone = {"kind": "sensor", "pos": [0, 0], "radius": 9}
    bodies = [
        {"id": 1, "pos": [0, 0], "radius": 4, "tag": "ann"},
        zone | {"id": 2, "tag": "flash", "ttl": 2},
        zone | {"id": 3, "tag": "fog"},
    ]
    mark = [{"type": "hurt", "bodies": [1]}]
    daemon.call(op="open", world="w", keep_ticks=300)
    daemon.call(op="step", world="w", spawn=bodies, mark=mark)
    for tick in range(2, 301):
        daemon.call(op="step", world="w", mark=mark * (tick == 250))
    with serve("w", "--endpoint", daemon.listen) as url:
        page.open(url, tick=200, body=1)
        assert not any("pruned" in row for row in page.rows("story", "of 5"))
        for _ in range(10):
            daemon.call(op="step", world="w")
        page.shows("story", "1 – 3 · pruned")
        assert page.rows("story", "of 5") == [
            "Spawned as ann#1 1 · pruned",
            "flash#2 1 – 3 · pruned",
            "fog#3 from 1 · begin pruned",
            "hurt ann#1 1 · pruned",
            "hurt ann#1 250",
        ]
        page.press("o")
        assert page.rows("marks") == ["hurt ann#1 1 · pruned", "hurt ann#1 250"]


def test_a_log_that_loses_a_tick_for_each_that_it_gains_can_still_be_asked(page, daemon):
    start(daemon, keep_ticks=300)
    while latest(daemon)["first_tick"] < 2:
        daemon.call(op="open", world="w", clock="manual")
        for _ in range(100):
            daemon.call(op="step", world="w")
        daemon.call(op="open", world="w", clock="auto")
    with serve("w", "--endpoint", daemon.listen) as url:
        page.open(url, "live").search("hand")
        page.shows("story", "Already here as hand#1")
        page.shows("story", "Its earlier ticks are not in the log")
        page.press(Keys.HOME)
        wait_for(lambda: page.state in ("paused", "pruned"))
        start_tick = page.tick
        page.press(" ")
        wait_for(lambda: page.tick > start_tick + 10 and page.state == "playing")


# Firefox runs a driver's script where the page's import map does not apply.
@pytest.mark.parametrize("driver", ["chromium"], indirect=True)
def test_the_machine_keeps_its_rules_through_random_events(page, daemon):
    with serve("--endpoint", daemon.listen) as url:
        page.open(url, "matches")
        reached = page.driver.execute_async_script(PLAY_MACHINE, 2000)
    assert reached == "disconnected dropped finished live loading paused playing pruned stopped"


@pytest.mark.parametrize("seed", [1, 2])
def test_the_tick_shown_is_the_tick_drawn_through_random_keys_and_events(page, daemon, seed):
    rng = random.Random(seed)
    keys = [" ", " ", "l", "[", "]", "m", "n", Keys.LEFT, Keys.RIGHT, Keys.HOME, Keys.END]
    events = [
        daemon.restart,
        lambda: daemon.call(op="close", world="w"),
        lambda: daemon.call(op="open", world="w", clock="auto"),
        lambda: daemon.call(op="open", world="w", keep_ticks=100),
    ]
    start(daemon)
    with serve("w", "--endpoint", daemon.listen, "--timeout", 1) as url:
        page.open(url, "live", view=VIEW)
        watch = f"const [middle, , zoom] = {list(VIEW)};{WATCH_TRUTH}"
        page.driver.execute_script(watch)
        for _ in range(60):
            if rng.random() < 0.15:
                rng.choice(events)()
            page.press(*rng.choices(keys, k=rng.randint(1, 3)))
            time.sleep(rng.random() / 10)
            assert page.state not in ("failed", "unreadable", "dropped"), page.texts("#notice")

        daemon.call(op="open", world="w", clock="auto")
        wait_for(lambda: page.press("l") or page.state == "live")
        wait_to_follow(page, daemon)
        lies, frames = page.driver.execute_script("return [window.lies, window.framesSeen]")
        assert lies == [] and frames > 60

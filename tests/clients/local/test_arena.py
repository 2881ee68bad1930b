"""Plays the arena in headless Chromium, and runs the program on the page about prediction."""

import re
import subprocess

import msgpack
import pytest

from clients.viewer.viewing import open_browser
from support import BUILD, ROOT, wait_for
from support.languages import checkout_environment, node_program, run

ARENA = BUILD / "node/clients/examples/arena"

# Runs after the page's own work in the first frame that follows the key.
MOVE_IN_NEXT_FRAME = """
const [code, done] = arguments;
const x = () => arena.world.body(arena.id).pos[0];
const [before, confirmed] = [x(), arena.confirmed[0]];
dispatchEvent(new KeyboardEvent("keydown", { code }));
requestAnimationFrame(() => done([x() - before, arena.confirmed[0] - confirmed]));
"""

# A second player, who answers each tick with a run and a jump toward the first.
JOIN_A_CHASER = """
const [toLeft, toRight] = arguments;
const socket = new WebSocket(`ws://${location.host}/`);
socket.onmessage = () => {
    const bodies = [...arena.world.state().bodies.values()];
    const chaser = bodies.find(({ id, tag }) => tag === "player" && id !== arena.id);
    const isRight = chaser?.pos[0] > arena.world.body(arena.id).pos[0];
    if (arena.corrections === 0) socket.send(new Uint8Array(isRight ? toLeft : toRight));
};
"""


class Player:
    def __init__(self, browser):
        self.browser = browser

    def see(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def key(self, event, *codes):
        for code in codes:
            self.see(f"dispatchEvent(new KeyboardEvent('{event}', {{code: '{code}'}}))")

    def pos(self):
        return self.see("arena.world.body(arena.id).pos")

    def come_to_rest(self):
        """The prediction and the server agree, and stay so for a second of the server's ticks."""

        def rests():
            before, tick = self.pos(), self.see("arena.world.tick")
            wait_for(lambda: self.see("arena.world.tick") > tick + 60, "more ticks")
            return before == self.pos() == self.see("arena.confirmed")

        wait_for(rests, "the player's rest")
        return self.pos()


@pytest.fixture
def player():
    command = [*node_program("clients/examples/arena/server.mts"), ARENA / "level.json", ARENA]
    with (
        subprocess.Popen(
            [*command, "0", "0"], stdout=subprocess.PIPE, text=True, env=checkout_environment()
        ) as server,
        open_browser() as browser,
    ):
        try:
            url = re.search(r"http\S+", server.stdout.readline())[0]
            browser.get(f"{url}?latency=150")
            wait_for(lambda: browser.execute_script("return !!window.arena"), "the welcome")
            yield Player(browser)
            assert browser.get_log("browser") == []
        finally:
            server.kill()


def test_a_match_at_150_ms(player):
    player.come_to_rest()
    predicted, confirmed = player.browser.execute_async_script(MOVE_IN_NEXT_FRAME, "ArrowLeft")
    assert predicted < 0 and confirmed == 0

    # Up the slope to the left wall, and then over the hill to the right one, jumping.
    wait_for(lambda: player.pos()[0] == 32, "the left wall")
    player.key("keyup", "ArrowLeft")
    player.key("keydown", "ArrowRight", "ArrowDown")
    wait_for(lambda: player.pos()[0] > 480, "the hill")
    player.key("keydown", "ArrowUp")
    wait_for(lambda: player.pos()[0] == 928, "the right wall")
    player.key("keyup", "ArrowRight", "ArrowDown", "ArrowUp")
    x, y = player.come_to_rest()
    assert player.see("arena.corrections") == 0

    # Another runs into the player, which no page can foresee.
    player.key("keydown", "ArrowLeft")
    wait_for(lambda: player.pos()[0] < 800, "the way back")
    player.key("keyup", "ArrowLeft")
    x, y = player.come_to_rest()
    turns = [list(msgpack.packb({"run": run, "jump": True, "drop": True})) for run in (-1, 1)]
    player.browser.execute_script(JOIN_A_CHASER, *turns)
    wait_for(lambda: player.see("arena.corrections") > 0, "a push")
    assert player.come_to_rest() != [x, y]


def test_the_page_on_prediction_prints_what_it_says():
    page = (ROOT / "docs/prediction.md").read_text()
    source, output = re.search(r"(?s)```js\n(.*?)```\s*```text\n(.*?)```", page).groups()
    node_program("")
    assert run("node", "--input-type=module", input=source, cwd=BUILD / "node") == output


PREDICTOR = """
import assert from "node:assert/strict";
import { LocalWorld, Predictor, encode } from "collide-core";

const [server, world] = [await LocalWorld.open(), await LocalWorld.open()];
const serve = (commands) => server.step({ ...commands, want: ["exact"] });
const box = (id, x) => ({ id, pos: [x, 0], size: [1, 1] });
world.apply(serve({ spawn: [box(1, 0)] }));
let plays = 0;
const predictor = new Predictor(world, {
  bodies: [1],
  state: 0,
  play(local, { steps = 1, ...commands }, count) {
    plays++;
    while (steps-- > 0) local.step(commands);
    return count + 1;
  },
});

// One input object is used again, and a backlog is replayed once.
const input = { move: [[1, 0, 0]] };
const backlog = [];
for (let dx = 1; dx <= 50; dx++) {
  input.move[0][1] = dx;
  const sequence = predictor.predict(input);
  if (dx <= 40) backlog.push({ tick: serve(input), sequence, state: dx });
}
assert.deepEqual(predictor.confirmAll(backlog), []);
assert.deepEqual([plays, predictor.unconfirmed, predictor.state], [60, 10, 50]);

// The server takes the id that an input spawns.
predictor.predict({ spawn: [box(77, -50)] });
predictor.predict({ move: [[1, 1, 0]] });
const taken = serve({ spawn: [box(77, -90)] });
const bytes = new Uint8Array(encode(taken)).buffer;
for (const wrong of [-1, 1.5, "1", 1n, 53])
  assert.throws(() => predictor.confirm(bytes, wrong, 40), { code: "invalid" });
assert.deepEqual(predictor.confirm(bytes, 40, 40), []);
assert.deepEqual([world.tick, world.body(77).pos], [taken.tick + 12, [-90, 0]]);

for (const steps of [0, 2]) assert.throws(() => predictor.predict({ steps }), /exactly once/);
assert.equal(world.tick, taken.tick + 12);
console.log("done");
"""


def test_the_predictor_takes_a_backlog_and_outlasts_a_refused_input():
    node_program("")
    assert run("node", "--input-type=module", input=PREDICTOR, cwd=BUILD / "node") == "done\n"

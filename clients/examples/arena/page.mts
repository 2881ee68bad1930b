// The player's side. An input moves the player at once, in a local world. When the server's tick
// comes, the predictor puts it under the inputs that the server has yet to play.

import { LocalWorld, Predictor, type Vector, decode, encode } from "collide-core";
import { type Tracer, draw } from "./draw.mjs";
import * as game from "./game.mjs";

const TICK_MS = 1000 / game.TICK_RATE;
const MOST_TICKS_A_FRAME = 8;
/** With more than this waiting at the server, the page slows down so that they are used up. */
const QUEUE_WANTED = 3;

const canvas = document.querySelector("canvas") as HTMLCanvasElement;
const latency = document.querySelector("input") as HTMLInputElement;
const status = document.querySelector("output") as HTMLOutputElement;
latency.value = new URLSearchParams(location.search).get("latency") ?? latency.value;

// ---- A slow network: each way takes half of the slider's time, and keeps its order ----

function delayed<Message>(deliver: (message: Message) => void): (message: Message) => void {
  let last: Promise<unknown> = Promise.resolve();
  return (message) => {
    const due = new Promise((wake) => setTimeout(wake, latency.valueAsNumber / 2));
    last = Promise.all([last, due]).then(() => deliver(message));
  };
}

const world = await LocalWorld.open();
const socket = new WebSocket(`ws://${location.host}/`);
socket.binaryType = "arraybuffer";
const send = delayed((input: game.Input) => socket.send(encode(input)));
const read = ({ data }: MessageEvent<ArrayBuffer>): unknown => decode(new Uint8Array(data));
socket.onclose = () => (status.value = "The server has gone. Reload to join again.");

// ---- Prediction ----

const { id, snapshot } = await new Promise<game.Welcome>((welcome) => {
  socket.onmessage = (event: MessageEvent<ArrayBuffer>) => welcome(read(event) as game.Welcome);
});
world.restore(snapshot);

const predictor = new Predictor(world, {
  bodies: [id],
  state: game.AT_REST,
  play: (local, input: game.Input, motion) =>
    game.motionAfter(id, motion, input, local.step(game.commandsFor([{ id, motion, input }]))),
});

/** For the status line and the picture, and for whoever looks from the console. */
const seen = {
  id,
  world,
  corrections: 0,
  /** How far the drawn player is from the predicted one. It fades, so that a correction glides. */
  error: [0, 0] as Vector,
  /** Where the server last had the player. */
  confirmed: world.body(id)?.pos,
  queued: 0,
  scores: [] as game.Update["scores"],
  tracers: [] as Tracer[],
};
Object.assign(window, { arena: seen });

const arrived: game.Update[] = [];
socket.onmessage = delayed((event: MessageEvent<ArrayBuffer>) => {
  arrived.push(read(event) as game.Update);
});

/** All at once, so that a frame replays only once however far behind it is. */
function takeUpdates(): void {
  const updates = arrived.splice(0);
  const ticks = updates.map(({ tick, sequence, motion }) => ({ tick, sequence, state: motion }));
  for (const [, dx, dy] of predictor.confirmAll(ticks)) {
    seen.error = [seen.error[0] - dx, seen.error[1] - dy];
    seen.corrections++;
  }
  for (const { tick, queued, scores } of updates) {
    for (const [moved, x, y] of tick.moved) if (moved === id) seen.confirmed = [x, y];
    for (const { data } of tick.marks) seen.tracers.push({ ...(data as game.Shot), at: tick.tick });
    seen.tracers = seen.tracers.filter(({ at }) => tick.tick - at < 20);
    Object.assign(seen, { queued, scores });
  }
}

// ---- Input, and the frame ----

const held = new Set<string>();
let aim: Vector | undefined;
addEventListener("keydown", (event) => {
  held.add(event.code);
  if (/^(Arrow|Space)/.test(event.code)) event.preventDefault();
});
addEventListener("keyup", ({ code }) => held.delete(code));
addEventListener("blur", () => held.clear());
canvas.onpointerdown = ({ offsetX, offsetY }) => {
  const scale = game.WIDTH / canvas.clientWidth;
  aim = [offsetX * scale, offsetY * scale];
};

function readInput(): game.Input {
  const isHeld = (...codes: string[]): boolean => codes.some((code) => held.has(code));
  return {
    run: Number(isHeld("ArrowRight", "KeyD")) - Number(isHeld("ArrowLeft", "KeyA")),
    jump: isHeld("ArrowUp", "KeyW", "Space"),
    drop: isHeld("ArrowDown", "KeyS"),
    shot: aim && { to: aim, seen: predictor.confirmedTick },
  };
}

let [lastFrameMs, owedMs, lastInput] = [performance.now(), 0, ""];

function frame(nowMs: number): void {
  if (socket.readyState !== WebSocket.OPEN) return;
  takeUpdates();
  const pace = seen.queued > 4 * QUEUE_WANTED ? 0.5 : seen.queued > QUEUE_WANTED ? 0.9 : 1;
  owedMs = Math.min(owedMs + pace * (nowMs - lastFrameMs), MOST_TICKS_A_FRAME * TICK_MS);
  lastFrameMs = nowMs;
  // A change of keys borrows up to a tick, so that it shows in this very frame.
  const isDue = (): boolean =>
    owedMs >= TICK_MS || (owedMs > -TICK_MS && JSON.stringify(readInput()) !== lastInput);
  for (; isDue() && !predictor.isFull; owedMs -= TICK_MS) {
    const input = readInput();
    predictor.predict(input);
    send(input);
    aim = undefined;
    lastInput = JSON.stringify(readInput());
  }
  seen.error = [seen.error[0] * 0.8, seen.error[1] * 0.8];
  draw(canvas, world.state(), predictor.confirmedTick, seen);
  status.value =
    `${latency.value} ms, ${String(predictor.unconfirmed)} inputs ahead of the server, ` +
    `${String(seen.corrections)} corrections`;
  requestAnimationFrame(frame);
}
requestAnimationFrame(frame);

// A platformer that plays itself: it jumps up through a one-way ledge, drops back through it,
// and rides a lift to the flag. Gravity is the game's, and y grows downward.

import { type Body, type Commands, type Id, type Intent, start } from "collide-client";

const [FLOOR, LEDGE, LIFT, BALCONY, FLAG, HERO] = [1, 2, 3, 4, 5, 6];
const GRAVITY = 0.25; // units a tick, each tick
const JUMP = -5;
const RUN = 2;
const LIFT_TRAVEL = 96;

const level: Body[] = [
  { id: FLOOR, tag: "floor", kind: "wall", pos: [160, 168], size: [320, 16] },
  { id: LEDGE, tag: "ledge", kind: "wall", pos: [48, 126], size: [64, 4], one_way: [0, -1] },
  { id: LIFT, tag: "lift", kind: "platform", pos: [160, 164], size: [48, 8] },
  { id: BALCONY, tag: "balcony", kind: "wall", pos: [252, 68], size: [136, 8] },
  { id: FLAG, tag: "flag", kind: "sensor", pos: [300, 52], size: [8, 24] },
  { id: HERO, tag: "hero", pos: [48, 140], size: [8, 16], response: "slide_xy" },
];

const client = await start();
const world = await client.open("tower", { down: [0, 1], precision: 1 });
await world.step({ spawn: level });

const hero = { x: 48, y: 140, fall: 0, ground: undefined as Id | undefined, won: false };
world.on(FLAG, { begin: () => (hero.won = true) });

function say(news: string): void {
  console.log(`tick ${String(world.tick).padStart(3)}: ${news}, at ${[hero.x, hero.y].join(", ")}`);
}

/** One frame, with this much running and any other commands. */
async function frame(run = 0, more: Commands & { move?: Intent[] } = {}): Promise<void> {
  hero.fall += GRAVITY;
  // Whole-pixel worlds carry fractions over, so press down a full pixel to feel the ground.
  const dy = hero.ground !== undefined && hero.fall > 0 ? 1 : hero.fall;
  const tick = await world.step({ ...more, move: [[HERO, run, dy], ...(more.move ?? [])] });
  for (const [id, x, y] of tick.moved) if (id === HERO) Object.assign(hero, { x, y });
  const hits = tick.hits.filter((hit) => hit.id === HERO);
  hero.ground = hits.find((hit) => hit.normal[1] < 0)?.other;
  if (hits.some((hit) => hit.normal[1] !== 0)) hero.fall = 0;
}

async function land(): Promise<void> {
  do await frame();
  while (hero.ground === undefined);
  say(`landed on the ${level.find((body) => body.id === hero.ground)?.tag ?? "?"}`);
}

await land();

hero.fall = JUMP;
await land();

await frame(0, { drop_through: [HERO] });
await land();

while (hero.x < 160) await frame(RUN);
for (let risen = 0; risen < LIFT_TRAVEL; risen++) await frame(0, { move: [[LIFT, 0, -1]] });
say("rode the lift");

while (!hero.won) await frame(RUN);
say("reached the flag");
await client.close();

// A platformer that plays itself: over a hill, up stairs, through a ledge, along a conveyor, and up
// a lift on a stack of crates. It supplies gravity and nothing else. Here y grows downward.

import { type Body, type Commands, type Id, type Intent, start } from "collide-client";

const [HILLS, STAIRS, LEDGE, BELT, LIFT, BALCONY, FLAG, HERO] = [1, 2, 3, 4, 5, 6, 7, 8];
const CRATES = [10, 11];
const GRAVITY = 0.25; // pixels a tick, each tick
const JUMP = -5;
const RUN = 2;
const BELT_SPEED = 1;
const LIFT_TRAVEL = 64;

const level: Body[] = [
  {
    id: HILLS,
    tag: "hills",
    kind: "wall",
    pos: [0, 0],
    // prettier-ignore
    polygon: [[0, 160], [40, 160], [80, 128], [110, 128], [140, 160], [300, 160], [300, 180], [0, 180]],
  },
  {
    id: STAIRS,
    tag: "stairs",
    kind: "wall",
    pos: [300, 160],
    boxes: [0, 1, 2, 3].map((stair) => [-70 + 6 * stair, -2 - 4 * stair, 140 - 12 * stair, 4]),
  },
  { id: LEDGE, tag: "ledge", kind: "wall", pos: [250, 110], size: [48, 4], one_way: [0, -1] },
  { id: BELT, tag: "belt", kind: "wall", pos: [340, 148], size: [80, 8] },
  { id: LIFT, tag: "lift", kind: "platform", pos: [420, 148], size: [80, 8] },
  { id: BALCONY, tag: "balcony", kind: "wall", pos: [510, 60], size: [100, 8] },
  { id: FLAG, tag: "flag", kind: "sensor", pos: [540, 44], size: [8, 24] },
  ...CRATES.map((id, row): Body => ({
    id,
    tag: "crate",
    pos: [440, 138 - 12 * row],
    size: [24, 12],
  })),
  {
    id: HERO,
    pos: [20, 140],
    size: [8, 16],
    radius: 4,
    response: "walk",
    step_height: 4,
    nudge: 2,
  },
];

const client = await start();
const world = await client.open("tower", { down: [0, 1], precision: 1 });
await world.step({ spawn: level });

const hero = { x: 20, y: 140, fall: 0, won: false };
let supports = new Map<Id, Id>();
world.on(FLAG, { begin: () => (hero.won = true) });

function say(news: string): void {
  const support = level.find((body) => body.id === supports.get(HERO))?.tag ?? "air";
  const place = [hero.x, hero.y].join(", ");
  console.log(`tick ${String(world.tick).padStart(3)}: ${news}, on the ${support} at ${place}`);
}

/** One frame, with this much running and any other commands. */
async function frame(run = 0, more: Commands & { move?: Intent[] } = {}): Promise<void> {
  hero.fall += GRAVITY;
  const weights = CRATES.map((id): Intent => [id, 0, 2]);
  const tick = await world.step({
    ...more,
    move: [[HERO, run, hero.fall], ...weights, ...(more.move ?? [])],
    push: [...supports].flatMap(([id, on]): Intent[] => (on === BELT ? [[id, BELT_SPEED, 0]] : [])),
    want: ["default", "ground"],
  });
  for (const [id, x, y] of tick.moved) if (id === HERO) Object.assign(hero, { x, y });
  supports = new Map(tick.ground.map(({ id, other }) => [id, other]));
  if (supports.has(HERO) && hero.fall > 0) hero.fall = 0;
}

async function runTo(x: number): Promise<void> {
  while (hero.x < x) await frame(RUN);
}

/** Steers toward `x` until the hero has come down on something. */
async function land(x = hero.x): Promise<void> {
  do await frame(hero.x < x ? RUN : 0);
  while (hero.fall !== 0 || !supports.has(HERO));
}

await land();
say("landed");
await runTo(96);
say("climbed");
await runTo(250);
say("walked up");

hero.fall = JUMP;
await land();
say("jumped");
hero.fall = 1;
await frame(0, { drop_through: [HERO] });
await land();
say("dropped");

await runTo(310);
while (supports.get(HERO) === BELT) await frame();
say("was carried");

await runTo(400);
hero.fall = JUMP;
await land(440);
say("jumped");
for (let risen = 0; risen < LIFT_TRAVEL; risen++) await frame(0, { move: [[LIFT, 0, -1]] });
say("rode up");

hero.fall = JUMP / 2;
await land(480);
while (!hero.won) await frame(RUN);
say("reached the flag");
await client.close();

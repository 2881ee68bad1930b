// What the server and the page share: how a player moves, and what they send each other.

import type { Body, Step, Tick, Vector } from "collide-core";

export const TICK_RATE = 60;
export const WIDTH = 960;
export const HEIGHT = 480;
export const LAYERS = { level: 1, player: 2 };

// In pixels a tick.
const RUN = 3;
const JUMP = 9.5;
const GRAVITY = 0.5;
const FASTEST_FALL = 12;
const KNOCKBACK = 9;
const KNOCKBACK_KEPT = 0.85;

export interface Input {
  run: number; // -1, 0 or 1
  jump: boolean;
  drop: boolean;
  /** Where it is aimed, and the tick of the other players that the shooter saw. */
  shot?: { to: Vector; seen: number };
}

/** All that moves a player besides the world's own state. */
export interface Motion {
  knockback: number;
  fall: number;
  isOnGround: boolean;
}

export const AT_REST: Motion = { knockback: 0, fall: 0, isOnGround: false };

/** A mark of type "shot". */
export interface Shot {
  by: number;
  from: Vector;
  to: Vector;
  victim?: number;
}

export interface Welcome {
  id: number;
  snapshot: Uint8Array;
}

export interface Update {
  tick: Tick;
  /** The last of this player's inputs that it holds, and how many more are waiting. */
  sequence: number;
  queued: number;
  motion: Motion;
  scores: [id: number, hits: number][];
}

export function playerBody(id: number, x: number, tag: string): Body {
  const shape = { size: [16, 28], radius: 8 } as const;
  return { id, tag, pos: [x, 60], ...shape, response: "walk", layer: LAYERS.player };
}

/** Its weight is a steady `velocity`, so every page's world plays it with no code of the game's. */
export function crateBody(id: number, pos: Vector): Body {
  return { id, tag: "crate", pos, size: [20, 20], response: "walk", velocity: [0, 300] };
}

function fallOf(motion: Motion, input: Input): number {
  if (input.jump && motion.isOnGround) return -JUMP;
  return Math.min(motion.fall + GRAVITY, FASTEST_FALL);
}

/** A player moves only by inputs, so one that comes late changes nothing of its path. */
export function commandsFor(turns: { id: number; motion: Motion; input: Input }[]): Step {
  return {
    move: turns.map(({ id, motion, input }) => [
      id,
      input.run * RUN + motion.knockback,
      fallOf(motion, input),
    ]),
    drop_through: turns.filter(({ input }) => input.drop).map(({ id }) => id),
    want: ["hits", "ground"],
  };
}

export function motionAfter(id: number, motion: Motion, input: Input, tick: Tick): Motion {
  const fall = fallOf(motion, input);
  const isOnGround = fall > 0 && tick.ground.some((ground) => ground.id === id);
  const hitCeiling = fall < 0 && tick.hits.some((hit) => hit.id === id && hit.normal[1] > 0.6);
  return {
    knockback: Math.abs(motion.knockback) < 0.1 ? 0 : motion.knockback * KNOCKBACK_KEPT,
    fall: isOnGround || hitCeiling ? 0 : fall,
    isOnGround,
  };
}

export function knockedBack({ from, to }: Shot): Motion {
  return { knockback: Math.sign(to[0] - from[0]) * KNOCKBACK, fall: -JUMP / 2, isOnGround: false };
}

// Serves tests/clients/libraries/driver.py with the Node.js library.

import { createInterface } from "node:readline";
import * as collide from "collide-client";
import * as core from "collide-core";

let client: collide.Client;
let world: collide.World;
let local: core.LocalWorld;
let subscription: collide.Subscription | undefined;
let follower: collide.Follower | undefined;
const touches: unknown[] = [];

function events(ticks: collide.Tick[]): unknown[] {
  return ticks.flatMap((tick) => [
    ...(["end", "begin", "continue"] as const).flatMap((phase) =>
      tick[phase].map(({ a, b }) => [tick.tick, phase, a, b]),
    ),
    ...tick.marks.map(({ type, data }) => [tick.tick, "mark", type, data]),
    ...tick.ground.map(({ id, other }) => [tick.tick, "ground", id, other]),
  ]);
}

async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

async function stepPacked(step: collide.Step): Promise<unknown> {
  const intents = new collide.PackedIntents();
  for (const intent of (step.move ?? []) as collide.Intent[]) intents.add(...intent);
  const tick = await world.stepPacked({ ...step, move: intents.bytes });
  const lists = Object.entries(tick).filter(([, value]) => typeof value === "object");
  const read = lists.map(([name, list]) => [name, [...(list as Iterable<unknown>)]] as const);
  return { ...tick, ...Object.fromEntries(read) };
}

function note(phase: string) {
  return ({ tick, body, other, otherLayer, normal }: collide.Touch<unknown>) =>
    touches.push([tick, phase, body, other, otherLayer, normal]);
}

const operations: Record<string, (request: never) => unknown> = {
  async connect({ timeout = 60, ...options }: collide.ConnectOptions & { timeout?: number }) {
    client = await collide.connect({ ...options, timeoutMs: timeout * 1000 });
  },
  start: async (options: collide.StartOptions) =>
    (client = await collide.start({ ...options, timeoutMs: 60_000 })).endpoint,
  close: () => (client as collide.Client | undefined)?.close(),
  open: async ({ world: name, ...settings }: { world: string }) =>
    (world = await client.open(name, settings)).tick,
  async open_local(settings: core.LocalSettings) {
    local = await core.LocalWorld.open(settings);
    world = local as unknown as collide.World; // it has the calls that the tests then make
  },
  /** A new local world takes on a snapshot of the world. */
  async copy_locally(options: object) {
    local = await core.LocalWorld.open();
    local.restore((await world.snapshot(options)).data);
  },
  first_tick: () => local.firstTick,
  /** The local world guesses wrong, goes back, and applies the world's tick. */
  async step_both(step: collide.Step) {
    const tick = await world.step({ ...step, want: ["exact"] });
    local.step();
    local.rewind(tick.tick - 1);
    local.apply(tick);
    return [...local.state().bodies.values()];
  },
  join: async ({ world: name }: { world: string }) => (world = await client.join(name)).tick,
  step: ({ packed, ...step }: { packed?: boolean }) =>
    packed ? stepPacked(step) : world.step(step),
  /** Sends a submit and a step for each distance, through one array, and waits only at the end. */
  overlap({ body, distances }: { body: collide.Id; distances: number[] }) {
    const move: collide.Intent[] = [];
    const steps = distances.map((dx) => {
      move[0] = [body, dx, 0];
      void world.submit({ move });
      return world.step({ move });
    });
    return Promise.all(steps);
  },
  submit: (commands: collide.Commands) => world.submit(commands),
  query: ({ queries }: { queries: collide.Query[] }) => world.query(...queries),
  async state(options: object) {
    const state = await world.state(options);
    return { ...state, bodies: [...state.bodies.values()] };
  },
  events: async ({ first, last, ...only }: { first?: number; last?: number }) =>
    events(
      await all(world.ticks({ from: first, to: last, want: ["begin", "end", "marks"], ...only })),
    ),
  contacts: async (options: object) =>
    (await all(world.contacts(options))).map(({ a, b, begin, end }) => [a, b, begin, end]),
  track: ({ body }: { body: collide.Id }) => all(world.track(body)),
  call: ({ name, fields }: { name: string; fields: object }) => world.call(name, fields),
  async subscribe({ from_tick, ...options }: { from_tick?: number }) {
    subscription = await world.subscribe({ ...options, from: from_tick });
  },
  drain: async ({ until }: { until?: number }) =>
    events((until ? await subscription?.drainUntil(until) : subscription?.drain()) ?? []),
  on({ body }: { body: collide.Id }) {
    const handlers = { begin: note("begin"), continue: note("continue"), end: note("end") };
    (subscription ?? world).on(body, handlers);
  },
  finish_match: () => world.finish(),
  has_ended: () => subscription?.finished,
  async follow({ skip_finished, ...options }: { skip_finished?: boolean }) {
    follower?.close();
    follower = await client.follow({ ...options, skipFinished: skip_finished });
  },
  async next_match_event({ timeout }: { timeout: number }) {
    const event = await follower?.next(timeout * 1000);
    const listed = events(event?.outcome ? [event.outcome] : []);
    return event && [event.type, event.world, event.uid, event.labels, event.tick, listed];
  },
  token: () => follower?.token,
  marked_bodies: async () =>
    (await all(world.ticks({ want: ["marks"] }))).flatMap(({ marks }) =>
      marks.map((m) => m.bodies),
    ),
  uids: () => [world.uid, subscription?.uid ?? null],
  touched: () => touches,
};

// JSON has no bigint, so a long integer passes through it as text that ends in n.
function parse(line: string): { op: string } {
  const quoted = line.replace(/(?<=[ [])\d{16,}(?=[,\]}])/g, '"$&n"');
  return JSON.parse(quoted, (_, value: unknown) =>
    typeof value === "string" && /^\d+n$/.test(value) ? BigInt(value.slice(0, -1)) : value,
  ) as { op: string };
}

function print(reply: object): void {
  const quoted = JSON.stringify(reply, (key, value: unknown) => {
    if (value instanceof Uint8Array) return [...value];
    if (key === "cells") return (value as { data?: number[] }).data ?? value; // a Buffer's JSON
    return typeof value === "bigint" ? `${String(value)}n` : value;
  });
  console.log(quoted.replace(/"(\d+)n"/g, "$1"));
}

for await (const line of createInterface({ input: process.stdin })) {
  const { op, ...request } = parse(line);
  try {
    print({ value: (await operations[op]?.(request as never)) ?? null });
  } catch (error) {
    if (!(error instanceof collide.CollideError || error instanceof core.CollideError)) throw error;
    print({ error: error.message, code: error.code, path: error.path, tick: error.tick });
  }
}

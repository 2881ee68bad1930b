// A multiplayer game in a browser: node server.mjs LEVEL.json PAGE_FOLDER [PORT [BOTS]]
//
// The server plays one input of each player in each tick, and sends every page that tick.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type Body, type Id, type Mark, type Vector, start } from "collide-client";
import { decode, encode } from "collide-core";
import { type WebSocket, WebSocketServer } from "ws";
import * as game from "./game.mjs";

const MOST_TICKS_FORGIVEN = 30;
const TICKS_TO_RELOAD = 15;
const MOST_QUEUED_INPUTS = 240;
const MOST_UNSENT_BYTES = 1 << 20;
const MOST_PLAYERS = 32;
const PAGE_FILES = new Map([
  ["/", ["index.html", "text/html"]],
  ["/page.js", ["page.js", "text/javascript"]],
  ["/collide-core.wasm", ["collide-core.wasm", "application/wasm"]],
]);

interface Player {
  id: number;
  socket?: WebSocket; // a bot has none
  pos?: Vector; // once it has been spawned
  motion: game.Motion;
  inputs: game.Input[];
  sequence: number;
  reloadedAt: number;
  hits: number;
}

const [levelFile = "", pageFolder = "", port = "8080", bots = "3"] = process.argv.slice(2);
const client = await start();
const world = await client.open("arena", { down: [0, 1], keep_ticks: 3600 * game.TICK_RATE });
const level = JSON.parse(readFileSync(levelFile, "utf8")) as Body[];
const crates = [0, 1, 2].map((row) => game.crateBody(90 + row, [410, 134 - 20 * row]));
await world.step({ spawn: [...level, ...crates] });

const players = new Map<Id, Player>();
const left: number[] = [];
let nextId = 100;

function join(socket?: WebSocket): Player {
  const player = { id: nextId++, inputs: [], sequence: 0, reloadedAt: 0, hits: 0 };
  const joined = { ...player, socket, motion: game.AT_REST };
  players.set(player.id, joined);
  return joined;
}

// ---- A tick ----

/** It wanders, hops, and now and then shoots at where somebody stands. */
function botInput({ id }: Player): game.Input {
  const others = [...players.values()].filter((other) => other.id !== id);
  const to = others[Math.floor(Math.random() * others.length)]?.pos;
  return {
    run: Math.round(1.4 * Math.sin(world.tick / (45 + 7 * (id % 5)) + id)),
    jump: Math.random() < 0.02,
    drop: Math.random() < 0.005,
    shot: to && Math.random() < 0.01 ? { to, seen: world.tick } : undefined,
  };
}

/** The ray is cast among the players as the shooter saw them. */
async function shoot(shooter: Player, { shot: aimed }: game.Input): Promise<Mark[]> {
  const from = shooter.pos;
  if (!aimed || !from || world.tick < shooter.reloadedAt) return [];
  shooter.reloadedAt = world.tick + TICKS_TO_RELOAD;
  const angle = Math.atan2(aimed.to[1] - from[1], aimed.to[0] - from[0]);
  const range = 2 * game.WIDTH;
  const to: Vector = [from[0] + range * Math.cos(angle), from[1] + range * Math.sin(angle)];
  const at = Math.min(Math.max(aimed.seen, world.tick - MOST_TICKS_FORGIVEN, 1), world.tick);
  const [[hit]] = await world.query({ type: "ray", from, to, at, ignore: [shooter.id] });

  const victim = hit && players.get(hit.id);
  const shot: game.Shot = { by: shooter.id, from, to: hit?.point ?? to, victim: victim?.id };
  if (victim) {
    victim.motion = game.knockedBack(shot);
    shooter.hits++;
  }
  return [{ type: "shot", data: shot }];
}

async function playTick(): Promise<void> {
  const present = [...players.values()];
  const newcomers = present.filter((player) => !player.pos);
  const turns = present.flatMap((player) => {
    const input = player.socket ? player.inputs.shift() : botInput(player);
    return input ? [{ player, input }] : [];
  });
  const shots = await Promise.all(turns.map(({ player, input }) => shoot(player, input)));
  const tick = await world.step({
    despawn: left.splice(0),
    spawn: newcomers.map(({ id, socket }) =>
      game.playerBody(id, 200 + ((id * 130) % 560), socket ? "player" : "bot"),
    ),
    ...game.commandsFor(turns.map(({ player, input }) => ({ ...player, input }))),
    mark: shots.flat(),
    want: ["exact", "hits", "ground", "marks"],
  });

  for (const { player, input } of turns) {
    player.motion = game.motionAfter(player.id, player.motion, input, tick);
    player.sequence++;
  }
  const places = new Map<Id, Vector>(tick.spawned.map(({ id, pos }) => [id, pos]));
  for (const [id, x, y] of tick.moved) places.set(id, [x, y]);
  const scores = present.map(({ id, hits }): [number, number] => [id, hits]);
  const snapshot = newcomers.length > 0 ? (await world.snapshot()).data : undefined;
  for (const player of present) {
    const { id, sequence, motion, inputs } = player;
    if (snapshot && !player.pos) send(player, { id, snapshot });
    else send(player, { tick, sequence, queued: inputs.length, motion, scores });
    player.pos = places.get(id) ?? player.pos;
  }
}

// ---- The network ----

function send({ socket }: Player, message: game.Welcome | game.Update): void {
  if (socket && socket.bufferedAmount > MOST_UNSENT_BYTES) socket.terminate();
  socket?.send(encode(message));
}

/** It throws at anything but an input. */
function readInput(bytes: Uint8Array): game.Input {
  const { run, jump, drop, shot } = decode(bytes) as game.Input;
  const numbers = shot ? [run, shot.to[0], shot.to[1], shot.seen] : [run];
  if (!numbers.every(Number.isFinite)) throw new TypeError("not an input");
  return { run: Math.sign(run), jump, drop, shot };
}

const http = createServer((request, response) => {
  const [file, type] = PAGE_FILES.get(request.url?.split("?")[0] ?? "") ?? [];
  if (!file) response.writeHead(404).end();
  else response.writeHead(200, { "content-type": type }).end(readFileSync(`${pageFolder}/${file}`));
});

new WebSocketServer({ server: http, maxPayload: 256 }).on("connection", (socket, { headers }) => {
  socket.on("error", () => socket.terminate());
  // Any page may open a WebSocket, so only this server's own is let in.
  if (headers.origin !== origin || players.size >= MOST_PLAYERS) {
    socket.close();
    return;
  }
  const player = join(socket);
  socket.on("message", (bytes: Buffer) => {
    try {
      if (player.inputs.push(readInput(bytes)) > MOST_QUEUED_INPUTS) socket.terminate();
    } catch {
      socket.terminate();
    }
  });
  socket.on("close", () => {
    players.delete(player.id);
    left.push(player.id);
  });
});

await new Promise<void>((listening) => http.listen(Number(port), "127.0.0.1", listening));
const origin = `http://127.0.0.1:${String((http.address() as AddressInfo).port)}`;
console.log(`Play at ${origin}/ in as many windows as you like. Ctrl-C ends the game.`);

for (let bot = 0; bot < Number(bots); bot++) join();
for (let due = performance.now(); ;) {
  await playTick();
  due = Math.max(due + 1000 / game.TICK_RATE, performance.now() - 100);
  await new Promise((wake) => setTimeout(wake, due - performance.now()));
}

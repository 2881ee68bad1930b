// Asks the daemon, through `collidectl view`.

import { Reader, toJson } from "viewer/msgpack.js";
import { ticksOf } from "viewer/packed.js";

/** @import * as T from "./types.js" */

const LEAN = "time_ms moved begin end despawned spawned changed cells marks".split(" ");
const DETAILED = [...LEAN, ..."continue hits crushed paths commands queries results".split(" ")];
const MOST_CONTACTS = 2000;
const STATUS_MS = 1000;

class Refusal extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @template Reply @param {string} op @param {object} request @returns {Promise<Reply>} */
async function call(op, request = {}) {
  let response, bytes;
  try {
    response = await fetch(`api/${op}?q=${encodeURIComponent(toJson(request))}`);
    bytes = new Uint8Array(await response.arrayBuffer());
  } catch {
    throw new Refusal("unreachable", "collidectl view has stopped");
  }
  if (!response.ok) {
    const code = response.status === 502 ? "unreachable" : "invalid";
    throw new Refusal(code, new TextDecoder().decode(bytes).trim());
  }
  const reply = /** @type {Reply & {error?: Refusal}} */ (new Reader(bytes).value());
  if (reply.error) throw new Refusal(reply.error.code, reply.error.message);
  return reply;
}

/**
 * @template Page
 * @param {string} op
 * @param {object} request
 * @param {(pages: Page[]) => boolean} isEnough
 */
async function pages(op, request, isEnough = () => false) {
  /** @type {(Page & {next?: string})[]} */
  const all = [];
  do all.push(await call(op, { ...request, cursor: all.at(-1)?.next }));
  while (all.at(-1)?.next && !isEnough(all));
  return all;
}

/**
 * Joins one list over the pages, until it has `enough`.
 * @template Item
 * @param {string} op
 * @param {string} name
 * @param {object} request
 * @returns {Promise<Item[]>}
 */
async function list(op, name, request, enough = Infinity) {
  /** @param {Record<string, Item[]>[]} all */
  const join = (all) => all.flatMap((page) => page[name] ?? []);
  return join(await pages(op, request, (all) => join(all).length >= enough));
}

/** @implements {T.Source} */
export class Daemon {
  /** @type {number | undefined} */
  #cellSize;
  /** @type {T.World["labels"]} */
  #labels;
  #cellSizeDueMs = 0;

  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }

  /** @returns {Promise<T.World>} */
  async world() {
    /**
     * @type {{first_tick: number, tick: number, tick_rate: number, epoch: string, down?: T.Vector}}
     */
    const { first_tick, tick, tick_rate, epoch, down } = await call("state", { ids: [] });
    if (performance.now() >= this.#cellSizeDueMs) {
      /** @type {{worlds: {name: string, hash_cell_size?: number}[]}} */
      const { worlds } = await call("status");
      // A tick in which nothing moved used no cells, so the last size stands.
      const size = worlds.find(({ name }) => name === this.name)?.hash_cell_size;
      this.#cellSize = size || this.#cellSize;
      /** @type {{worlds: {labels?: T.World["labels"]}[]}} */
      const described = await call("worlds");
      this.#labels = described.worlds[0]?.labels;
      this.#cellSizeDueMs = performance.now() + STATUS_MS;
    }
    const cellSize = this.#cellSize;
    return {
      name: this.name,
      first: first_tick,
      last: tick,
      rate: tick_rate,
      epoch,
      down,
      labels: this.#labels,
      cellSize,
    };
  }

  /** @type {T.Source["state"]} */
  async state(tick) {
    /** @type {T.State[]} */
    const all = await pages("state", { at: tick });
    return {
      tick,
      hash: all[0]?.hash ?? "",
      bodies: all.flatMap((page) => page.bodies),
      contacts: all.flatMap((page) => page.contacts),
    };
  }

  /** @type {T.Source["ticks"]} */
  async ticks(from, to, detailed) {
    const request = { from, to, packed: true, want: detailed ? DETAILED : LEAN };
    /** @type {Parameters<typeof ticksOf>[0][]} */
    const all = await pages("ticks", request, (read) => read.some((page) => page.ticks.length));
    return all.flatMap(ticksOf);
  }

  /** @type {T.Source["fields"]} */
  async fields(id, tick) {
    /** @type {T.State} */
    const { bodies } = await call("state", { at: tick, ids: [id], limit: 1 });
    return bodies[0];
  }

  /** @type {T.Source["track"]} */
  track(body, from, to, limit) {
    return list("track", "track", { body, from, to, limit }, limit);
  }

  /** @type {T.Source["contacts"]} */
  contacts(of, from, to) {
    return list("contacts", "contacts", { ...of, from, to, limit: MOST_CONTACTS }, MOST_CONTACTS);
  }

  /** @type {T.Source["tagged"]} */
  tagged(tag) {
    return list("resolve", "ids", { tag }, 1);
  }

  /** @type {T.Source["density"]} */
  async density(from, to, buckets) {
    /** @type {T.Density[]} */
    const all = await pages("timeline", { from, to, buckets });
    return {
      buckets: all.flatMap((page) => page.buckets),
      marks: all.flatMap((page) => page.marks),
    };
  }

  /** @type {T.Source["explain"]} */
  explain(a, b, at) {
    return call("explain", { a, b, at });
  }
}

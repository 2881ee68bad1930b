// One match, read from the daemon's replies that `collidectl export --html` put inside the page.

import { worldOf } from "viewer/daemon.js";
import { Reader } from "viewer/msgpack.js";
import { count, ticksOf } from "viewer/packed.js";

/** @import * as T from "./types.js" */

/**
 * The pages of each operation's replies.
 * @typedef {object} Replies
 * @property {{worlds: T.Match[]}[]} worlds
 * @property {{lives: T.LifeEvent[]}[]} lives
 * @property {{marks: T.Mark[]}[]} marks
 * @property {{contacts: T.Span[]}[]} contacts
 * @property {T.State[]} state
 * @property {T.TicksPage[]} ticks
 */

/** @param {string} base64 */
export async function openRecording(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const reader = new Reader(new Uint8Array(await new Response(stream).arrayBuffer()));
  /** @type {Record<string, unknown[]>} */
  const replies = {};
  while (reader.at < reader.bytes.length)
    (replies[String(reader.value())] ??= []).push(reader.value());
  return new Recording(/** @type {Replies} */ (replies));
}

/** @implements {T.Source} */
class Recording {
  isDaemon = false;
  hasSuccessor = false;
  #world;
  #lives;
  #marks;
  #contacts;
  #ticks;
  /** @type {T.State[]} */
  #states = [];

  /** @param {Replies} replies */
  constructor({ worlds, lives, marks, contacts, state, ticks }) {
    const match = worlds[0]?.worlds[0] ?? { name: "" };
    this.name = match.name;
    this.uid = match.uid ?? "";
    this.#lives = lives.flatMap((page) => page.lives);
    this.#marks = marks.flatMap((page) => page.marks);
    this.#contacts = contacts.flatMap((page) => page.contacts);
    this.#ticks = ticks.flatMap(ticksOf);
    const [first, last] = [this.#ticks[0]?.tick ?? 0, this.#ticks.at(-1)?.tick ?? 0];
    const isExcerpt = first > 1 || last < (match.tick ?? 0);
    this.#world = { ...worldOf({ ...match, loaded: false }, first, last), isExcerpt };
    for (const page of state) {
      const before = this.#states.at(-1);
      if (before?.tick === page.tick) {
        before.bodies = before.bodies.concat(page.bodies);
        before.contacts = before.contacts.concat(page.contacts);
      } else {
        this.#states.push(page);
      }
    }
  }

  async world() {
    return this.#world;
  }

  /** @type {T.Source["stateBefore"]} */
  async stateBefore(tick) {
    const state = this.#states.findLast((kept) => kept.tick < tick);
    if (!state) throw new Error(`tick ${tick} is not in this recording`);
    return state;
  }

  /** @param {number} from @param {number} to */
  async ticks(from, to) {
    const { first } = this.#world;
    return this.#ticks.slice(from - first, to - first + 1);
  }

  /** @type {T.Source["follow"]} */
  async follow(_ids, from, to) {
    const state = await this.stateBefore(from);
    return { state, ticks: await this.ticks(state.tick + 1, to) };
  }

  /** @param {number} from @param {number} to */
  async lives(from, to) {
    return this.#lives.filter(([tick]) => tick >= from && tick <= to);
  }

  /** @type {T.Source["marks"]} */
  async marks(from, to, type) {
    return this.#marks.filter(
      (mark) => mark.tick >= from && mark.tick <= to && (type ?? mark.type) === mark.type,
    );
  }

  /** @type {T.Source["contacts"]} */
  async contacts(of, from, to) {
    return this.#contacts.filter(
      ({ pair, a, b, begin, end }) =>
        ("pair" in of ? pair === of.pair : a === of.body || b === of.body) &&
        begin <= to &&
        (end ?? Infinity) >= from,
    );
  }

  /** @type {T.Source["density"]} */
  async density(from, to, buckets) {
    const size = Math.ceil((to - from + 1) / buckets);
    const all = [];
    for (let start = from; start <= to; start += size) {
      const bucket = { from: start, to: Math.min(to, start + size - 1), begins: 0, ends: 0 };
      for (const tick of await this.ticks(bucket.from, bucket.to)) {
        bucket.begins += count(tick, "begin");
        bucket.ends += count(tick, "end");
      }
      all.push(bucket);
    }
    return all;
  }

  /** @type {T.Source["explain"]} */
  async explain(a, b, tick) {
    const command = `collidectl explain ${a} ${b} --at ${tick} --world ${this.name}`;
    throw new Error(`The reasons need a daemon. For those, run: ${command}`);
  }
}

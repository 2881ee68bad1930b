// The ticks inside an exported page, as `collidectl export --html` wrote them.

import { Reader } from "viewer/msgpack.js";
import { count, eachMoved, events, ticksOf } from "viewer/packed.js";

/** @import * as T from "./types.js" */

/** @param {string} base64 */
export async function openRecording(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Recording(new Reader(new Uint8Array(await new Response(stream).arrayBuffer())));
}

/** @implements {T.Source} */
class Recording {
  #world;
  /** @type {T.State[]} */
  #states = [];
  /** @type {T.Tick[]} */
  #ticks = [];

  /** @param {Reader} reader */
  constructor(reader) {
    this.#world = /** @type {T.World} */ (reader.value());
    while (reader.at < reader.bytes.length) {
      const page = /** @type {T.State | Parameters<typeof ticksOf>[0]} */ (reader.value());
      const last = this.#states.at(-1);
      if ("ticks" in page) {
        this.#ticks.push(...ticksOf(page));
      } else if (last?.tick === page.tick) {
        last.bodies = last.bodies.concat(page.bodies);
        last.contacts = last.contacts.concat(page.contacts);
      } else {
        this.#states.push(page);
      }
    }
  }

  /** @param {number} from @param {number} to */
  #between(from, to) {
    const first = this.#ticks[0]?.tick ?? 0;
    return this.#ticks.slice(Math.max(0, from - first), Math.max(0, to - first + 1));
  }

  async world() {
    return this.#world;
  }

  /** @type {T.Source["state"]} */
  async state(tick) {
    const state = this.#states.findLast((kept) => kept.tick <= tick);
    if (!state) throw new Error(`tick ${tick} is not in this recording`);
    return state;
  }

  /** @type {T.Source["ticks"]} */
  async ticks(from, to) {
    return this.#between(from, to);
  }

  async fields() {
    return undefined;
  }

  /** @type {T.Source["track"]} */
  async track(id, from, to, limit = Infinity) {
    /** @type {T.Waypoint[]} */
    const track = [];
    const [state] = this.#states;
    const start = state?.bodies.find((body) => body.id === id);
    if (state && start && from <= state.tick + 1 && start.parent === undefined)
      track.push([state.tick, ...start.pos]);
    for (const tick of this.#between(from, to)) {
      if (track.length >= limit) break;
      const born = tick.spawned.find((body) => body.id === id);
      if (born && (born.parent === undefined || limit === 1)) track.push([tick.tick, ...born.pos]);
      eachMoved(tick, (moved, x, y) => moved === id && track.push([tick.tick, x, y]));
    }
    return track;
  }

  /** @type {T.Source["contacts"]} */
  async contacts(of, from, to) {
    /** @param {T.ContactEvent} event */
    const wanted = ({ pair, a, b }) =>
      "pair" in of ? pair === of.pair : a === of.body || b === of.body;
    /** @type {T.Span[]} */
    const spans = [];
    /** @param {T.ContactEvent} event */
    const open = ({ pair, a, b, since = 0 }) => spans.push({ pair, a, b, begin: since, end: null });
    const state = await this.state(from);
    state.contacts.filter(wanted).forEach(open);
    for (const tick of this.#between(state.tick + 1, to)) {
      for (const { a, b } of events(tick, "end").filter(wanted)) {
        const span = spans.findLast((held) => held.a === a && held.b === b);
        if (span) span.end = tick.tick;
      }
      events(tick, "begin").filter(wanted).forEach(open);
    }
    return spans.filter(({ end }) => end === null || end > from);
  }

  /** @type {T.Source["tagged"]} */
  async tagged(tag) {
    const later = this.#ticks.flatMap(({ spawned, changed }) => spawned.concat(changed));
    const bodies = later.concat(this.#states[0]?.bodies ?? []);
    return [...new Set(bodies.filter((body) => body.tag === tag).map(({ id }) => id))];
  }

  /** @type {T.Source["density"]} */
  async density(from, to, buckets) {
    const size = Math.ceil((to - from + 1) / buckets);
    /** @type {T.Density} */
    const density = { buckets: [], marks: [] };
    for (let start = from; start <= to; start += size) {
      const bucket = {
        from: start,
        to: Math.min(to, start + size - 1),
        begins: 0,
        ends: 0,
        hits: 0,
      };
      for (const tick of this.#between(bucket.from, bucket.to)) {
        bucket.begins += count(tick, "begin");
        bucket.ends += count(tick, "end");
        bucket.hits += count(tick, "hits");
        for (const mark of tick.marks) density.marks.push({ ...mark, tick: tick.tick });
      }
      density.buckets.push(bucket);
    }
    return density;
  }

  /** @type {T.Source["explain"]} */
  async explain(a, b, tick) {
    const command = `collidectl explain ${a} ${b} --at ${tick} --world ${this.#world.name}`;
    throw new Error(`An exported page has no daemon to ask. Run: ${command}`);
  }
}

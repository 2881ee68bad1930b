// Reads where a body or some marks were: all the places, or a stratified sample of them.

import { replay } from "viewer/motion.js";
import { markText } from "viewer/rows.js";
import { firstFrom } from "viewer/scan.js";
import { hasWords } from "viewer/text.js";

/** @import { History, Life } from "./history.js" */
/** @import * as T from "./types.js" */

/**
 * Gives the places in a range of ticks. A mark with no body to place it by has undefined.
 * @typedef {(from: number, to: number) => Promise<(T.Vector | undefined)[]>} Read
 */
/**
 * It has one place in about each `stride` ticks, out of `total` places in all.
 * @typedef {{read: Read, stride: number, total: number}} Sample
 */

/** The sizes of the samples. A body's come from snapshots, but each mark needs a replay. */
const TICK_SAMPLES = [250, 2000];
const MARK_SAMPLES = [100, 500];
/** A sample of more than one in so many would take about as long as reading them all. */
const LEAST_TICK_STRIDE = 32;
const LEAST_MARK_STRIDE = 2;
/** Marks this near are asked for together, since a second request would replay about as much. */
const NEAR_TICKS = 32;

export class BodyPlaces {
  noun = "tick";

  /** @param {T.Source} source @param {Life} life */
  constructor(source, life) {
    this.source = source;
    this.life = life;
    this.from = life.from;
  }

  /** The last tick that may have one. */
  get to() {
    return this.life.to - 1;
  }

  /** @type {Read} */
  async read(from, to) {
    const { id } = this.life;
    /** @type {T.Vector[]} */
    const places = [];
    await replay(this.source, [id], from, to, ({ bodies }) => {
      const body = bodies.get(id);
      if (body) places.push([body.endX, body.endY]);
    });
    return places;
  }

  /** @param {number} first @param {number} last @returns {Sample[]} */
  samples(first, last) {
    const { source, life } = this;
    const total = (life.parts ?? [life])
      .map(({ from, to }) => Math.max(0, Math.min(to, last + 1) - Math.max(from, first)))
      .reduce((sum, ticks) => sum + ticks);
    return TICK_SAMPLES.map((size) => Math.ceil((last - first + 1) / size))
      .filter((stride) => stride >= LEAST_TICK_STRIDE)
      .map((stride) => ({
        stride,
        total,
        read: async (from, to) => {
          const track = (await source.sample?.(life.id, from, to, stride)) ?? [];
          return track.map(([, x, y]) => /** @type {T.Vector} */ ([x, y]));
        },
      }));
  }
}

export class MarkPlaces {
  noun = "mark";
  to = Infinity;
  /**
   * The marks that have been asked about, so that none is asked about twice.
   * @type {Map<T.Mark, T.Vector | undefined>}
   */
  #known = new Map();
  #fits;

  /** @param {T.Source} source @param {History} history @param {string} type @param {string} words */
  constructor(source, history, type, words) {
    const has = hasWords(words);
    this.source = source;
    this.history = history;
    this.type = type;
    this.#fits = (/** @type {T.Mark} */ mark) => !words || has(markText(history, mark));
  }

  get from() {
    return this.#ofType[0]?.tick ?? 1;
  }

  get #ofType() {
    return this.history.marksByType.get(this.type) ?? [];
  }

  /** @type {Read} */
  read(from, to) {
    return this.#place(within(this.#ofType, from, to).filter(this.#fits));
  }

  /** @param {number} first @param {number} last @returns {Sample[]} */
  samples(first, last) {
    const marks = within(this.#ofType, first, last).filter(this.#fits);
    return MARK_SAMPLES.filter((size) => marks.length >= LEAST_MARK_STRIDE * size).map((size) => {
      const chosen = oneOfEach(marks, size);
      return {
        stride: Math.ceil((last - first + 1) / size),
        total: marks.length,
        read: (from, to) => this.#place(within(chosen, from, to)),
      };
    });
  }

  /** @param {T.Mark[]} marks in order */
  async #place(marks) {
    const all = this.#ofType;
    /** @type {[from: number, to: number][]} */
    const ranges = [];
    for (const { tick } of marks.filter((mark) => !this.#known.has(mark))) {
      const range = ranges.at(-1);
      // Each mark of the type within a range is placed, and costs as much as a wanted one.
      const isNext = range && firstFrom(all, range[1] + 1) === firstFrom(all, tick);
      if (range && (isNext || tick - range[1] <= NEAR_TICKS)) range[1] = tick;
      else ranges.push([tick, tick]);
    }
    for (const [from, to] of ranges) {
      const placed = await this.source.marks(from, to, this.type);
      for (const [index, mark] of within(all, from, to).entries())
        this.#known.set(mark, placed[index]?.pos);
    }
    return marks.map((mark) => this.#known.get(mark));
  }
}

/** @param {T.Mark[]} marks @param {number} from @param {number} to */
function within(marks, from, to) {
  return marks.slice(firstFrom(marks, from), firstFrom(marks, to + 1));
}

/**
 * One from each of `count` equal runs. Which one varies, or marks that players make in turn could all
 * be one player's. The choice is seeded (Lehmer's generator), so a link always shows the same.
 * @param {T.Mark[]} marks
 * @param {number} count
 */
function oneOfEach(marks, count) {
  const modulus = 2 ** 31 - 1;
  let seed = count;
  return Array.from({ length: count }, (_, run) => {
    const start = Math.floor((run * marks.length) / count);
    const end = Math.floor(((run + 1) * marks.length) / count);
    seed = (seed * 48_271) % modulus;
    return marks[start + Math.floor((seed / modulus) * (end - start))];
  }).filter((mark) => mark !== undefined);
}

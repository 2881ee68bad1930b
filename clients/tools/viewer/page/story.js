// All that happened to one body, or between two, in order.

import { Scan } from "viewer/scan.js";
import { byId } from "viewer/scene.js";

/** @import { History, Life, Naming } from "./history.js" */
/** @import * as T from "./types.js" */

/**
 * @typedef {{type: "contact", tick: number, span: T.Span, other: T.Id}
 *   | {type: "mark", tick: number, mark: T.Mark}
 *   | {type: "spawn" | "renaming", tick: number, naming: Naming}
 *   | {type: "end", tick: number, life: Life}} Entry
 */

const PART_TICKS = 20_000;
/** The order within a tick. */
const TYPES = ["spawn", "renaming", "contact", "mark", "end"];

export class Story {
  /** @type {Entry[]} */
  entries = [];
  /** @type {Map<string, Entry & {type: "contact"}>} */
  contacts = new Map();
  /**
   * Kept, so that an entry stays the same object while the story grows.
   * @type {Map<object, Entry>}
   */
  #others = new Map();
  #first = 0;

  /**
   * @param {T.Source} source
   * @param {History} history
   * @param {[Life, ...Life[]]} lives one or two
   * @param {() => void} changed
   */
  constructor(source, history, lives, changed) {
    this.history = history;
    this.lives = lives;
    /** The first tick that has them all. */
    this.from = Math.max(...lives.map(({ from }) => from));
    /** Whether some of it is older than the log. */
    this.lacksStart = lives.every(({ isOlderThanLog }) => isOlderThanLog);
    // A wall has everyone's contacts, so a pair's are asked of the other.
    const { id: body } = lives.find(({ namings }) => namings[0]?.kind !== "wall") ?? lives[0];
    this.scan = new Scan(
      this.from,
      async (from, to) => {
        // A contact that ends in `from` last held in the tick before.
        const overlap = from > this.from && from > this.#first ? 1 : 0;
        const last = Math.min(to, this.to);
        if (from - overlap <= last)
          for (const span of await source.contacts({ body }, from - overlap, last)) this.#add(span);
        this.#collect();
      },
      changed,
    );
    this.#collect();
  }

  /** The first tick that lacks one of them. */
  get to() {
    return Math.min(...this.lives.map(({ to }) => to));
  }

  /** @param {T.World} world */
  refresh({ first }) {
    const { through, isComplete } = this.history.scan;
    this.#first = first;
    this.lacksStart ||= first > this.scan.through + 1;
    if (isComplete) void this.scan.advance(first, through, PART_TICKS);
  }

  /** @param {T.Span} span */
  #add(span) {
    const { a, b, begin } = span;
    const isOurs = this.lives.every(
      ({ id, from, to, isOlderThanLog }) =>
        (id === a || id === b) && begin < to && (isOlderThanLog || begin >= from),
    );
    if (!isOurs) return;
    const key = `${a} ${b} ${begin}`;
    const known = this.contacts.get(key);
    const other = a === this.lives[0].id ? b : a;
    if (known) known.span = span;
    else this.contacts.set(key, { type: "contact", tick: begin, span, other });
  }

  #collect() {
    const [life, other] = this.lives;
    /** @param {object} cause @param {Entry} entry */
    const keep = (cause, entry) => this.#others.has(cause) || this.#others.set(cause, entry);
    const shared = other && new Set(this.history.marksOf(other));
    for (const mark of this.history.marksOf(life))
      if (shared?.has(mark) ?? true) keep(mark, { type: "mark", tick: mark.tick, mark });
    for (const part of other ? [] : (life.parts ?? [life])) {
      for (const [index, naming] of part.namings.entries())
        keep(naming, { type: index ? "renaming" : "spawn", tick: naming.tick, naming });
      if (part.to < Infinity) keep(part, { type: "end", tick: part.to, life: part });
    }
    // A respawn in the tick of an end follows that end.
    const ends = new Set(life.parts?.map(({ to }) => to));
    /** @param {Entry} entry */
    const rank = ({ type, tick }) =>
      TYPES.indexOf(type) +
      (ends.has(tick) && type !== "mark" && type !== "end" ? TYPES.length : 0);
    const contacts = [...this.contacts.values()].sort(
      (one, next) => one.tick - next.tick || byId({ id: one.other }, { id: next.other }),
    );
    this.entries = [...this.#others.values(), ...contacts].sort(
      (one, next) => one.tick - next.tick || rank(one) - rank(next),
    );
  }
}

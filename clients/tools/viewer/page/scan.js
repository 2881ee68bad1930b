// Reads a range of the log a part at a time, and goes on as the log grows.

import { Refusal } from "viewer/api.js";

/** After it has caught up, or failed, it waits this long. */
const REST_MS = 400;
/** How long a paced part should take. Other long reads wait behind it. */
const PART_MS = 300;
/** A paced part's length in strides, and by what factor it may grow at once. */
const LEAST_STRIDES = 16;
const MOST_STRIDES = 1024;
const MOST_GROWTH = 4;
const USUAL_STRIDE = 16;

export class Scan {
  /** Why the last part could not be read. It is tried again. */
  error = "";
  #from;
  #to = Infinity;
  #busy = false;
  #hasCaughtUp = false;
  #read;
  #changed;

  /**
   * @param {number} from
   * @param {(from: number, to: number) => Promise<void>} read changes nothing if it fails
   * @param {() => void} changed
   */
  constructor(from, read, changed) {
    this.#from = from;
    /** The last tick that has been read. */
    this.through = from - 1;
    this.#read = read;
    this.#changed = changed;
  }

  /** Once true it stays so, though a running match keeps a little ahead. */
  get isComplete() {
    return this.#hasCaughtUp;
  }

  /** What to tell someone who is waiting for it. */
  get progress() {
    return this.error || this.isComplete ? this.error : `Reading the log: ${this.percent}%`;
  }

  get percent() {
    return Math.floor((100 * (this.through - this.#from + 1)) / (this.#to - this.#from + 1));
  }

  /**
   * Reads the next part, unless one is being read. Call it again after each change.
   * @param {number} first the oldest tick in the log
   * @param {number} to
   * @param {number} partTicks
   */
  async advance(first, to, partTicks) {
    if (this.#busy) return;
    const from = Math.max(first, this.through + 1);
    if (from > to) {
      if (!this.#hasCaughtUp) this.#changed();
      this.#hasCaughtUp = true;
      return;
    }
    const last = Math.min(to, from + partTicks - 1);
    [this.#busy, this.#to] = [true, to];
    try {
      await this.#read(from, last);
      [this.through, this.error] = [last, ""];
      this.#hasCaughtUp ||= last === to;
    } catch (error) {
      this.error = Refusal.from(error).message;
    }
    if (this.error || last === to) {
      this.#changed();
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
    }
    this.#busy = false;
    this.#changed();
  }
}

/** For reads that replay the world, whose cost a tick is known only by trying. */
export class PacedScan extends Scan {
  #strides = LEAST_STRIDES;
  #stride;

  /**
   * @param {number} from
   * @param {(from: number, to: number) => Promise<void>} read changes nothing if it fails
   * @param {() => void} changed
   * @param {number} stride each part but the last is a multiple of this many ticks
   */
  constructor(from, read, changed, stride = USUAL_STRIDE) {
    /** @type {typeof read} */
    const timed = async (first, last) => {
      const startedMs = performance.now();
      await read(first, last);
      const growth = Math.min(MOST_GROWTH, PART_MS / (performance.now() - startedMs));
      const strides = Math.round((growth * (last - first + 1)) / stride);
      this.#strides = Math.max(LEAST_STRIDES, Math.min(MOST_STRIDES, strides));
    };
    super(from, timed, changed);
    this.#stride = stride;
  }

  /** @override @param {number} first @param {number} to */
  advance(first, to) {
    return super.advance(first, to, this.#strides * this.#stride);
  }
}

/**
 * The index of the first item whose tick is at least `tick`.
 * @param {{tick: number}[]} items in order of tick
 * @param {number} tick
 */
export function firstFrom(items, tick) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((items[middle]?.tick ?? 0) < tick) low = middle + 1;
    else high = middle;
  }
  return low;
}

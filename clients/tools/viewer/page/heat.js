// A heat map: where the selected body has spent its ticks, or where the marks of one type were.
//
// The daemon replays every body to place one, which takes long in a large match. So the match is read
// in passes: a small sample, a larger one, and then all of it. Only a finished pass is drawn, since
// part of one would show the start of the match as if it were the whole.

import { HeatGrid } from "viewer/heat-grid.js";
import { BodyPlaces, MarkPlaces } from "viewer/heat-places.js";
import { PacedScan } from "viewer/scan.js";
import { counted, grouped } from "viewer/text.js";

/** @import { Camera } from "./camera.js" */
/** @import { Read, Sample } from "./heat-places.js" */
/** @import { History, Life } from "./history.js" */
/** @import * as T from "./types.js" */
/** @typedef {{scan: PacedScan, grid: HeatGrid, to: number, sample?: Sample}} Pass */

/** Squares are at least this many pixels wide. A small sample cannot tell finer ones apart. */
const LEAST_PIXELS = 10;
const SMALL_SAMPLE_PIXELS = 20;
const SMALL_SAMPLE = 1000;

export class Heat {
  /** @type {Pass[]} */
  #passes = [];
  #source;
  #places;
  #changed;

  /**
   * @param {T.Source} source
   * @param {History} history
   * @param {Life | string} subject a body, or a type of mark
   * @param {string} words that a mark must have
   * @param {() => void} changed
   */
  constructor(source, history, subject, words, changed) {
    this.words = words;
    this.history = history;
    this.subject = subject;
    this.#source = source;
    this.#changed = changed;
    this.#places =
      typeof subject === "string"
        ? new MarkPlaces(source, history, subject, words)
        : new BodyPlaces(source, subject);
  }

  /** The pass that is drawn. */
  get shown() {
    return this.#passes.findLast(({ scan }) => scan.isComplete);
  }

  /** The pass that is being read. The last goes on as the log grows. */
  get #current() {
    return this.#passes.find(({ scan }) => !scan.isComplete) ?? this.#passes.at(-1);
  }

  /** @param {string} loss why no more of the log can be read, if that is so */
  summary(loss) {
    const [{ shown }, current] = [this, this.#current];
    if (!shown || !current) return loss || (current ?? this.history).scan.progress;
    const { noun } = this.#places;
    const { placed, unplaced } = shown.grid;
    const { error, percent } = current.scan;
    const joint = shown.sample ? "including" : "and";
    const rest = unplaced ? `, ${joint} ${grouped(unplaced)} with no body to place it by` : "";
    if (!shown.sample)
      return counted(placed, noun, `${noun}s`) + rest + (error && `. ${loss || error}`);
    const all = counted(shown.sample.total, noun, `${noun}s`);
    const next = current.sample ? "a larger sample" : "them all";
    const progress = loss || error || `Reading ${next}: ${percent}%`;
    return `a sample of ${grouped(placed + unplaced)} spread over all ${all}${rest}. ${progress}`;
  }

  /** @param {T.World} world */
  refresh({ first }) {
    const { through, isComplete } = this.history.scan;
    if (!isComplete) return;
    const last = Math.min(through, this.#places.to);
    if (this.#passes.length === 0) this.#plan(Math.max(first, this.#places.from), last);
    const pass = this.#current;
    void pass?.scan.advance(first, Math.min(last, pass.to));
  }

  /** @param {CanvasRenderingContext2D} context @param {Camera} camera */
  draw(context, camera) {
    const { grid, sample } = this.shown ?? {};
    const isSmall = grid && sample && grid.placed < SMALL_SAMPLE;
    grid?.draw(context, camera, isSmall ? SMALL_SAMPLE_PIXELS : LEAST_PIXELS);
  }

  /** @param {number} first @param {number} last */
  #plan(first, last) {
    /** @param {Read} read @param {Sample} [sample] @returns {Pass} */
    const pass = (read, sample) => {
      const grid = new HeatGrid();
      /** @param {number} from @param {number} to */
      const count = async (from, to) => {
        for (const place of await read(from, to)) grid.add(place);
      };
      const scan = new PacedScan(first, count, this.#changed, sample?.stride);
      return { scan, grid, sample, to: sample ? last : Infinity };
    };
    const samples = this.#source.sample ? this.#places.samples(first, last) : [];
    this.#passes = [
      ...samples.map((sample) => pass(sample.read, sample)),
      pass((from, to) => this.#places.read(from, to)),
    ];
  }
}

// A heat map: where the selected body has spent its ticks, or where the marks of one type were.

import { partTicks, replay } from "viewer/motion.js";
import { markText } from "viewer/rows.js";
import { Scan } from "viewer/scan.js";
import { counted, grouped, hasWords } from "viewer/text.js";

/** @import { Camera } from "./camera.js" */
/** @import { History, Life } from "./history.js" */
/** @import { Scene } from "./scene.js" */
/** @import * as T from "./types.js" */

/** Squares are at least this many pixels wide. */
const LEAST_PIXELS = 10;

export class Heat {
  /** @type {[x: number, y: number, weight: number][]} */
  #places = [];
  #placed = 0;
  #unplaced = 0;
  /** The places, added up in squares of one size. */
  #grid = {
    size: 0,
    places: 0,
    most: 0,
    squares: /** @type {Map<string, number[]>} */ (new Map()),
  };

  /**
   * @param {T.Source} source
   * @param {History} history
   * @param {Life | string} subject a body, or a type of mark
   * @param {string} words that a mark must have
   * @param {() => void} changed
   */
  constructor(source, history, subject, words, changed) {
    const fits = hasWords(words);
    this.words = words;
    this.history = history;
    this.subject = subject;
    /** @param {number} from @param {number} to */
    const read = async (from, to) => {
      if (typeof subject !== "string")
        return replay(source, [subject.id], from, to, ({ bodies }) => {
          const body = bodies.get(subject.id);
          this.#add(body && [body.endX, body.endY]);
        });
      for (const mark of await source.marks(from, to, subject))
        if (fits(markText(history, mark))) this.#add(mark.pos);
    };
    const from =
      typeof subject === "string" ? history.marksByType.get(subject)?.[0]?.tick : subject.from;
    this.scan = new Scan(from ?? 1, read, changed);
  }

  get summary() {
    if (this.scan.progress) return this.scan.progress;
    if (typeof this.subject !== "string") return counted(this.#placed, "tick", "ticks");
    const rest = this.#unplaced
      ? `, and ${grouped(this.#unplaced)} with no body to place it by`
      : "";
    return counted(this.#placed, "mark", "marks") + rest;
  }

  /** @param {T.World} world @param {Scene | undefined} scene */
  refresh({ first }, scene) {
    const { through, isComplete } = this.history.scan;
    const end = typeof this.subject === "string" ? Infinity : this.subject.to;
    if (isComplete) void this.scan.advance(first, Math.min(through, end - 1), partTicks(scene));
  }

  /** @param {CanvasRenderingContext2D} context @param {Camera} camera */
  draw(context, camera) {
    const size = 2 ** Math.ceil(Math.log2(LEAST_PIXELS / camera.zoom));
    const { squares, most } = this.#gridOf(size);
    for (const [column = 0, row = 0, weight = 0] of squares.values()) {
      const [x, y] = camera.toPixel(column * size, row * size);
      const [endX, endY] = camera.toPixel((column + 1) * size, (row + 1) * size);
      // By the logarithm, so that a place of long waiting does not hide the way there.
      const heat = Math.log1p(weight) / Math.log1p(most);
      context.fillStyle = `hsl(${60 * heat} 100% ${35 + 25 * heat}% / ${0.3 + 0.55 * heat})`;
      context.fillRect(x, y, endX - x, endY - y);
    }
  }

  /** @param {T.Vector | undefined} place */
  #add(place) {
    if (!place) return void this.#unplaced++;
    const last = this.#places.length > this.#grid.places ? this.#places.at(-1) : undefined;
    if (last?.[0] === place[0] && last[1] === place[1]) last[2]++;
    else this.#places.push([...place, 1]);
    this.#placed++;
  }

  /** @param {number} size */
  #gridOf(size) {
    if (this.#grid.size !== size) this.#grid = { size, places: 0, most: 0, squares: new Map() };
    const grid = this.#grid;
    for (const [x, y, weight] of this.#places.slice(grid.places)) {
      const [column, row] = [Math.floor(x / size), Math.floor(y / size)];
      const total = weight + (grid.squares.get(`${column} ${row}`)?.[2] ?? 0);
      grid.squares.set(`${column} ${row}`, [column, row, total]);
      grid.most = Math.max(grid.most, total);
    }
    grid.places = this.#places.length;
    return grid;
  }
}

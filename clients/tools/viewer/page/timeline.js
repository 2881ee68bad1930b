// The strip of time: how many events each stretch had, the game's marks, and the playhead.

import { find, sharpContext, wheelFactor } from "viewer/dom.js";
import { FONT, INK, PHASES } from "viewer/palette.js";

/** @import { Player } from "./player.js" */
/** @import { Density } from "./types.js" */

const BUCKET_PIXELS = 4;
const LEAST_TICKS = 20;
const MARK_PIXELS = 6;
// The rows of the strip: marks, then bars, then the axis.
const BARS_TOP = 18;
const BARS_BOTTOM = 55;
/** A growing log is read again no oftener than this, and less often if reading is slow. */
const REFRESH_MS = 1000;

export class Timeline {
  /** @type {Density} */
  #density = { buckets: [], marks: [] };
  /**
   * The ticks on show, if not all of them.
   * @type {[number, number] | undefined}
   */
  #window;
  #canvas = find("timeline", HTMLCanvasElement);
  #width = 1;
  #asked = "";
  #reading = false;
  #resting = false;
  /** A zoom does not wait for the rest to end. */
  #zoomed = false;

  /** @param {Player} player @param {() => void} changed */
  constructor(player, changed) {
    this.player = player;
    this.changed = changed;
    new ResizeObserver(() => {
      this.#width = Math.max(1, this.#canvas.clientWidth);
      changed();
    }).observe(this.#canvas);
    this.#listen();
  }

  /** @returns {[number, number]} */
  get #range() {
    const { first = 0, last = 0 } = this.player.world ?? {};
    if (!this.#window) return [first, Math.max(last, first + 1)];
    const [from, to] = this.#window;
    const { tick } = this.player;
    const shift = tick > to ? tick - to : Math.min(0, tick - from);
    return (this.#window = [from + shift, to + shift]);
  }

  /** @param {number} tick */
  #x(tick) {
    const [from, to] = this.#range;
    return 1 + ((tick - from) / (to - from)) * (this.#width - 2);
  }

  /** @param {number} x */
  #tickAt(x) {
    const [from, to] = this.#range;
    return from + ((x - 1) / (this.#width - 2)) * (to - from);
  }

  /**
   * Shows `factor` times fewer ticks, around the playhead.
   * @param {number} factor
   */
  zoomBy(factor) {
    const { first = 0, last = 0 } = this.player.world ?? {};
    const [from, to] = this.#range;
    const length = Math.max(LEAST_TICKS, Math.round((to - from) / factor));
    const start = Math.max(
      first,
      Math.min(last - length, Math.round(this.player.tick - length / 2)),
    );
    this.#window = length < last - first ? [start, start + length] : undefined;
    this.#zoomed = true;
    this.changed();
  }

  /**
   * Goes to the next mark on show, or with -1 to the one before.
   * @param {1 | -1} way
   */
  seekMark(way) {
    const { marks } = this.#density;
    const beyond = marks.filter(({ tick }) => (tick - this.player.tick) * way > 0);
    const mark = beyond.at(way > 0 ? 0 : -1);
    if (mark) this.player.seek(mark.tick);
  }

  async refresh() {
    const { source, world, trouble } = this.player;
    if (!world || trouble || this.#reading || (this.#resting && !this.#zoomed)) return;
    const from = Math.max(1, world.first, this.#range[0]);
    const to = Math.min(world.last, this.#range[1]);
    const buckets = Math.ceil(this.#width / BUCKET_PIXELS);
    const question = `${world.epoch} ${from} ${to} ${buckets}`;
    if (question === this.#asked || buckets < 2) return;
    this.#reading = this.#resting = true;
    this.#zoomed = false;
    const started = performance.now();
    try {
      this.#density =
        to < from ? { buckets: [], marks: [] } : await source.density(from, to, buckets);
      this.#asked = question;
      this.changed();
    } catch {
      // The old bars stay until the next try. The player reports a daemon that is lost.
    }
    this.#reading = false;
    const wake = () => {
      this.#resting = false;
      this.changed();
    };
    setTimeout(wake, Math.max(REFRESH_MS, 10 * (performance.now() - started)));
  }

  draw() {
    const context = sharpContext(this.#canvas);
    const { world, playhead, tick } = this.player;
    context.clearRect(0, 0, this.#width, 2 * BARS_BOTTOM);
    context.fillStyle = INK.ground;
    context.fillRect(0, BARS_TOP - 2, this.#width, BARS_BOTTOM - BARS_TOP + 2);
    if (!world) return;
    context.font = FONT;
    this.#drawBars(context);
    this.#drawAxis(context);
    this.#drawMarks(context);
    context.fillStyle = INK.selected;
    context.fillRect(
      Math.round(this.#x(playhead)) - 1,
      BARS_TOP - 4,
      2,
      BARS_BOTTOM - BARS_TOP + 8,
    );
    const range = { ariaValueMin: world.first, ariaValueMax: world.last, ariaValueNow: tick };
    Object.assign(this.#canvas, range);
  }

  /** @param {CanvasRenderingContext2D} context */
  #drawBars(context) {
    const { buckets } = this.#density;
    const most = Math.max(...buckets.map(({ begins, ends }) => begins + ends));
    for (const { from, to, begins, ends } of buckets) {
      if (begins + ends === 0) continue;
      // By the square root, so that one burst does not flatten the rest.
      const height = Math.max(2, Math.sqrt((begins + ends) / most) * (BARS_BOTTOM - BARS_TOP));
      const lower = Math.round((height * begins) / (begins + ends));
      const left = Math.round(this.#x(from - 0.5));
      const width = Math.max(1, Math.round(this.#x(to + 0.5)) - left - 1);
      context.globalAlpha = from <= this.player.tick ? 0.9 : 0.4;
      context.fillStyle = PHASES.begin;
      context.fillRect(left, BARS_BOTTOM - lower, width, lower);
      context.fillStyle = PHASES.end;
      context.fillRect(left, BARS_BOTTOM - Math.round(height), width, Math.round(height) - lower);
    }
    context.globalAlpha = 1;
  }

  /** @param {CanvasRenderingContext2D} context */
  #drawAxis(context) {
    const [from, to] = this.#range;
    const least = Math.max(1, ((to - from) * 90) / this.#width);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10);
    context.fillStyle = INK.dim;
    for (let tick = Math.ceil(from / step) * step; tick <= to; tick += step) {
      const x = Math.round(this.#x(tick));
      const text = tick.toLocaleString("en");
      context.fillRect(x, BARS_BOTTOM, 1, 4);
      if (x + 4 + context.measureText(text).width < this.#width)
        context.fillText(text, x + 4, BARS_BOTTOM + 13);
    }
  }

  /**
   * Each has its name, if that ends before the next one.
   * @param {CanvasRenderingContext2D} context
   */
  #drawMarks(context) {
    context.fillStyle = INK.mark;
    let next = this.#width;
    for (const { tick, type } of this.#density.marks.toReversed()) {
      const x = this.#x(tick);
      if (next - x < 2 && next < this.#width) continue;
      context.beginPath();
      context.lineTo(x - 4, 5);
      context.lineTo(x + 4, 5);
      context.lineTo(x, 13);
      context.fill();
      if (next - x > 20 && x + 14 + context.measureText(type).width < next)
        context.fillText(type, x + 7, 12);
      next = x;
    }
  }

  #listen() {
    const canvas = this.#canvas;
    /** @param {PointerEvent} event */
    const markAt = ({ offsetX, offsetY }) =>
      offsetY < BARS_TOP
        ? this.#density.marks.find(({ tick }) => Math.abs(this.#x(tick) - offsetX) <= MARK_PIXELS)
        : undefined;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.player.seek(markAt(event)?.tick ?? this.#tickAt(event.offsetX));
    };
    canvas.onpointermove = (event) => {
      const tick = Math.round(this.#tickAt(event.offsetX));
      const mark = markAt(event);
      canvas.title = mark ? `${mark.type}, at tick ${mark.tick}` : `tick ${tick}`;
      if (canvas.hasPointerCapture(event.pointerId) && !mark) this.player.seek(tick);
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoomBy(wheelFactor(event));
    };
  }
}

// The strip of time: how many events each stretch had, the game's marks, the selection's life, and
// the playhead.

import { roundStep } from "viewer/bearings.js";
import { find, sharpContext, wheelFactor } from "viewer/dom.js";
import { isReadable } from "viewer/machine.js";
import { FONT, INK, PHASES } from "viewer/palette.js";
import { firstFrom } from "viewer/scan.js";
import { COLOURS } from "viewer/story-list.js";
import { duration, grouped, visible } from "viewer/text.js";

/** @import { Panel } from "./panel.js" */
/** @import { Bucket } from "./types.js" */

const BUCKET_PIXELS = 4;
const LEAST_TICKS = 20;
const MARK_PIXELS = 6;
// The rows of the strip: marks, then bars, then the selection's lane, then the axis.
const BARS_TOP = 18;
const BARS_BOTTOM = 55;
const LANE_TOP = 58;
const LANE_BOTTOM = 74;
/** A growing log is read again no oftener than this, and less often if reading is slow. */
const REFRESH_MS = 1000;

export class Timeline {
  /** @type {Bucket[]} */
  #buckets = [];
  /**
   * The ticks on show, if not all of them.
   * @type {[number, number] | undefined}
   */
  #window;
  #canvas = find("timeline", HTMLCanvasElement);
  #width = 1;
  #followed = 0;
  #asked = "";
  #reading = false;
  #resting = false;
  /** A zoom does not wait for the rest to end. */
  #zoomed = false;

  /** @param {Panel} panel whose lists it shows, as they are filtered @param {() => void} changed */
  constructor(panel, changed) {
    this.panel = panel;
    this.player = panel.selection.player;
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
    // It follows the playhead only when that moves, so that it can be zoomed elsewhere.
    const tick = this.player.state.shown ?? from;
    const shift = tick === this.#followed ? 0 : tick > to ? tick - to : Math.min(0, tick - from);
    this.#followed = tick;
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
   * Shows `factor` times fewer ticks. The tick at `x` stays there; without `x`, the playhead is put
   * in the middle.
   * @param {number} factor
   * @param {number} [x]
   */
  zoomBy(factor, x) {
    const { first, last, shown = 0 } = this.player.state;
    const [from, to] = this.#range;
    const length = Math.max(LEAST_TICKS, (to - from) / factor);
    const [pivot, share] = x === undefined ? [shown, 0.5] : [this.#tickAt(x), x / this.#width];
    const start = Math.max(first, Math.min(last - length, pivot - length * share));
    this.#followed = shown;
    this.#window = length < last - first ? [start, start + length] : undefined;
    this.#zoomed = true;
    this.changed();
  }

  async refresh() {
    const { source, world, state } = this.player;
    if (!world || !isReadable(state) || this.#reading || (this.#resting && !this.#zoomed)) return;
    const from = Math.max(1, world.first, Math.floor(this.#range[0]));
    const to = Math.min(world.last, Math.ceil(this.#range[1]));
    const buckets = Math.ceil(this.#width / BUCKET_PIXELS);
    const question = `${world.epoch} ${from} ${to} ${buckets}`;
    if (question === this.#asked || buckets < 2) return;
    this.#reading = this.#resting = true;
    this.#zoomed = false;
    const started = performance.now();
    try {
      this.#buckets = to < from ? [] : await source.density(from, to, buckets);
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
    const { world, playhead, isPaused, state } = this.player;
    const tick = state.shown ?? 0;
    context.clearRect(0, 0, this.#width, 2 * BARS_BOTTOM);
    context.fillStyle = INK.ground;
    context.fillRect(0, BARS_TOP - 2, this.#width, BARS_BOTTOM - BARS_TOP + 2);
    if (!world) return;
    context.font = FONT;
    this.#drawBars(context);
    this.#drawAxis(context);
    this.#drawMarks(context);
    this.#drawLane(context);
    context.fillStyle = INK.selected;
    const x = Math.round(this.#x(isPaused ? tick : playhead));
    context.fillRect(x - 1, BARS_TOP - 4, 2, LANE_BOTTOM - BARS_TOP + 6);
    const range = { ariaValueMin: world.first, ariaValueMax: world.last, ariaValueNow: tick };
    Object.assign(this.#canvas, range);
  }

  /** @param {CanvasRenderingContext2D} context */
  #drawBars(context) {
    const buckets = this.#buckets;
    const most = Math.max(...buckets.map(({ begins, ends }) => begins + ends));
    for (const { from, to, begins, ends } of buckets) {
      if (begins + ends === 0) continue;
      // By the square root, so that one burst does not flatten the rest.
      const height = Math.max(2, Math.sqrt((begins + ends) / most) * (BARS_BOTTOM - BARS_TOP));
      const lower = Math.round((height * begins) / (begins + ends));
      const left = Math.round(this.#x(from - 0.5));
      const width = Math.max(1, Math.round(this.#x(to + 0.5)) - left - 1);
      context.globalAlpha = from <= this.player.playhead ? 0.9 : 0.4;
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
    const step = roundStep(Math.max(1, ((to - from) * 90) / this.#width));
    context.fillStyle = INK.dim;
    for (let tick = Math.ceil(from / step) * step; tick <= to; tick += step) {
      const x = Math.round(this.#x(tick));
      const text = grouped(tick);
      context.fillRect(x, LANE_BOTTOM + 1, 1, 4);
      if (x + 4 + context.measureText(text).width < this.#width)
        context.fillText(text, x + 4, LANE_BOTTOM + 13);
    }
  }

  /**
   * Those on show, but only one for every two pixels.
   * @template {{tick: number}} Item
   * @param {Item[]} items in order of tick
   */
  #spaced(items) {
    const [from, to] = this.#range;
    const found = [];
    let item = items[firstFrom(items, from)];
    while (item && item.tick <= to) {
      found.push(item);
      item = items[firstFrom(items, this.#tickAt(this.#x(item.tick) + 2))];
    }
    return found;
  }

  /**
   * A line for as long as the selection lived, thick while it was in contact, and a stroke for each
   * entry of its list.
   * @param {CanvasRenderingContext2D} context
   */
  #drawLane(context) {
    const { story } = this.panel.selection;
    if (!story) return;
    const { last } = this.player.state;
    const middle = (LANE_TOP + LANE_BOTTOM) / 2;
    /** @param {number} from @param {number} to @param {number} height @param {string} colour */
    const bar = (from, to, height, colour) => {
      const left = Math.max(-2, Math.round(this.#x(from)) - 1);
      const right = Math.min(this.#width, Math.round(this.#x(Math.min(to, last))) + 1);
      context.fillStyle = colour;
      if (right > left) context.fillRect(left, middle - height / 2, right - left, height);
    };
    const parts = story.lives.length === 1 && story.lives[0].parts;
    for (const { from, to } of parts || [story]) bar(from, to, 2, INK.dim);
    const { entries } = this.panel.story;
    let covered = -Infinity;
    for (const entry of entries) {
      const end = entry.type === "contact" ? (entry.span.end ?? last) : -Infinity;
      if (end <= covered) continue;
      bar(entry.tick, end, 4, PHASES.continue);
      covered = this.#tickAt(this.#x(end) + 1);
    }
    const rare = entries.filter(({ type }) => type !== "contact" && type !== "mark");
    for (const { tick, type } of [...this.#spaced(entries), ...this.#spaced(rare)])
      bar(tick, tick, type === "contact" ? 10 : LANE_BOTTOM - LANE_TOP, COLOURS[type]);
  }

  /**
   * Each has its name, if that ends before the next one.
   * @param {CanvasRenderingContext2D} context
   */
  #drawMarks(context) {
    context.fillStyle = INK.mark;
    let next = this.#width;
    for (const mark of this.#spaced(this.panel.marks.marks).reverse()) {
      const [x, type] = [this.#x(mark.tick), visible(mark.type)];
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
    /** @template {{tick: number}} Item @param {Item[]} items @param {number} x */
    const near = (items, x) => {
      const after = firstFrom(items, this.#tickAt(x));
      /** @param {Item} item */
      const gap = ({ tick }) => Math.abs(this.#x(tick) - x);
      const either = items.slice(Math.max(0, after - 1), after + 1);
      return either.filter((item) => gap(item) <= MARK_PIXELS).sort((a, b) => gap(a) - gap(b))[0];
    };
    /** @param {PointerEvent} event */
    const markAt = ({ offsetX, offsetY }) =>
      offsetY < BARS_TOP ? near(this.panel.marks.marks, offsetX) : undefined;
    /** @param {PointerEvent} event */
    const entryAt = ({ offsetX, offsetY }) =>
      offsetY >= LANE_TOP && offsetY <= LANE_BOTTOM
        ? near(this.panel.story.entries, offsetX)
        : undefined;
    canvas.onpointerdown = (event) => {
      const [mark, entry] = [markAt(event), entryAt(event)];
      if (entry) return this.panel.story.visit(entry);
      if (!mark) canvas.setPointerCapture(event.pointerId);
      this.player.seek(mark?.tick ?? this.#tickAt(event.offsetX), false);
    };
    canvas.onpointermove = (event) => {
      const mark = markAt(event);
      const tick = Math.max(0, mark?.tick ?? Math.round(this.#tickAt(event.offsetX)));
      const when = `tick ${grouped(tick)} (${duration(tick / (this.player.world?.rate ?? 1))})`;
      canvas.title = mark ? `${when}: ${visible(mark.type)}` : when;
      if (canvas.hasPointerCapture(event.pointerId))
        this.player.seek(this.#tickAt(event.offsetX), false);
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoomBy(wheelFactor(event), event.offsetX);
    };
  }
}

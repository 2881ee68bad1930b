// Which part of the world is on the stage. Screen coordinates are CSS pixels.

/** @import { Bounds, Vector } from "./types.js" */
/** @typedef {{x: number, y: number, zoom: number}} View */

const EASE_S = 0.09;
const FIT_MARGIN = 52;
const LEAST_ZOOM = 1e-7;
const MOST_ZOOM = 1e7;

export class Camera {
  // The point at the middle of the stage, and pixels a unit.
  x = 0;
  y = 0;
  zoom = 1;
  width = 1;
  height = 1;
  yUp = false;
  /**
   * Where it is gliding to.
   * @type {View}
   */
  goal = { x: 0, y: 0, zoom: 1 };

  /** Pixels a unit, along y. */
  get zoomY() {
    return this.yUp ? -this.zoom : this.zoom;
  }

  /** @returns {Bounds} */
  get visible() {
    const [across, down] = [this.width / 2 / this.zoom, this.height / 2 / this.zoom];
    return [this.x - across, this.y - down, this.x + across, this.y + down];
  }

  /** @param {number} x */
  screenX(x) {
    return (x - this.x) * this.zoom + this.width / 2;
  }

  /** @param {number} y */
  screenY(y) {
    return (y - this.y) * this.zoomY + this.height / 2;
  }

  /** @param {number} x @param {number} y @returns {Vector} */
  toScreen(x, y) {
    return [this.screenX(x), this.screenY(y)];
  }

  /**
   * In whole pixels, so that no seam shows between squares.
   * @param {number} x
   * @param {number} y
   * @returns {Vector}
   */
  toPixel(x, y) {
    return [Math.round(this.screenX(x)), Math.round(this.screenY(y))];
  }

  /** @param {Vector} point @returns {Vector} */
  toWorld([x, y]) {
    return [this.x + (x - this.width / 2) / this.zoom, this.y + (y - this.height / 2) / this.zoomY];
  }

  /** Goes to its goal at once. */
  arrive() {
    Object.assign(this, this.goal);
  }

  /** @param {Vector} pixels */
  pan([x, y]) {
    this.goal.x += x / this.zoom;
    this.goal.y += y / this.zoomY;
  }

  /**
   * Keeps the point under `pivot` where it is.
   * @param {number} factor
   * @param {Vector} [pivot]
   */
  zoomBy(factor, pivot) {
    const { goal } = this;
    const zoom = Math.min(MOST_ZOOM, Math.max(LEAST_ZOOM, goal.zoom * factor));
    const [x, y] = pivot ? this.toWorld(pivot) : [goal.x, goal.y];
    const kept = goal.zoom / zoom;
    this.goal = { x: x + (goal.x - x) * kept, y: y + (goal.y - y) * kept, zoom };
  }

  /** @param {Bounds} bounds */
  fit([left, top, right, bottom]) {
    /** @param {number} pixels @param {number} length */
    const zoomFor = (pixels, length) => Math.max(pixels / 2, pixels - 2 * FIT_MARGIN) / length;
    const zoom = Math.min(zoomFor(this.width, right - left), zoomFor(this.height, bottom - top));
    this.goal = { x: (left + right) / 2, y: (top + bottom) / 2, zoom: isFinite(zoom) ? zoom : 1 };
  }

  /**
   * Says whether it moved.
   * @param {number} seconds
   */
  glide(seconds) {
    const { goal } = this;
    const pixels = Math.hypot(goal.x - this.x, goal.y - this.y) * this.zoom;
    const ratio = goal.zoom / this.zoom;
    if (pixels === 0 && ratio === 1) return false;
    const share = 1 - Math.exp(-seconds / EASE_S);
    this.x += (goal.x - this.x) * share;
    this.y += (goal.y - this.y) * share;
    this.zoom *= ratio ** share;
    if (pixels < 0.2 && Math.abs(ratio - 1) < 0.001) this.arrive();
    return true;
  }
}

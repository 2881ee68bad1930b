// The packed lists of a tick, laid out as in <collide/packed.h>.

import { readU64 } from "viewer/msgpack.js";

/** @import { ContactEvent, Hit, Id, Phase, Tick, Vector } from "./types.js" */
/** @typedef {"moved" | "hits" | "despawned" | "crushed" | Phase} ListName */

const HIT_HAS_VELOCITY = 2;

/** @param {Tick} tick @param {ListName} name */
export function count(tick, name) {
  return (tick[name]?.length ?? 0) / (tick.sizes[name] ?? 8);
}

/** @param {Tick} tick @param {ListName} name @param {(view: DataView, at: number) => void} visit */
function eachRecord(tick, name, visit) {
  const bytes = tick[name];
  if (!bytes?.length) return;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const size = tick.sizes[name] ?? 8;
  for (let at = 0; at < bytes.length; at += size) visit(view, at);
}

/** @param {DataView} view @param {number} at @returns {Vector} */
function floats(view, at) {
  return [view.getFloat32(at, true), view.getFloat32(at + 4, true)];
}

/** @param {DataView} view @param {number} at @param {number} precision @returns {Vector} */
function point(view, at, precision) {
  return [view.getInt32(at, true) / precision, view.getInt32(at + 4, true) / precision];
}

/** @param {Tick} tick @param {(id: Id, x: number, y: number) => void} visit */
export function eachMoved(tick, visit) {
  const unit = 1 / tick.precision;
  eachRecord(tick, "moved", (view, at) => {
    const x = view.getInt32(at + 8, true) * unit;
    visit(readU64(view, at, true), x, view.getInt32(at + 12, true) * unit);
  });
}

/** @param {Tick} tick @param {"despawned" | "crushed"} name */
export function ids(tick, name) {
  /** @type {Id[]} */
  const found = [];
  eachRecord(tick, name, (view, at) => found.push(readU64(view, at, true)));
  return found;
}

/** @param {Tick} tick @param {Phase} phase */
export function events(tick, phase) {
  /** @type {ContactEvent[]} */
  const found = [];
  eachRecord(tick, phase, (view, at) => {
    const begins = phase === "begin";
    const ends = phase === "end";
    found.push({
      pair: view.getBigUint64(at, true).toString(16).padStart(16, "0"),
      a: readU64(view, at + 8, true),
      b: readU64(view, at + 16, true),
      since: begins ? tick.tick : Number(readU64(view, at + (ends ? 32 : 48), true)),
      normal: ends ? undefined : floats(view, at + 32),
      depth: ends ? 0 : view.getUint32(at + 40, true) / tick.precision,
      point: begins ? point(view, at + 48, tick.precision) : undefined,
    });
  });
  return found;
}

/** @param {Tick} tick */
export function hits(tick) {
  /** @type {Hit[]} */
  const found = [];
  eachRecord(tick, "hits", (view, at) => {
    const changed = view.getUint16(at + 36, true) & HIT_HAS_VELOCITY;
    found.push({
      id: readU64(view, at, true),
      other: readU64(view, at + 8, true),
      normal: floats(view, at + 16),
      point: point(view, at + 24, tick.precision),
      velocity: changed ? floats(view, at + 48) : undefined,
    });
  });
  return found;
}

/**
 * Gives each tick of a page the layout that the page states once.
 * @param {{ticks: Tick[]} & Pick<Tick, "sizes" | "precision">} page
 */
export function ticksOf({ ticks, sizes, precision }) {
  return ticks.map((tick) => Object.assign({ sizes, precision }, tick));
}

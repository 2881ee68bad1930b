// The packed lists of a tick, laid out as in <collide/packed.h>.

import { readU64 } from "viewer/msgpack.js";

/** @import { ContactEvent, Hit, Id, Phase, Support, Tick, TicksPage, Vector } from "./types.js" */
/** @typedef {"moved" | "hits" | "despawned" | "crushed" | "ground" | Phase} ListName */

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
    found.push({
      id: readU64(view, at, true),
      other: readU64(view, at + 8, true),
      normal: floats(view, at + 16),
      point: point(view, at + 24, tick.precision),
    });
  });
  return found;
}

/** @param {Tick} tick */
export function ground(tick) {
  /** @type {Map<Id, Support>} */
  const found = new Map();
  eachRecord(tick, "ground", (view, at) => {
    const support = { other: readU64(view, at + 8, true), normal: floats(view, at + 16) };
    found.set(readU64(view, at, true), support);
  });
  return found;
}

/**
 * Gives each tick of a page the layout that the page states once.
 * @param {TicksPage} page
 */
export function ticksOf({ ticks, sizes, precision }) {
  return ticks.map((tick) => Object.assign({ sizes, precision }, tick));
}

/**
 * Makes one of the ticks that have the same number, each with another body's edits and movement.
 * @param {Tick[]} parts
 */
export function joinTicks(parts) {
  /** @type {Map<number, Tick>} */
  const joined = new Map();
  for (const part of parts) {
    const whole = joined.get(part.tick);
    joined.set(part.tick, whole ?? part);
    if (!whole) continue;
    whole.moved = Uint8Array.of(...whole.moved, ...part.moved);
    whole.despawned = Uint8Array.of(...whole.despawned, ...part.despawned);
    whole.spawned = whole.spawned.concat(part.spawned);
    whole.changed = whole.changed.concat(part.changed);
    whole.cells = whole.cells.concat(part.cells);
    whole.paths = whole.paths?.concat(part.paths ?? []);
  }
  return [...joined.values()].sort((one, other) => one.tick - other.tick);
}

// The moment at which two bodies that never touched were nearest to each other.

import { minus, nearestDuring } from "viewer/distance.js";
import { replay } from "viewer/motion.js";
import { PacedScan } from "viewer/scan.js";
import { positionAt } from "viewer/scene.js";

/** @import { Scene } from "./scene.js" */
/** @import { Story } from "./story.js" */
/** @import * as T from "./types.js" */

/** A later moment must be nearer by more than rounding could make it. */
const ROUNDING = 1e-9;

export class Approach {
  /** @type {{tick: number, time: number, distance: number} | undefined} */
  closest;

  /** @param {T.Source} source @param {Story} story of a pair @param {() => void} changed */
  constructor(source, story, changed) {
    const ids = story.lives.map(({ id }) => id);
    this.story = story;
    this.scan = new PacedScan(
      story.from,
      (from, to) => replay(source, ids, from, to, (scene) => this.#measure(scene, ids)),
      changed,
    );
  }

  /** @param {T.World} world */
  refresh({ first }) {
    const { scan, to } = this.story;
    const last = this.closest?.distance === 0 ? 0 : Math.min(scan.through, to - 1);
    void this.scan.advance(first, last);
  }

  /** @param {Scene} scene @param {T.Id[]} ids */
  #measure(scene, ids) {
    const bodies = ids.flatMap((id) => scene.bodies.get(id) ?? []);
    const [a, b] = bodies[0]?.fields.tiles ? bodies.reverse() : bodies;
    if (!a || !b || a.fields.tiles) return;
    const [pathA, pathB] = [scene.path(a), scene.path(b)];
    const times = [...new Set([...pathA, ...pathB].map(([time]) => time))].sort((x, y) => x - y);
    /** @param {number} time */
    const apart = (time) => minus(positionAt(pathA, time), positionAt(pathB, time));
    for (const [index, end] of times.slice(1).entries()) {
      const start = times[index] ?? 0;
      const within = (this.closest?.distance ?? Infinity) - ROUNDING;
      const found = nearestDuring(a, b, [apart(start), apart(end)], within);
      if (!found) continue;
      const time = start + (end - start) * found.share;
      this.closest = { tick: scene.tick, time, distance: found.distance };
    }
  }
}

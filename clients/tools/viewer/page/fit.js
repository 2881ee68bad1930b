// What "Fit" shows: the level and the action, without the bodies that have strayed far from them.

/** @import { Body } from "./scene.js" */
/** @import { Bounds } from "./types.js" */

/** A body has strayed if it is further from the heart of the world than this many of its widths. */
const REACH = 2;

/** @param {Body[]} bodies @returns {Bounds} */
function boundsOfAll(bodies) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { bounds } of bodies) {
    [left, top] = [Math.min(left, bounds[0]), Math.min(top, bounds[1])];
    [right, bottom] = [Math.max(right, bounds[2]), Math.max(bottom, bounds[3])];
  }
  return [left, top, right, bottom];
}

/** @param {Body} body @param {Bounds} area */
function gapTo({ bounds }, [left, top, right, bottom]) {
  return Math.max(0, left - bounds[2], bounds[0] - right, top - bounds[3], bounds[1] - bottom);
}

/** @param {Body[]} bodies @param {Bounds} area @param {number} share */
function nearest(bodies, area, share) {
  const ranked = bodies.map((body) => ({ body, gap: gapTo(body, area) }));
  ranked.sort((one, other) => one.gap - other.gap);
  return ranked.slice(0, Math.ceil(bodies.length * share)).map(({ body }) => body);
}

/**
 * The three quarters of them that are nearest to their median.
 * @param {Body[]} bodies
 */
function bulk(bodies) {
  const [x = 0, y = 0] = [0, 1].map(
    (axis) =>
      Float64Array.from(bodies, ({ centre }) => centre[axis] ?? 0).sort()[bodies.length >> 1],
  );
  return nearest(bodies, [x, y, x, y], bodies.length === 3 ? 2 / 3 : 3 / 4);
}

/** @param {Body[]} bodies @returns {Bounds | undefined} */
export function boundsToFit(bodies) {
  if (bodies.length === 0) return undefined;
  const walls = bodies.filter(({ kind }) => kind === "wall");
  const level = bulk(walls.length ? walls : bodies);
  // Walls may be few and small, so the bodies nearest to them count too.
  const heart = boundsOfAll(level.concat(nearest(bodies, boundsOfAll(level), 1 / 4)));
  const reach = REACH * Math.max(heart[2] - heart[0], heart[3] - heart[1]);
  return boundsOfAll(bodies.filter((body) => gapTo(body, heart) <= reach));
}

// How near two bodies come while one moves past the other in a straight line.

import { edgesOf, nearestOnEdge, tileOutlines } from "viewer/shapes.js";

/** @import { Body } from "./scene.js" */
/** @import { Edge } from "./shapes.js" */
/** @import { Bounds, Vector } from "./types.js" */
/** @typedef {{edge: Edge, radius: number}} Side */
/** @typedef {{distance: number, share: number}} Nearest `share` is how far along the move */

/** @param {Vector} a @param {Vector} b @returns {Vector} */
const plus = (a, b) => [a[0] + b[0], a[1] + b[1]];
/** @param {Vector} a @param {Vector} b @returns {Vector} */
export const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];
/** @param {Vector} a @param {Vector} b */
const cross = (a, b) => a[0] * b[1] - a[1] * b[0];

/** @param {Bounds} a @param {Bounds} b */
function gapBetween(a, b) {
  return Math.hypot(Math.max(0, a[0] - b[2], b[0] - a[2]), Math.max(0, a[1] - b[3], b[1] - a[3]));
}

/** @param {Edge} edge @param {Bounds} bounds of what moves along it @returns {Bounds} */
function swept([from, to], [left, top, right, bottom]) {
  return [
    Math.min(from[0], to[0]) + left,
    Math.min(from[1], to[1]) + top,
    Math.max(from[0], to[0]) + right,
    Math.max(from[1], to[1]) + bottom,
  ];
}

/** @param {Edge} move of a point @param {Edge} edge @returns {Nearest} */
function pointPast(move, edge) {
  const [along, across] = [minus(move[1], move[0]), minus(edge[1], edge[0])];
  const apart = minus(edge[0], move[0]);
  const share = cross(apart, across) / cross(along, across);
  const onEdge = cross(apart, along) / cross(along, across);
  if (share >= 0 && share <= 1 && onEdge >= 0 && onEdge <= 1) return { distance: 0, share };
  return [
    ...move.map((point, end) => ({ distance: nearestOnEdge(point, edge).distance, share: end })),
    ...edge.map((point) => nearestOnEdge(point, move)),
  ].reduce(nearer);
}

/** @param {Nearest} one @param {Nearest} other */
function nearer(one, other) {
  return (other.distance - one.distance || other.share - one.share) < 0 ? other : one;
}

/** @param {Body} body @returns {Side[]} */
function sidesOf({ outlines }) {
  return outlines.flatMap((one) => edgesOf(one).map((edge) => ({ edge, radius: one.radius })));
}

/**
 * Those within `reach` of the area. Both are from the body's position.
 * @param {Body} body
 * @param {Bounds} area
 * @param {number} reach
 * @returns {Side[]}
 */
function sidesNear(body, area, reach) {
  const { tiles } = body.fields;
  if (!tiles)
    return sidesOf(body).filter(
      ({ edge, radius }) => gapBetween(swept(edge, [0, 0, 0, 0]), area) - radius <= reach,
    );
  const { size, columns, cells } = tiles;
  const firstColumn = Math.max(0, Math.floor((area[0] - reach - body.left) / size[0]));
  const firstRow = Math.max(0, Math.floor((area[1] - reach - body.top) / size[1]));
  const endColumn = Math.min(columns, (area[2] + reach - body.left) / size[0]);
  const endRow = Math.min(cells.length / columns, (area[3] + reach - body.top) / size[1]);
  /** @type {Side[]} */
  const sides = [];
  for (let row = firstRow; row < endRow; row++)
    for (let column = firstColumn; column < endColumn; column++) {
      const value = cells[row * columns + column];
      if (!value) continue;
      /** @type {Vector} */
      const corner = [body.left + column * size[0], body.top + row * size[1]];
      for (const [from, to] of tileOutlines(tiles, value).flatMap(edgesOf))
        sides.push({ edge: [plus(from, corner), plus(to, corner)], radius: 0 });
    }
  return sides;
}

/** @param {Side[]} moving @param {Side[]} still @param {Edge} move */
function sidesPast(moving, still, [from, to]) {
  let best = { distance: Infinity, share: 0 };
  for (const a of moving)
    for (const b of still) {
      const { distance, share } = [
        ...a.edge.map((point) => pointPast([plus(point, from), plus(point, to)], b.edge)),
        ...b.edge.map((point) => pointPast([minus(point, from), minus(point, to)], a.edge)),
        // Edges may cross before any corner has met one.
        { ...pointPast([plus(a.edge[0], from), plus(a.edge[1], from)], b.edge), share: 0 },
      ].reduce(nearer);
      best = nearer(best, { distance: Math.max(0, distance - a.radius - b.radius), share });
    }
  return best;
}

/** @param {Body} outer @param {Side[]} sides @param {Vector} offset of their body from `outer` */
function holds(outer, sides, offset) {
  return sides.some(({ edge }) => outer.covers(plus(plus(edge[0], offset), [outer.x, outer.y])));
}

/**
 * Undefined unless they come nearer than `within`. Only `b` may be a tile map.
 * @param {Body} a
 * @param {Body} b
 * @param {Edge} move of a's position, from b's
 * @param {number} within
 * @returns {Nearest | undefined}
 */
export function nearestDuring(a, b, move, within) {
  const area = swept(move, [a.left, a.top, a.right, a.bottom]);
  const gap = gapBetween(area, [b.left, b.top, b.right, b.bottom]);
  if (gap >= within) return undefined;
  const moving = sidesOf(a);
  const limit = Math.min(within, gap + Math.hypot(b.right - b.left, b.bottom - b.top));
  // The search widens from the mover, so that a large map is not read whole.
  for (let reach = gap + Math.min(...(b.fields.tiles?.size ?? [limit])); ; reach *= 2) {
    const still = sidesNear(b, area, Math.min(reach, limit));
    if (holds(b, moving, move[0]) || holds(a, still, minus([0, 0], move[0])))
      return { distance: 0, share: 0 };
    const best = sidesPast(moving, still, move);
    if (best.distance <= reach || reach >= limit) return best.distance < within ? best : undefined;
  }
}

// Shapes as outlines, which is all that drawing and picking need to know of them.

/** @import { Bounds, Box, Shape, Tiles, Vector } from "./types.js" */

/**
 * The area within `radius` of a box, a polygon, or the line of a chain.
 * @typedef {object} Outline
 * @property {"box" | "polygon" | "chain"} type
 * @property {Vector[]} points they go round from +x toward +y, unless it is a chain
 * @property {number} radius
 * @property {number} turn in radians: corner i of a box is rounded from `turn` + i × 90°
 */
/** @typedef {[from: Vector, to: Vector]} Edge */

export const QUARTER = Math.PI / 2;
const EDGES_IN_A_CORNER = 8;
/** A face that is this near to 90° from a direction is at 90°, but for rounding. */
const LEAST_COSINE = 1e-9;

/** @param {Box} box @returns {Outline} */
function boxOutline([x, y, width, height], radius = 0) {
  const [across, down] = [width / 2 - radius, height / 2 - radius];
  /** @type {Vector[]} */
  const points = [
    [x + across, y + down],
    [x - across, y + down],
    [x - across, y - down],
    [x + across, y - down],
  ];
  return { type: "box", points, radius, turn: 0 };
}

/** @param {Vector[]} points @returns {Edge[]} */
function edgesThrough(points, closed = true) {
  /** @type {Edge[]} */
  const edges = points.map((to, index) => [points.at(index - 1) ?? to, to]);
  return closed ? edges : edges.slice(1);
}

/** @param {Shape} shape @returns {Outline[]} */
function unturnedOutlines({ size, radius = 0, boxes, polygon, chain }) {
  if (chain) return [{ type: "chain", points: chain, radius: 0, turn: 0 }];
  if (polygon) {
    const area = edgesThrough(polygon).reduce((sum, [a, b]) => sum + a[0] * b[1] - a[1] * b[0], 0);
    const points = area < 0 ? polygon.toReversed() : polygon;
    return [{ type: "polygon", points, radius: 0, turn: 0 }];
  }
  if (boxes?.length) return boxes.map((box) => boxOutline(box));
  return [boxOutline([0, 0, ...(size ?? [2 * radius, 2 * radius])], radius)];
}

/**
 * Relative to the shape's position. One with no collider is a point.
 * @param {Shape} shape
 * @returns {Outline[]}
 */
export function outlinesOf(shape) {
  const { offset, angle = 0 } = shape;
  const outlines = unturnedOutlines(shape);
  if (!offset && !angle) return outlines;
  const [shiftX, shiftY] = offset ?? [0, 0];
  const turn = ((angle % 360) * Math.PI) / 180;
  const [cos, sin] = [Math.cos(turn), Math.sin(turn)];
  /** @param {Vector} point @returns {Vector} */
  const place = ([x, y]) => [
    (x + shiftX) * cos - (y + shiftY) * sin,
    (x + shiftX) * sin + (y + shiftY) * cos,
  ];
  return outlines.map((outline) => ({ ...outline, points: outline.points.map(place), turn }));
}

/**
 * Those of the cells with this value, relative to the cell's least corner.
 * @param {Tiles} tiles
 * @param {number} value
 */
export function tileOutlines({ size: [width, height], shapes }, value) {
  const { polygon, boxes } = shapes?.find((shape) => shape.value === value) ?? {};
  return outlinesOf({ polygon, boxes: boxes ?? [[width / 2, height / 2, width, height]] });
}

/** @param {Outline[]} outlines @returns {Bounds} */
export function boundsOf(outlines) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { points, radius } of outlines)
    for (const [x, y] of points) {
      [left, top] = [Math.min(left, x - radius), Math.min(top, y - radius)];
      [right, bottom] = [Math.max(right, x + radius), Math.max(bottom, y + radius)];
    }
  return [left, top, right, bottom];
}

/** @param {Outline} outline */
export function edgesOf({ type, points }) {
  return edgesThrough(points, type !== "chain");
}

/**
 * How far the edge is from the point, and how far along it the nearest place is.
 * @param {Vector} point
 * @param {Edge} edge
 */
export function nearestOnEdge([x, y], [[fromX, fromY], [toX, toY]]) {
  const [across, down] = [toX - fromX, toY - fromY];
  const along = ((x - fromX) * across + (y - fromY) * down) / (across ** 2 + down ** 2);
  const share = Math.min(1, Math.max(0, along || 0));
  return { distance: Math.hypot(x - fromX - share * across, y - fromY - share * down), share };
}

/**
 * Whether the point is in the outline, or within `slack` of it.
 * @param {Outline} outline
 * @param {Vector} point
 */
export function outlineCovers(outline, point, slack = 0) {
  const { type, radius } = outline;
  const edges = edgesOf(outline);
  if (edges.some((edge) => nearestOnEdge(point, edge).distance <= radius + slack)) return true;
  const [x, y] = point;
  const crossed = edges.filter(
    ([a, b]) => a[1] > y !== b[1] > y && x < a[0] + ((y - a[1]) / (b[1] - a[1])) * (b[0] - a[0]),
  );
  return type !== "chain" && crossed.length % 2 === 1;
}

/**
 * Its edges, with a rounded corner as several. Given `oneWay`, only those that block from there.
 * @param {Outline} outline
 * @param {Vector} [oneWay]
 * @returns {Edge[]}
 */
export function facesOf({ type, points, radius, turn }, oneWay) {
  /** @param {Vector} centre @param {number} corner @returns {Vector[]} */
  const arc = ([x, y], corner) =>
    Array.from({ length: EDGES_IN_A_CORNER + 1 }, (_, index) => {
      const angle = turn + (corner + index / EDGES_IN_A_CORNER) * QUARTER;
      return [x + radius * Math.cos(angle), y + radius * Math.sin(angle)];
    });
  const edges = edgesThrough(radius ? points.flatMap(arc) : points, type !== "chain");
  if (!oneWay) return edges;
  return edges.filter(([from, to]) => {
    const [across, down] = [to[0] - from[0], to[1] - from[1]];
    const cosine = (down * oneWay[0] - across * oneWay[1]) / Math.hypot(across, down);
    return (type === "chain" ? Math.abs(cosine) : cosine) > LEAST_COSINE;
  });
}

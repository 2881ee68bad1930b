// What happened in a tick: contacts, movement and queries, and the selected bodies' trails.

import { isOnStage, trace } from "viewer/draw-bodies.js";
import { ids } from "viewer/packed.js";
import { INK, PHASES } from "viewer/palette.js";
import { positionAt } from "viewer/scene.js";
import { edgesOf, outlinesOf } from "viewer/shapes.js";

/** @import { Camera } from "./camera.js" */
/** @import { Body, Contact, Scene } from "./scene.js" */
/** @import { Query, Vector, Waypoint } from "./types.js" */
/** @typedef {CanvasRenderingContext2D} Context */
/** @typedef {{contact: Contact, x: number, y: number}} Marker a contact, on the screen */

/** Contacts and moves between bodies narrower than this many pixels would hide them. */
const LEAST_PIXELS = 7;
const MOST_DRAWN = 1500;
const NORMAL_PIXELS = 16;
const SLACK_PIXELS = 1;
const MOST_POINTS_TRIED = 64;

/** @param {Context} context @param {Vector[]} points */
function line(context, ...points) {
  context.beginPath();
  for (const point of points) context.lineTo(...point);
  context.stroke();
}

/** @param {Context} context @param {Vector} centre @param {number} radius */
function circle(context, centre, radius) {
  context.beginPath();
  context.arc(...centre, radius, 0, 2 * Math.PI);
}

/** @param {Context} context @param {Vector} from @param {Vector} to */
function arrowhead(context, from, [x, y]) {
  if (Math.hypot(x - from[0], y - from[1]) < 5) return;
  const angle = Math.atan2(y - from[1], x - from[0]);
  /** @param {number} turn @returns {Vector} */
  const barb = (turn) => [x - 5 * Math.cos(angle + turn), y - 5 * Math.sin(angle + turn)];
  line(context, barb(0.5), [x, y], barb(-0.5));
}

/**
 * The corners of a body's shape, and the middles of its edges, moved out along `normal` by its
 * radius. The furthest along `normal` come first, and of those the middles.
 * @param {Body} body
 * @param {Vector} normal
 */
function pointsToward({ x, y, outlines }, [across, down]) {
  /** @param {Vector} point */
  const reach = (point) => Math.fround(point[0] * across + point[1] * down);
  return outlines
    .flatMap((outline) => {
      const { points, radius } = outline;
      /** @type {Vector[]} */
      const middles = edgesOf(outline).map(([a, b]) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2]);
      return [...middles, ...points].map(
        ([atX, atY]) =>
          /** @type {Vector} */ ([x + atX + radius * across, y + atY + radius * down]),
      );
    })
    .sort((one, other) => reach(other) - reach(one));
}

/** @param {Body} body */
function isPlain({ fields: { size, radius, angle } }) {
  return !angle && (size === undefined) !== (radius === undefined);
}

/**
 * Where to show a contact. Only a begin has a point of its own.
 * @param {Contact} contact
 * @param {number} slack how far from the two shapes it may be
 * @returns {Vector}
 */
function place({ a, b, phase, normal, point }, slack) {
  if (phase === "begin" && point) return point;
  const [small, large, toward] = a.area <= b.area ? [a, b, 1] : [b, a, -1];
  const [across, down] = [toward * normal[0], toward * normal[1]];
  const [x, y] = small.centre;
  const edgeX = x + (across * (small.right - small.left)) / 2;
  const edgeY = y + (down * (small.bottom - small.top)) / 2;
  if (phase === "end") return [edgeX, edgeY];
  const [left, top, right, bottom] = large.bounds;
  /** @type {Vector} */
  const guess = [Math.min(right, Math.max(left, edgeX)), Math.min(bottom, Math.max(top, edgeY))];
  /** @param {Vector} at */
  const isOnBoth = (at) => small.covers(at, slack) && large.covers(at, slack);
  if ((isPlain(small) && isPlain(large)) || isOnBoth(guess)) return guess;

  // Bounds say little of other shapes: a compound may have a notch there.
  const own = pointsToward(small, [across, down]).slice(0, MOST_POINTS_TRIED);
  const others = large.fields.tiles ? [] : pointsToward(large, [-across, -down]);
  return own.find(isOnBoth) ?? others.find(isOnBoth) ?? own[0] ?? guess;
}

/**
 * The contacts that are on the stage and have room.
 * @param {Scene} scene
 * @param {Camera} camera
 */
export function findMarkers(scene, camera) {
  /** @type {Marker[]} */
  const markers = [];
  const [left, top, right, bottom] = camera.visible;
  const crowded = scene.contacts.size > MOST_DRAWN / 4;
  const least = crowded ? LEAST_PIXELS / camera.zoom : 0;
  /** @param {Contact} contact */
  const add = (contact) => {
    const { a, b } = contact;
    if (markers.length === MOST_DRAWN || Math.min(a.right - a.left, b.right - b.left) < least)
      return;
    if (!isOnStage(a, camera) || !isOnStage(b, camera)) return;
    const [x, y] = place(contact, SLACK_PIXELS / camera.zoom);
    if (x >= left && x <= right && y >= top && y <= bottom)
      markers.push({ contact, x: camera.screenX(x), y: camera.screenY(y) });
  };
  scene.begun.forEach(add);
  scene.ended.forEach(add);
  scene.sortedContacts.forEach((contact) => contact.phase === "continue" && add(contact));
  return markers.reverse();
}

/**
 * A begin is a dot in a ring, a continue a dot, and an end a ring.
 * @param {Context} context
 * @param {Marker[]} markers
 */
export function drawContacts(context, markers) {
  context.lineWidth = 2;
  for (const { contact, x, y } of markers) {
    context.fillStyle = context.strokeStyle = PHASES[contact.phase];
    if (contact.phase !== "end") {
      circle(context, [x, y], 3);
      context.fill();
    }
    if (contact.phase !== "continue") {
      circle(context, [x, y], contact.phase === "begin" ? 7 : 5);
      context.stroke();
    }
  }
}

/**
 * An arrow from a toward b, thick for as far as they overlap.
 * @param {Context} context
 * @param {Camera} camera
 * @param {Marker[]} markers
 */
export function drawNormals(context, camera, markers) {
  for (const { contact, x, y } of markers) {
    if (contact.phase === "end") continue;
    const [across, down] = [contact.normal[0], contact.normal[1] * (camera.yUp ? -1 : 1)];
    /** @param {number} pixels @returns {Vector} */
    const along = (pixels) => [x + across * pixels, y + down * pixels];
    const depth = contact.depth * camera.zoom;
    context.strokeStyle = PHASES[contact.phase];
    context.lineWidth = 1.25;
    line(context, [x, y], along(depth + NORMAL_PIXELS));
    arrowhead(context, [x, y], along(depth + NORMAL_PIXELS));
    context.lineWidth = 4;
    if (depth > 0) line(context, [x, y], along(depth));
  }
}

/**
 * A short line under each actor that stands, along the surface that it stands on.
 * @param {Context} context
 * @param {Camera} camera
 * @param {Scene} scene
 * @param {Body[]} bodies
 */
export function drawSupports(context, camera, { ground }, bodies) {
  if (bodies.length > MOST_DRAWN) return;
  context.strokeStyle = INK.support;
  context.lineWidth = 3;
  for (const body of bodies) {
    const { normal } = ground.get(body.id) ?? {};
    const half = Math.max((body.right - body.left) / 2, LEAST_PIXELS / camera.zoom);
    const [foot] = normal ? pointsToward(body, [-normal[0], -normal[1]]) : [];
    if (!normal || !foot) continue;
    const [across, down] = [-normal[1] * half, normal[0] * half];
    const [x, y] = foot;
    line(context, camera.toScreen(x - across, y - down), camera.toScreen(x + across, y + down));
  }
}

/**
 * The path that each body took, and the move that it asked for where that differs.
 * @param {Context} context
 * @param {Camera} camera
 * @param {Scene} scene
 * @param {Body[]} bodies
 */
export function drawMoves(context, camera, scene, bodies) {
  if (!scene.record?.commands || bodies.length > MOST_DRAWN) return;
  context.lineWidth = 1.5;
  for (const body of bodies) {
    const request = scene.requested.get(body.id);
    if ((body.movedAt !== scene.tick && !request) || body.kind === "wall") continue;
    const path = scene.path(body).map(([, x, y]) => camera.toScreen(x, y));
    const [start = [0, 0], last = start, end = start] = [path[0], path.at(-2), path.at(-1)];
    const [across, down] = request ?? [0, 0];
    /** @type {Vector} */
    const wish = [start[0] + across * camera.zoom, start[1] + down * camera.zoomY];
    if (request && Math.hypot(wish[0] - end[0], wish[1] - end[1]) > 2) {
      context.strokeStyle = INK.requested;
      arrowhead(context, start, wish);
      context.setLineDash([4, 3]);
      line(context, start, wish);
      context.setLineDash([]);
    }
    if (path.every(([x, y]) => Math.hypot(x - start[0], y - start[1]) < 3)) continue;
    context.strokeStyle = INK.resolved;
    line(context, ...path);
    arrowhead(context, last, end);
  }
}

/** @param {Context} context @param {Camera} camera @param {Query} query @param {Vector} at */
function strokeProbe(context, camera, query, [x, y]) {
  if (query.size ?? query.radius ?? query.polygon)
    trace(context, camera, { x, y, outlines: outlinesOf(query) });
  else circle(context, camera.toScreen(x, y), 2);
  context.stroke();
}

/**
 * The queries that were logged with the tick. A ray is solid up to its last hit.
 * @param {Context} context
 * @param {Camera} camera
 * @param {Scene} scene
 */
export function drawQueries(context, camera, { record }) {
  context.strokeStyle = context.fillStyle = INK.ray;
  context.lineWidth = 1.5;
  for (const [index, query] of (record?.queries ?? []).slice(0, MOST_DRAWN).entries()) {
    const from = query.from ?? query.pos ?? [0, 0];
    const [across, down] = query.move ?? [0, 0];
    const to = query.to ?? [from[0] + across, from[1] + down];
    const results = record?.results?.[index] ?? [];
    const reach = results.at(-1)?.time ?? 1;
    /** @type {Vector} */
    const stop = [from[0] + (to[0] - from[0]) * reach, from[1] + (to[1] - from[1]) * reach];
    strokeProbe(context, camera, query, from);
    if (query.type === "cast") strokeProbe(context, camera, query, stop);
    line(context, camera.toScreen(...from), camera.toScreen(...stop));
    context.globalAlpha = 0.25;
    line(context, camera.toScreen(...stop), camera.toScreen(...to));
    context.globalAlpha = 1;
    for (const { point } of results) {
      if (!point) continue;
      circle(context, camera.toScreen(...point), 3.5);
      context.fill();
    }
  }
}

/**
 * Fades into the past.
 * @param {Context} context
 * @param {Camera} camera
 * @param {Waypoint[]} trail
 * @param {Body} body
 */
export function drawTrail(context, camera, trail, body) {
  const points = trail.map(([, x, y]) => camera.toScreen(x, y));
  points.push(camera.toScreen(body.x, body.y));
  context.strokeStyle = INK.accent;
  context.lineWidth = 2;
  const part = Math.ceil(points.length / 16);
  for (let start = 0; start < points.length; start += part) {
    context.globalAlpha = Math.min(1, 0.1 + (start + part) / points.length);
    line(context, ...points.slice(start, start + part + 1));
  }
  context.globalAlpha = 1;
}

/**
 * Dashes round where the bodies were at one time within the tick.
 * @param {Context} context
 * @param {Camera} camera
 * @param {Scene} scene
 * @param {Body[]} bodies
 * @param {number} time
 */
export function drawMoment(context, camera, scene, bodies, time) {
  context.strokeStyle = PHASES.continue;
  context.lineWidth = 1.5;
  context.setLineDash([3, 3]);
  for (const body of bodies) {
    const [x, y] = positionAt(scene.path(body), time);
    trace(context, camera, { x, y, outlines: body.outlines });
    context.stroke();
  }
  context.setLineDash([]);
}

/**
 * Rings the crushed and the selected.
 * @param {Context} context
 * @param {Camera} camera
 * @param {Scene} scene
 * @param {Body[]} selected
 */
export function drawRings(context, camera, scene, selected) {
  const crushed = scene.record ? ids(scene.record, "crushed").slice(0, MOST_DRAWN) : [];
  context.lineWidth = 2;
  for (const body of [...crushed.flatMap((id) => scene.bodies.get(id) ?? []), ...selected]) {
    context.strokeStyle = selected.includes(body) ? INK.selected : INK.crushed;
    trace(context, camera, body, 3);
    context.stroke();
  }
}

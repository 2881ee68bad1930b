// The backdrop, the bodies and their tags.

import { drawTiles } from "viewer/draw-tiles.js";
import { CHAIN_LINE, FONT, INK, KINDS, LINE, ONE_WAY_LINE } from "viewer/palette.js";
import { QUARTER, facesOf } from "viewer/shapes.js";

/** @import { Camera } from "./camera.js" */
/** @import { Body, Scene } from "./scene.js" */
/** @import { Outline } from "./shapes.js" */
/** @import { Bounds, Vector } from "./types.js" */
/** @typedef {CanvasRenderingContext2D} Context */

/** Narrower than this many pixels, a body is a plain speck. */
const SPECK = 6;
const LEAST_CELL = 4;
const MOST_OUTLINES = 3000;
const MOST_TAGS = 150;
const BELOW_TOOLS = 58;

/** @param {Body} body @param {Camera} camera */
export function isOnStage({ x, y, left, top, right, bottom }, camera) {
  const [across, down] = [camera.width / 2 / camera.zoom, camera.height / 2 / camera.zoom];
  const isAcross = x + right >= camera.x - across && x + left <= camera.x + across;
  return isAcross && y + bottom >= camera.y - down && y + top <= camera.y + down;
}

/** @param {Context} context @param {Camera} camera @param {number} spacing in units */
function drawGrid(context, camera, spacing) {
  const [left, top, right, bottom] = camera.visible;
  for (let i = Math.ceil(left / spacing); i * spacing < right; i++)
    context.fillRect(Math.round(camera.screenX(i * spacing)), 0, 1, camera.height);
  for (let i = Math.ceil(top / spacing); i * spacing < bottom; i++)
    context.fillRect(0, Math.round(camera.screenY(i * spacing)), camera.width, 1);
}

/** @param {Context} context @param {Camera} camera */
export function drawBackdrop(context, camera) {
  context.fillStyle = INK.ground;
  context.fillRect(0, 0, camera.width, camera.height);
  context.fillStyle = INK.grid;
  drawGrid(context, camera, 2 ** Math.ceil(Math.log2(36 / camera.zoom)));
}

/**
 * The spatial hash's cells, brighter the more bodies have their least corner there.
 * @param {Context} context
 * @param {Camera} camera
 * @param {Scene} scene
 * @param {number} size
 */
export function drawCells(context, camera, scene, size) {
  const [left, top, right, bottom] = camera.visible;
  const [firstColumn, firstRow] = [Math.floor(left / size), Math.floor(top / size)];
  const columns = Math.ceil(right / size) - firstColumn;
  const rows = Math.ceil(bottom / size) - firstRow;
  if (size * camera.zoom < LEAST_CELL) return;

  /** @type {Map<number, number>} */
  const counts = new Map();
  for (const body of scene.bodies.values()) {
    const column = Math.floor((body.x + body.left) / size) - firstColumn;
    const row = Math.floor((body.y + body.top) / size) - firstRow;
    if (body.kind === "wall" || column < 0 || column >= columns || row < 0 || row >= rows) continue;
    counts.set(row * columns + column, (counts.get(row * columns + column) ?? 0) + 1);
  }
  context.fillStyle = INK.cell;
  for (const [index, count] of counts) {
    const [column, row] = [firstColumn + (index % columns), firstRow + Math.floor(index / columns)];
    const corner = camera.toScreen(column * size, row * size);
    context.globalAlpha = Math.min(0.3, 0.05 * Math.sqrt(count));
    context.fillRect(...corner, size * camera.zoom, size * camera.zoomY);
  }
  context.globalAlpha = 0.25;
  drawGrid(context, camera, size);
  context.globalAlpha = 1;
}

/**
 * Makes the outlines the current path. A `margin` of pixels goes round boxes and circles only.
 * @param {Context} context
 * @param {Camera} camera
 * @param {{x: number, y: number, outlines: Outline[]}} shape
 */
export function trace(context, camera, { x, y, outlines }, margin = 0) {
  const sign = camera.yUp ? -1 : 1;
  context.beginPath();
  for (const { type, points, radius, turn } of outlines) {
    const reach = type === "box" ? radius * camera.zoom + margin : 0;
    for (const [index, point] of points.entries()) {
      const [atX, atY] = camera.toScreen(x + point[0], y + point[1]);
      const from = sign * (turn + index * QUARTER);
      if (index === 0) context.moveTo(atX + reach * Math.cos(from), atY + reach * Math.sin(from));
      if (reach > 0) context.arc(atX, atY, reach, from, from + sign * QUARTER, camera.yUp);
      else context.lineTo(atX, atY);
    }
    if (type !== "chain") context.closePath();
  }
}

/**
 * A chain has no inside to tell its sides by, so its faces are drawn beside it.
 * @param {Context} context
 * @param {Camera} camera
 * @param {Body} body
 * @param {Vector} oneWay
 */
function traceFaces(context, camera, body, oneWay) {
  const shift = body.fields.chain ? (ONE_WAY_LINE + 1) / camera.zoom : 0;
  const [x, y] = [body.x + shift * oneWay[0], body.y + shift * oneWay[1]];
  context.beginPath();
  for (const [from, to] of body.outlines.flatMap((outline) => facesOf(outline, oneWay))) {
    context.moveTo(...camera.toScreen(x + from[0], y + from[1]));
    context.lineTo(...camera.toScreen(x + to[0], y + to[1]));
  }
}

/** @param {Context} context @param {Camera} camera @param {Body} body @param {boolean} outlined */
function drawBody(context, camera, body, outlined) {
  const { tiles, chain, one_way: oneWay, enabled } = body.fields;
  const alpha = enabled === false ? 0.3 : 1;
  context.globalAlpha = alpha;
  if (tiles) return drawTiles(context, camera, body, tiles);
  trace(context, camera, body);
  context.globalAlpha = oneWay ? alpha / 2 : alpha;
  context.lineWidth = CHAIN_LINE;
  if (chain) context.stroke();
  else context.fill();
  context.globalAlpha = alpha;
  context.lineWidth = oneWay ? ONE_WAY_LINE : LINE;
  if (oneWay) traceFaces(context, camera, body, oneWay);
  if (outlined || body.kind === "sensor") context.stroke();
}

/** @param {Context} context @param {Camera} camera @param {Body[]} bodies */
export function drawBodies(context, camera, bodies) {
  const { zoom } = camera;
  for (const [kind, { fill, line }] of Object.entries(KINDS)) {
    const specks = [];
    context.fillStyle = fill;
    context.strokeStyle = line;
    context.setLineDash(kind === "sensor" && bodies.length < MOST_OUTLINES ? [4, 3] : []);
    for (const body of bodies) {
      if (body.kind !== kind) continue;
      const pixels = Math.max(body.right - body.left, body.bottom - body.top) * zoom;
      if (pixels < SPECK) specks.push(body);
      else drawBody(context, camera, body, bodies.length < MOST_OUTLINES || pixels > 4 * SPECK);
    }
    context.fillStyle = line;
    context.globalAlpha = 1;
    for (const { x, y, left, top, right, bottom } of specks) {
      const width = Math.max(2, Math.round((right - left) * zoom));
      const height = Math.max(2, Math.round((bottom - top) * zoom));
      const screenX = camera.screenX(x + (left + right) / 2) - width / 2;
      const screenY = camera.screenY(y + (top + bottom) / 2) - height / 2;
      context.fillRect(Math.round(screenX), Math.round(screenY), width, height);
    }
  }
  context.setLineDash([]);
}

/**
 * Above the body. A tile map's top is often off the stage, so its tag is kept on it.
 * @param {Camera} camera
 * @param {Body} body
 * @param {number} reach half the text's width
 * @returns {Vector}
 */
function tagPlace(camera, body, reach) {
  const [, top, , bottom] = body.bounds;
  const x = camera.screenX(body.centre[0]);
  const y = camera.screenY(camera.yUp ? bottom : top) - 7;
  if (!body.fields.tiles) return [x, y];
  return [Math.max(reach, Math.min(camera.width - reach, x)), Math.max(y, BELOW_TOOLS)];
}

/**
 * Writes the tags that have room. The `selected` come first, and have their names whatever their
 * size.
 * @param {Context} context
 * @param {Camera} camera
 * @param {Body[]} bodies
 * @param {Body[]} selected
 */
export function drawTags(context, camera, bodies, selected) {
  /** @type {Bounds[]} */
  const taken = [];
  const tagged = bodies.filter(
    ({ fields, left, right }) => fields.tag && (right - left) * camera.zoom >= SPECK,
  );
  Object.assign(context, { font: FONT, textAlign: "center", lineWidth: 3 });
  context.strokeStyle = INK.ground;
  for (const body of [...selected, ...tagged.slice(0, MOST_TAGS)]) {
    const { word, id } = body.name;
    const text = body.fields.tag === undefined ? `${word}#${id}` : word;
    const reach = context.measureText(text).width / 2 + 3;
    const [x, y] = tagPlace(camera, body, reach);
    if (taken.some((box) => x + reach > box[0] && x - reach < box[2] && y > box[1] && y < box[3]))
      continue;
    taken.push([x - reach, y - 13, x + reach, y + 13]);
    context.fillStyle = selected.includes(body) ? INK.selected : KINDS[body.kind]?.line;
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }
}

// Tile maps: cell by cell when near, and from a small picture when far.

import { LINE, ONE_WAY_LINE } from "viewer/palette.js";
import { facesOf, tileOutlines } from "viewer/shapes.js";

/** @import { Camera } from "./camera.js" */
/** @import { Body } from "./scene.js" */
/** @import { Edge } from "./shapes.js" */
/** @import { Tiles, Vector } from "./types.js" */

/**
 * How the cells of one value are drawn. Points are in cells, from the least corner.
 * @typedef {object} Tile
 * @property {Vector[][] | undefined} polygons unless it fills its cell
 * @property {{edge: Edge, side: number}[]} faces those that block, and the side that each lies on
 * @property {number[]} filled the sides of the cell that it fills
 * @property {boolean} oneWay
 */

const MOST_CELLS_DRAWN = 60_000;
const PICTURE_SIDE = 2048;
/**
 * Opposite sides differ in their lowest bit.
 * @type {Vector[]}
 */
const SIDES = [
  [0, -1],
  [0, 1],
  [-1, 0],
  [1, 0],
];

/**
 * An edit replaces the tiles, and so drops their picture.
 * @type {WeakMap<Tiles, OffscreenCanvas>}
 */
const pictures = new WeakMap();

/** @param {Tiles} tiles @param {string} colour */
function paint({ columns, cells }, colour) {
  const rows = cells.length / columns;
  const picture = new OffscreenCanvas(
    Math.min(columns, PICTURE_SIDE),
    Math.min(rows, PICTURE_SIDE),
  );
  const { width, height } = picture;
  const image = new ImageData(width, height);
  for (let row = 0; row < rows; row++) {
    const start = Math.floor((row * height) / rows) * width;
    for (let column = 0; column < columns; column++)
      if (cells[row * columns + column])
        image.data[4 * (start + Math.floor((column * width) / columns)) + 3] = 160;
  }
  const context = picture.getContext("2d");
  if (context) {
    context.putImageData(image, 0, 0);
    context.globalCompositeOperation = "source-in";
    context.fillStyle = colour;
    context.fillRect(0, 0, width, height);
  }
  return picture;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Camera} camera
 * @param {Body} body
 * @param {Tiles} tiles
 */
function drawPicture(context, camera, body, tiles) {
  const picture = pictures.get(tiles) ?? paint(tiles, String(context.strokeStyle));
  pictures.set(tiles, picture);
  const [left, top, right, bottom] = body.bounds;
  context.save();
  context.translate(...camera.toScreen(left, top));
  context.scale((right - left) * camera.zoom, (bottom - top) * camera.zoomY);
  context.imageSmoothingEnabled = picture.width > (right - left) * camera.zoom;
  context.drawImage(picture, 0, 0, 1, 1);
  context.restore();
}

/** @param {Edge} edge @returns {number} its index in SIDES, or -1 if it lies on none */
function sideOf([from, to]) {
  return SIDES.findIndex(([across, down]) => {
    const [axis, place] = across ? [0, Number(across > 0)] : [1, Number(down > 0)];
    return from[axis] === place && to[axis] === place;
  });
}

/** @param {Tiles} tiles @param {number} value @param {Vector} [mapOneWay] @returns {Tile} */
function tileOf(tiles, value, mapOneWay) {
  const shape = tiles.shapes?.find((listed) => listed.value === value);
  const oneWay = shape?.one_way ?? mapOneWay;
  /** @param {Vector} point @returns {Vector} */
  const inCells = ([x, y]) => [x / tiles.size[0], y / tiles.size[1]];
  const outlines = tileOutlines(tiles, value).map((outline) => ({
    ...outline,
    points: outline.points.map(inCells),
  }));
  const spanning = outlines
    .flatMap((outline) => facesOf(outline))
    .filter(([from, to]) => Math.hypot(to[0] - from[0], to[1] - from[1]) === 1);
  return {
    polygons: (shape?.polygon ?? shape?.boxes) && outlines.map(({ points }) => points),
    faces: outlines
      .flatMap((outline) => facesOf(outline, oneWay))
      .map((edge) => ({ edge, side: sideOf(edge) })),
    filled: spanning.map(sideOf),
    oneWay: Boolean(oneWay),
  };
}

/**
 * Fills the cells, and outlines the faces that can block, in the context's colours.
 * @param {CanvasRenderingContext2D} context
 * @param {Camera} camera
 * @param {Body} body
 * @param {Tiles} tiles
 */
export function drawTiles(context, camera, body, tiles) {
  const { columns, cells, size } = tiles;
  const [x, y] = body.bounds;
  const [left, top, right, bottom] = camera.visible;
  const firstColumn = Math.max(0, Math.floor((left - x) / size[0]));
  const firstRow = Math.max(0, Math.floor((top - y) / size[1]));
  const endColumn = Math.min(columns, Math.ceil((right - x) / size[0]));
  const endRow = Math.min(cells.length / columns, Math.ceil((bottom - y) / size[1]));
  if ((endColumn - firstColumn) * (endRow - firstRow) > MOST_CELLS_DRAWN)
    return drawPicture(context, camera, body, tiles);

  /** @type {(Tile | undefined)[]} */
  const byValue = [];
  /** @param {number} column @param {number} row */
  const tileAt = (column, row) => {
    const value = column >= 0 && column < columns && cells[row * columns + column];
    return value ? (byValue[value] ??= tileOf(tiles, value, body.fields.one_way)) : undefined;
  };
  /** @param {number} column @param {number} row */
  const corner = (column, row) => camera.toPixel(x + column * size[0], y + row * size[1]);
  const solid = { area: new Path2D(), faces: new Path2D() };
  const oneWay = { area: new Path2D(), faces: new Path2D() };
  const alpha = context.globalAlpha;
  for (let row = firstRow; row < endRow; row++)
    for (let column = firstColumn, start = -1; column < endColumn; column++) {
      const tile = tileAt(column, row);
      if (!tile) continue;
      const { area, faces } = tile.oneWay ? oneWay : solid;
      for (const { edge, side } of tile.faces) {
        const toward = SIDES[side];
        const next = toward && tileAt(column + toward[0], row + toward[1]);
        if (next?.filled.includes(side ^ 1) && (tile.oneWay || !next.oneWay)) continue;
        faces.moveTo(...corner(column + edge[0][0], row + edge[0][1]));
        faces.lineTo(...corner(column + edge[1][0], row + edge[1][1]));
      }
      for (const points of tile.polygons ?? [])
        for (const [index, [across, down]] of points.entries())
          area[index ? "lineTo" : "moveTo"](...corner(column + across, row + down));
      if (tile.polygons) continue;

      // Whole cells are filled a run at a time.
      start = start < 0 ? column : start;
      const next = column + 1 < endColumn ? tileAt(column + 1, row) : undefined;
      if (next && !next.polygons && next.oneWay === tile.oneWay) continue;
      const [from, to] = [corner(start, row), corner(column + 1, row + 1)];
      context.globalAlpha = tile.oneWay ? alpha / 2 : alpha;
      context.fillRect(...from, to[0] - from[0], to[1] - from[1]);
      start = -1;
    }
  context.globalAlpha = alpha / 2;
  context.fill(oneWay.area);
  context.globalAlpha = alpha;
  context.fill(solid.area);
  context.lineWidth = LINE;
  context.stroke(solid.faces);
  context.lineWidth = ONE_WAY_LINE;
  context.stroke(oneWay.faces);
}

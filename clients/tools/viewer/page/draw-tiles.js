// Tile maps: cell by cell when near, and from a small picture when far.

/** @import { Camera } from "./camera.js" */
/** @import { Body } from "./scene.js" */
/** @import { Tiles, Vector } from "./types.js" */

const MOST_CELLS_DRAWN = 60_000;
const PICTURE_SIDE = 2048;
/** @type {Vector[]} */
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

  /** @param {number} column @param {number} row */
  const filled = (column, row) => column >= 0 && column < columns && cells[row * columns + column];
  /**
   * Whole pixels, so that no seam shows between cells.
   * @param {number} column
   * @param {number} row
   * @returns {Vector}
   */
  const corner = (column, row) => [
    Math.round(camera.screenX(x + column * size[0])),
    Math.round(camera.screenY(y + row * size[1])),
  ];
  const { one_way: oneWay } = body.fields;
  const alpha = context.globalAlpha;
  context.globalAlpha = oneWay ? alpha / 2 : alpha;
  context.beginPath();
  for (let row = firstRow; row < endRow; row++)
    for (let column = firstColumn, start = -1; column < endColumn; column++) {
      if (!filled(column, row)) continue;
      for (const [across, down] of oneWay ? [oneWay] : SIDES) {
        if (filled(column + across, row + down)) continue;
        context.moveTo(...corner(column + Number(across > 0), row + Number(down > 0)));
        context.lineTo(...corner(column + Number(across >= 0), row + Number(down >= 0)));
      }
      start = start < 0 ? column : start;
      if (column + 1 < endColumn && filled(column + 1, row)) continue;
      const [from, to] = [corner(start, row), corner(column + 1, row + 1)];
      context.fillRect(...from, to[0] - from[0], to[1] - from[1]);
      start = -1;
    }
  context.globalAlpha = alpha;
  context.stroke();
}

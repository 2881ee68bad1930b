// Places, counted in squares whose size suits the zoom, and drawn hotter where there are more.

/** @import { Camera } from "./camera.js" */
/** @import { Vector } from "./types.js" */
/** @typedef {[column: number, row: number, count: number]} Square */

export class HeatGrid {
  placed = 0;
  unplaced = 0;
  /** @type {Vector[]} */
  #places = [];
  /** The first `counted` places, in squares of one size. */
  #grid = { size: 0, counted: 0, most: 0, squares: /** @type {Map<string, Square>} */ (new Map()) };

  /** @param {Vector | undefined} place */
  add(place) {
    if (place) this.placed = this.#places.push(place);
    else this.unplaced++;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Camera} camera
   * @param {number} leastPixels the least width of a square
   */
  draw(context, camera, leastPixels) {
    const size = 2 ** Math.ceil(Math.log2(leastPixels / camera.zoom));
    const { squares, most } = this.#gridOf(size);
    const [left, top, right, bottom] = camera.visible;
    for (const [column, row, count] of squares.values()) {
      const [x, y] = [column * size, row * size];
      if (x > right || y > bottom || x + size < left || y + size < top) continue;
      const [[startX, startY], [endX, endY]] = [
        camera.toPixel(x, y),
        camera.toPixel(x + size, y + size),
      ];
      // By the logarithm, so that a place of long waiting does not hide the way there.
      const heat = Math.log1p(count) / Math.log1p(most);
      context.fillStyle = `hsl(${60 * heat} 100% ${35 + 25 * heat}% / ${0.3 + 0.55 * heat})`;
      context.fillRect(startX, startY, endX - startX, endY - startY);
    }
  }

  /** @param {number} size */
  #gridOf(size) {
    if (this.#grid.size !== size) this.#grid = { size, counted: 0, most: 0, squares: new Map() };
    const grid = this.#grid;
    /** @type {Square | undefined} */
    let square;
    for (const [x, y] of this.#places.slice(grid.counted)) {
      const [column, row] = [Math.floor(x / size), Math.floor(y / size)];
      // A body is mostly in the square where it was a tick before.
      if (square?.[0] !== column || square[1] !== row) {
        square = grid.squares.get(`${column} ${row}`) ?? [column, row, 0];
        grid.squares.set(`${column} ${row}`, square);
      }
      grid.most = Math.max(grid.most, ++square[2]);
    }
    grid.counted = this.#places.length;
    return grid;
  }
}

// Where the stage is in the world: the place under the pointer, a scale bar, and pointers to the
// bodies that are off it.

import { button, find, make, named, setChildren, setText } from "viewer/dom.js";
import { isOnStage } from "viewer/draw-bodies.js";
import { grouped, shown } from "viewer/text.js";

/** @import { Camera } from "./camera.js" */
/** @import { Body } from "./scene.js" */
/** @import { Id, Vector } from "./types.js" */

const LEAST_SCALE_PIXELS = 60;
const ARROWS = "→↘↓↙←↖↑↗";

/**
 * The least of 1, 2 and 5 times a power of ten that is at least `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10);
}

/** @param {Camera} camera @param {Vector | undefined} pointer */
export function drawBearings(camera, pointer) {
  const length = roundStep(LEAST_SCALE_PIXELS / camera.zoom);
  find("scale", HTMLElement).style.width = `${Math.round(length * camera.zoom)}px`;
  setText("scale", shown(length));
  const digits = Math.max(0, Math.ceil(Math.log10(camera.zoom)));
  const place = pointer && camera.toWorld(pointer).map((part) => +part.toFixed(digits));
  setText("coordinates", place?.join(", ") ?? "");
}

/**
 * One pointer for each of eight ways. It names a selected body there, or else the nearest.
 * @param {Camera} camera
 * @param {Iterable<Body>} bodies
 * @param {Body[]} selected
 * @param {(id: Id) => void} visit
 */
export function drawPointers(camera, bodies, selected, visit) {
  /** @type {{body: Body, rank: number, count: number}[]} */
  const ways = [];
  for (const body of bodies) {
    const isSelected = selected.includes(body);
    if (isOnStage(body, camera) || (body.kind === "wall" && !isSelected)) continue;
    const [x, y] = camera.toScreen(...body.centre);
    const [across, down] = [x / camera.width - 0.5, y / camera.height - 0.5];
    const index = Math.round((4 * Math.atan2(down, across)) / Math.PI) & 7;
    const rank = isSelected ? 0 : Math.hypot(across, down);
    const way = (ways[index] ??= { body, rank, count: 0 });
    if (rank < way.rank) Object.assign(way, { body, rank });
    way.count++;
  }
  const pointers = ways.flatMap(({ body, rank, count }, index) => {
    const more = count > 1 ? [make("span", "dim", ` +${grouped(count - 1)}`)] : [];
    const { id, name } = body;
    const element = button([`${ARROWS[index]} `, named(name), ...more], "Go there", () =>
      visit(id),
    );
    element.className = `way-${index}${rank ? "" : " selected"}`;
    return element;
  });
  setChildren(find("pointers", HTMLElement), pointers);
}

// Replays a few bodies through a range of ticks, without the rest of the world.

import { Scene } from "viewer/scene.js";

/** @import * as T from "./types.js" */

/**
 * Only the bodies in `ids` are right in the scene that `visit` is given.
 * @param {T.Source} source
 * @param {T.Id[]} ids
 * @param {number} from
 * @param {number} to
 * @param {(scene: Scene) => void} visit
 */
export async function replay(source, ids, from, to, visit) {
  const { state, ticks } = await source.follow(ids, from, to);
  const scene = new Scene(state);
  for (let index = 0; scene.tick < to;) {
    const record = ticks[index];
    if (record?.tick === scene.tick + 1) {
      scene.apply(record);
      index++;
    } else {
      scene.idle();
    }
    if (scene.tick >= from) visit(scene);
  }
}
